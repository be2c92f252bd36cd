//! Hooks and snapshots, as whole processes, in a repository of 20,000 files.

use std::{fs, thread, time::Duration};

use serde_json::json;

use crate::{
    measure::{Samples, claimed_task, fill, target},
    support::{
        Device, git, list,
        transcripts::ClaudeSession,
        work::{assert_holds, clones, write},
    },
};

const FILES: usize = 20_000;
const CHANGED: usize = 10;
const LONG_TRANSCRIPT: u64 = 100_000_000;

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
    let mut reading = Samples::default();
    let mut session = ClaudeSession::new(&laptop, "growing");
    session.ask("Retry failed payments");
    for (round, path) in paths.iter().step_by(FILES / CHANGED).cycle().take(1000).enumerate() {
        session.say(&format!("Now step {round}."));
        // The client writes a call's result after its hook.
        let input = json!({ "file_path": laptop.folder.join(path) });
        let id = session.begin_call("Edit", &input);
        write(&laptop.folder, path, source(round));
        let payload = json!({ "tool_name": "Edit", "tool_input": input, "tool_use_id": id });
        reading.time(|| session.hook(&laptop, "PostToolUse", payload));
        session.end_call(&id, &source(round));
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
        (&reading, "after-tool hook, with a growing transcript"),
        (&start, "session start, with a run to judge"),
    ] {
        samples.print(name);
    }
    target("after-tool hook", after_tool.median_ms(), " ms", 15.0);
    target("the same with a transcript", reading.median_ms(), " ms", 15.0);
    target("session start", start.median_ms(), " ms", 100.0);
    target("snapshot against git status", snapshot.median_ms() / status.median_ms(), "x", 3.0);
    continue_a_long_session();
}

/// With no node and no project, as for someone who has just installed Malote.
fn continue_a_long_session() {
    let laptop = Device::new("laptop");
    laptop.make_repository();
    let mut session = ClaudeSession::new(&laptop, "long");
    let source = "fn step() -> u32 { 1 }\n".repeat(200);
    let log = "test pay::step ... ok\n".repeat(100) + "test result: ok. 100 passed; 0 failed";
    let mut round = 0;
    while fs::metadata(&session.path).unwrap().len() < LONG_TRANSCRIPT {
        round += 1;
        if round % 10 == 1 {
            session.ask(&format!("Go on with part {round} of the payments."));
        }
        session.say(&format!("Step {round} needs a change to the gateway's client."));
        let file = json!({ "file_path": laptop.folder.join(format!("src/{}.rs", round % 50)) });
        for tool in ["Read", "Read", "Edit"] {
            let id = session.begin_call(tool, &file);
            session.end_call(&id, &source);
        }
        session.run("cargo test 2>&1 | tail -100", &log);
    }
    session.edit("src/1.rs").say("The last words.").hit_limit();

    let mut whole = Samples::default();
    for _ in 0..5 {
        whole.time(|| laptop.json(&["continue", "codex", "--no-open"]));
        assert_holds(&laptop.brief(), &["The last words."]);
        laptop.json(&["node", "stop"]);
        fs::remove_dir_all(&laptop.home).unwrap();
    }
    whole.print(&format!("continue, 100 MB with {} calls", round * 4));
    target("continue on 100 MB", whole.median_ms(), " ms", 3000.0);
}
