//! An apply that dies or goes wrong half way.

use std::{env, fs};

use super::{FILES, refused, status};
use crate::support::{
    Device, Ran, git, text,
    work::{assert_holds, clones, commit, make_executable, read, state, tree, write},
};

const KILL: &str = "kill -9 $PPID";

/// The laptop has sent a new branch with a commit and a change.
fn with_work() -> [Device; 2] {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    git(&laptop.folder, &["switch", "--quiet", "--create", "feature"]);
    commit(&laptop.folder, &[("b.txt", "committed\n")]);
    write(&laptop.folder, "a.txt", "uncommitted\n");
    laptop.send_snapshot(&vps);
    [laptop, vps]
}

/// Runs `malote resume` with a git that does something `instead` of one of its commands.
fn resume_with(device: &Device, arguments: &[&str], command: &str, instead: &str) -> Ran {
    let programs = device.scratch.path().join("bin");
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in *' {command} '*) {instead}; exit;; esac\nexec {} \"$@\"\n",
        which::which("git").unwrap().display()
    );
    write(&programs, "git", script);
    make_executable(&programs.join("git"));
    let path = format!("{}:{}", programs.display(), env::var("PATH").unwrap());
    Ran::of(device.command(&[&["--json", "resume"], arguments].concat()).env("PATH", path), b"")
}

fn is_said_to_be_half_applied(device: &Device) -> bool {
    let said = [device.brief(), device.run(&["status"]).succeeded().out];
    let [in_brief, in_status] = said.map(|said| said.contains("half applied"));
    assert_eq!(in_brief, in_status);
    in_brief
}

#[test]
fn a_killed_apply_is_told_is_not_passed_on_and_can_be_undone_or_finished() {
    let [laptop, vps] = with_work();
    let before = state(&vps.folder);
    for command in ["update-index", "checkout-index", "update-ref", "symbolic-ref -m"] {
        assert_eq!(resume_with(&vps, &["--apply"], command, KILL).code, -1);
        assert!(is_said_to_be_half_applied(&vps), "{command}");
        vps.json(&["resume", "--undo"]);
        assert_eq!(state(&vps.folder), before);
    }
    assert!(!is_said_to_be_half_applied(&vps));

    resume_with(&vps, &["--apply"], "checkout-index", KILL);
    assert_eq!(vps.run(&["--json", "snapshot"]).error()["code"], "half_applied");
    assert_holds(&vps.hook("claude", "SessionStart", serde_json::json!({})), &["half applied"]);
    vps.hook("claude", "SessionEnd", serde_json::json!({}));
    vps.json(&["sync"]);
    assert_eq!(refused(&laptop, &["--apply"])["code"], "no_snapshot");

    write(&vps.folder, "a.txt", "typed since\n");
    write(&vps.folder, ".git/index.lock", "");
    assert_holds(text(&refused(&vps, &["--apply"])["hint"]), &["remove", "index.lock"]);
    fs::remove_file(vps.folder.join(".git/index.lock")).unwrap();
    let continued = vps.run(&["continue", "codex", "--no-open", "--from", "laptop"]).succeeded();
    assert_holds(&continued.err, &["half applied", "taken back first"]);
    let copies = continued.err.split("Copies are in ").nth(1).unwrap().split(".\n").next().unwrap();
    assert_eq!(read(&vps, &format!("{copies}/a.txt")), "typed since\n");
    assert_eq!(tree(&vps.folder), tree(&laptop.folder));
    assert!(!is_said_to_be_half_applied(&vps));

    resume_with(&vps, &["--undo"], "update-index", KILL);
    assert!(is_said_to_be_half_applied(&vps));
    vps.json(&["resume", "--undo"]);
    assert_eq!(state(&vps.folder), before);
}

#[test]
fn a_commit_made_after_a_killed_apply_is_not_taken_back() {
    let [_laptop, vps] = with_work();
    resume_with(&vps, &["--apply"], "update-ref", KILL);
    commit(&vps.folder, &[("a.txt", "mended by hand\n")]);
    assert_eq!(refused(&vps, &["--undo"])["code"], "branch_diverged");
    assert_eq!((read(&vps, "a.txt"), status(&vps)), ("mended by hand\n".into(), String::new()));
    assert!(!is_said_to_be_half_applied(&vps));
}

#[test]
fn a_new_work_tree_that_was_never_filled_is_not_passed_on() {
    let [_laptop, vps] = with_work();
    resume_with(&vps, &["--apply", "--worktree", "../beside"], "reset", KILL);
    let mut snapshot =
        vps.command_in(&vps.folder.with_file_name("beside"), &["--json", "snapshot"]);
    assert_holds(text(&Ran::of(&mut snapshot, b"").error()["hint"]), &["git worktree remove"]);
}

#[test]
fn an_apply_whose_result_is_wrong_fails_and_is_taken_back() {
    let [_laptop, vps] = with_work();
    let before = state(&vps.folder);
    let error = resume_with(&vps, &["--apply"], "checkout-index", "true").error();
    assert_holds(text(&error["message"]), &["not as the snapshot has them", "b.txt"]);
    assert_eq!(state(&vps.folder), before);
}
