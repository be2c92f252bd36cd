use std::fs;

use data_encoding::HEXLOWER;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{
    clients::{
        gemini::Gemini,
        playback::{as_lines, found, play, read_both_ways, read_on, told, transcript},
    },
    hooks::tests::hook,
    setup::tests::User,
    transcripts::Bookmark,
};

fn header(id: &str) -> Value {
    json!({ "sessionId": id, "startTime": "2026-05-01T10:00:00Z" })
}

fn message(id: u64, kind: &str, text: &str) -> Value {
    let at = malote_base::Timestamp(1_777_629_600_000 + id * 10);
    let mut message = json!({ "id": id.to_string(), "timestamp": at, "type": kind });
    message["content"] = if kind == "user" { json!([{ "text": text }]) } else { text.into() };
    message
}

fn reply(id: u64, text: &str, calls: &[Value]) -> Value {
    let mut reply = message(id, "gemini", text);
    reply["model"] = "pro".into();
    reply["toolCalls"] = calls.into();
    reply
}

fn call(name: &str, args: Value, status: &str, output: &str) -> Value {
    let result = json!([{ "functionResponse": { "response": { "output": output } } }]);
    let id = format!("{name}{args}");
    json!({ "id": id, "name": name, "args": args, "status": status, "result": result })
}

fn test_run(status: &str, output: &str) -> Value {
    call("run_shell_command", json!({ "command": "make test" }), status, output)
}

const RED: &str = "<untrusted_context>\nOutput: red\nExit Code: 2\nProcess Group PGID: 7\n\
    </untrusted_context>";

#[test]
fn a_message_that_is_written_again_gives_each_step_once_as_its_hooks_do() {
    let typed = "<hook_context>Brief</hook_context>\n\nFix it";
    let edit = |status| call("write_file", json!({ "file_path": "a" }), status, "Wrote");
    let with_notice = format!("{RED}\n\n<hook_context>Mail</hook_context>");
    let both = reply(3, "Trying.", &[edit("success"), test_run("success", &with_notice)]);
    let records = [
        header("s1"),
        message(1, "user", "<session_context>Files</session_context>"),
        message(2, "user", &format!("{typed}<hook_context>Mail</hook_context>")),
        reply(3, "Trying.", &[]),
        json!({ "$set": { "lastUpdated": "2026-05-01T10:00:01Z" } }),
        reply(3, "Trying.", &[edit("scheduled"), test_run("scheduled", "")]),
        reply(3, "Trying.", &[edit("success"), test_run("scheduled", "")]),
        both.clone(),
        json!({ "$set": { "messages": [message(2, "user", typed), both] } }),
        reply(4, "Still red.", &[]),
        reply(4, "Still red.", &[]),
    ];
    let events = play(&Gemini, &records);
    let steps = ["Remark Trying.", "Tool /shop/a", "Tool `make test` 2 red", "TurnEnd Still red."];
    assert_eq!(told(&events), [&["Start", "Request Fix it"][..], &steps].concat());

    let user = User::new();
    let growing = transcript(&Gemini, &user.path("chat.jsonl"));
    let mut bookmark = Bookmark::default();
    let mut calls = Vec::new();
    for end in 0..=records.len() {
        user.write("chat.jsonl", as_lines(&records[..end]));
        calls.extend(read_on(&growing, &mut bookmark).into_iter().flat_map(|it| it.id));
    }
    assert_eq!(calls, [3, 4].map(|place| events[place].id.clone().unwrap()));

    let run = json!({
        "tool_name": "run_shell_command",
        "tool_input": { "command": "make test" },
        "tool_response": { "llmContent": RED, "returnDisplay": "red" },
    });
    for (place, name, mut payload) in [
        (1, "BeforeAgent", json!({ "prompt": typed })),
        (4, "AfterTool", run),
        (5, "AfterAgent", json!({ "prompt_response": "Trying.\nStill red." })),
    ] {
        payload["cwd"] = "/shop".into();
        payload["transcript_path"] = json!(growing.path);
        let sent = hook("gemini", name, &payload).read().unwrap();
        assert_eq!((&sent.id, &sent.step), (&events[place].id, &events[place].step));
    }
}

#[test]
fn a_command_has_passed_only_if_it_is_seen_to_end() {
    let old = "Command: make test\nOutput: ok\nExit Code: 0\nSignal: (none)\n\
        Background PIDs: (none)\nProcess Group PGID: 7";
    for (status, output, end) in [
        ("success", "Output: 1 failed\nProcess Group PGID: 7", "0 1 failed"),
        ("success", old, "0 Command: make test\nOutput: ok"),
        ("success", "Output: (empty)\nSignal: 9\nProcess Group PGID: 7", "failed -"),
        ("success", "Command moved to background (PID: 7). Output hidden.", "? -"),
        ("success", "Command was automatically cancelled. Before that:\nok", "? -"),
        ("success", "The tests seem fine.", "? The tests seem fine."),
        ("error", "Denied by policy", "? -"),
    ] {
        let events = play(&Gemini, &[header("s1"), reply(1, "", &[test_run(status, output)])]);
        assert_eq!(told(&events)[1], format!("Tool `make test` {end}"));
    }
}

