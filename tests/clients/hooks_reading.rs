//! Hooks that read what is new in their transcript.

use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::support::{
    Device, eventually,
    transcripts::{ClaudeSession, trail_texts},
    work::{clones, write},
};

const FILES: [(&str, &str); 2] = [("a.txt", "a\n"), (".gitignore", ".env\n")];

fn call(command: &str, id: &str) -> Value {
    json!({ "tool_name": "Bash", "tool_input": { "command": command }, "tool_use_id": id })
}

/// The hook runs before the result is written.
fn run(device: &Device, session: &mut ClaudeSession, command: &str) {
    let id = session.begin_call("Bash", &json!({ "command": command }));
    session.hook(device, "PostToolUse", call(command, &id));
    session.end_call(&id, "");
}

pub(super) fn files_that_hold(device: &Device, text: &str) -> Vec<String> {
    let files = WalkDir::new(&device.home).into_iter().flatten();
    let holds = |bytes: Vec<u8>| memchr::memmem::find(&bytes, text.as_bytes()).is_some();
    let files = files.filter(|file| file.file_type().is_file());
    let files = files.filter(|file| fs::read(file.path()).is_ok_and(holds));
    files.map(|file| file.path().display().to_string()).collect()
}

#[test]
fn each_step_is_recorded_once_and_the_last_words_reach_a_paired_device() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    let mut session = ClaudeSession::new(&laptop, "one");
    for command in ["echo 1", "echo 2"] {
        session.hook(&laptop, "UserPromptSubmit", json!({ "prompt": "yes" }));
        session.ask("yes").say("Looking.");
        run(&laptop, &mut session, command);
        session.finish("Shall I go on?");
        session.hook(&laptop, "Stop", json!({ "last_assistant_message": "Shall I go on?" }));
    }
    session.ask("In parallel");
    let ids = ["a", "b", "c"].map(|it| session.begin_call("Bash", &json!({ "command": it })));
    // Each is set up twice, too.
    thread::scope(|scope| {
        for (command, id) in ["a", "b", "c"].iter().zip(&ids).cycle().take(6) {
            scope.spawn(|| session.hook(&laptop, "PostToolUse", call(command, id)));
        }
    });
    for id in &ids {
        session.end_call(id, "");
    }
    session.hook(&laptop, "StopFailure", json!({ "error": "rate_limit" }));
    session.say("The key is missing.").hit_limit();

    eventually("the last words arrived", || {
        // A slow machine may have run the follower before they were written.
        session.hook(&laptop, "StopFailure", json!({ "error": "rate_limit" }));
        vps.brief().contains("The key is missing.")
    });
    let mut texts = trail_texts(&laptop);
    texts[9..12].sort();
    let turn = |command| ["yes", "Looking.", command, "Shall I go on?"];
    let last = ["In parallel", "a", "b", "c", "The key is missing."];
    assert_eq!(texts, [&turn("echo 1")[..], &turn("echo 2"), &last].concat());
    assert_eq!(laptop.json(&["lines"])["items"][0]["status"], "cut_off");
}

#[test]
fn a_long_session_that_was_never_seen_arrives_whole_and_in_order() {
    let [laptop] = clones(["laptop"], &FILES);
    let mut session = ClaudeSession::new(&laptop, "one");
    let mut expected = vec!["Begin".to_owned()];
    session.ask("Begin");
    for number in 0..4000 {
        expected.push(format!("true {number}"));
        session.run(&expected[number + 1], "");
    }
    session.finish("So far.").ask("The latest");
    expected.extend(["So far.".into(), "The latest".into()]);
    session.hook(&laptop, "UserPromptSubmit", json!({ "prompt": "The latest" }));
    session.hook(&laptop, "SessionEnd", json!({}));
    eventually("all was read", || laptop.json(&["lines"])["items"][0]["status"] == "interrupted");
    assert_eq!(trail_texts(&laptop), expected);
}

#[test]
fn a_sub_agents_hook_leaves_the_transcript_to_its_session() {
    let [laptop] = clones(["laptop"], &FILES);
    let mut session = ClaudeSession::new(&laptop, "one");
    session.ask("Begin");
    run(&laptop, &mut session, "first");
    session.say("Asking a helper.");
    let mut payload = json!({ "tool_name": "Read", "tool_input": {}, "tool_use_id": "theirs" });
    payload["agent_id"] = "helper".into();
    payload["session_id"] = "one".into();
    payload["transcript_path"] =
        json!(ClaudeSession::new(&laptop, "agent-helper").ask("Look").path);
    laptop.hook("claude", "PostToolUse", payload);
    run(&laptop, &mut session, "second");
    assert_eq!(trail_texts(&laptop), ["Begin", "first", "Asking a helper.", "second"]);
}

#[test]
fn what_is_read_waits_masked_for_a_frozen_node_and_obeys_capture() {
    let [laptop] = clones(["laptop"], &FILES);
    write(&laptop.folder, ".env", "DB_PASSWORD=plum-walrus-harbor\n");
    let mut session = ClaudeSession::new(&laptop, "one");
    session.ask("Use plum-walrus-harbor").say("Trying plum-walrus-harbor.");
    let node = Pid::from_raw(laptop.pid()).unwrap();
    kill_process(node, Signal::STOP).unwrap();
    run(&laptop, &mut session, "first");
    let spooled = files_that_hold(&laptop, "Trying");
    kill_process(node, Signal::KILL).unwrap();
    assert!(spooled.len() == 1 && spooled[0].contains("spool"), "{spooled:?}");

    laptop.brief();
    laptop.json(&["capture", "replies", "off"]);
    session.say("Private words.");
    run(&laptop, &mut session, "second");
    assert_eq!(trail_texts(&laptop), ["Use ***", "Trying ***.", "first", "second"]);
    for secret in ["plum-walrus", "Private words"] {
        assert_eq!(files_that_hold(&laptop, secret), [""; 0]);
    }
}

#[test]
fn a_transcript_that_cannot_be_read_costs_no_hook_its_own_step() {
    let laptop = Device::with_project("laptop");
    let pipe = laptop.scratch.path().join("pipe");
    laptop.tool("mkfifo", &[pipe.to_str().unwrap()]).succeeded();
    for (prompt, path) in [("a", &pipe), ("b", &laptop.folder), ("c", &pipe.join("none"))] {
        let payload = json!({ "prompt": prompt, "transcript_path": path });
        laptop.hook("claude", "UserPromptSubmit", payload);
    }
    assert_eq!(trail_texts(&laptop), ["a", "b", "c"]);

    let mut outside = ClaudeSession::in_folder(&laptop, laptop.scratch.path(), "outside");
    let files = || fs::read_dir(laptop.home.join("sessions")).unwrap().count();
    let before = files();
    outside.ask("Private").hook(&laptop, "SessionEnd", json!({}));
    assert_eq!(files(), before);
}
