//! What is addressed to an agent reaches it, or is refused.

use serde_json::json;

use crate::support::{Device, column, paired, records::refused, text, work::assert_holds};

#[test]
fn mail_reaches_a_client_however_its_name_is_written() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let clients = [("codex-mcp-client", "@Codex"), ("claude-code", "Claude Code")];
    for (_, name) in clients {
        laptop.json(&["send", name, name]);
        laptop.json(&["checkpoint", "Paused", "--next", "Go on", "--to", name]);
    }
    laptop.json(&["sync"]);
    for (client, name) in clients {
        let mail = vps.json(&["--agent", client, "inbox", "--ack"]);
        let names = json!([name]);
        assert_eq!(column(&column(&mail["messages"], "message"), "body"), names);
        assert_eq!(column(&mail["deliveries"], "to"), names);
        assert_eq!(
            vps.json(&["--agent", client, "inbox"]),
            json!({ "deliveries": [], "messages": [] })
        );
    }
}

#[test]
fn a_name_that_will_reach_nobody_is_refused_with_those_that_are_known() {
    let [laptop, _vps] = paired(["laptop", "vps"]);
    let id = text(&laptop.json(&["--agent", "backend", "task", "add", "Work"])["id"]).to_owned();
    for name in ["vps", "codex on vps"] {
        let assignment = json!({ "taskId": id, "agentKey": name }).to_string();
        let handoff = json!({ "from_agent": "backend", "to_agent": name }).to_string();
        let ways: [&[&str]; 4] = [
            &["send", name, "Hello"],
            &["checkpoint", "Paused", "--next", "Go on", "--to", name],
            &["call", "task_assign", &assignment],
            &["call", "agent_handoff", &handoff],
        ];
        for way in ways {
            assert_holds(&refused(&laptop, way), &[name, "backend, claude, codex, gemini"]);
        }
    }
    let respelled = json!({ "taskId": id, "agentKey": "Backend" }).to_string();
    assert_holds(&refused(&laptop, &["call", "task_assign", &respelled]), &["spelled \"backend\""]);
}

#[test]
fn mail_waits_for_a_new_name_and_its_sender_is_told() {
    let laptop = Device::with_project("laptop");
    assert_holds(&laptop.run(&["send", "coder", "Hi"]).succeeded().err, &["has worked here yet"]);
    assert_eq!(
        laptop.json(&["--agent", "coder", "inbox"])["messages"][0]["message"]["to"],
        "coder"
    );
    laptop.call("agent_register", json!({ "key": "claud", "name": "Claud", "role": "tester" }));
    assert_eq!(laptop.run(&["send", "claud", "Hello"]).succeeded().err, "");
}

#[test]
fn the_inbox_says_that_a_handoffs_task_is_done() {
    let laptop = Device::with_project("laptop");
    let task = laptop.call("create_task", json!({ "title": "Fix the login" }))["id"].take();
    let task = text(&task);
    laptop.json(&["task", "claim", task]);
    laptop.json(&["checkpoint", "Half", "--next", "Add jitter", "--task", task, "--to", "codex"]);
    let inbox = || laptop.run(&["--agent", "codex", "inbox"]).out;
    assert_holds(&inbox(), &["Fix the login (", "next: Add jitter"]);

    laptop.json(&["task", "done", task, "Fixed"]);
    let shown = inbox();
    assert!(shown.contains("Fix the login (done)") && !shown.contains("next:"), "{shown}");
}
