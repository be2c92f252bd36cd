//! The next step that an agent or a person is given.

use std::fs;

use serde_json::{Value, json};

use crate::support::{
    Device, paired,
    records::add_task,
    work::{assert_holds, clones},
};

const NOTHING: &str = "Nothing; the task is done";

/// All that says where the work stands, each under its name.
fn accounts(device: &Device) -> Vec<(&'static str, String)> {
    device.json(&["handover", "write"]);
    let file =
        |name: &str| fs::read_to_string(device.folder.join(".agent-context").join(name)).unwrap();
    let call =
        |operation, arguments: Value| (operation, device.call(operation, arguments).to_string());
    vec![
        ("resume", device.brief()),
        ("hook", device.hook("claude", "SessionStart", json!({}))),
        ("HANDOFF.md", file("HANDOFF.md")),
        ("context.json", file("context.json")),
        ("dashboard", device.dashboard().get("/p/shop").body),
        call("get_resume_brief", json!({ "format": "json" })),
        call("get_resume_brief", json!({ "format": "markdown", "focusMode": "project" })),
        call("compile_context", json!({})),
        call("get_handoff", json!({})),
        call("agent_handoff", json!({})),
    ]
}

#[track_caller]
fn assert_told(device: &Device, told: &[&str], outdated: &[&str]) {
    for (name, account) in accounts(device) {
        for words in told {
            assert!(account.contains(words), "{name} lacks {words:?}:\n{account}");
        }
        for words in outdated {
            assert!(!account.contains(words), "{name} has {words:?}:\n{account}");
        }
    }
}

/// Claims a task, and ends the turn with a handoff to anyone.
fn end_turn(device: &Device, id: &str, kind: &str, next: &str) {
    device.json(&["task", "claim", id]);
    let turn = json!({
        "taskId": id, "summary": "Worked", "nextStep": next, "delivery": { "to": "*" },
        "blockers": Vec::from_iter((kind == "declare_blocked").then_some("No API key")),
        "taskTransition": { "kind": kind, "reason": "Because" },
    });
    device.call("finalize_work", turn);
}

#[test]
fn the_note_of_a_reopening_replaces_the_next_step_until_a_newer_checkpoint() {
    let [laptop] = clones(["laptop"], &[("a.txt", "a\n")]);
    let id = add_task(&laptop, "Refunds");
    let turns = [
        ("request_review", "Merge it.", "Sent back by operator: Cover partial refunds"),
        ("declare_blocked", "Wait for finance.", "Unblocked by operator: The key is in the vault"),
        ("declare_done", NOTHING, "Reopened by operator: It rounds wrongly"),
    ];
    for (kind, next, told) in turns {
        end_turn(&laptop, &id, kind, next);
        laptop.json(&["task", "reopen", &id, told.split_once(": ").unwrap().1]);
        assert_told(&laptop, &[told], &[next, "No API key"]);
    }

    laptop.json(&["task", "claim", &id]);
    laptop.json(&["checkpoint", "Found the cause", "--next", "Round each line"]);
    assert_told(&laptop, &["Round each line"], &[NOTHING]);
    assert_holds(&laptop.brief(), &["It rounds wrongly"]);
    assert_holds(
        &laptop.run(&["task", "show", &id]).out,
        &["operator: It rounds wrongly", NOTHING],
    );
}

#[test]
fn the_notes_of_two_devices_reach_the_brief_of_a_task_with_no_checkpoint() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let id = add_task(&laptop, "Refunds");
    laptop.json(&["task", "review", &id, "Look"]);
    laptop.json(&["sync"]);
    vps.json(&["sync", "--pause"]);
    laptop.json(&["task", "reopen", &id, "Add a test"]);
    vps.json(&["task", "reopen", &id, "Rename it"]);
    vps.json(&["sync", "--resume"]);
    vps.json(&["sync"]);

    let notes = ["Add a test", "Rename it"];
    assert_holds(&laptop.brief(), &notes);
    assert_holds(&laptop.call("get_handover", json!({})).to_string(), &notes);
    assert_holds(&vps.json(&["task", "claim", &id]).to_string(), &notes);
    assert_holds(vps.brief().split_once("## Next step").unwrap().1, &notes);
}

#[test]
fn a_task_that_is_over_does_not_give_the_project_its_next_step() {
    let [laptop] = clones(["laptop"], &[("a.txt", "a\n")]);
    let [open, typo, approved, cancelled] =
        ["Refunds", "Typo", "Approved", "Cancelled"].map(|title| add_task(&laptop, title));
    let outdated = [NOTHING, "Merge it.", "Try again."];
    laptop.json(&["task", "done", &typo]);
    assert_told(&laptop, &[], &outdated);
    assert_holds(&laptop.brief(), &["Claim a ready task"]);

    laptop.json(&["checkpoint", "Planned", "--next", "Ask about coupons"]);
    end_turn(&laptop, &approved, "request_review", "Merge it.");
    laptop.json(&["task", "approve", &approved]);
    assert_told(&laptop, &["Ask about coupons"], &outdated);

    end_turn(&laptop, &open, "release", "Send a key");
    end_turn(&laptop, &cancelled, "release", "Try again.");
    laptop.json(&["task", "cancel", &cancelled, "Not needed"]);
    // More than any brief reads.
    let mut agent = laptop.mcp("codex");
    for _ in 0..110 {
        let id = agent.create_task("Chore");
        agent.call("claim_task", json!({ "taskId": id }));
        let done = json!({ "kind": "declare_done" });
        agent.call(
            "finalize_work",
            json!({ "taskId": id, "summary": "s", "nextStep": NOTHING, "taskTransition": done }),
        );
    }
    assert_told(&laptop, &["Send a key"], &outdated);
}

#[test]
fn a_follow_up_that_is_named_on_finishing_is_kept() {
    let laptop = Device::with_project("laptop");
    let id = add_task(&laptop, "Refunds");
    laptop.json(&["task", "claim", &id]);
    laptop.json(&["checkpoint", "Built", "--next", "Complete the rollout", "--done"]);
    assert_holds(&laptop.brief(), &["left this follow-up", "> Complete the rollout"]);
}
