//! `malote mcp`: its lists of tools, its roles, broken input, and the size of results.

use serde_json::{Value, json};

use crate::support::{Device, Mcp, column, list, text};

const RESULT_LIMIT: usize = 36_000;

fn tools(device: &Device, flags: &[&str]) -> Value {
    Mcp::start(&mut device.command(&[&["mcp"], flags].concat()))
        .initialized("client")
        .request("tools/list", json!({}))["result"]["tools"]
        .take()
}

#[test]
fn the_core_profile_is_small_and_listing_starts_no_node() {
    let laptop = Device::new("laptop");
    let core = tools(&laptop, &[]);
    let full = tools(&laptop, &["--profile", "full"]);
    assert!(
        list(&core).len() <= 16 && core.to_string().len() <= 12_000,
        "{} bytes",
        core.to_string().len()
    );
    assert!(
        list(&core).iter().all(|tool| list(&full).contains(tool))
            && list(&full).len() > list(&core).len()
    );
    for unsupported in ["$ref", "anyOf", "oneOf", "\"null\""] {
        assert!(
            !full.to_string().contains(unsupported),
            "some clients refuse a schema with {unsupported}"
        );
    }
    assert!(!laptop.home.exists());
    assert_eq!(laptop.run(&["mcp", "--profile", "everything"]).code, 2);
}

