use serde_json::json;

use super::limits::usage_limit;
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

#[test]
fn only_a_usage_limit_is_one() {
    let cases = [
        (Some("rate_limit"), "You've hit your monthly spend limit · raise it at claude.ai", true),
        (Some("rate_limit"), "API Error: Request rejected (429) · Usage limit reached.", true),
        (Some("billing_error"), "Credit balance is too low", true),
        (None, "Claude AI usage limit reached|1772400000", true),
        (Some("rate_limit"), "API Error: Extra usage is required for 1M context", false),
        (Some("rate_limit"), "Server is limiting requests (not your usage limit)", false),
        (Some("rate_limit"), "API Error: Request rejected (429) · Too many tokens a minute", false),
        (Some("invalid_request"), "Context limit reached", false),
        (None, "API Error: 500", false),
    ];
    let session = Session::of("claude");
    for (error, text, is_limit) in cases {
        let payload = json!({ "error": error, "last_assistant_message": text });
        assert_eq!(session.moment("StopFailure", payload).is_some(), is_limit, "{text}");
    }
}

#[test]
fn a_reset_is_the_next_time_that_fits_its_words() {
    // A Thursday, and 21:30 in Madrid.
    let at = "2026-12-31T20:30:00Z".parse::<jiff::Timestamp>().unwrap().into();
    let reset = |mut failure: serde_json::Value, text: &str| {
        failure["error"] = "rate_limit".into();
        let resets_at = usage_limit(&failure, text, at).unwrap().quota?.resets_at?;
        Some(format!("{:.16}", resets_at.to_string()))
    };
    let cases = [
        ("resets 10pm (Europe/Madrid)", "2026-12-31T21:00"),
        ("resets 9pm (Europe/Madrid)", "2027-01-01T20:00"),
        ("resets 9:28pm (Europe/Madrid)", "2026-12-31T20:28"),
        ("resets 12am (UTC)", "2027-01-01T00:00"),
        ("resets 12:20 PM (America/Sao_Paulo) · progress saved", "2027-01-01T15:20"),
        ("resets Jan 3, 2027, 5am (Asia/Tokyo)", "2027-01-02T20:00"),
        ("resets Apr 2 at 10am (Europe/Madrid)", "2027-04-02T08:00"),
        ("resets Mon 09:00 (UTC)", "2027-01-04T09:00"),
        ("Your limit will reset at 11pm (UTC).", "2026-12-31T23:00"),
        ("Claude AI usage limit reached|1798761600", "2027-01-01T00:00"),
    ];
    for (text, time) in cases {
        assert_eq!(reset(json!({}), text).as_deref(), Some(time), "{text}");
    }
    let stated = json!({ "resetsAt": 1_798_761_600 });
    let nested = json!({ "apiErrorParams": { "rate_limit_info": stated } });
    for failure in [json!({ "quotaLimits": stated }), nested] {
        assert_eq!(reset(failure, "resets 3am (UTC)").unwrap(), "2027-01-01T00:00");
    }
    for text in ["resets 9pm (Nowhere/Else)", "resets soon", "resets Feb 31, 1am (UTC)"] {
        assert_eq!(reset(json!({}), text), None, "{text}");
    }
}

#[test]
fn a_session_says_how_it_begins_and_ends() {
    let session = Session::of("claude");
    for (source, is_resumed) in [("startup", false), ("compact", false), ("resume", true)] {
        let start = session.event("SessionStart", json!({ "source": source })).unwrap();
        assert_eq!(start.is_resumed, is_resumed);
    }
    assert_eq!(session.moment("SessionEnd", json!({ "reason": "clear" })), Some(HookMoment::Clear));
}
