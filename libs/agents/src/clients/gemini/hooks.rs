//! What Gemini CLI's hooks send.

use super::{
    steps::{self, ToolResult},
    transcript,
};
use crate::hooks::{Hook, HookMoment, HookReader, Step, ToolReader, usual};

pub const EVENTS: &[(&str, HookReader)] = &[
    ("SessionStart", usual::session_start),
    ("BeforeAgent", |hook| hook.text("prompt").map(steps::request)),
    ("AfterTool", usual::tool_call),
    ("PreCompress", compaction),
    ("AfterAgent", turn_end),
    ("SessionEnd", |_| Some(Step::at(HookMoment::End))),
];

/// The transcript's calls are read by these too.
pub const TOOLS: &[(&str, ToolReader)] = &[
    ("run_shell_command", |hook| usual::command_in(hook, &["dir_path", "directory"])),
    ("write_file", steps::edit),
    ("replace", steps::edit),
    ("write_todos", |hook| usual::plan(hook, "todos", &["description"])),
    ("tracker_create_task", steps::tracked_tasks),
    ("tracker_update_task", steps::tracked_tasks),
    ("ask_user", |hook| steps::answers(hook.tool_input(), &ToolResult::of_hook(hook))),
    ("exit_plan_mode", |hook| steps::judged_plan(&ToolResult::of_hook(hook))),
    ("invoke_agent", delegation),
    ("delegate_to_agent", delegation),
    ("codebase_investigator", delegation),
    ("generalist", delegation),
];

/// The event also comes, as `auto`, before every request.
fn compaction(hook: &Hook) -> Option<Step> {
    (hook.payload["trigger"] == "manual").then(|| Step::at(HookMoment::Compaction))
}

/// It sends all that the agent said in the turn as one text.
fn turn_end(hook: &Hook) -> Option<Step> {
    let all = hook.text("prompt_response").filter(|text| *text != "[no response text]");
    let last = all.and_then(|all| {
        transcript::last_words(&hook.transcript_end()).filter(|it| all.trim_end().ends_with(it))
    });
    Some(Step::saying(HookMoment::TurnEnd, last.as_deref().or(all)))
}

fn delegation(hook: &Hook) -> Step {
    steps::delegation(hook.tool_input(), &ToolResult::of_hook(hook))
}
