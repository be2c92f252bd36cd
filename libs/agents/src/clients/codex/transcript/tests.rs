use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use crate::{
    clients::{
        codex::Codex,
        playback::{as_lines, found, play, read_both_ways, told},
    },
    hooks::tests::hook,
    setup::tests::User,
};

fn record(kind: &str, payload: Value) -> Value {
    json!({ "timestamp": "2026-05-01T10:00:00Z", "type": kind, "payload": payload })
}

fn later(mut record: Value) -> Value {
    record["timestamp"] = "2026-05-01T10:05:00Z".into();
    record
}

fn header(mode: &str) -> Value {
    let git = json!({ "branch": "tax" });
    record("session_meta", json!({ "id": "s1", "cwd": "/shop", "history_mode": mode, "git": git }))
}

fn event(kind: &str, mut payload: Value) -> Value {
    payload["type"] = kind.into();
    record("event_msg", payload)
}

fn item(kind: &str, mut item: Value) -> Value {
    item["type"] = kind.into();
    event("item_completed", json!({ "item": item }))
}

fn prompt(text: &str) -> Value {
    event("user_message", json!({ "message": text }))
}

fn call(id: &str, name: &str, input: Value) -> Value {
    let mut call = json!({ "type": "function_call", "call_id": id, "name": name });
    match input {
        Value::String(_) => call["input"] = input,
        _ => call["arguments"] = input.to_string().into(),
    }
    record("response_item", call)
}

fn result(id: &str, output: impl Into<Value>) -> Value {
    let result = json!({ "type": "function_call_output", "call_id": id, "output": output.into() });
    record("response_item", result)
}

fn printed(id: &str, blocks: &[&str]) -> Value {
    let blocks = ["Script completed\nWall time 1 seconds\nOutput:\n"].iter().chain(blocks);
    result(id, blocks.map(|text| json!({ "text": text })).collect::<Value>())
}

fn execution(id: &str, code: i32, output: &str) -> Value {
    json!({
        "id": id, "call_id": id, "command": ["/bin/sh", "-lc", "make test"],
        "cwd": "file:///shop", "exit_code": code, "aggregated_output": output,
    })
}

/// The events after the start of a session in this mode.
fn after_start(mode: &str, records: &[Value]) -> Vec<String> {
    let mut lines = told(&play(&Codex, &[&[header(mode)], records].concat()));
    assert_eq!(lines.remove(0), "Start");
    lines
}

#[test]
fn a_command_is_given_once_whether_its_end_or_its_result_comes_first() {
    let test = |id| call(id, "exec_command", json!({ "cmd": "make test" }));
    let end = |id, code, output| event("exec_command_end", execution(id, code, output));
    let records = [
        test("a"),
        end("a", 2, "red"),
        result("a", "Process exited with code 2\nOutput:\nred"),
        test("b"),
        result(
            "b",
            "Command: x\nExit code: 7\nChunk ID: 1\nProcess exited with code 0\nOutput:\nok",
        ),
        end("b", 0, "ok"),
        call("c", "shell", json!({ "command": ["bash", "-lc", "make test"] })),
        result("c", json!({ "output": "old", "metadata": { "exit_code": 1 } }).to_string()),
        test("d"),
        result("d", "aborted by user after 2s"),
    ];
    let ends = ["2 red", "0 ok", "1 old", "? -"].map(|end| format!("Tool `make test` {end}"));
    assert_eq!(after_start("legacy", &records), ends);
}

#[test]
fn a_long_command_ends_at_the_poll_that_says_so() {
    let poll = |id| call(id, "write_stdin", json!({ "session_id": 7 }));
    let records = [
        call("a", "exec_command", json!({ "cmd": "make test" })),
        result("a", "Process running with session ID 7\nOutput:\none\n"),
        call("s", "exec_command", json!({ "cmd": "make lint" })),
        result("s", "Process running with session ID 8\nOutput:\nfine so far"),
        poll("b"),
        result("b", "Process running with session ID 7\nOutput:\nProcess exited with code 0\n"),
        poll("c"),
        result("c", "Process exited with code 1\nOutput:\ntwo"),
        event("task_complete", json!({ "last_agent_message": "Red." })),
    ];
    let ended = "Tool `make test` 1 one\nProcess exited with code 0\ntwo";
    assert_eq!(after_start("legacy", &records), [ended, "Tool `make lint` ? -", "TurnEnd Red."]);
}

