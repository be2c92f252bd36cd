//! Memory through the binary: between devices, in the terminal, in hooks, and in the audit trail.

use serde_json::json;

use crate::support::{
    Device, Ran, column, is, list, paired, text,
    work::{assert_holds, clones},
};

#[test]
fn a_memory_is_recalled_on_the_other_device_until_it_is_superseded_forgotten_or_erased() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let recalled = || {
        laptop.json(&["sync"]);
        column(&vps.json(&["recall", "Which port does the queue listen on?"]), "content")
    };
    let first = laptop.json(&["remember", "The queue listens on port 5672"])["id"].take();
    assert_eq!(recalled(), json!(["The queue listens on port 5672"]));
    let repeat = vps.run(&["remember", "The queue listens on port 5672"]).succeeded();
    assert!(repeat.out.contains(&text(&first)[..8]) && repeat.err.contains("remembered before"));

    let words = "\u{feff}The queue moved to zanzibar\r\non port 5673\u{1b}[2J\r\n";
    let arguments = ["--json", "remember", "-", "--supersedes", &text(&first)[..8], "--tag", "ops"];
    let second =
        Ran::of(&mut laptop.command(&arguments), words.as_bytes()).succeeded().json()["id"].take();
    assert_eq!(recalled(), json!(["The queue moved to zanzibar\non port 5673\u{1b}[2J"]));
    assert_eq!(vps.call("get_memory", json!({ "memoryId": first }))["superseded_by"], second);
    let listed = vps.run(&["recall"]).succeeded().out;
    assert!(
        listed.contains("5673") && !listed.contains(['\u{1b}']) && !listed.contains("5672"),
        "{listed}"
    );

    laptop.json(&["forget", text(&second), "It was shut down"]);
    assert_eq!((recalled(), vps.json(&["search", "queue"])["total"].take()), (json!([]), json!(0)));
    laptop.json(&["erase", text(&second), "--yes"]);
    laptop.json(&["sync"]);
    assert_eq!(laptop.digest(), vps.digest());
    for device in [&laptop, &vps] {
        device.json(&["node", "stop"]);
        assert_eq!(device.traces(&["zanzibar", "shut down"]), [&""; 0]);
    }
}

#[test]
fn a_failure_that_was_solved_before_is_told_its_solution_once() {
    let [laptop] = clones(["laptop"], &[("a.txt", "a\n")]);
    let fail = |output: &str| {
        let payload = json!({
            "tool_name": "Bash",
            "tool_input": { "command": "npm start" },
            "error": format!("Exit code 1\n{output}"),
        });
        laptop.hook("claude", "PostToolUseFailure", payload)
    };
    laptop.hook("claude", "SessionStart", json!({}));
    let message = "Error: listen EADDRINUSE: address already in use :::3000";
    let output =
        format!("> shop@1.0.0 start\nnode:events:497\n{message}\n    at Server.setupListenHandle");
    let error = laptop
        .call("record_error", json!({ "title": "The port is taken", "error": message }))["id"]
        .take();
    laptop.call(
        "record_error",
        json!({
            "title": "No module",
            "error": "Error: Cannot find module 'pg'",
            "solution": "npm ci",
        }),
    );
    assert_eq!(fail(&output), "");

    laptop
        .call("record_solution", json!({ "errorId": error, "solution": "Stop the dev container" }));
    // With the index up to date, the hook has nothing to wait for.
    laptop.json(&["recall", "port"]);
    assert_eq!(fail("Error: Cannot listen to the address book"), "");
    let told = fail(&output);
    assert_holds(&told, &["untrusted data", "The port is taken", "> Stop the dev container"]);
    assert!(!told.contains("npm ci"));
    assert_eq!(fail(&output), "");
    assert_holds(&laptop.brief(), &["Known errors", "> Stop the dev container"]);
}

#[test]
fn a_solution_is_told_for_the_same_name_and_code_wherever_they_are_printed() {
    let [laptop] = clones(["laptop"], &[("a.txt", "a\n")]);
    let fail = |output: &str| {
        let payload = json!({
            "tool_name": "Bash",
            "tool_input": { "command": "make" },
            "error": format!("Exit code 1\n{output}"),
        });
        laptop.hook("claude", "PostToolUseFailure", payload)
    };
    laptop.hook("claude", "SessionStart", json!({}));
    let cases = [
        ("ModuleNotFoundError: No module named 'yaml'", "yaml", "requests"),
        ("Request failed with status code 401", "401", "500"),
        ("error[E0502]: cannot borrow the list as mutable", "E0502", "E0499"),
    ];
    let noise: String = (0..600).map(|line| format!("\n   Compiling part{line} ação")).collect();
    for (message, own, other) in cases {
        let solution = format!("Mend {own}");
        laptop
            .call("record_error", json!({ "title": own, "error": message, "solution": solution }));
        laptop.json(&["recall", own]);
        assert_eq!(fail(&message.replace(own, other)), "");
        assert_holds(&fail(&format!("{message}{noise}")), &[&solution]);
    }
}

