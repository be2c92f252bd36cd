use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use malote_base::BestEffort;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use super::{Mcp, column, git, list, text};

/// A data folder and a working folder. Its node is stopped when it is dropped.
pub struct Device {
    pub name: String,
    pub home: PathBuf,
    pub folder: PathBuf,
    pub scratch: TempDir,
    /// If set, its commands run in this network namespace, in `direct` mode.
    pub namespace: Option<String>,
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
        child.stdin.take().unwrap().write_all(input).best_effort();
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
        Self {
            name: name.to_owned(),
            home: root.join("data"),
            folder: root.join("shop"),
            scratch,
            namespace: None,
        }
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
        let binary = env!("CARGO_BIN_EXE_malote");
        let (mut command, network) = match &self.namespace {
            None => (Command::new(binary), "loopback"),
            Some(_) => (Command::new("ip"), "direct"),
        };
        command
            .args(self.namespace.iter().flat_map(|namespace| ["netns", "exec", namespace, binary]));
        self.surround(&mut command).env("MALOTE_NETWORK", network);
        command.current_dir(folder).args(arguments);
        command
    }

    fn surround<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .envs(["HOME", "TMUX_TMPDIR"].map(|name| (name, self.scratch.path())))
            .env("MALOTE_HOME", &self.home)
            .env("MALOTE_DEVICE", &self.name)
            .env("MALOTE_NETWORK", "loopback")
            .current_dir(&self.folder)
    }

    /// Runs another program on this device, such as one that calls Malote back.
    pub fn tool(&self, program: &str, arguments: &[&str]) -> Ran {
        let mut command = Command::new(program);
        self.surround(&mut command);
        for role in ["AUTHOR", "COMMITTER"] {
            let identity = [("NAME", "test"), ("EMAIL", "test@example.com")];
            command.envs(identity.map(|(part, value)| (format!("GIT_{role}_{part}"), value)));
        }
        Ran::of(command.env("GIT_CONFIG_NOSYSTEM", "1").args(arguments), b"")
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

    /// What `malote call` prints. It asks a running node itself, which saves a process.
    #[track_caller]
    pub fn call(&self, operation: &str, arguments: Value) -> Value {
        if let Some(reply) = self.ask_running_node(operation, &arguments) {
            assert!(reply.result.is_ok(), "{operation}: {reply:?}");
            return reply.into_value().0;
        }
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
        self.join_as(host, &[]);
    }

    /// `terms` are flags of `malote pair`.
    #[track_caller]
    pub fn join_as(&self, host: &Self, terms: &[&str]) {
        self.json(&["pair", text(&host.json(&[&["pair"], terms].concat())["ticket"])]);
    }

    pub fn titles(&self) -> Value {
        column(&self.json(&["task", "list"])["items"], "title")
    }

    /// What `status` says of a peer.
    pub fn peer(&self, name: &str) -> Value {
        list(&self.json(&["status"])["peers"])
            .iter()
            .find(|peer| peer["name"] == name)
            .cloned()
            .unwrap_or_default()
    }

    /// Those of `texts` that some file of the data folder holds.
    pub fn traces<'a, T: AsRef<[u8]>>(&self, texts: &'a [T]) -> Vec<&'a T> {
        let files = [self.home.clone(), self.home.join("blobs"), self.home.join("search")]
            .into_iter()
            .flat_map(|folder| fs::read_dir(folder).into_iter().flatten());
        let contents: Vec<_> =
            files.filter_map(|file| fs::read(file.unwrap().path()).ok()).collect();
        texts
            .iter()
            .filter(|text| {
                contents.iter().any(|bytes| memchr::memmem::find(bytes, text.as_ref()).is_some())
            })
            .collect()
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

    /// Whether a node holds its data folder.
    pub fn has_node(&self) -> bool {
        fs::File::open(self.home.join("node.lock"))
            .is_ok_and(|lock| lock.try_lock_shared().is_err())
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        if self.has_node() {
            self.command_in(self.scratch.path(), &["node", "stop"]).output().best_effort();
        }
    }
}
