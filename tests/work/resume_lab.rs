//! `malote lab`, on a history that hooks and tools made on two devices.

use serde_json::json;

use crate::support::{
    is, list, text,
    work::{assert_holds, clones},
};

#[test]
fn the_lab_reports_a_handoff_between_two_devices() {
    let [laptop, vps] = clones(["laptop", "vps"], &[("pay.py", "pass\n")]);
    assert_holds(&laptop.run(&["lab"]).succeeded().out, &["No task or line of work has passed"]);
    let mut claude = laptop.mcp("claude");
    let task = claude.create_task("Retry payments");
    claude.call("claim_task", json!({ "taskId": task }));
    laptop.edit("pay.py", "retry()\n");
    let report = json!({
        "taskId": task, "summary": "Half", "nextStep": "Add jitter", "decisions": ["Only timeouts"],
        "evidence": [{ "command": "test -e fixed", "outcome": "passed" }],
    });
    claude.call("save_checkpoint", report);
    laptop.send_snapshot(&vps);

    vps.json(&["--agent", "codex", "resume"]);
    vps.json(&["--agent", "codex", "task", "claim", text(&task), "--takeover", "It stopped"]);
    assert_eq!(vps.run(&["run", "--", "test", "-e", "fixed"]).code, 1);
    assert_holds(
        &vps.run(&["lab"]).succeeded().out,
        &[
            "claude on laptop  codex on vps",
            "before any edit: test -e fixed",
            "In 1 brief served here: next steps 1/1; decisions 1/1; blockers -.",
        ],
    );

    vps.json(&["sync"]);
    let there = laptop.json(&["lab"]);
    assert_eq!(list(&there["changes"]).len(), 1);
    is(&there["changes"][0], json!({ "taskId": task, "brief": null }));
    assert_holds(&laptop.run(&["lab", "--entries", "1"]).succeeded().out, &["Only the newest 1 "]);
    assert_eq!(laptop.run(&["--json", "lab", "--limit", "0"]).error()["code"], "invalid_input");
}
