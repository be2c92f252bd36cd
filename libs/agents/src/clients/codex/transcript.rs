//! What only Codex's transcript tells.

use serde_json::Value;

use crate::hooks::{CommandOutcome, TranscriptEnd, field};

/// From the record of a command, which has the exit code that its hook lacks.
pub fn command_outcome(transcript: &TranscriptEnd, id: &str) -> Option<CommandOutcome> {
    let line = transcript.last("\"CommandExecution\"", |line| {
        let item = &line["payload"]["item"];
        item["id"] == id && !item["exit_code"].is_null()
    })?;
    let item = &line["payload"]["item"];
    let code = item["exit_code"].as_i64().map(|code| code as u32);
    Some(CommandOutcome::exited(code, field(item, &["aggregated_output"]).unwrap_or_default()))
}

/// The error with which the last turn ended, if it did with one.
pub fn last_error(transcript: &TranscriptEnd) -> Option<String> {
    let bounds_turn = |line: &Value| {
        matches!(field(&line["payload"], &["type"]), Some("task_started" | "task_complete"))
    };
    let line = transcript.last("\"task_", bounds_turn)?;
    field(&line["payload"]["error"], &["codex_error_info"]).map(str::to_owned)
}
