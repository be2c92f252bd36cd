//! `malote continue` on sessions that Malote never saw.

use std::{fs, path::Path};

use malote_base::Timestamp;
use serde_json::{Value, json};

use super::hooks_reading::files_that_hold;
use crate::support::{
    Device, Ran, Terminal, column, git, lacks, text,
    transcripts::{ClaudeSession, trail_texts},
    work::{ask, assert_holds, clones, commit, read, script, write},
};

const FILES: [(&str, &str); 2] = [("src/pay.py", "old\n"), (".gitignore", ".env\n")];
const FAILURE: &str = "FAILED test_pay.py::test_once - assert 2 == 1\n1 failed, 3 passed in 0.1s";
const NO_OPEN: [&str; 3] = ["continue", "codex", "--no-open"];

fn repository() -> Device {
    let laptop = Device::new("laptop");
    git(&laptop.folder, &["init", "--quiet", "--initial-branch=main"]);
    commit(&laptop.folder, &FILES);
    laptop
}

fn carry_on_in(device: &Device, folder: &Path) -> Ran {
    Ran::of(&mut device.command_in(folder, &[&["--json"][..], &NO_OPEN].concat()), b"")
}

fn chosen(device: &Device) -> Value {
    device.json(&NO_OPEN)["sessionId"].take()
}

fn successors_brief(device: &Device) -> String {
    device.hook("codex", "SessionStart", json!({ "session_id": "next" }))
}

/// A client that prints its first argument, and stays open. Returns the PATH that has it.
fn stand_in(device: &Device, wait: &str) -> String {
    let programs = device.scratch.path().join("bin");
    script(&programs, "codex", &format!("#!/bin/sh\necho \"got $1\"\n{wait}\n"));
    std::os::unix::fs::symlink(which::which("git").unwrap(), programs.join("git")).unwrap();
    programs.display().to_string()
}

#[test]
fn with_nothing_before_it_the_session_is_recorded_masked_and_only_once() {
    let laptop = repository();
    write(&laptop.folder, ".env", "DB_PASSWORD=plum-walrus-harbor\n");
    let mut session = ClaudeSession::new(&laptop, "one");
    session.ask("Retry with plum-walrus-harbor").edit("src/pay.py").raw("{broken");
    // Its transcript never tells of this branch.
    git(&laptop.folder, &["switch", "--quiet", "--create", "retries"]);
    session.run("pytest | tail -2", FAILURE).say("The key is missing.").hit_limit();

    let mut command = laptop.command_in(&laptop.folder.join("src"), &["continue", "codex"]);
    let ran = Ran::of(command.env("PATH", stand_in(&laptop, "")), b"").succeeded();
    assert!(ran.out.starts_with("got Take over the work"), "{ran:?}");
    let told = ["1 broken line", "Made project", "Claude Code, cut off", "Retry with ***"];
    assert_holds(&ran.err, &told);
    assert_holds(&ran.err, &["malote setup codex"]);
    assert!(!laptop.scratch.path().join(".codex").exists(), "nobody said yes");
    let needed = ["Retry with ***", "The key is missing.", "test_pay.py::test_once"];
    assert_holds(&successors_brief(&laptop), &needed);

    let steps = trail_texts(&laptop);
    assert_eq!(chosen(&laptop), "one");
    assert_eq!(trail_texts(&laptop), steps);
    let lines = laptop.json(&["lines"])["items"].take();
    assert_eq!(column(&lines, "branch"), json!(["retries"]));
    assert_eq!(lines[0]["snapshot"]["files"], 1);
    assert_eq!(files_that_hold(&laptop, "plum-walrus"), [""; 0]);
}

#[test]
fn a_cut_off_goes_first_and_the_others_are_named_for_from() {
    let laptop = repository();
    let session = |id| ClaudeSession::new(&laptop, id);
    session("aaaa-old").minutes_ago(90).ask("Old work").edit("old.py").hit_limit();
    session("aaaa-cut").minutes_ago(30).ask("Main work").edit("src/pay.py").hit_limit();
    session("bbbb-ask").minutes_ago(5).ask("A question").finish("An answer.");
    let ran = laptop.run(&NO_OPEN).succeeded();
    let named = ["Taking up Claude Code, cut off 30 min ago: \"Main work\"", "--from bbbb-ask"];
    assert_holds(&ran.out, &named);
    assert_holds(&ran.out, &["\"Old work\" (Claude Code worked here later); --from aaaa-old"]);
    assert_eq!(chosen(&laptop), "aaaa-cut");
    assert!(!successors_brief(&laptop).contains("Old work"));

    let from = |id| laptop.run(&[&["--json"][..], &NO_OPEN, &["--from", id]].concat());
    assert_eq!(from("cccc").error()["code"], "not_found");
    assert_eq!(from("aaaa").error()["code"], "ambiguous_id");
    assert_eq!(from("bbbb").succeeded().json()["status"], "ended");
    let brief = laptop.hook("codex", "SessionStart", json!({ "session_id": "later" }));
    assert_holds(&brief, &["A question", "An answer."]);
}

