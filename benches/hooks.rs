//! Hooks and snapshots, as whole processes, in a repository of 20,000 files.

use std::{thread, time::Duration};

use serde_json::json;

use crate::{
    measure::{Samples, claimed_task, fill, target},
    support::{
        git, list,
        work::{clones, write},
    },
};

const FILES: usize = 20_000;
const CHANGED: usize = 10;

pub fn run() {
    let paths: Vec<_> =
        (0..FILES).map(|index| format!("src/{}/{}/{index}.rs", index / 500, index / 25)).collect();
    let source = |version: usize| {
        format!("// Version {version}.\n") + &"fn step() -> u32 { 1 }\n".repeat(100)
    };
    let original = source(0);
    let [laptop, _vps] = clones(
        ["laptop", "vps"],
        &paths.iter().map(|path| (path.as_str(), original.as_str())).collect::<Vec<_>>(),
    );
    let mut agent = laptop.mcp("claude-code");
    let task = claimed_task(&mut agent);
    fill(&mut agent, &task, 1000);
    // Git reads a file again until its index is younger.
    thread::sleep(Duration::from_secs(3));
    git(&laptop.folder, &["status"]);

    let mut status = Samples::default();
    let mut snapshot = Samples::default();
    for round in 1..=50 {
        paths
            .iter()
            .step_by(FILES / CHANGED)
            .for_each(|path| write(&laptop.folder, path, source(round) + path));
        status.time(|| git(&laptop.folder, &["--no-optional-locks", "status", "--porcelain"]));
        let taken = snapshot.time(|| laptop.json(&["snapshot"]));
        assert_eq!((list(&taken["files"]).len(), &taken["created"]), (CHANGED, &json!(true)));
    }

    let mut after_tool = Samples::default();
    let mut start = Samples::default();
    laptop.hook("claude", "UserPromptSubmit", json!({ "prompt": "Retry failed payments" }));
    for (round, path) in paths.iter().step_by(FILES / CHANGED).cycle().take(1000).enumerate() {
        let payload = json!({
            "tool_name": "Edit",
            "tool_input": { "file_path": laptop.folder.join(path) },
            "tool_use_id": round.to_string(),
        });
        write(&laptop.folder, path, source(round));
        after_tool.time(|| laptop.hook("claude", "PostToolUse", payload));
        thread::sleep(Duration::from_millis(20));
    }
    laptop.json(&["run", "--", "true"]);
    laptop.json(&["sync"]);
    for _ in 0..100 {
        assert!(
            start.time(|| laptop.hook("claude", "SessionStart", json!({}))).contains("(current:")
        );
    }

    for (samples, name) in [
        (&status, "git status"),
        (&snapshot, "malote snapshot"),
        (&after_tool, "after-tool hook"),
        (&start, "session start, with a run to judge"),
    ] {
        samples.print(name);
    }
    target("after-tool hook", after_tool.median_ms(), " ms", 15.0);
    target("session start", start.median_ms(), " ms", 100.0);
    target("snapshot against git status", snapshot.median_ms() / status.median_ms(), "x", 3.0);
}
