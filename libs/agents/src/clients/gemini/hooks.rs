//! What Gemini CLI's hooks send.

use crate::hooks::{
    CommandOutcome, Hook, HookMoment, HookReader, Step, ToolReader, code_after, field, usual,
};

pub const EVENTS: &[(&str, HookReader)] = &[
    ("SessionStart", usual::session_start),
    ("BeforeAgent", request),
    ("AfterTool", usual::tool_call),
    ("PreCompress", compaction),
    ("AfterAgent", |hook| Some(Step::saying(HookMoment::TurnEnd, hook.text("prompt_response")))),
    ("SessionEnd", |_| usual::session_end(None)),
];

pub const TOOLS: &[(&str, ToolReader)] = &[
    ("run_shell_command", |hook| usual::command_in(hook, &["dir_path", "directory"])),
    ("write_file", edit),
    ("replace", edit),
    ("write_todos", |hook| usual::plan(hook, "todos", &["description"])),
];

/// It puts what hooks injected before what the person typed.
fn request(hook: &Hook) -> Option<Step> {
    let mut prompt = hook.text("prompt")?.trim_start();
    while let Some((_, rest)) =
        prompt.strip_prefix("<hook_context>").and_then(|block| block.split_once("</hook_context>"))
    {
        prompt = rest.trim_start();
    }
    Some(Step::saying(HookMoment::Request, Some(prompt)))
}

/// The event also comes, as `auto`, before every request.
fn compaction(hook: &Hook) -> Option<Step> {
    (hook.payload["trigger"] == "manual").then(|| Step::at(HookMoment::Compaction))
}

fn edit(hook: &Hook) -> Step {
    let written = field(&hook.tool_response()["returnDisplay"], &["filePath"]);
    Step::edit(&hook.folder, written.or(field(hook.tool_input(), &["file_path"])))
}

pub fn command_outcome(hook: &Hook) -> CommandOutcome {
    let response = hook.tool_response();
    let told = field(response, &["llmContent"]).unwrap_or_default();
    let shown = field(response, &["returnDisplay"]).unwrap_or_default();
    // The line with the exit code comes after the output, which may hold one like it.
    let after_output = shown
        .lines()
        .next_back()
        .and_then(|last| told.rsplit_once(last))
        .filter(|(_, rest)| rest.contains("PGID"))
        .map_or(told, |(_, rest)| rest);
    match code_after(after_output, "Exit Code: ") {
        None if !response["error"].is_null() || after_output.contains("\nSignal: ") => {
            CommandOutcome::failed(None, shown)
        }
        code => CommandOutcome::exited(code.or(Some(0)), shown),
    }
}
