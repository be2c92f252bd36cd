//! What Codex's hooks send.

use super::transcript;
use crate::hooks::{Hook, HookReader, Step, ToolReader, code_after, field, usual};

pub const EVENTS: &[(&str, HookReader)] = &[
    ("SessionStart", usual::session_start),
    ("UserPromptSubmit", usual::request),
    ("PostToolUse", usual::tool_call),
    ("PostModelRequest", model_request),
    ("Stop", usual::turn_end),
    ("SessionEnd", |hook| usual::session_end(transcript::last_error(&hook.transcript_end()))),
];

pub const TOOLS: &[(&str, ToolReader)] = &[
    ("Bash", |hook| usual::command_in(hook, &["workdir"])),
    ("apply_patch", patch),
    ("update_plan", |hook| usual::plan(hook, "plan", &["step"])),
];

const PATCH_MARKS: [&str; 4] =
    ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

fn model_request(hook: &Hook) -> Option<Step> {
    usual::failed_request(hook).filter(|_| hook.payload["status"] == "failed")
}

fn patch(hook: &Hook) -> Step {
    let response = hook.tool_response().as_str().unwrap_or_default();
    if code_after(response, "Exit code: ").is_some_and(|code| code != 0) {
        return Step::default();
    }
    let lines = field(hook.tool_input(), &["command", "input"]).unwrap_or_default().lines();
    let names =
        lines.filter_map(|line| PATCH_MARKS.iter().find_map(|mark| line.strip_prefix(mark)));
    Step::edit(&hook.folder, names)
}
