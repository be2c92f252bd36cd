//! What a hook lacks, and finds at the end of the transcript.

use serde_json::Value;

use super::output;
use crate::{
    clients::codex::limits,
    hooks::{CommandOutcome, Step, TranscriptEnd, field},
};

/// From the record of a command, which has its exit code and all of its output.
pub fn command_outcome(transcript: &TranscriptEnd, id: &str) -> Option<CommandOutcome> {
    let line = transcript.last("\"CommandExecution\"", |line| {
        let item = &line["payload"]["item"];
        item["id"] == id && !item["exit_code"].is_null()
    })?;
    let item = &line["payload"]["item"];
    let printed = field(item, &["aggregated_output"]).unwrap_or_default();
    Some(output::outcome(item["exit_code"].as_i64(), printed))
}

/// The usage limit with which the last turn ended, if it did.
pub fn last_limit(transcript: &TranscriptEnd) -> Option<Step> {
    let bounds_turn = |line: &Value| {
        matches!(field(&line["payload"], &["type"]), Some("task_started" | "task_complete"))
    };
    let line = transcript.last("\"task_", bounds_turn)?;
    let error = &line["payload"]["error"];
    let at = serde_json::from_value(line["timestamp"].clone()).ok();
    let message = field(error, &["message"]).unwrap_or_default();
    limits::cut_off(field(error, &["codex_error_info"]).unwrap_or_default(), message, at, None)
}
