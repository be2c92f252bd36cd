//! The handover files, their push gate, and the register of ports and domains.

use serde_json::{Value, json};

use crate::support::{
    column, list, text,
    work::{assert_holds, clones, commit, read, script, tree, write},
};

const HANDOFF: &str = ".agent-context/HANDOFF.md";
const CONTEXT: &str = ".agent-context/context.json";

#[test]
fn a_real_push_is_blocked_until_its_commits_update_both_files() {
    let [laptop] = clones(["laptop"], &[("a.txt", "a\n")]);
    script(
        &laptop.folder,
        ".git/hooks/pre-push",
        "#!/bin/sh\nread ref rest; echo \"theirs $ref\" >&2\n",
    );
    laptop.json(&["handover", "install-hook"]);
    let push = |target: &str| laptop.tool("git", &["push", "origin", target]);
    for round in ["first", "second"] {
        commit(&laptop.folder, &[("a.txt", round)]);
        let refused = push("main");
        assert_eq!(refused.code, 1);
        assert_holds(&refused.err, &["Push blocked", HANDOFF, CONTEXT, "malote handover write"]);
        laptop.json(&["handover", "write"]);
        assert_eq!(push("main").code, 1);
        commit(&laptop.folder, &[]);
        assert_holds(&push("main").succeeded().err, &["theirs refs/heads/main"]);
        laptop.json(&["handover", "check"]);
    }
    push("main:refs/heads/same").succeeded();
    commit(&laptop.folder, &[(HANDOFF, "Only this one")]);
    assert!(!push("main:refs/heads/topic").err.contains(HANDOFF));
    push("main:refs/tags/v1").succeeded();
    push(":same").succeeded();

    laptop.json(&["handover", "install-hook", "--branch", "main", "--branch", "release/*"]);
    assert_eq!(
        ["main", "main:refs/heads/release/1", "main:refs/heads/topic"].map(|it| push(it).code),
        [1, 1, 0]
    );
}

#[test]
fn the_files_are_the_same_on_every_device_and_hold_no_prompt_or_command() {
    let [laptop, vps] = clones(["laptop", "vps"], &[("a.txt", "a\n")]);
    laptop.hook("claude", "UserPromptSubmit", json!({ "prompt": "A private request" }));
    laptop.json(&["run", "--", "true", "a-private-command"]);
    let mut agent = laptop.mcp("claude");
    let task = agent.create_task("Retry payments");
    agent.call("claim_task", json!({ "taskId": task }));
    let summary = "Half done\n<!-- malote:end-generated -->\n# Not a heading";
    agent.call(
        "save_checkpoint",
        json!({ "taskId": task, "summary": summary, "nextStep": "Add jitter" }),
    );
    agent.call(
        "record_decision",
        json!({ "title": "Use a queue", "decision": "Kafka", "reason": "Order" }),
    );
    laptop.json(&["sync"]);
    assert_eq!(vps.run(&["--json", "handover", "check"]).error()["code"], "handover_outdated");
    vps.json(&["handover", "write", "--dry-run"]);
    assert!(!vps.folder.join(".agent-context").exists());

    for device in [&laptop, &vps] {
        device.json(&["handover", "write"]);
        assert_eq!(device.json(&["handover", "write"])["changed"], json!([]));
    }
    assert_eq!(tree(&laptop.folder), tree(&vps.folder));
    let all = [HANDOFF, CONTEXT, ".agent-context/DECISIONS.md"].map(|path| read(&vps, path));
    assert_holds(&all[0], &["Retry payments", "> Add jitter", "> # Not a heading"]);
    assert_holds(&all[2], &["Use a queue", "> Order"]);
    assert!(!all.concat().contains("private"));
    let context: Value = serde_json::from_str(&all[1]).unwrap();
    let fields = ["status", "active_agent", "next_step"].map(|key| text(&context[key]));
    assert_eq!(fields, ["in_progress", "claude", "Add jitter"]);
}

