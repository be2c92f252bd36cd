//! Work that was done apart comes together.

use serde_json::{Value, json};

use crate::support::{Device, column, eventually, list, paired, text};

#[test]
fn work_done_apart_merges_and_the_loser_of_a_claim_is_told() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let mut first = laptop.mcp("claude");
    let mut second = vps.mcp("codex");
    let edited = first.create_task("Edited on both");
    let claimed = first.create_task("Claimed on both");
    laptop.json(&["sync"]);
    laptop.json(&["sync", "--pause"]);
    eventually("the vps saw the pause", || vps.json(&["status"])["peers"][0]["connected"] == false);

    first.call("update_task_contract", json!({ "taskId": edited, "priority": "urgent" }));
    second.call("update_task_contract", json!({ "taskId": edited, "description": "From the vps" }));
    first.call("update_task_contract", json!({ "taskId": edited, "title": "Laptop's title" }));
    second.call("update_task_contract", json!({ "taskId": edited, "title": "Vps's title" }));
    for (agent, other) in [(&mut first, "vps"), (&mut second, "laptop")] {
        let lease = &agent.call("claim_task", json!({ "taskId": claimed }))["lease"];
        assert_eq!(
            (&lease["status"], &lease["unconfirmedBy"]),
            (&json!("provisional"), &json!([other]))
        );
    }
    let checkpoint = first.call(
        "save_checkpoint",
        json!({
            "taskId": claimed,
            "summary": "Half of it, on the laptop",
            "nextStep": "The rest",
        }),
    );
    assert_ne!(laptop.digest(), vps.digest());

    laptop.json(&["sync", "--resume"]);
    laptop.json(&["sync"]);
    assert_eq!(laptop.digest(), vps.digest());

    // The later claim stands, and the loser hears of it at its very next call.
    let seen = first.call("get_task", json!({ "taskId": edited }));
    assert!(text(&seen["notices"][0]).contains("codex on vps holds it now"), "{seen}");
    assert_eq!(first.call("get_task", json!({ "taskId": edited }))["notices"], Value::Null);
    assert_eq!(
        first.refusal(
            "save_checkpoint",
            json!({ "taskId": claimed, "summary": "More", "nextStep": "More" })
        ),
        "lease_required"
    );

    for device in [&laptop, &vps] {
        let lease = &device.call("get_task", json!({ "taskId": claimed }))["lease"];
        assert_eq!(
            [&lease["agent"], &lease["device"], &lease["status"]],
            ["codex", "vps", "confirmed"]
        );
        let task = device.call("get_task", json!({ "taskId": edited }));
        assert_eq!(
            [&task["priority"], &task["description"], &task["title"]],
            ["urgent", "From the vps", "Vps's title"]
        );
        let conflicts = device.json(&["conflicts"]);
        let [conflict] = list(&conflicts["items"]) else { panic!("{conflicts}") };
        assert_eq!([&conflict["kind"], &conflict["entityId"]], [&json!("field"), &edited]);
        assert_eq!(
            column(&conflict["versions"], "value"),
            json!(["Laptop's title", "Vps's title"])
        );
        let kept = &device.call("list_checkpoints", json!({ "taskId": claimed }))["items"][0];
        assert_eq!((&kept["id"], &kept["contested"]), (&checkpoint["id"], &json!(true)));
    }
    let brief = second.call("get_resume_brief", json!({}));
    assert!(
        text(&brief).contains("Contested checkpoint")
            && text(&brief).contains("Half of it, on the laptop"),
        "{brief}"
    );

    let conflict = vps.json(&["conflicts"])["items"][0]["id"].take();
    vps.json(&["conflicts", "resolve", text(&conflict), "--keep", "0"]);
    vps.json(&["sync"]);
    assert_eq!(laptop.call("get_task", json!({ "taskId": edited }))["title"], "Laptop's title");
    assert_eq!(laptop.json(&["conflicts"])["total"], 0);
}

#[test]
fn devices_that_are_never_online_together_converge_through_a_third() {
    let vps = Device::with_project("vps");
    let home = Device::new("home");
    let office = Device::new("office");
    let project = vps.json(&["status"])["projects"][0]["id"].take();
    for laptop in [&home, &office] {
        laptop.join(&vps);
        laptop.json(&["init", "--link", text(&project)]);
        laptop.json(&["node", "stop"]);
    }
    let mut digests = Vec::new();
    for (laptop, title) in
        [(&home, Some("From home")), (&office, Some("From the office")), (&home, None)]
    {
        title.map(|title| laptop.json(&["task", "add", title]));
        assert_eq!(laptop.json(&["sync"])["level"], json!(["vps"]));
        digests.push((laptop.digest(), column(&laptop.json(&["task", "list"])["items"], "title")));
        laptop.json(&["node", "stop"]);
    }
    assert_eq!(digests[1], digests[2]);
    assert_eq!(digests[2], (vps.digest(), json!(["From home", "From the office"])));
}

#[test]
fn a_restarted_peer_catches_up_on_more_than_one_batch() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    vps.kill_node();
    let mut agent = laptop.mcp("claude");
    for index in 0..700 {
        agent.call(
            "send_message",
            json!({ "to": "*", "body": "x".repeat(if index % 100 == 0 { 900_000 } else { 10 }) }),
        );
    }
    assert!(laptop.json(&["status"])["peers"][0]["undelivered"].as_u64() >= Some(700));
    vps.json(&["sync"]);
    assert_eq!(laptop.digest(), vps.digest());
    eventually("all was acknowledged", || laptop.json(&["status"])["peers"][0]["undelivered"] == 0);
}

#[test]
fn sync_fails_when_it_is_paused_or_reaches_nobody() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    vps.json(&["sync", "--pause"]);
    vps.json(&["node", "stop"]);
    assert_eq!(vps.run(&["sync", "--json"]).error()["code"], "sync_paused");
    let error = laptop.run(&["sync", "--json"]).error();
    assert_eq!(error["code"], "peers_unreachable");
    assert!(text(&error["message"]).contains("vps (its sync is paused)"), "{error}");
}
