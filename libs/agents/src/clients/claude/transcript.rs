//! What only Claude Code's transcript tells.

use serde_json::Value;

use crate::hooks::{TranscriptEnd, field};

/// The error with which the last turn ended, if it did with one.
pub fn last_error(transcript: &TranscriptEnd) -> Option<String> {
    let is_reply = |line: &Value| line["type"] == "assistant" && line["isSidechain"] != true;
    let reply = transcript.last("\"assistant\"", is_reply)?;
    field(&reply, &["error"]).map(str::to_owned)
}
