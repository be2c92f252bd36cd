//! What is addressed to an agent reaches it, or is refused.

use serde_json::json;

use crate::support::{Device, column, paired, records::refused, text, work::assert_holds};

#[test]
fn mail_reaches_a_client_however_its_name_is_written() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let clients: [(&str, &[&str]); 4] = [
        ("codex-mcp-client", &["codex", "Codex", "CODEX", "@codex", " codex ", "codex-cli"]),
        ("claude-code", &["Claude", "Claude Code"]),
        ("cursor-vscode", &["cursor"]),
        ("Tester", &["tester"]),
    ];
    for name in clients.iter().flat_map(|(_, names)| *names) {
        laptop.json(&["send", name, name]);
        laptop.json(&["checkpoint", "Paused", "--next", "Go on", "--to", name]);
    }
    laptop.json(&["sync"]);
    for (client, names) in clients {
        let mail = vps.json(&["--agent", client, "inbox", "--ack"]);
        let names = json!(Vec::from_iter(names.iter().map(|name| name.trim())));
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
    let names = [
        "codex@vps",
        "codex on vps",
        "vps",
        "codex, claude",
        "codex,claude",
        "codex and claude",
        "codex/claude",
        "ana, bob",
        "everyone",
        "codx",
        "cluade",
        "backendd",
    ];
    for name in names {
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
    for author in ["worker-a", "ana@example.com"] {
        laptop.json(&["--agent", author, "task", "add", "Work"]);
    }
    for name in ["worker-b", "codex2", "coder", "reviewer"] {
        let told = laptop.run(&["send", name, "Hello"]).succeeded().err;
        assert_holds(&told, &["has worked here yet", "worker-a"]);
        assert_eq!(laptop.json(&["--agent", name, "inbox"])["messages"][0]["message"]["to"], name);
    }
    laptop.call("agent_register", json!({ "key": "claud", "name": "Claud", "role": "tester" }));
    for name in ["ana@example.com", "claud"] {
        assert_eq!(laptop.run(&["send", name, "Hello"]).succeeded().err, "");
    }
}
