//! The handoff, told by running this same binary on two nodes in a scratch folder.

use std::{
    env,
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use malote_node::OpError;
use serde_json::{Value, json};

use crate::{
    outcome::{Result, out, shown},
    render::{BOLD, DIM, GOOD, ID, line, paint},
};

/// A pretend machine: a data folder, a clone, and a node that ends when this is dropped.
struct Device {
    name: &'static str,
    folder: PathBuf,
    quiet: bool,
    node: Child,
}

fn malote(folder: &Path, name: &str) -> io::Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command
        .env("MALOTE_HOME", folder.join("data"))
        .env("MALOTE_DEVICE", name)
        .env("MALOTE_NETWORK", "loopback");
    command.env_remove("MALOTE_AGENT").env_remove("MALOTE_MCP_PROFILE").env_remove("MALOTE_LOG");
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

fn git(folder: &Path, arguments: &[&str]) -> io::Result<String> {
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

impl Device {
    fn start(scratch: &Path, name: &'static str, quiet: bool) -> io::Result<Self> {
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

    fn json(&self, arguments: &[&str]) -> io::Result<Value> {
        Ok(serde_json::from_str(&output_of(
            malote(&self.folder, self.name)?.arg("--json").args(arguments),
        )?)?)
    }

    /// Runs a command, and shows it with the first `most` lines that it prints.
    fn show(&self, arguments: &[&str], most: usize) -> io::Result<String> {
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

impl Drop for Device {
    fn drop(&mut self) {
        let _ = self.node.kill();
        let _ = self.node.wait();
    }
}

pub fn run(quiet: bool) -> Result {
    let told = tempfile::Builder::new()
        .prefix("malote-demo-")
        .tempdir()
        .and_then(|scratch| tell(scratch.path(), quiet));
    let result = told.map_err(|error| {
        OpError::new("demo_failed", error.to_string(), "The demo needs git and a temporary folder.")
    })?;
    shown(
        result,
        format!(
            "\n{} The nodes are stopped and the scratch folder is gone. Start your own with `malote init`.",
            paint(GOOD, "Done.")
        ),
    )
}

fn tell(scratch: &Path, quiet: bool) -> io::Result<Value> {
    const ALL: usize = usize::MAX;
    let chapter = |title: &str| (!quiet).then(|| out(format_args!("\n{}", paint(BOLD, title))));
    git(scratch, &["init", "--quiet", "origin"])?;
    git(
        &scratch.join("origin"),
        &["commit", "--quiet", "--allow-empty", "--message", "Start the shop"],
    )?;
    let (laptop, vps) =
        (Device::start(scratch, "laptop", quiet)?, Device::start(scratch, "vps", quiet)?);

    chapter("1. Two machines have clones of one repository. They pair, with no server.");
    laptop.show(&["init", "--objective", "Sell coffee online"], 1)?;
    vps.show(&["init"], 1)?;
    let ticket = laptop.show(&["pair"], 0)?;
    vps.show(&["pair", &ticket], 1)?;

    chapter("2. Claude works on the laptop, nears its usage limit, and hands off.");
    laptop.show(
        &[
            "--agent",
            "claude",
            "task",
            "add",
            "Retry failed payments",
            "--criterion",
            "A timeout is retried",
        ],
        ALL,
    )?;
    let task = format!("{:.8}", line(&laptop.json(&["task", "list"])?["items"][0]["id"]));
    laptop.show(&["--agent", "claude", "task", "claim", &task], ALL)?;
    let (summary, next) = (
        "Added backoff in pay.rs. Retrying on 409 charged twice.",
        "Send an idempotency key with each retry.",
    );
    laptop.show(
        &["--agent", "claude", "checkpoint", summary, "--next", next, "--to", "codex"],
        ALL,
    )?;
    laptop.json(&["sync"])?;

    chapter("3. Codex starts on the VPS. One call tells it where the work stands.");
    let brief = vps.show(&["--agent", "codex", "resume"], ALL)?;

    chapter("4. It finishes the task, and the laptop sees that.");
    vps.show(&["--agent", "codex", "task", "claim", &task], ALL)?;
    vps.show(
        &["--agent", "codex", "task", "done", &task, "Retries carry a key; no double charge."],
        ALL,
    )?;
    vps.json(&["sync"])?;
    laptop.show(&["task", "list"], ALL)?;
    Ok(json!({ "brief": brief, "task": laptop.json(&["task", "show", &task])? }))
}