#[test]
fn work_that_is_over_is_passed_over_and_leaves_nothing_behind() {
    type Afterwards = fn(&Device, &mut ClaudeSession);
    let cases: [(&str, Afterwards); 6] = [
        ("it ended long ago", |_, session| {
            session.minutes_ago(8 * 24 * 60).finish("Done.");
        }),
        ("its work has landed", |laptop, _| commit(&laptop.folder, &[])),
        ("no longer in the work tree", |laptop, _| drop(git(&laptop.folder, &["stash"]))),
        ("its work is on branch side", |laptop, _| {
            git(&laptop.folder, &["branch", "side"]);
            git(&laptop.folder, &["symbolic-ref", "HEAD", "refs/heads/side"]);
            commit(&laptop.folder, &[]);
            git(&laptop.folder, &["switch", "--quiet", "main"]);
        }),
        ("its work is on branch side", |laptop, _| {
            git(&laptop.folder, &["switch", "--quiet", "--create", "side"]);
            commit(&laptop.folder, &[]);
            git(&laptop.folder, &["switch", "--quiet", "main"]);
        }),
        ("started afresh", |laptop, session| {
            session.ask("[Request interrupted by user]");
            ClaudeSession::new(laptop, "next").ask("<command-name>/clear</command-name>");
        }),
    ];
    for (why, afterwards) in cases {
        let laptop = repository();
        let mut session = ClaudeSession::new(&laptop, "one");
        session.minutes_ago(30).ask("Work").edit("src/pay.py");
        afterwards(&laptop, &mut session);
        assert_holds(&laptop.run(&NO_OPEN).succeeded().out, &["nothing was changed", why]);
        assert!(!laptop.home.exists(), "{why}");
        let ask_for_it = || laptop.run(&[&NO_OPEN[..], &["--from", "one"]].concat());
        if why.contains("on branch") {
            assert_holds(&ask_for_it().err, &["`git switch side`"]);
            assert!(!laptop.home.exists());
            git(&laptop.folder, &["switch", "--quiet", "side"]);
        }
        let said = ask_for_it().succeeded().out;
        assert_holds(&said, &["Taking up", "\"Work\""]);
        assert_eq!(said.contains("is in this work tree"), !why.contains("no longer"), "{said}");
    }
}

#[test]
fn work_that_was_committed_to_a_new_branch_goes_on_there() {
    let laptop = repository();
    ClaudeSession::new(&laptop, "one").minutes_ago(30).ask("Work").edit("src/pay.py").hit_limit();
    git(&laptop.folder, &["switch", "--quiet", "--create", "side"]);
    commit(&laptop.folder, &[]);
    assert_eq!(chosen(&laptop), "one");
}

#[test]
fn a_cut_off_waits_while_the_work_that_came_after_it_is_committed() {
    let laptop = repository();
    ClaudeSession::new(&laptop, "docs").minutes_ago(90).ask("Docs").edit("docs.md").hit_limit();
    ClaudeSession::new(&laptop, "cart").minutes_ago(60).ask("Cart").edit("cart.py").hit_limit();
    assert_eq!(chosen(&laptop), "cart");
    ClaudeSession::new(&laptop, "next").minutes_ago(5).ask("Go on").edit("cart.py").finish("Done.");
    git(&laptop.folder, &["add", "cart.py"]);
    git(&laptop.folder, &["commit", "--quiet", "--message", "Cart"]);
    assert_eq!(chosen(&laptop), "docs");
    assert_holds(&laptop.brief(), &["The person asked:\n  > Docs"]);
}

#[test]
fn sessions_are_found_in_other_work_trees_and_with_no_git() {
    let laptop = repository();
    git(&laptop.folder, &["worktree", "add", "--quiet", "../side"]);
    let side = laptop.folder.with_file_name("side");
    ClaudeSession::in_folder(&laptop, &side, "side").ask("Beside").edit("new.py");
    assert_eq!(laptop.json(&NO_OPEN)["status"], "interrupted");
    assert_eq!(read(&laptop, "new.py"), "side");

    let plain = Device::new("plain");
    ClaudeSession::new(&plain, "one").ask("No git").edit("notes/a.md").hit_limit();
    carry_on_in(&plain, &plain.folder.join("notes")).succeeded();
    assert_holds(&successors_brief(&plain), &["No git", "notes/a.md"]);
}

