//! Live sessions and the file picker, in a real tmux with a server of each test's own.

use std::fs;

use serde_json::json;

use crate::support::{
    Terminal, column, eventually, git, lacks,
    work::{assert_holds, clones, script, write},
};

const CLIENT: &str = "#!/bin/sh\nprintf '%s\\n' \"$@\" > ../arguments\necho ready\nwhile read \
    line; do echo \"got $line\"; done\n";

#[test]
fn a_session_survives_a_detach_and_its_terminal_and_is_handed_over_and_closed() {
    if lacks("tmux", which::which("tmux").is_ok()) {
        return;
    }
    let [laptop] = clones(["laptop"], &[("a.txt", "a\n")]);
    script(laptop.scratch.path(), "my client", CLIENT);
    laptop.json(&["workflow", "next"]);
    let terminal = Terminal(&laptop);
    let start = [
        "live:start",
        "--tool=claude",
        "--agent=dev",
        "--tool-bin=../my client",
        "--tool-args='$(id) a;' b",
    ];
    terminal.open(&start);
    terminal.shows("shop-dev: @dev (claude) running | stage @dev");
    terminal.tmux(&["send-keys", "one", "Enter"]);
    terminal.shows("got one");
    let pid = laptop.json(&["live:status"])["pid"].take();
    let clients = || laptop.tool("tmux", &["list-clients"]).out;
    assert_eq!(
        fs::read_to_string(laptop.scratch.path().join("arguments")).unwrap(),
        "$(id) a;\nb\n"
    );

    for ending in [&["send-keys", "C-b", "d"][..], &["kill-server"]] {
        terminal.tmux(ending);
        eventually("it was left", || {
            clients().is_empty() && terminal.tmux(&["list-sessions"]).is_empty()
        });
        let status = laptop.json(&["live:status", "--agent=dev"]);
        assert_eq!((&status["status"], &status["pid"]), (&json!("running"), &pid));
        eventually("a terminal opened", || {
            terminal.open(&start);
            !terminal.tmux(&["list-sessions"]).is_empty()
        });
        terminal.shows("got one");
    }

    laptop.json(&["live:handoff", "--agent=dev", "--to=qa", "--reason=Ready to test"]);
    terminal.shows("@qa");
    assert_holds(&laptop.run(&["--agent", "qa", "resume"]).out, &["Ready to test"]);
    laptop.json(&["live:close", "--agent=qa", "--summary=Refunds were tested"]);
    assert_eq!(column(&laptop.json(&["live:list"])["items"], "status"), json!(["completed"]));
    assert_eq!(laptop.tool("tmux", &["has-session"]).code, 1);
    assert_holds(&laptop.run(&["recall", "refunds"]).out, &["Refunds were tested"]);
}

#[test]
fn without_tmux_the_client_runs_inline_and_a_missing_one_starts_nothing() {
    let [laptop] = clones(["laptop"], &[("a.txt", "a\n")]);
    let start = [
        "live",
        "start",
        "--no-tmux",
        "--tool=codex",
        "--tool-bin=../client",
        "--permission-mode=yolo",
    ];
    assert_holds(&laptop.run(&start).err, &["cannot be opened"]);
    assert_eq!(laptop.json(&["live", "list"])["items"], json!([]));
    script(laptop.scratch.path(), "client", CLIENT);
    assert_eq!(laptop.run(&start).succeeded().out, "ready\n");
    assert_holds(
        &fs::read_to_string(laptop.scratch.path().join("arguments")).unwrap(),
        &["--dangerously-bypass"],
    );
    assert_eq!(laptop.json(&["live", "status"])["status"], "stopped");
}

#[test]
fn on_a_terminal_commit_prepare_stages_the_files_that_are_picked() {
    if lacks("tmux", which::which("tmux").is_ok()) {
        return;
    }
    let [laptop] = clones(["laptop"], &[("a.txt", "a\n")]);
    ["a.txt", "b c.txt"].iter().for_each(|path| write(&laptop.folder, path, "new"));
    let terminal = Terminal(&laptop);
    terminal.open(&["commit", "prepare"]);
    terminal.shows("b c.txt");
    terminal.tmux(&["send-keys", "Down", "Space", "Enter"]);
    eventually("it was prepared", || laptop.folder.join(".malote/commit-prep.json").exists());
    assert_eq!(git(&laptop.folder, &["diff", "--cached", "--name-only"]), "b c.txt\n");
}