#[test]
fn roles_hold_in_the_list_in_calls_and_through_call_tool() {
    let laptop = Device::with_project("laptop");
    let read_only = tools(&laptop, &["--profile", "full", "--role", "observer"]);
    assert!(list(&read_only).iter().all(|tool| {
        tool["annotations"]["readOnlyHint"] == true
            || ["call_tool", "project_select", "change_password", "sign_out"]
                .contains(&text(&tool["name"]))
    }));

    let mut observer =
        Mcp::start(&mut laptop.command(&["mcp", "--role", "observer"])).initialized("o");
    let mut agent = laptop.mcp("a");
    assert_eq!(observer.refusal("create_task", json!({ "title": "t" })), "forbidden");
    assert_eq!(
        observer
            .refusal("call_tool", json!({ "name": "create_task", "arguments": { "title": "t" } })),
        "forbidden"
    );
    assert_eq!(agent.refusal("call_tool", json!({ "name": "create_ticket" })), "forbidden");
    assert_eq!(agent.call("find_tools", json!({ "query": "ticket" }))["total"], 0);

    let found = agent.call("find_tools", json!({ "query": "reopen a finished task" }));
    assert_eq!(found["items"][0]["name"], "reopen_task");
    assert_eq!(found["items"][0]["inputSchema"]["required"], json!(["taskId", "note"]));
    for query in ["mark task done", "make a handoff"] {
        assert!(
            list(&column(&agent.call("find_tools", json!({ "query": query }))["items"], "name"))
                .contains(&json!("finalize_work")),
            "{query}"
        );
    }
    let draft = agent.call(
        "call_tool",
        json!({ "name": "save_work_draft", "arguments": r#"{"summary": "s", "nextAction": "n"}"# }),
    );
    assert_eq!(draft["actorId"], "a");
    assert_eq!(observer.call("list_tasks", json!({}))["total"], 0);
}

#[test]
fn broken_lines_do_not_end_the_server_and_the_end_of_input_does() {
    let laptop = Device::with_project("laptop");
    let mut server = Mcp::start(
        laptop.command(&["mcp"]).env("MALOTE_LOG", "debug").stderr(std::process::Stdio::null()),
    );
    let noise: [&[u8]; 6] = [
        b"not json",
        b"",
        b"\xff\xfe",
        b"[1,2]",
        br#"{"jsonrpc":"2.0","id":"x","result":{}}"#,
        br#"{"jsonrpc":"2.0","id":"#,
    ];
    noise.iter().for_each(|line| server.write_line(line));
    let mut server = server.initialized("client");
    noise.iter().for_each(|line| server.write_line(line));

    // Half an emoji, and nesting that no parser takes: both are answered by their id.
    for title in [r#""\ud83d""#.to_owned(), "[".repeat(500) + &"]".repeat(500)] {
        let call = format!(
            concat!(
                r#"{{"jsonrpc":"2.0","method":"tools/call","#,
                r#""params":{{"name":"create_task","arguments":{{"title":{}}}}},"id":"bad"}}"#,
            ),
            title
        );
        server.write_line(call.as_bytes());
        let answer = server.read_message();
        assert_eq!((&answer["id"], &answer["error"]["code"]), (&json!("bad"), &json!(-32600)));
    }
    assert_eq!(
        server.refusal("create_task", json!({ "title": "x".repeat(9 << 20) })),
        "invalid_input"
    );
    assert_eq!(server.request("no/such", json!({}))["error"]["code"], -32601);
    assert_eq!(server.call("list_tasks", json!({}))["total"], 0);

    // What was asked before the end is still answered.
    server.send("tools/call", json!({ "name": "create_task", "arguments": { "title": "Last" } }));
    assert!(server.close());
    assert_eq!(server.read_message()["result"]["isError"], false);
}

#[test]
fn a_client_that_never_initializes_is_served_across_a_restart_of_the_node() {
    let laptop = Device::with_project("laptop");
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": { "name": "modern", "version": "1" },
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let mut server = Mcp::start(&mut laptop.command(&["mcp"]));
    let discovered = server.request("server/discover", json!({ "_meta": meta }));
    let first_line = text(&discovered["result"]["instructions"]).lines().next().unwrap();
    assert!(first_line.len() <= 250 && first_line.contains("get_resume_brief"));
    for body in ["before", "after"] {
        let sent = server.request(
            "tools/call",
            json!({
                "name": "send_message",
                "arguments": { "to": "*", "body": body },
                "_meta": meta,
            }),
        );
        assert!(
            text(&sent["result"]["content"][0]["text"]).contains(r#""from":"modern""#),
            "{sent}"
        );
        laptop.kill_node();
    }
}

#[test]
fn no_result_is_too_large_and_what_was_cut_can_be_fetched() {
    let laptop = Device::with_project("laptop");
    let mut agent = laptop.mcp("claude");
    let long = "ação \"x\"\n".repeat(9000) + "end";
    let task = agent.call("create_task", json!({ "title": "Long", "description": long }));
    for index in 0..60 {
        agent.call(
            "create_task",
            json!({ "title": format!("Task {index}"), "description": "\"".repeat(2000) }),
        );
        agent.call("send_message", json!({ "to": "*", "body": "語".repeat(2000) }));
        agent.call("save_checkpoint", json!({ "summary": "語".repeat(20_000), "nextStep": long }));
    }
    let calls = [
        ("get_task", json!({ "taskId": task["id"] })),
        ("list_tasks", json!({ "limit": 1000 })),
        ("get_project", json!({})),
        ("get_inbox", json!({})),
        ("get_resume_brief", json!({ "maxChars": 100_000 })),
        ("get_resume_brief", json!({ "format": "json" })),
    ];
    for (tool, arguments) in calls {
        let result = agent.result(tool, arguments);
        assert!(
            result["isError"] == false && result.to_string().len() < RESULT_LIMIT,
            "{tool}: {} bytes",
            result.to_string().len()
        );
    }
    assert!(text(&agent.result("get_inbox", json!({}))["content"][1]["text"]).contains("offset"));

    let mut titles = Vec::new();
    let mut cursor = Value::Null;
    while titles.is_empty() || !cursor.is_null() {
        let mut page = agent.call("list_tasks", json!({ "cursor": cursor }));
        titles.extend_from_slice(list(&column(&page["items"], "title")));
        cursor = page["nextCursor"].take();
    }
    assert_eq!(Value::from(titles), column(&laptop.json(&["task", "list"])["items"], "title"));

    let cut = agent.call("get_task", json!({ "taskId": task["id"] }));
    let id = text(&cut["notices"][0]).trim_end_matches('.').rsplit(' ').next().unwrap();
    let mut whole = String::new();
    let mut offset = json!(0);
    while !offset.is_null() {
        let mut part = agent.call("read_result", json!({ "resultId": id, "offset": offset }));
        whole += text(&part["text"]);
        offset = part["nextOffset"].take();
    }
    assert_eq!(serde_json::from_str::<Value>(&whole).unwrap()["description"], long);
}
