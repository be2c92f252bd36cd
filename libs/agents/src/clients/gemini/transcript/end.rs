//! What a hook lacks, and finds at the end of the transcript.

use serde_json::Value;

use crate::hooks::TranscriptEnd;

/// The size of the last request.
pub fn context_tokens(transcript: &TranscriptEnd) -> Option<u64> {
    let size = |line: &Value| line["tokens"]["input"].as_u64().filter(|&tokens| tokens > 0);
    size(&transcript.last("\"tokens\"", |line| size(line).is_some())?)
}

/// The text of the agent's last message that has any.
pub fn last_words(transcript: &TranscriptEnd) -> Option<String> {
    let words = |line: &Value| {
        let text = line["content"].as_str().filter(|_| line["type"] == "gemini")?.trim();
        (!text.is_empty()).then(|| text.to_owned())
    };
    words(&transcript.last("\"gemini\"", |line| words(line).is_some())?)
}
