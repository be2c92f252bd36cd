//! The words of a record that no longer holds reach no agent that did not ask for the past.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Device, column, list, paired, text, work::assert_holds};

/// In every text that is retired.
const RETIRED: &str = "zanzibar";
const FAILURE: &str = "ledger socket refused the handshake";

fn make(device: &Device, operation: &str, arguments: Value) -> Value {
    device.call(operation, arguments)["id"].take()
}

fn decide(device: &Device, title: &str) -> Value {
    make(device, "record_decision", json!({ "title": title, "decision": title, "reason": title }))
}

fn document(device: &Device, title: &str, body: &str) -> Value {
    let arguments =
        json!({ "title": title, "body": body, "kind": "note", "sourceKind": "agent_report" });
    device.call("create_content", arguments)["item"]["id"].take()
}

/// What an agent reads of the news since it last looked: a Markdown, a JSON and a hook's brief.
fn briefs(device: &Device) -> [String; 3] {
    let read = |agent: &str, format: &str| {
        let arguments = json!({ "agent": agent, "format": format, "maxChars": 50_000 });
        device.call("get_resume_brief", arguments).to_string()
    };
    let hooked = device.hook("claude", "SessionStart", json!({ "source": "startup" }));
    [read("reader", "markdown"), read("parser", "json"), hooked]
}

#[track_caller]
fn assert_unsaid(device: &Device) -> String {
    let briefs = briefs(device);
    let failure =
        json!({ "tool_name": "Bash", "tool_input": { "command": "make" }, "error": FAILURE });
    let mut said = vec![device.hook("claude", "PostToolUseFailure", failure)];
    for (operation, arguments) in [
        ("compile_context", json!({})),
        ("get_handoff", json!({})),
        ("get_handover", json!({})),
        ("get_where_we_stopped", json!({})),
        ("agent_handoff", json!({})),
        ("project_context", json!({})),
        ("context_retrieve", json!({ "query": format!("{RETIRED} ledger") })),
        ("find_solutions", json!({ "output": FAILURE })),
    ] {
        said.push(format!("{operation}: {}", device.call(operation, arguments)));
    }
    device.json(&["handover", "write"]);
    let exported = device.call("export_docs", json!({}))["directory"].take();
    for folder in [device.folder.join(".agent-context"), text(&exported).into()] {
        let files = fs::read_dir(folder).unwrap();
        said.extend(files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()));
    }
    for words in briefs.iter().chain(&said) {
        assert!(!words.contains(RETIRED), "on {}: {words}", device.name);
    }
    briefs[0].clone()
}