#[test]
fn what_is_copied_after_a_summary_is_not_said_again() {
    let records = [
        header("s1"),
        message(1, "user", "Fix it"),
        reply(2, "Done.", &[]),
        message(3, "user", "<state_snapshot>So far</state_snapshot>"),
        message(4, "gemini", "Got it."),
        message(5, "user", "Fix it"),
        json!({ "$patch": { "removeIds": ["1", "2"] } }),
        message(6, "user", "Now the docs"),
    ];
    let expected =
        ["Start", "Request Fix it", "TurnEnd Done.", "Compaction So far", "Request Now the docs"];
    assert_eq!(told(&play(&Gemini, &records)), expected);
}

#[test]
fn questions_plans_stops_and_limits_are_kept() {
    let todos = json!({ "todos": [{ "description": "Tax", "status": "pending" }] });
    let questions = json!({ "questions": [{ "question": "Round?" }, { "question": "Rate?" }] });
    let calls = [
        call("write_todos", todos, "success", ""),
        call("ask_user", questions, "success", r#"{"answers":{"1":"Reduced"}}"#),
        call("replace", json!({ "file_path": "a" }), "error", "No such text"),
    ];
    let records = [
        header("s1"),
        reply(1, "", &calls),
        message(2, "info", "Request cancelled."),
        reply(3, "", &[test_run("cancelled", "")]),
        message(4, "user", "Use floats"),
        reply(5, "Done.", &[]),
        json!({ "$rewindTo": "4" }),
        message(6, "user", "Use cents"),
        message(7, "error", "[API Error: No capacity. Your quota will reset after 20s.]"),
        message(100, "error", "[API Error: No capacity. Your quota will reset after 1h2m.]"),
        json!({ "$rewindTo": "6" }),
    ];
    let expected = [
        "Start",
        "Tool [pending] Tax",
        "Tool Rate? = Reduced",
        "Abort",
        "Request Use floats",
        "TurnEnd Done.",
        "Abort",
        "Request Use cents",
        "UsageLimit until 2026-05-01T11:02:01.000Z",
    ];
    assert_eq!(told(&play(&Gemini, &records)), expected);
}

#[test]
fn a_long_document_that_is_saved_again_gives_only_what_is_new() {
    let user = User::new();
    let chat = transcript(&Gemini, &user.path("chat.json"));
    let save = |count| {
        let mut document = header("s1");
        document["messages"] = (0..count).map(|id| message(id, "user", "More")).collect();
        user.write("chat.json", format!("\u{feff}{document:#}").replace('\n', "\r\n"));
    };
    let mut bookmark = Bookmark::default();
    save(2000);
    assert_eq!(read_on(&chat, &mut bookmark).len(), 2001);
    assert!(serde_json::to_string(&bookmark).unwrap().len() < 10_000);
    save(2001);
    assert_eq!(told(&read_on(&chat, &mut bookmark)), ["Request More"]);
}

#[test]
fn chats_are_found_by_marker_or_hash_and_a_subagents_is_part_of_its_parents() {
    let user = User::new();
    let write = |name: &str, text: &str| user.write(&format!(".gemini/tmp/{name}"), text);
    write("shop/.project_root", user.path("shop").to_str().unwrap());
    let mut task = call("invoke_agent", json!({ "prompt": "Test" }), "success", "x\nResult:\nRed");
    task["agentId"] = "n1".into();
    write("shop/chats/session-1.jsonl", &as_lines(&[header("a"), reply(9, "", &[task])]));
    let own = [header("n1"), message(1, "user", "Test"), reply(2, "", &[test_run("success", RED)])];
    write("shop/chats/a/n1.jsonl", &as_lines(&own));
    write("shop/chats/session-2.json", "{ torn");
    write("other/.project_root", user.path("other").to_str().unwrap());
    write("other/chats/session-3.jsonl", &as_lines(&[header("c")]));
    fs::create_dir(user.path("shop/web")).unwrap();
    let hash = HEXLOWER.encode(&Sha256::digest(user.path("shop/web").to_str().unwrap()));
    write(&format!("{hash}/chats/session-4.json"), r#"{"sessionId":"b","messages":[]}"#);

    let (sessions, unreadable) = found(&Gemini, &user);
    assert_eq!(unreadable, ["session-2.json"]);
    let [marked, hashed] = &sessions[..] else { panic!("{} sessions", sessions.len()) };
    assert_eq!(hashed.folder, user.path("shop/web"));
    let expected = ["Start", "Tool by n1 `make test` 2 red", "Tool - Test Red"];
    assert_eq!(told(&read_both_ways(marked)), expected);
}
