//! Lines of work whose work is over, and those that only look so.

mod choosing;
mod dismissing;
mod listing;
mod retiring;
mod staying_open;

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::support::{
    Device, git,
    work::{clones, state, write},
};

const REQUEST: &str = "Add refunds to the till";
const START: &str = "one\ntwo\nthree\nfour\nfive\nsix\n";
const BROKEN: &str = "one\ntwo\nthree\nfour\nfive\nrefund(\n";
const FINISHED: &str = "one\ntwo\nthree\nfour\nfive\nrefund()\n";
const FILES: [(&str, &str); 2] = [("pay.rs", START), ("other.rs", "other\n")];

/// Runs git commands that are separated by semicolons, and have no spaces in their arguments.
#[track_caller]
fn run_git(root: &Path, script: &str) {
    for command in script.split(';').filter(|command| !command.trim().is_empty()) {
        git(root, &command.split_whitespace().collect::<Vec<_>>());
    }
}

/// A session in `root` that is asked something, writes files, and ends with `last_event`.
fn session(device: &Device, root: &Path, request: &str, files: &[(&str, &str)], last_event: &str) {
    let report = |event, mut payload: Value| {
        payload["session_id"] = request.into();
        device.hook_in(root, "claude", event, payload);
    };
    report("UserPromptSubmit", json!({ "prompt": request }));
    for (path, content) in files {
        write(root, path, content);
        let input = json!({ "file_path": root.join(path) });
        report("PostToolUse", json!({ "tool_name": "Write", "tool_input": input }));
    }
    match last_event {
        "limit" => report("StopFailure", json!({ "error": "rate_limit" })),
        _ => ["Stop", "SessionEnd"].into_iter().for_each(|event| report(event, json!({}))),
    }
    device.json(&["sync"]);
}

/// A laptop whose agent was cut off on `branch` with a broken file, and a VPS that knows of it.
fn cut_off_on(branch: &str) -> [Device; 2] {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    run_git(&laptop.folder, &format!("switch -C {branch}"));
    session(&laptop, &laptop.folder, REQUEST, &[("pay.rs", BROKEN)], "limit");
    assert_eq!(standing(&vps, "laptop"), "open");
    [laptop, vps]
}

/// One of: open, outdated, or why it is retired.
fn standing(device: &Device, name: &str) -> String {
    device.json(&["sync"]);
    let line = device.call("get_line", json!({ "lineId": name }));
    let open = if line["outdated"].is_null() { "open" } else { "outdated" };
    line["retired"]["reason"].as_str().unwrap_or(open).to_owned()
}

fn carry_on(device: &Device, flags: &[&str]) -> Value {
    device.json(&[&["continue", "codex", "--no-open"], flags].concat())
}

fn pay_file(device: &Device) -> String {
    fs::read_to_string(device.folder.join("pay.rs")).unwrap()
}

#[track_caller]
fn assert_not_taken(device: &Device) {
    let before = state(&device.folder);
    assert_eq!(carry_on(device, &[])["lineId"], Value::Null, "on {}", device.name);
    device.run(&["--json", "resume", "--apply"]).error();
    assert_eq!(state(&device.folder), before);
}

#[track_caller]
fn assert_retired(devices: &[Device], reason: &str) {
    for device in devices {
        assert_eq!(standing(device, "laptop"), reason, "on {}", device.name);
        assert_not_taken(device);
        let told = [
            device.brief(),
            device.hook("claude", "SessionStart", json!({ "session_id": "next" })),
            device.json(&["now"]).to_string(),
            device.json(&["lines"]).to_string(),
            device.call("get_handover", json!({})).to_string(),
        ];
        for told in told {
            assert!(!told.contains(REQUEST) && !told.contains("If asked to continue"), "{told}");
        }
    }
}