#[test]
fn importing_the_projects_own_older_files_does_not_bring_their_step_back() {
    let [laptop] = clones(["laptop"], &[("a.txt", "a\n")]);
    let save =
        |step| laptop.call("save_checkpoint", json!({ "summary": "Done", "nextStep": step }));
    save("Add jitter");
    laptop.json(&["handover", "write"]);
    save("Ship it");
    laptop.json(&["import", "."]);
    let saved = laptop.call("list_checkpoints", json!({}));
    assert_eq!((&saved["total"], text(&saved["items"][0]["nextStep"])), (&json!(2), "Ship it"));
}

#[test]
fn nothing_that_a_person_wrote_in_them_is_lost() {
    let theirs = [
        (HANDOFF, "\u{feff}# Mine\r\nAsk about the DNS.\r\n"),
        (CONTEXT, r#"{ "next_step": "Call the bank", "links": { "site": "x" }, "mine": 1 }"#),
    ];
    let [laptop] = clones(["laptop"], &theirs);
    for next in ["Add jitter", "Ship it"] {
        laptop.call("save_checkpoint", json!({ "summary": "Going well", "nextStep": next }));
        laptop.json(&["handover", "write"]);
        write(
            &laptop.folder,
            HANDOFF,
            read(&laptop, HANDOFF).replacen("Going well", "Going well, by hand", 1),
        );
    }
    let handoff = read(&laptop, HANDOFF);
    assert_holds(&handoff, &["# Mine\r\nAsk about the DNS.\r\n", "> Ship it\r\n"]);
    assert_eq!(handoff.matches("well, by hand").count(), 2);
    let context = read(&laptop, CONTEXT);
    assert_holds(&context, &["Call the bank", "\"site\"", "\"mine\": 1", "Ship it"]);
    assert!(!context.contains("Add jitter"));

    write(&laptop.folder, CONTEXT, "{ broken");
    let before = tree(&laptop.folder);
    assert_holds(&laptop.run(&["handover", "write"]).err, &["context.json is not a JSON object"]);
    assert_eq!(tree(&laptop.folder), before);
}

#[test]
fn a_second_project_is_refused_a_taken_port_and_an_offline_clash_is_a_conflict() {
    let [laptop, vps] = clones(["laptop", "vps"], &[("INFRA.md", "Ask before you reboot.\n")]);
    laptop.call("project_create", json!({ "name": "Blog" }));
    laptop.json(&["infra", "claim", "port", "8080", "--note", "a | b"]);
    laptop.json(&["infra", "claim", "domain", "Shop.Example.com."]);
    laptop.json(&["sync"]);
    let mut agent = vps.mcp("claude");
    for (kind, name) in [("port", json!(8080)), ("domain", json!("shop.example.com"))] {
        for tool in ["claim_resource", "release_resource"] {
            let error = agent
                .attempt(tool, json!({ "project": "blog", "kind": kind, "name": name }))
                .unwrap_err();
            assert_eq!(error["error"]["code"], "resource_taken");
            assert_holds(text(&error["error"]["message"]), &["\"shop\""]);
        }
    }
    assert_eq!(
        agent.refusal("claim_resource", json!({ "kind": "port", "name": "70000" })),
        "invalid_input"
    );

    vps.json(&["sync", "--pause"]);
    laptop.json(&["infra", "claim", "port", "443"]);
    vps.json(&["--project", "blog", "infra", "claim", "port", "443"]);
    vps.json(&["sync", "--resume"]);
    vps.json(&["sync"]);
    let conflicts = laptop.json(&["conflicts"])["items"].take();
    assert_eq!(column(&conflicts, "kind"), json!(["resource"]));
    assert_holds(&vps.brief(), &["port 443"]);
    laptop.json(&["infra", "write"]);
    assert_holds(
        &read(&laptop, "INFRA.md"),
        &["Ask before", "| port | 8080 |  | shop | a \\| b |", "Blog (CONFLICT)"],
    );

    laptop.json(&["infra", "release", "port", "443"]);
    assert_eq!(laptop.json(&["conflicts"])["items"], json!([]));
    let all = laptop.json(&["infra", "list"])["items"].take();
    assert_eq!(list(&all).iter().find(|it| it["name"] == "443").unwrap()["projectName"], "Blog");
}