#[test]
fn a_script_gives_each_of_its_calls() {
    let script = |id, text: &str| call(id, "exec", json!(text));
    let both = "await Promise.all([tools.exec_command({cmd:'make test'}), \
        tools.exec_command({cmd:'make lint'})])";
    let slow = "const r = await tools.exec_command({cmd:'make check'}); text(r.output);\
        if (r.session_id) text(`SESSION_ID=${r.session_id}`)";
    let records = [
        script("a", both),
        printed("a", &[r#"[{"exit_code":1,"output":"red"},{"exit_code":0,"output":"ok"}]"#]),
        script("b", both),
        printed("b", &["first", "second"]),
        script("c", slow),
        result("c", "Script running with cell ID 4\nWall time 10 seconds\nOutput:\n"),
        call("w1", "wait", json!({ "cell_id": "4" })),
        result("w1", "Script running with cell ID 4\nWall time 10 seconds\nOutput:\n"),
        call("w2", "wait", json!({ "cell_id": "4" })),
        later(printed("w2", &["one\n", "SESSION_ID=9"])),
        script("d", "text(await tools.write_stdin({session_id: 9}))"),
        printed("d", &[r#"{"wall_time_seconds":1,"exit_code":3,"output":"two\n…cut… "three"}"#]),
        script("e", "await tools.apply_patch(p); await tools.update_plan({plan:[{step:'Tax'}]})"),
        event("patch_apply_end", json!({ "success": true, "changes": { "/shop/tax.py": {} } })),
        printed("e", &["{}"]),
    ];
    let expected = [
        "Tool `make test` 1 red",
        "Tool `make lint` 0 ok",
        "Tool `make test` ? first",
        "Tool `make lint` ? second",
        "Tool `make check` 3 one\ntwo\n…cut… \"three",
        "Tool /shop/tax.py",
        "Tool [-] Tax",
    ];
    assert_eq!(after_start("legacy", &records), expected);
}

#[test]
fn todays_items_are_the_steps_that_the_hooks_give() {
    let typed =
        "# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\nGo";
    let reply = "Done.\n::git-push{cwd=\"/shop\"}";
    let content = |text| json!([{ "text": text }]);
    let changes = json!({ "/shop/b": { "move_path": "/shop/a" } });
    let records = [
        header("paginated"),
        record("response_item", json!({ "type": "message", "role": "user", "content": typed })),
        item("UserMessage", json!({ "content": content(typed) })),
        item("AgentMessage", json!({ "content": content("Looking."), "phase": "commentary" })),
        call("a", "exec", json!("text(await tools.exec_command({cmd: 'make test'}))")),
        item("CommandExecution", execution("exec-1", 0, "1 failed")),
        printed("a", &[r#"{"exit_code":0,"output":"1 failed"}"#]),
        item("FileChange", json!({ "id": "exec-2", "status": "completed", "changes": changes })),
        item("FileChange", json!({ "id": "exec-3", "status": "failed", "changes": changes })),
        record("compacted", json!({ "message": "Another language model started. Here:\nSo far" })),
        item("ContextCompaction", json!({})),
        item("AgentMessage", json!({ "content": content(reply), "phase": "final_answer" })),
        event("task_complete", json!({ "last_agent_message": reply })),
    ];
    let events = play(&Codex, &records);
    let expected = [
        "Start",
        "Request Go",
        "Remark Looking.",
        "Tool `make test` 0 1 failed",
        "Tool /shop/a /shop/b",
        "Compaction So far",
        "TurnEnd Done.",
    ];
    assert_eq!(told(&events), expected);
    assert!(events.iter().all(|it| it.at.is_some() && it.branch.as_deref() == Some("tax")));

    let user = User::new();
    user.write("rollout.jsonl", as_lines(&records));
    let patch = "*** Update File: b\n*** Move to: a";
    let tool = |name, id, command| {
        let input = json!({ "command": command });
        json!({ "tool_name": name, "tool_use_id": id, "tool_input": input })
    };
    for (place, name, mut payload) in [
        (1, "UserPromptSubmit", json!({ "prompt": typed })),
        (3, "PostToolUse", tool("Bash", "exec-1", "make test")),
        (4, "PostToolUse", tool("apply_patch", "exec-2", patch)),
        (6, "Stop", json!({ "last_assistant_message": reply })),
    ] {
        payload["cwd"] = "/shop".into();
        payload["transcript_path"] = json!(user.path("rollout.jsonl"));
        let sent = hook("codex", name, &payload).read().unwrap();
        assert_eq!((&sent.id, &sent.step), (&events[place].id, &events[place].step));
    }
}

#[test]
fn only_a_usage_limit_cuts_off_and_nothing_that_ends_later_undoes_that() {
    let quota = |used: f64| {
        let short = json!({ "used_percent": 40.0, "resets_at": 1_777_640_000 });
        let long = json!({ "used_percent": used, "resets_at": 1_777_680_000 });
        event("token_count", json!({ "rate_limits": { "primary": short, "secondary": long } }))
    };
    let limit = json!({ "message": "No more.", "codex_error_info": "usage_limit_exceeded" });
    let busy = json!({ "message": "Rate limit reached: rate_limit_exceeded. Try again in 2s." });
    let start = event("task_started", json!({}));
    let records = [
        quota(99.2),
        quota(99.7),
        event("task_complete", json!({ "error": busy })),
        start.clone(),
        quota(100.0),
        event("token_count", json!({ "rate_limits": { "primary": null } })),
        event("error", limit.clone()),
        event("task_complete", json!({})),
        start,
        event("task_complete", json!({ "error": limit })),
        item("CommandExecution", execution("late", 1, "red")),
        item("CommandExecution", execution("killed", -1, "")),
    ];
    let expected = [
        "Quota 99% until 2026-05-02T00:00:00.000Z",
        "Quota 100% until 2026-05-02T00:00:00.000Z",
        "UsageLimit until 2026-05-02T00:00:00.000Z",
        "UsageLimit until 2026-05-02T00:00:00.000Z",
        "Tool `make test` 1 red",
        "UsageLimit",
    ];
    assert_eq!(after_start("paginated", &records), expected);
    let failed = json!({ "status": "failed", "error": busy["message"] });
    assert!(hook("codex", "PostModelRequest", &failed).read().is_none());
}

#[test]
fn answers_plans_and_second_thoughts_are_kept() {
    let questions = json!({ "questions": [{ "id": "r", "question": "Round how?" }] });
    let answers = json!({ "answers": { "r": { "answers": ["Up", "user_note: always"] } } });
    let reply = r#"[{"question":"Which rate?","answer":"Reduced"}]"#;
    let tag = "send_user_message_question_reply";
    let records = [
        call("a", "request_user_input", questions),
        result("a", answers.to_string()),
        prompt(&format!("<{tag}>\n{reply}\n</{tag}>")),
        item("Plan", json!({ "text": "Add the rate" })),
        event("task_complete", json!({})),
        prompt("Implement the plan."),
        event("turn_aborted", json!({ "reason": "interrupted" })),
        event("thread_rolled_back", json!({ "num_turns": 1 })),
        event("thread_goal_updated", json!({ "goal": { "objective": "Ship it" } })),
        event("thread_goal_updated", json!({ "goal": { "objective": "Ship it" } })),
    ];
    let expected = [
        "Tool Round how? = Up; always",
        "Request Which rate? = Reduced",
        "Remark Add the rate",
        "TurnEnd",
        "Request Implement the plan.",
        "Tool Add the rate",
        "Abort",
        "Abort",
        "Request Ship it",
    ];
    assert_eq!(after_start("legacy", &records), expected);
}

#[test]
fn a_subagent_is_known_by_what_it_was_asked_and_found() {
    let notice = r#"<subagent_notification>
        {"agent_path":"n1","status":{"completed":"Two"}}</subagent_notification>"#;
    let answer = "Message Type: FINAL_ANSWER\nSender: /root/audit\nPayload:\nNone";
    let records = [
        header("legacy"),
        call("a", "spawn_agent", json!({ "message": "Count the callers" })),
        result("a", r#"{"agent_id":"n1"}"#),
        call("b", "wait_agent", json!({})),
        result("b", r#"{"status":{"n1":{"completed":"Two"}}}"#),
        record("response_item", json!({ "type": "message", "role": "user", "content": notice })),
        call("c", "spawn_agent", json!({ "task_name": "audit", "message": "gAAAAsealed" })),
        result("c", r#"{"task_name":"/root/audit"}"#),
        record(
            "response_item",
            json!({ "type": "agent_message", "author": "/root/audit", "content": answer }),
        ),
    ];
    let events = play(&Codex, &records);
    let lines = told(&events);
    assert_eq!(lines[1..3], ["Tool n1 Count the callers -", "Tool n1 - Two"]);
    assert_eq!(events[2].id, events[3].id);
    assert_eq!(lines[4..], ["Tool /root/audit audit -", "Tool /root/audit - None"]);

    let own = json!({ "id": "n1", "session_id": "s1", "source": { "subagent": {} } });
    let run = item("CommandExecution", execution("x", 0, "ok"));
    let events = play(&Codex, &[record("session_meta", own), prompt("Count"), run]);
    assert_eq!(told(&events), ["Tool by n1 `make test` 0 ok"]);
}

#[test]
fn the_branch_follows_git() {
    let records = [
        header("legacy"),
        call("a", "exec_command", json!({ "cmd": "git switch -c vat" })),
        result("a", "Process exited with code 0\nOutput:\nSwitched to a new branch 'vat'\n"),
        prompt("Go on"),
        header("legacy"),
        prompt("Back"),
    ];
    let branches: Vec<_> = play(&Codex, &records).into_iter().flat_map(|it| it.branch).collect();
    assert_eq!(branches, ["tax", "vat", "vat", "tax"]);
}

#[test]
fn sessions_are_found_by_their_first_line_and_a_fork_has_what_it_was_forked_from() {
    let user = User::new();
    let rollout = |mut meta: Value, folder: &str, text: &str| {
        meta["cwd"] = json!(user.path(folder));
        as_lines(&[record("session_meta", meta), prompt(text)])
    };
    let write = |name: &str, text: &str| {
        user.write(&format!(".codex/sessions/2026/05/01/rollout-{name}.jsonl"), text);
    };
    let first = rollout(json!({ "id": "a" }), "shop/web", "One");
    let whole = first.clone() + &as_lines(&[prompt("Taken back")]);
    let packed = compress_to_vec(whole.as_bytes(), CompressionLevel::Fastest);
    user.write(".codex/archived_sessions/rollout-1-a.jsonl.zst", packed);
    let base = |id, text: &str| json!({ "thread_id": id, "end_byte_offset": text.len() });
    let second = rollout(json!({ "id": "a", "history_base": base("a", &first) }), "shop", "Two");
    write("2-a_x", &second);
    write(
        "3-b",
        &rollout(json!({ "id": "b", "history_base": base("x", &second) }), "shop", "Fork"),
    );
    write("4-c", &rollout(json!({ "id": "c" }), "shop-two", "Elsewhere"));
    write("5-d", &rollout(json!({ "id": "d", "source": { "subagent": "review" } }), "shop", "Sub"));
    write("6-e", "");
    write("7-f", "not JSON\n");

    let (sessions, unreadable) = found(&Codex, &user);
    assert_eq!(unreadable, ["rollout-7-f.jsonl"]);
    let [resumed, fork] = &sessions[..] else { panic!("{} sessions", sessions.len()) };
    assert_eq!(told(&read_both_ways(resumed)), ["Start", "Request One", "Request Two"]);
    let events = read_both_ways(fork);
    assert_eq!(told(&events), ["Start", "Request One", "Request Two", "Request Fork"]);
    assert_eq!(events[2].copied_from.as_deref(), Some("a"));
    assert_eq!((&*events[3].session, &events[3].copied_from), ("b", &None));
}

#[test]
fn a_migrated_file_has_its_old_commands_and_then_goes_on_in_items() {
    let script = |id| call(id, "exec", json!("text(await tools.exec_command({cmd: 'make test'}))"));
    let mut slow = execution("exec-1", 1, "new");
    slow["process_id"] = "7".into();
    let records = [
        script("a"),
        printed("a", &[r#"{"exit_code":2,"output":"old"}"#]),
        item("AgentMessage", json!({ "content": [{ "text": "Red." }] })),
        event("task_complete", json!({ "last_agent_message": "Red." })),
        script("b"),
        printed("b", &[r#"{"session_id":7,"output":""}"#]),
        item("CommandExecution", slow),
        script("c"),
        item("CommandExecution", execution("exec-2", 0, "green")),
        printed("c", &[r#"{"exit_code":0,"output":"green"}"#]),
        event("task_complete", json!({})),
    ];
    let expected = [
        "Tool `make test` 2 old",
        "Remark Red.",
        "TurnEnd",
        "Tool `make test` 1 new",
        "Tool `make test` 0 green",
        "TurnEnd",
    ];
    assert_eq!(after_start("paginated", &records), expected);
}

#[test]
fn a_check_that_is_left_running_has_failed_if_its_output_so_far_says_so() {
    let red = "error[E0425]: cannot find value `rate` in this scope";
    let records = [
        call("a", "exec_command", json!({ "cmd": "cargo test" })),
        result("a", format!("Process running with session ID 7\nOutput:\n{red}")),
        call("b", "apply_patch", json!("*** Update File: tax.rs")),
        result("b", "Exit code: 0\nOutput:\nSuccess."),
        event("task_complete", json!({})),
    ];
    let failed = format!("Tool `cargo test` ? {red}");
    assert_eq!(after_start("legacy", &records), [&failed, "Tool /shop/tax.rs", "TurnEnd"]);
}
