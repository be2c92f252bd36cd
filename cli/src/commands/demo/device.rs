//! A pretend machine, on which this same binary is run.

use std::{
    env,
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use malote_base::BestEffort;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    outcome::out,
    render::{DIM, ID, paint},
    session::Callable,
};

pub(super) const CLAUDE: &str = "claude-code";
const CLAUDE_FOLDER: &str = ".claude";

/// A data folder, a clone, and a node that ends when this is dropped.
pub(super) struct DemoDevice {
    name: &'static str,
    folder: PathBuf,
    quiet: bool,
    node: Child,
}

/// What is left of a device when the demo is kept.
#[derive(Serialize)]
pub(super) struct KeptDevice {
    name: &'static str,
    pub home: PathBuf,
    checkout: PathBuf,
}

fn malote(folder: &Path, name: &str) -> io::Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command
        .env("MALOTE_HOME", folder.join("data"))
        .env("MALOTE_DEVICE", name)
        .env("MALOTE_NETWORK", "loopback");
    command.env_remove("MALOTE_AGENT").env_remove("MALOTE_MCP_PROFILE").env_remove("MALOTE_LOG");
    // The person's own sessions and settings must play no part.
    command.env("HOME", folder).env("CLAUDE_CONFIG_DIR", folder.join(CLAUDE_FOLDER));
    command.env_remove("CODEX_HOME").env_remove("GEMINI_CLI_HOME").env_remove("XDG_DATA_HOME");
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    command.current_dir(folder.join("shop")).stdin(Stdio::null());
    Ok(command)
}

fn output_of(command: &mut Command) -> io::Result<String> {
    let output = command.output().map_err(|error| {
        io::Error::other(format!("{}: {error}", command.get_program().display()))
    })?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim_end().to_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(io::Error::other(text(&output.stderr) + &text(&output.stdout)))
    }
}

pub(super) fn git(folder: &Path, arguments: &[&str]) -> io::Result<String> {
    let mut git = Command::new("git");
    // The person's hooks, signing and repository must play no part.
    git.env_clear()
        .envs(env::var_os("PATH").map(|path| ("PATH", path)))
        .env("GIT_CONFIG_NOSYSTEM", "1");
    output_of(
        git.current_dir(folder)
            .args(["-c", "user.name=demo", "-c", "user.email=demo@example.com"])
            .args(arguments),
    )
}

impl DemoDevice {
    pub fn start(scratch: &Path, name: &'static str, quiet: bool) -> io::Result<Self> {
        let folder = scratch.join(name);
        git(scratch, &["clone", "--quiet", "origin", &format!("{name}/shop")])?;
        let mut node = malote(&folder, name)?
            .args(["node", "run"])
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        // Its first line says that it is running.
        node.stderr.take().map(|log| BufReader::new(log).read_line(&mut String::new()));
        Ok(Self { name, folder, quiet, node })
    }

    pub fn shop(&self) -> PathBuf {
        self.folder.join("shop")
    }

    pub fn home(&self) -> PathBuf {
        self.folder.join("data")
    }

    /// Runs a client's hook for an event, as an agent of that name.
    pub fn report(
        &self,
        [client, agent]: [&str; 2],
        event: &str,
        payload: Value,
    ) -> io::Result<()> {
        let mut hook = malote(&self.folder, self.name)?
            .args(["--agent", agent, "hook", client, event])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()?;
        hook.stdin.take().map(|mut input| write!(input, "{payload}")).transpose()?;
        hook.wait().map(drop)
    }

    /// Where Claude Code would keep the sessions of the clone.
    pub fn claude_sessions(&self) -> PathBuf {
        let shop = self.shop().to_string_lossy().into_owned();
        let name = shop.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        self.folder.join(CLAUDE_FOLDER).join("projects").join(name)
    }

    /// Runs a command that is meant to fail.
    pub fn attempt(&self, arguments: &[&str]) -> io::Result<()> {
        malote(&self.folder, self.name)?.args(arguments).output().map(drop)
    }

    /// Runs an operation by `malote call`, as an agent of that name.
    pub fn call<O: Callable>(&self, agent: &str, input: &O) -> io::Result<O::Output> {
        self.read(&["--agent", agent, "call", O::NAME, &serde_json::to_string(input)?])
    }

    /// The same as the person, in another project than the clone's.
    pub fn call_in<O: Callable>(&self, project: &str, input: &O) -> io::Result<O::Output> {
        self.read(&["--project", project, "call", O::NAME, &serde_json::to_string(input)?])
    }

    /// Leaves its data folder so that any later command there stays on loopback too.
    pub fn keep(self) -> io::Result<KeptDevice> {
        self.run(&["config", "set", "network", "loopback"])?;
        self.run(&["node", "stop"])?;
        Ok(KeptDevice { name: self.name, home: self.home(), checkout: self.shop() })
    }

    /// Runs a command unseen.
    pub fn run(&self, arguments: &[&str]) -> io::Result<()> {
        self.json(arguments).map(drop)
    }

    /// Runs a command unseen, and reads its result.
    pub fn read<T: DeserializeOwned>(&self, arguments: &[&str]) -> io::Result<T> {
        Ok(serde_json::from_str(&self.json(arguments)?)?)
    }

    fn json(&self, arguments: &[&str]) -> io::Result<String> {
        output_of(malote(&self.folder, self.name)?.arg("--json").args(arguments))
    }

    /// Runs a command, and shows it with the first `most` lines that it prints.
    pub fn show(&self, arguments: &[&str], most: usize) -> io::Result<String> {
        let printed = output_of(malote(&self.folder, self.name)?.args(arguments))?;
        let word = |word: &&str| match word.len() {
            _ if word.contains(' ') => format!("\"{word}\""),
            40.. => format!("{word:.16}…"),
            _ => (*word).to_owned(),
        };
        if !self.quiet {
            out(format_args!(
                "{} malote {}",
                paint(ID, format_args!("{}$", self.name)),
                arguments.iter().map(word).collect::<Vec<_>>().join(" ")
            ));
            printed.lines().take(most).for_each(|line| out(format_args!("  {}", paint(DIM, line))));
        }
        Ok(printed)
    }
}

impl Drop for DemoDevice {
    fn drop(&mut self) {
        self.node.kill().best_effort();
        self.node.wait().best_effort();
    }
}
