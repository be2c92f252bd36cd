use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use super::{Mcp, git, text};

/// A data folder and a working folder. Its node is stopped when it is dropped.
pub struct Device {
    pub name: String,
    pub home: PathBuf,
    pub folder: PathBuf,
    pub scratch: TempDir,
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|_| panic!("standard output is not one JSON value: {self:?}"))
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, 0, "{self:?}");
        self
    }

    /// The error of a command that must have failed, with all three of its parts.
    #[track_caller]
    pub fn error(&self) -> Value {
        assert_eq!(self.code, 1, "{self:?}");
        let error = self.json()["error"].take();
        assert!(
            ["code", "message", "hint"].iter().all(|part| !text(&error[part]).is_empty()),
            "{error}"
        );
        error
    }

    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A command may refuse before it has read everything.
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }
}

impl Device {
    pub fn new(name: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        fs::create_dir(root.join("shop")).unwrap();
        Self { name: name.to_owned(), home: root.join("data"), folder: root.join("shop"), scratch }
    }

    /// With a project of its own, in a folder with no git.
    pub fn with_project(name: &str) -> Self {
        let device = Self::new(name);
        device.json(&["init"]);
        device
    }

    pub fn make_repository(&self) {
        git(&self.folder, &["init", "--quiet"]);
        fs::write(self.folder.join("README.md"), self.home.display().to_string()).unwrap();
        git(&self.folder, &["add", "."]);
        git(&self.folder, &["commit", "--quiet", "--message", "Start"]);
    }

    pub fn clone_from_device(&self, other: &Self) {
        git(&self.folder, &["clone", "--quiet", other.folder.to_str().unwrap(), "."]);
    }

    pub fn command_in(&self, folder: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_malote"));
        command
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("HOME", self.scratch.path());
        command
            .env("MALOTE_HOME", &self.home)
            .env("MALOTE_DEVICE", &self.name)
            .env("MALOTE_NETWORK", "loopback");
        command.current_dir(folder).args(arguments);
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.command_in(&self.folder, arguments)
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments), b"")
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.run(&[&["--json"], arguments].concat()).succeeded().json()
    }

    #[track_caller]
    pub fn call(&self, operation: &str, arguments: Value) -> Value {
        Ran::of(
            &mut self.command(&["--json", "call", operation, "-"]),
            arguments.to_string().as_bytes(),
        )
        .succeeded()
        .json()
    }

    /// An MCP connection from a client of this name.
    pub fn mcp(&self, client: &str) -> Mcp {
        Mcp::start(&mut self.command(&["mcp"])).initialized(client)
    }

    #[track_caller]
    pub fn join(&self, host: &Self) {
        self.json(&["pair", text(&host.json(&["pair"])["ticket"])]);
    }

    pub fn pid(&self) -> i32 {
        self.json(&["status"])["pid"].as_i64().unwrap() as i32
    }

    /// `kill -9`.
    pub fn kill_node(&self) {
        kill_process(Pid::from_raw(self.pid()).unwrap(), Signal::KILL).unwrap();
    }

    #[track_caller]
    pub fn digest(&self) -> String {
        text(&self.json(&["verify"])["projects"][0]["stateDigest"]).to_owned()
    }

    pub fn entries(&self) -> u64 {
        self.json(&["status"])["projects"][0]["entries"].as_u64().unwrap()
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        let _ = Ran::of(&mut self.command_in(self.scratch.path(), &["node", "stop"]), b"");
    }
}
