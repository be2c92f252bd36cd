//! What Codex's hooks send.

use malote_base::Timestamp;

use super::{limits, steps, transcript};
use crate::hooks::{Hook, HookMoment, HookReader, Step, ToolReader, code_after, field, usual};

pub const EVENTS: &[(&str, HookReader)] = &[
    ("SessionStart", usual::session_start),
    ("UserPromptSubmit", |hook| hook.text("prompt").map(steps::request)),
    ("PostToolUse", usual::tool_call),
    ("PostModelRequest", model_request),
    ("Stop", turn_end),
    ("SessionEnd", session_end),
];

/// A tool's namespace stands right before its name.
pub const TOOLS: &[(&str, ToolReader)] = &[
    ("Bash", |hook| usual::command_in(hook, &["workdir"])),
    ("apply_patch", patch),
    ("update_plan", |hook| steps::plan(hook.tool_input())),
    ("request_user_input", answers),
    ("message_userrequest_user_input", answers),
    ("spawn_agent", spawn),
    ("collaborationspawn_agent", spawn),
];

fn model_request(hook: &Hook) -> Option<Step> {
    let error = hook.text("error").filter(|_| hook.payload["status"] == "failed")?;
    limits::cut_off("", error, Some(Timestamp::now()), None)
}

fn turn_end(hook: &Hook) -> Option<Step> {
    let text = hook.text("last_assistant_message").unwrap_or_default();
    Some(steps::words(HookMoment::TurnEnd, text))
}

fn session_end(hook: &Hook) -> Option<Step> {
    transcript::last_limit(&hook.transcript_end()).or(Some(Step::at(HookMoment::End)))
}

fn response(hook: &Hook) -> &str {
    hook.tool_response().as_str().unwrap_or_default()
}

fn patch(hook: &Hook) -> Step {
    if code_after(response(hook), "Exit code: ").is_some_and(|code| code != 0) {
        return Step::default();
    }
    steps::patch(&hook.folder, field(hook.tool_input(), &["command", "input"]).unwrap_or_default())
}

fn answers(hook: &Hook) -> Step {
    steps::answers(hook.tool_input(), response(hook))
}

fn spawn(hook: &Hook) -> Step {
    steps::spawn(hook.tool_input(), response(hook))
}
