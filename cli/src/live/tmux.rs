//! The tmux commands that a live session needs. No shell reads any of their arguments.

use std::{
    env,
    ffi::{OsStr, OsString},
    path::Path,
    process::{Command, Stdio},
};

use malote_api::{Code, OpError};
use malote_base::{
    BestEffort,
    platform::{files::os_string, process::hand_over},
};

use crate::outcome::Result;

/// A tmux server that is running already has an environment of its own.
const PASSED_ON: [&str; 5] =
    ["PATH", "MALOTE_HOME", "MALOTE_NETWORK", "MALOTE_LANG", "MALOTE_DEVICE"];

fn failed(cause: impl std::fmt::Display) -> OpError {
    OpError::new(
        Code::TmuxFailed,
        format!("tmux failed: {cause}"),
        "Add --no-tmux to run the client in this terminal.",
    )
}

/// A last semicolon would end tmux's command.
fn literal(word: &OsStr) -> OsString {
    word.as_encoded_bytes()
        .strip_suffix(b";")
        .map_or(word.into(), |start| os_string(&[start, b"\\;"].concat()))
}

fn run(arguments: &[&str], command: &[OsString], folder: &Path) -> Result<String> {
    let mut tmux = Command::new("tmux");
    tmux.args(arguments).stdin(Stdio::null()).current_dir(folder);
    if !command.is_empty() {
        let variables = PASSED_ON
            .iter()
            .filter_map(|name| Some([OsString::from(name), env::var_os(name)?].join("=".as_ref())));
        // `env` also keeps a lone program from being read by a shell.
        let words = ["env".into()].into_iter().chain(variables).chain(command.iter().cloned());
        tmux.arg("--").args(words.map(|word| literal(&word)));
    }
    let output = tmux.output().map_err(failed)?;
    if !output.status.success() {
        return Err(failed(String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

pub fn is_present() -> bool {
    which::which("tmux").is_ok()
}

pub fn has(name: &str) -> bool {
    run(&["has-session", "-t", &format!("={name}")], &[], "/".as_ref()).is_ok()
}

/// Whether a session still has the pane that this process runs in.
pub fn runs(name: &str, pid: u32) -> bool {
    let panes = run(
        &["list-panes", "-s", "-t", &format!("={name}:"), "-F", "#{pane_pid} #{pane_dead}"],
        &[],
        "/".as_ref(),
    );
    panes.is_ok_and(|panes| panes.lines().any(|pane| pane == format!("{pid} 0")))
}

/// Returns the client's process id.
pub fn start(name: &str, folder: &Path, client: &[OsString]) -> Result<u32> {
    let pid = run(&["new-session", "-d", "-P", "-F", "#{pane_pid}", "-s", name], client, folder)?;
    pid.parse().map_err(failed)
}

pub fn add_status_pane(name: &str, folder: &Path, command: &[OsString]) -> Result<()> {
    run(&["split-window", "-d", "-v", "-l", "1", "-t", &format!("={name}:")], command, folder)
        .map(drop)
}

pub fn end(name: &str) {
    run(&["kill-session", "-t", &format!("={name}")], &[], "/".as_ref()).best_effort();
}

/// Returns only if it fails.
pub fn attach(name: &str) -> OpError {
    let verb = if env::var_os("TMUX").is_some() { "switch-client" } else { "attach-session" };
    failed(hand_over(Command::new("tmux").args([verb, "-t", &format!("={name}")])))
}
