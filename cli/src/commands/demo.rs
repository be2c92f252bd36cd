//! The story of a cut-off, told by running this same binary on two nodes in a scratch folder.

use std::{
    env, fs,
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use malote_node::OpError;
use serde_json::{Value, json};

use super::run::exit_code;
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

    fn shop(&self) -> PathBuf {
        self.folder.join("shop")
    }

    /// Runs Claude Code's hook for an event, and says what the agent did.
    fn hook(&self, event: &str, payload: Value, deed: &str) -> io::Result<()> {
        let mut hook = malote(&self.folder, self.name)?
            .args(["hook", "claude", event])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()?;
        hook.stdin.take().map(|mut input| write!(input, "{payload}")).transpose()?;
        if !self.quiet {
            out(format_args!("{} {deed}", paint(ID, "claude")));
        }
        hook.wait().map(drop)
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

const PAY: &str = "def pay(order):\n    return gateway.charge(order)\n";
const PAY_WITH_RETRY: &str = "def pay(order):\n    return retry(lambda: gateway.charge(order))\n";
const PAY_WITH_KEY: &str =
    "def pay(order):\n    return retry(lambda: gateway.charge(order, key=order.id))\n";
const RETRY: &str = "def retry(call, tries=3):\n    ...\n";
const TEST: &str = "grep -q key= pay.py || { echo 'a retry charged twice'; exit 1; }\n";

/// Plays an agent at work: real files and a real test, reported as Claude Code's hooks report them.
fn work_until_cut_off(laptop: &Device) -> io::Result<()> {
    let request = "Retry failed payments. Send an idempotency key with each retry.";
    laptop.hook(
        "UserPromptSubmit",
        json!({ "prompt": request }),
        &format!("is asked: {request}"),
    )?;
    for (file, content) in [("pay.py", PAY_WITH_RETRY), ("retry.py", RETRY)] {
        fs::write(laptop.shop().join(file), content)?;
        laptop.hook(
            "PostToolUse",
            json!({ "tool_name": "Write", "tool_input": { "file_path": file } }),
            &format!("writes {file}"),
        )?;
    }
    let test = Command::new("sh").arg("test.sh").current_dir(laptop.shop()).output()?;
    let error =
        format!("Exit code {}\n{}", exit_code(test.status), String::from_utf8_lossy(&test.stdout));
    let failure =
        json!({ "tool_name": "Bash", "tool_input": { "command": "sh test.sh" }, "error": error });
    laptop.hook("PostToolUseFailure", failure, "runs sh test.sh, which fails")?;
    laptop.hook("StopFailure", json!({ "error": "rate_limit" }), "hits its usage limit")
}

fn tell(scratch: &Path, quiet: bool) -> io::Result<Value> {
    const ALL: usize = usize::MAX;
    let chapter = |title: &str| (!quiet).then(|| out(format_args!("\n{}", paint(BOLD, title))));
    let origin = scratch.join("origin");
    git(scratch, &["init", "--quiet", "--initial-branch=main", "origin"])?;
    [("pay.py", PAY), ("test.sh", TEST)]
        .into_iter()
        .try_for_each(|(file, content)| fs::write(origin.join(file), content))?;
    git(&origin, &["add", "."])?;
    git(&origin, &["commit", "--quiet", "--message", "Start the shop"])?;
    let (laptop, vps) =
        (Device::start(scratch, "laptop", quiet)?, Device::start(scratch, "vps", quiet)?);

    chapter("1. Two machines have clones of one repository. They pair, with no server.");
    laptop.show(&["init", "--objective", "Sell coffee online"], 1)?;
    vps.show(&["init"], 1)?;
    let ticket = laptop.show(&["pair"], 0)?;
    vps.show(&["pair", &ticket], 1)?;

    chapter(
        "2. Claude works on the laptop, and is cut off. It writes no handoff. (The demo plays its part.)",
    );
    laptop
        .show(&["task", "add", "Retry failed payments", "--criterion", "No double charge"], ALL)?;
    let task = format!("{:.8}", line(&laptop.json(&["task", "list"])?["items"][0]["id"]));
    laptop.show(&["--agent", "claude-code", "task", "claim", &task], 1)?;
    work_until_cut_off(&laptop)?;
    laptop.json(&["sync"])?;

    chapter(
        "3. On the VPS, one command brings the uncommitted code and the task, and would open Codex.",
    );
    vps.show(&["now"], ALL)?;
    vps.show(&["--agent", "codex", "continue", "codex", "--no-open"], ALL)?;

    chapter("4. Codex is given this as it starts.");
    let brief = vps.show(&["--agent", "codex", "resume"], ALL)?;

    chapter("5. It finishes the work. The pass is tied to the code that passed.");
    fs::write(vps.shop().join("pay.py"), PAY_WITH_KEY)?;
    vps.show(&["--agent", "codex", "run", "--", "sh", "test.sh"], ALL)?;
    vps.show(
        &["--agent", "codex", "task", "done", &task, "Retries carry a key; no double charge."],
        ALL,
    )?;
    vps.json(&["sync"])?;

    chapter(
        "6. Back on the laptop that pass is stale, until the work comes home over Claude's edits.",
    );
    let evidence = || {
        let latest = laptop.json(&["resume"])?["evidence"][0].take();
        (!quiet).then(|| {
            out(paint(
                DIM,
                format_args!(
                    "  {} {}: {}",
                    line(&latest["command"]),
                    line(&latest["outcome"]),
                    line(&latest["explanation"])
                ),
            ))
        });
        io::Result::Ok(latest["freshness"].clone())
    };
    let before = evidence()?;
    laptop.show(&["resume", "--apply"], 2)?;
    let (freshness, code) =
        ([before, evidence()?], fs::read_to_string(laptop.shop().join("pay.py"))?);
    Ok(
        json!({ "brief": brief, "task": laptop.json(&["task", "show", &task])?, "freshness": freshness, "code": code }),
    )
}
