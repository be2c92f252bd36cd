//! What Claude Code's hooks send.

use super::transcript;
use crate::hooks::{
    CommandOutcome, Hook, HookMoment, HookReader, PlanItem, Step, ToolReader, field, head, usual,
};

pub const EVENTS: &[(&str, HookReader)] = &[
    ("SessionStart", usual::session_start),
    ("UserPromptSubmit", request),
    ("PostToolUse", usual::tool_call),
    ("PostToolUseFailure", usual::tool_call),
    ("Stop", usual::turn_end),
    ("StopFailure", usual::failed_request),
    // It does not wait for its failure hook, which may thus never finish.
    ("SessionEnd", |hook| usual::session_end(transcript::last_error(&hook.transcript_end()))),
];

pub const TOOLS: &[(&str, ToolReader)] = &[
    ("Bash", usual::command),
    ("PowerShell", usual::command),
    ("Write", |hook| usual::edit(hook, "file_path")),
    ("Edit", |hook| usual::edit(hook, "file_path")),
    ("MultiEdit", |hook| usual::edit(hook, "file_path")),
    ("NotebookEdit", |hook| usual::edit(hook, "notebook_path")),
    ("TodoWrite", |hook| usual::plan(hook, "todos", &["content"])),
    ("TaskCreate", task),
    ("TaskUpdate", task),
    ("ExitPlanMode", proposed_plan),
];

/// It sends its own notices as prompts too.
fn request(hook: &Hook) -> Option<Step> {
    if hook.text("prompt")?.trim_start().starts_with("<task-notification>") {
        return Some(Step::at(HookMoment::Request));
    }
    usual::request(hook)
}

/// A command that fails comes with an error, so one that has ended without any has passed.
pub fn command_outcome(hook: &Hook) -> CommandOutcome {
    let response = hook.tool_response();
    let has_ended = response["interrupted"] != true && response["backgroundTaskId"].is_null();
    if has_ended { CommandOutcome::passed() } else { CommandOutcome::default() }
}

/// One item of the plan, new or changed.
fn task(hook: &Hook) -> Step {
    let input = hook.tool_input();
    let id = field(&hook.tool_response()["task"], &["id"]).or(field(input, &["taskId"]));
    let Some(id) = id else { return Step::default() };
    Step::planning([PlanItem { id: head(id), ..usual::plan_item(input, &["subject"]) }])
}

fn proposed_plan(hook: &Hook) -> Step {
    let plan = field(hook.tool_response(), &["plan"]).or(field(hook.tool_input(), &["plan"]));
    Step::saying(HookMoment::Tool, plan)
}