#[test]
fn it_links_no_home_folder_and_none_that_was_unlinked_and_obeys_capture() {
    let laptop = repository();
    let home = laptop.folder.parent().unwrap();
    assert_eq!(laptop.json(&NO_OPEN)["lineId"], Value::Null);
    assert_eq!(laptop.run(&["--json", "continue"]).error()["code"], "wrong_usage");
    ClaudeSession::in_folder(&laptop, home, "home").ask("At home").hit_limit();
    assert_holds(text(&carry_on_in(&laptop, home).error()["message"]), &["not one project's"]);
    assert!(!laptop.home.exists());

    ClaudeSession::new(&laptop, "one").ask("Private request").say("Words.").hit_limit();
    laptop.json(&["init"]);
    laptop.json(&["unlink"]);
    assert_holds(text(&carry_on_in(&laptop, &laptop.folder).error()["message"]), &["unlinked"]);
    laptop.json(&["init"]);
    laptop.json(&["capture", "trail", "off"]);
    assert_eq!(carry_on_in(&laptop, &laptop.folder).error()["code"], "capture_off");
    laptop.json(&["capture", "trail", "synced"]);
    laptop.json(&["capture", "requests", "off"]);
    assert_eq!(chosen(&laptop), "one");
    assert_eq!(trail_texts(&laptop), ["Words."]);
    assert_eq!(files_that_hold(&laptop, "Private request"), [""; 0]);
}

#[test]
fn an_old_session_here_gives_way_to_newer_work_from_a_paired_device() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    ClaudeSession::new(&laptop, "old").minutes_ago(60).ask("Old").edit("old.py").hit_limit();
    ask(&vps, "Newer");
    vps.edit("src/pay.py", "newer\n");
    vps.hook("claude", "Stop", json!({}));
    vps.hook("claude", "SessionEnd", json!({}));
    vps.send_snapshot(&laptop);
    let taken = laptop.json(&NO_OPEN);
    assert_eq!(taken["device"], "vps");
    assert_eq!(taken["others"][0]["why"], "Claude Code on vps worked later");
    assert_eq!(read(&laptop, "src/pay.py"), "newer\n");
    assert_ne!(chosen(&laptop), "old");
}

#[test]
fn a_terminal_is_asked_for_the_session_the_client_and_whether_to_connect_it() {
    if lacks("tmux", which::which("tmux").is_ok()) {
        return;
    }
    let laptop = repository();
    let hostile = "First \u{1b}[2J\u{1b}]0;title\u{7}\nof two";
    ClaudeSession::new(&laptop, "first").minutes_ago(9).ask(hostile).hit_limit();
    ClaudeSession::new(&laptop, "second").minutes_ago(3).ask("Second of two").hit_limit();
    let terminal = Terminal(&laptop);
    terminal.open_with(&[&format!("PATH={}", stand_in(&laptop, "read line"))], &["continue"]);
    terminal.shows("]0;title of two");
    terminal.shows("Which session goes on?");
    assert!(!laptop.home.exists());
    terminal.tmux(&["send-keys", "Down", "Enter"]);
    terminal.shows("Which client takes over?");
    terminal.tmux(&["send-keys", "Enter"]);
    terminal.shows("Connect Codex");
    terminal.shows("--from second");
    terminal.tmux(&["send-keys", "y"]);
    terminal.shows("got Take over the work");
    assert_holds(
        &fs::read_to_string(laptop.scratch.path().join(".codex/hooks.json")).unwrap(),
        &["hook codex"],
    );
    assert_holds(&successors_brief(&laptop), &["First"]);
}

#[test]
fn a_session_whose_shell_left_the_project_is_recorded_whole() {
    let laptop = repository();
    let outside = laptop.scratch.path().join("copy");
    fs::create_dir(&outside).unwrap();
    let in_three_hours = Timestamp::now().0 / 1000 + 3 * 3600;
    let mut session = ClaudeSession::new(&laptop, "one");
    session.ask("Retry failed payments").edit("src/pay.py").run("ls\npwd", "").go_to(&outside);
    let call = session.begin_call("Agent", &json!({ "prompt": "Read the gateway's manual" }));
    session.end_report(&call, "You've hit your limit · resets 9pm (UTC)");
    session.run("pytest | tail -2", FAILURE);
    session.hit_limit_saying(&format!("Claude AI usage limit reached|{in_three_hours}"));

    laptop.json(&NO_OPEN);
    let brief = successors_brief(&laptop);
    assert_holds(&brief, &["test_once", "resets in 3 h", "$ ls ⏎ pwd", "and has not reported"]);
    assert!(!brief.contains("9pm"), "{brief}");
}

#[test]
fn what_is_recorded_can_be_chosen_before_there_is_a_project() {
    let laptop = repository();
    let mut session = ClaudeSession::new(&laptop, "one");
    session.ask("Keep this wish private").edit("src/pay.py").say("It is half done.").hit_limit();
    assert_eq!(laptop.json(&["capture", "requests", "off", "--default"])["requests"], false);

    laptop.json(&NO_OPEN);
    assert_eq!(trail_texts(&laptop), ["src/pay.py", "It is half done."]);
}
