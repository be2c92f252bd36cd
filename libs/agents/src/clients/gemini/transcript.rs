//! What only Gemini CLI's transcript tells.

use serde_json::Value;

use crate::hooks::TranscriptEnd;

/// The size of the last request.
pub fn context_tokens(transcript: &TranscriptEnd) -> Option<u64> {
    let size = |line: &Value| line["tokens"]["input"].as_u64().filter(|&tokens| tokens > 0);
    size(&transcript.last("\"tokens\"", |line| size(line).is_some())?)
}
