use serde_json::json;

use crate::hooks::{
    HookMoment, Step,
    tests::{Session, one_item_plan, ran, said},
};

#[test]
fn requests_and_last_words_are_kept_and_its_own_notices_are_not() {
    let session = Session::of("claude");
    let ask = |prompt| session.step("UserPromptSubmit", json!({ "prompt": prompt }));
    assert_eq!(ask("Fix it"), said(HookMoment::Request, "Fix it"));
    assert_eq!(ask("\n<task-notification>Done"), Some(Step::at(HookMoment::Request)));
    let stop = session.step("Stop", json!({ "last_assistant_message": "Stuck." }));
    assert_eq!(stop, said(HookMoment::TurnEnd, "Stuck."));
}

#[test]
fn a_command_fails_by_its_error_and_passes_only_if_it_ended() {
    let session = Session::of("claude");
    let input = json!({ "command": "make test" });
    let run = |response| session.tool("PostToolUse", "Bash", input.clone(), response).ran;
    assert_eq!(run(json!({ "stdout": "x" })), ran(Some(false), Some(0), Some("x")));
    assert_eq!(run(json!({ "interrupted": true })), ran(None, None, None));
    assert_eq!(run(json!({ "backgroundTaskId": "b1" })), ran(None, None, None));

    let error = "Exit code 3\n\u{1b}[31mboom";
    let mut failure = json!({ "tool_name": "Bash", "tool_input": input, "error": error });
    let read = |payload| session.step("PostToolUseFailure", payload).unwrap().ran;
    assert_eq!(read(failure.clone()), ran(Some(true), Some(3), Some("boom")));
    failure["is_interrupt"] = true.into();
    assert_eq!(read(failure), ran(None, None, None));
}

#[test]
fn an_edit_counts_unless_it_failed() {
    let session = Session::of("claude");
    let input = json!({ "file_path": session.path("src/b.txt") });
    for tool in ["Write", "Edit", "MultiEdit"] {
        let step = session.tool("PostToolUse", tool, input.clone(), json!({}));
        assert_eq!(step.files, [session.path("src/b.txt")]);
    }
    let failure = json!({ "tool_name": "Edit", "tool_input": input, "error": "No match" });
    assert_eq!(session.step("PostToolUseFailure", failure), Some(Step::default()));
}

#[test]
fn a_plan_comes_whole_or_by_the_item() {
    let session = Session::of("claude");
    let plan = |tool, input, response| session.tool("PostToolUse", tool, input, response).plan;
    let todos = json!({ "todos": [{ "content": "Test", "status": "in_progress" }] });
    assert_eq!(plan("TodoWrite", todos, json!({})), one_item_plan(None));

    let task = json!({ "subject": "Test", "description": "d", "status": "in_progress" });
    assert_eq!(
        plan("TaskCreate", task, json!({ "task": { "id": "1" } })),
        one_item_plan(Some("1"))
    );
    let update = json!({ "taskId": "1", "description": "d", "status": "in_progress" });
    let mut changed = one_item_plan(Some("1")).unwrap();
    changed[0].text = None;
    assert_eq!(plan("TaskUpdate", update, json!({})), Some(changed));
}

#[test]
fn a_limit_is_known_from_the_failure_hook_or_else_from_the_transcript() {
    let session = Session::of("claude");
    let fail = |error| session.moment("StopFailure", json!({ "error": error }));
    assert_eq!(fail("rate_limit"), Some(HookMoment::UsageLimit));
    assert_eq!(fail("server_error"), None);

    let limit = json!({ "type": "assistant", "error": "rate_limit" });
    session.write_transcript(&[limit.clone(), json!({ "type": "assistant", "isSidechain": true })]);
    assert_eq!(session.moment("SessionEnd", json!({})), Some(HookMoment::UsageLimit));
    session.write_transcript(&[limit, json!({ "type": "assistant" })]);
    assert_eq!(session.moment("SessionEnd", json!({})), Some(HookMoment::End));
}
