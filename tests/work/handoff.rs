//! One agent hands a task to another on a second device.

use serde_json::json;

use crate::support::{Device, column, eventually, git, paired, text};

#[test]
fn an_agent_on_another_device_carries_on_from_a_handoff() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let projects =
        [&laptop, &vps].map(|device| column(&device.json(&["status"])["projects"], "id"));
    assert_eq!(projects[0].as_array().unwrap().len(), 1);
    assert_eq!(projects[0], projects[1]);

    let mut first = laptop.mcp("claude-code");
    let mut second = vps.mcp("codex");
    let task = first.create_task("Retry failed payments");
    let lease = &first.call("claim_task", json!({ "taskId": task }))["lease"];
    assert_eq!((text(&lease["agent"]), text(&lease["device"])), ("claude-code", "laptop"));
    first.call(
        "save_checkpoint",
        json!({
            "taskId": task,
            "summary": "Read the gateway's docs",
            "nextStep": "Add backoff",
            "decisions": ["Retry only timeouts"],
        }),
    );
    let handoff = json!({
        "taskId": task, "summary": "Added backoff in pay.rs", "nextStep": "Send an idempotency key",
        "evidence": [{
            "command": "cargo test pay",
            "outcome": "failed",
            "details": "charged twice",
        }],
        "taskTransition": { "kind": "release" }, "delivery": {
            "to": "codex",
            "message": "Out of tokens",
        },
    });
    let delivery = first.call("finalize_work", handoff)["delivery"]["id"].take();

    // Nobody runs `sync`: entries are pushed as they commit.
    let mut brief = String::new();
    eventually("the handoff arrived", || {
        brief = text(&second.call("get_resume_brief", json!({}))).to_owned();
        brief.contains("Out of tokens")
    });
    for part in [
        "Retry failed payments",
        "Added backoff in pay.rs",
        "Send an idempotency key",
        "Retry only timeouts",
        "FAILED: \"cargo test pay\"",
    ] {
        assert!(brief.contains(part), "{part} is missing from:\n{brief}");
    }

    let short = &text(&task)[..8];
    assert!(brief.contains(short));
    second.call("acknowledge_handoff_delivery", json!({ "deliveryId": delivery }));
    second.call("claim_task", json!({ "taskId": short }));
    second.call(
        "finalize_work",
        json!({
            "taskId": short,
            "summary": "Keys sent",
            "nextStep": "Deploy",
            "taskTransition": { "kind": "declare_done" },
        }),
    );
    eventually("the laptop saw it done", || {
        first.call("get_task", json!({ "taskId": task }))["status"] == "done"
    });

    assert_eq!(laptop.digest(), vps.digest());
    assert_eq!(
        git(&laptop.folder, &["status", "--porcelain", "--ignored"]),
        "",
        "Malote writes nothing in a work tree"
    );
}

#[test]
fn the_demo_tells_the_handoff_and_leaves_nothing_behind() {
    let device = Device::new("unused");
    let temporary = device.folder.as_path();
    let told =
        crate::support::Ran::of(device.command(&["demo", "--json"]).env("TMPDIR", temporary), b"")
            .succeeded()
            .json();
    let needed = ["Send an idempotency key", "I will pass order.id.", "a retry charges once"];
    crate::support::work::assert_holds(text(&told["brief"]), &needed);
    assert_eq!(told["task"]["status"], "done");
    assert_eq!(told["freshness"], json!(["stale", "covers_current"]));
    assert!(text(&told["code"]).contains("key=order.id"));
    assert_eq!(temporary.read_dir().unwrap().count(), 0);
    assert!(!device.home.exists());
}