/// Runs each story on one device, and reads on both. A story returns words that must be in the
/// brief.
fn tell(stories: &[fn(&Device) -> &'static str]) {
    let devices = paired(["laptop", "vps"]);
    devices.iter().for_each(|device| drop(briefs(device)));
    for story in stories {
        let news = story(&devices[0]);
        devices[0].json(&["sync"]);
        for device in &devices {
            assert_holds(&assert_unsaid(device), &["Since your last brief", news]);
        }
    }
    let log = devices[1].call("list_entries", json!({ "limit": 200 }));
    assert_holds(&log.to_string(), &[RETIRED]);
}

#[test]
fn what_was_forgotten_or_superseded_in_memory_is_not_quoted() {
    tell(&[
        |device| {
            let memory = device.json(&["remember", "The ledger is in zanzibar"])["id"].take();
            device.json(&["remember", "The ledger is in cents"]);
            device.call("forget", json!({ "memoryId": memory, "reason": "Not zanzibar" }));
            "memory: The ledger is in cents"
        },
        |device| {
            let old = make(device, "remember", json!({ "title": RETIRED, "content": RETIRED }));
            device.call("remember", json!({ "content": "The ledger moved", "supersedes": old }));
            "memory: The ledger moved"
        },
        |device| {
            let error = json!({ "title": RETIRED, "error": FAILURE, "solution": RETIRED });
            device.call("forget", json!({ "memoryId": make(device, "record_error", error) }));
            "forgot"
        },
        |device| {
            let error = make(device, "record_error", json!({ "title": "Down", "error": FAILURE }));
            let solution = json!({ "errorId": error, "solution": RETIRED });
            device.call("forget", json!({ "memoryId": make(device, "record_solution", solution) }));
            "error: Down"
        },
        |device| {
            let session = make(device, "session_start", json!({}));
            device.call("session_finish", json!({ "sessionId": session, "summary": RETIRED }));
            let summary = device.call("list_memories", json!({}))["items"][0]["id"].take();
            device.call("forget", json!({ "memoryId": summary }));
            "ended a session"
        },
        |device| {
            let lesson = make(device, "record_lesson", json!({ "text": RETIRED }));
            device.call("retire_lesson", json!({ "lessonId": lesson, "reason": RETIRED }));
            "retired lesson"
        },
    ]);
}

#[test]
fn what_no_longer_governs_is_not_quoted() {
    tell(&[
        |device| {
            device.call("revoke_decision", json!({ "decisionId": decide(device, RETIRED) }));
            "revoked (no longer holds)"
        },
        |device| {
            let new = json!({
                "decisionId": decide(device, RETIRED),
                "title": "Cents",
                "body": "Always",
            });
            device.call("supersede_decision", new);
            "Cents"
        },
        |device| {
            let old = json!({ "title": RETIRED, "decision": RETIRED, "status": "superseded" });
            device.call("record_decision", old);
            let idea =
                make(device, "propose_decision", json!({ "title": RETIRED, "body": RETIRED }));
            device.call("reject_decision", json!({ "decisionId": idea }));
            "no longer holds"
        },
        |device| {
            let asked =
                json!({ "kind": "note", "title": RETIRED, "body": RETIRED, "rationale": "Why" });
            let approval = make(device, "propose_approval", asked);
            device.call("withdraw_approval", json!({ "approvalId": approval }));
            "withdrawn"
        },
        |device| {
            device.call("set_charter", json!({ "body": RETIRED, "constraints": RETIRED }));
            device
                .call("set_charter", json!({ "body": "Sell coffee", "constraints": "No floats" }));
            "Sell coffee"
        },
        |device| {
            let saved = make(device, "checkpoint", json!({ "title": RETIRED, "summary": RETIRED }));
            let request =
                json!({ "checkpointId": saved, "ownerRequest": "Drop zanzibar", "confirm": true });
            device.call("redact_checkpoint", request);
            "redacted checkpoint"
        },
    ]);
}

#[test]
fn what_was_archived_or_deleted_is_not_quoted() {
    tell(&[
        |device| {
            device.call("archive_content", json!({ "itemId": document(device, RETIRED, RETIRED) }));
            "archived library item"
        },
        |device| {
            let [first, second] =
                [0; 2].map(|_| make(device, "create_backlog_item", json!({ "title": RETIRED })));
            device.call("archive_backlog_item", json!({ "itemId": first }));
            device.call("archive_backlog_item", json!({ "itemId": second }));
            device.call("delete_backlog_item", json!({ "itemId": second }));
            "deleted backlog item"
        },
        |device| {
            let card = json!({ "title": RETIRED, "column": "discarded" });
            let [_, second] = [0; 2].map(|_| make(device, "create_board_card", card.clone()));
            device.call("delete_board_card", json!({ "cardId": second }));
            "deleted card"
        },
    ]);
}

#[test]
fn a_required_input_that_is_outdated_is_named_and_not_quoted() {
    let laptop = Device::with_project("laptop");
    let outdated = json!({
        "title": "Prices", "body": RETIRED, "kind": "note", "sourceKind": "agent_report",
        "declaredValidity": "outdated",
    });
    laptop.call("create_content", outdated);
    let task =
        make(&laptop, "create_task", json!({ "title": "Bill", "requiredInputs": ["Prices"] }));
    let brief = laptop.call("get_resume_brief", json!({ "taskId": task, "format": "json" }));
    assert_holds(text(&brief["markdown"]), &["Prices", "(outdated)"]);
    let retrieved = laptop.call("context_retrieve", json!({ "query": "prices" }));
    for said in [brief, retrieved] {
        assert!(!said.to_string().contains(RETIRED), "{said}");
    }
}

#[test]
fn work_on_a_record_that_a_peer_retired_meanwhile_does_not_bring_its_words_back() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let error = make(&laptop, "record_error", json!({ "title": RETIRED, "error": FAILURE }));
    let decision = decide(&laptop, RETIRED);
    let idea = make(&laptop, "create_backlog_item", json!({ "title": "Coupons" }));
    laptop.json(&["sync"]);
    briefs(&vps);

    laptop.json(&["sync", "--pause"]);
    laptop.call("forget", json!({ "memoryId": error }));
    vps.call("record_solution", json!({ "errorId": error, "solution": RETIRED }));
    laptop.call("revoke_decision", json!({ "decisionId": decision }));
    vps.call(
        "supersede_decision",
        json!({ "decisionId": decision, "title": "Cents", "body": "Yes" }),
    );
    for device in [&laptop, &vps] {
        let title = format!("{RETIRED} on {}", device.name);
        device.call("update_backlog_item", json!({ "itemId": idea, "title": title }));
    }
    laptop.call("archive_backlog_item", json!({ "itemId": idea }));
    laptop.json(&["sync", "--resume"]);
    laptop.json(&["sync"]);

    for device in [&laptop, &vps] {
        assert_holds(&assert_unsaid(device), &["Conflict"]);
    }
    let titles = column(&vps.call("list_conflicts", json!({}))["items"], "entityTitle");
    assert!(list(&titles).len() == 2 && list(&titles).iter().all(|it| text(it).contains(RETIRED)));
}