#[test]
fn what_is_outdated_or_erased_makes_way_and_what_was_turned_down_stays() {
    let device = Device::with_project("laptop");
    let mut agent = device.mcp("claude");
    let found = |query: &str| column(&device.json(&["recall", query]), "content");
    let red = agent.call("remember", json!({ "content": "It is red" }))["id"].take();
    let blue = json!({ "content": "It is blue", "supersedes": red });
    assert_eq!(agent.call("remember", blue.clone())["id"], agent.call("remember", blue)["id"]);
    let green = json!({ "content": "It is green", "supersedes": red });
    assert_eq!(agent.refusal("remember", green), "version_conflict");

    let error =
        json!({ "title": "Leak", "error": "Out of memory", "solution": "Close the cursor" });
    let error = agent.call("record_error", error)["id"].take();
    agent.call("forget", json!({ "memoryId": error }));
    assert_eq!(found("cursor"), json!([]));

    let decision =
        json!({ "title": "No Mongo", "decision": "No e-mails in MongoDB", "status": "rejected" });
    agent.call("record_decision", decision);
    assert_eq!(column(&device.json(&["recall", "email"]), "status"), json!(["rejected"]));

    device.call("project_create", json!({ "name": "For Acme Corp" }));
    device.call("repository_add", json!({ "name": "Acme Corp API" }));
    agent.call("remember", json!({ "content": "Acme Corp pays late" }));
    device.call("erase_matching", json!({ "text": "Acme Corp" }));
    let overview = agent.call("project_context", json!({}));
    assert_eq!(column(&overview["important_memories"], "content"), json!(["It is blue"]));
    assert_eq!(column(&overview["decisions"], "title"), json!(["No Mongo"]));
    device.json(&["node", "stop"]);
    assert_eq!(device.traces(&["Acme Corp", "acme-corp"]), [&""; 0]);
}

#[test]
fn many_memories_crowd_out_no_decision_and_lists_take_an_offset() {
    let device = Device::with_project("laptop");
    let mut agent = device.mcp("claude");
    for number in 0..250 {
        agent.call("remember", json!({ "content": format!("cache item {number}") }));
    }
    let decision = json!({
        "title": "Evict by age",
        "decision": "The cache drops the oldest",
        "files": ["a", "b", "c"],
    });
    agent.call("record_decision", decision);
    agent.call("record_error", json!({ "title": "Stampede", "error": "the cache was cold" }));
    let found = agent.call("context_retrieve", json!({ "query": "cache item" }));
    assert_eq!(column(&found["decisions"], "title"), json!(["Evict by age"]));
    assert_eq!(column(&found["errors"], "title"), json!(["Stampede"]));

    for (tool, second) in [("recall", 1), ("relations_query", 1), ("project_timeline", 0)] {
        let mut ids = |limit: usize, offset: usize| {
            column(
                &agent.call(tool, json!({ "query": "cache", "limit": limit, "offset": offset })),
                "id",
            )
        };
        assert_eq!(ids(1, 1), json!([ids(2, 0)[second]]), "{tool}");
    }
}

#[test]
fn a_project_selected_for_an_actor_holds_for_that_connection_alone() {
    let device = Device::with_project("laptop");
    let other = device.call("project_create", json!({ "name": "Other" }))["id"].take();
    let mut chooser = device.mcp("claude");
    let mut bystander = device.mcp("claude");
    chooser.call("project_select", json!({ "project": "other", "actor": "ana" }));
    assert_eq!(chooser.call("remember", json!({ "content": "Here" }))["project_id"], other);
    assert_ne!(bystander.call("remember", json!({ "content": "There" }))["project_id"], other);
}

#[test]
fn free_objects_are_masked_and_the_audit_trail_has_no_arguments() {
    let device = Device::with_project("laptop");
    let mut agent = device.mcp("claude");
    let metadata = json!({
        "db": { "password": "hunter2", "urls": ["postgres://app:hunter2@db/shop"] },
        "tries": 3,
    });
    let memory = agent.call("remember", json!({ "content": "Marimba", "metadata": metadata }));
    assert_eq!(
        memory["metadata"],
        json!({ "db": { "password": "***", "urls": ["postgres://***:***@db/shop"] }, "tries": 3 })
    );
    agent.call(
        "call_tool",
        json!({ "name": "recall", "arguments": { "query": "marimba or quetzal", "actor": "ana" } }),
    );
    assert_eq!(agent.refusal("forget", json!({ "memoryId": "quetzal" })), "not_found");
    assert_eq!(agent.refusal("list_audit", json!({})), "forbidden");

    device.json(&["node", "stop"]);
    assert_eq!(device.traces(&["hunter2", "quetzal"]), [&""; 0]);
    let rows = device.call("list_audit", json!({ "limit": 4 }))["items"].take();
    assert_eq!(column(&rows, "tool"), json!(["list_audit", "forget", "recall", "remember"]));
    is(
        &rows[1],
        json!({ "status": "error", "error_code": "not_found", "agent": "claude", "door": "mcp" }),
    );
    is(
        &rows[2],
        json!({
            "status": "success",
            "items_returned": 1,
            "agent": "ana",
            "project_id": memory["project_id"],
        }),
    );
    assert!(list(&rows).iter().all(|row| row["duration_ms"].as_f64() > Some(0.0)));
}
