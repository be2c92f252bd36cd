//! After a cut-off, each file that the agent wrote has arrived, or is named first with the reason.

mod dependencies;
mod files_left_behind;
mod spool;
#[cfg(target_os = "linux")]
mod torn_files;
mod work_trees;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::{Device, list, text};

const FILES: [(&str, &str); 2] = [("a.txt", "a\n"), (".gitignore", "*.local\ncache/\n")];

/// Claude Code runs a command.
fn shell(device: &Device, command: &str) {
    device.tool("sh", &["-c", command]).succeeded();
    let payload = json!({ "tool_name": "Bash", "tool_input": { "command": command } });
    device.hook("claude", "PostToolUse", payload);
}

fn hit_limit(device: &Device) {
    device.hook("claude", "StopFailure", json!({ "error": "rate_limit" }));
}

fn cut_off(from: &Device, to: &Device) {
    hit_limit(from);
    from.json(&["sync"]);
    to.json(&["sync"]);
}

fn carry_on(device: &Device) -> String {
    device.run(&["continue", "codex", "--no-open"]).succeeded().out
}

/// The reasons by path, of the line with this device or branch.
fn left_behind(device: &Device, line: &str) -> Value {
    let line = device.call("get_line", json!({ "lineId": line }));
    let pairs = list(&line["leftBehind"]).iter().map(|it| (text(&it["path"]), &it["reason"]));
    json!(pairs.collect::<BTreeMap<_, _>>())
}

/// The first section of a brief, which must be that of the files left behind.
#[track_caller]
fn first_section(brief: &str) -> &str {
    let section = brief.split("\n## ").nth(1).unwrap_or_default();
    assert!(section.starts_with("Files left behind"), "{brief}");
    section
}
