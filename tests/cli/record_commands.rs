//! What a person does by hand with the charter, decisions, blockers, the backlog and the library.

use std::fs;

use serde_json::json;

use crate::support::{Device, text};

#[track_caller]
fn says(device: &Device, arguments: &[&str], words: &[&str]) {
    let out = device.run(arguments).succeeded().out;
    assert!(
        words.iter().all(|words| out.contains(words)) && !out.contains('\u{1b}'),
        "{arguments:?} printed {out}"
    );
}

#[track_caller]
fn made(device: &Device, arguments: &[&str]) -> String {
    let result = device.json(arguments);
    text(result.get("id").unwrap_or(&result["item"]["id"]))[..8].to_owned()
}

#[test]
fn only_the_person_changes_the_charter() {
    let device = Device::with_project("laptop");
    let mut agent = device.mcp("claude");
    says(
        &device,
        &["charter", "set", "--objective", "Sell coffee", "--risks", "- Frost"],
        &["Revision 1", "- Frost"],
    );
    let [first, second] = ["No new services\u{1b}[2J", "Anything goes"].map(|words| {
        agent.call("save_charter", json!({ "constraints": words }))["approval"]["id"].take()
    });
    for operation in ["approve_approval", "reject_approval", "set_charter"] {
        let arguments = json!({ "approvalId": first, "body": "Mine", "actor": "operator" });
        assert_eq!(
            agent.refusal("call_tool", json!({ "name": operation, "arguments": arguments })),
            "forbidden"
        );
    }
    let edited = agent.call("update_project", json!({ "objective": "Sell guns" }));
    assert!(
        edited["objective"] == "Sell coffee"
            && text(&edited["notices"][0]).contains("malote approve")
    );
    says(&device, &["approvals"], &["Sell guns"]);
    says(&device, &["approvals"], &["No new services", "Anything goes"]);
    says(&device, &["now"], &["needs you approval"]);
    says(&device, &["approve", &text(&first)[..8]], &["Approved"]);
    says(&device, &["reject", text(&second), "Too loose"], &["Rejected"]);
    let older = device.json(&["approvals"])[0]["id"].take();
    assert!(device.run(&["approve", text(&older)]).succeeded().err.contains("has changed since"));
    device.json(&["charter", "set", "--objective", "Sell coffee"]);
    assert_eq!(
        device.run(&["--json", "approve", text(&second)]).error()["code"],
        "approval_not_pending"
    );
    says(&device, &["charter"], &["Revision 4", "Sell coffee", "No new services", "- Frost"]);
    says(&device, &["charter", "history"], &["Revision 4", "Revision 1"]);
    says(&device, &["approvals", "--all"], &["Too loose", "Nothing waits"]);
}

#[test]
fn records_go_through_their_lives_by_command() {
    let device = &Device::with_project("laptop");
    let old = made(device, &["decision", "add", "Use Postgres"]);
    let new = made(device, &["decision", "supersede", &old, "Use SQLite", "One file is enough"]);
    says(device, &["decision", "show", &old], &["superseded", &new]);
    says(device, &["decision", "list"], &["Use SQLite"]);
    let blocker = made(device, &["blocker", "add", "No API key", "--assignee", "finance"]);
    says(device, &["blocker", "list"], &["open", "finance"]);
    says(device, &["blocker", "accept-risk", &blocker, "We mock it"], &["No API key"]);
    says(device, &["blocker", "show", &blocker], &["accepted risk", "We mock it"]);
    let card = made(device, &["board", "add", "Logo"]);
    device.json(&["board", "move", &card, "testing"]);
    says(device, &["board"], &["testing", "Logo"]);
    device.json(&["lesson", "add", "Pin the toolchain", "--everywhere"]);
    says(device, &["lesson", "list"], &["everywhere", "Pin the toolchain"]);

    let idea = made(device, &["backlog", "add", "Gift cards", "-p", "high"]);
    says(device, &["backlog", "list"], &["idea", "high"]);
    let task = text(&device.json(&["backlog", "promote", &idea])["task"]["id"]).to_owned();
    device.json(&["task", "edit", &task, "--requires", "Spec"]);
    says(device, &["task", "show", &task], &["Spec (missing)"]);
    fs::write(device.folder.join("spec.MD"), "\u{feff}# Preços\r\n\r\nIn cents\r\n").unwrap();
    let item = made(device, &["library", "add", "Spec", "--file", "spec.MD"]);
    let revision = device.json(&["library", "print", &item]);
    assert_eq!(
        (text(&revision["body"]), text(&revision["format"])),
        ("# Preços\n\nIn cents", "markdown")
    );
    device.json(&["library", "relate", &item, "supports", "decision", &old]);
    says(device, &["library", "check"], &["Spec", "superseded"]);
    says(device, &["library", "revise", &item, "In reais"], &["revision 2"]);
    says(device, &["library", "show", &item], &["In reais", "supports decision"]);
    fs::write(device.folder.join("image.png"), b"\x89PNG\0").unwrap();
    assert!(
        text(
            &device.run(&[
                "--json", "library", "add", "Image", "-f", "image.png",
            ]).error()["message"]
        ).contains("not UTF-8")
    );

    device.json(&["checkpoint", "Planned", "--next", "Build"]);
    says(device, &["task", "review", &task, "Check the totals"], &["Sent to review"]);
    says(device, &["task", "show", &task], &["in review", "Check the totals"]);
    device.json(&["task", "approve", &task]);
    device.json(&["checkpoint", "Built", "--next", "Ship"]);
    says(device, &["changes"], &["from revision 1 to 2", "finished", "Gift cards"]);
    let earlier = device.json(&["changes", "0", "1"]).to_string();
    assert!(earlier.contains("Use SQLite") && !earlier.contains("finished"), "{earlier}");
    says(device, &["search", "sqlite", "file"], &[&new, "One file is enough"]);
}

#[test]
fn a_json_brief_is_cut_only_past_its_limit_and_keeps_its_markdown_whole() {
    let device = Device::with_project("laptop");
    let mut agent = device.mcp("claude");
    for index in 0..10 {
        agent.call(
            "record_decision",
            json!({ "title": format!("Rule {index}"), "decision": "word ".repeat(100) }),
        );
    }
    let task = agent.call("start_task", json!({ "title": "Work" }))["id"].take();
    agent.call(
        "save_checkpoint",
        json!({ "taskId": task, "summary": "Half", "nextStep": "Tune the marimba" }),
    );
    let brief = agent.call("get_resume_brief", json!({ "format": "json" }));
    assert_eq!((brief["decisions"].as_array().unwrap().len(), &brief["omitted"]), (10, &json!({})));

    let long = "Be careful. ".repeat(700);
    device.call("set_charter", json!({ "body": long, "scope": long, "constraints": long }));
    let result = agent.result("get_resume_brief", json!({ "format": "json" }));
    let brief: serde_json::Value =
        serde_json::from_str(text(&result["content"][0]["text"])).unwrap();
    let markdown = text(&brief["markdown"]);
    assert!(
        markdown.contains("Tune the marimba") && !markdown.contains("more bytes]"),
        "{markdown}"
    );
}
