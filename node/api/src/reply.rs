//! What a call comes to.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::OpError;

/// The outcome of a call.
#[derive(Debug, Serialize, Deserialize)]
pub struct Reply {
    /// A string is plain text.
    pub result: Result<Value, OpError>,
    /// What the caller must hear besides, such as that it has lost a lease.
    pub notes: Vec<String>,
}

impl From<OpError> for Reply {
    fn from(error: OpError) -> Self {
        Self { result: Err(error), notes: Vec::new() }
    }
}

impl Reply {
    /// The result or the error as one value, and the notes that it has no place for. An object
    /// takes them as `notices`.
    pub fn into_value(self) -> (Value, Vec<String>) {
        let Self { result, mut notes } = self;
        let mut value = result.unwrap_or_else(|error| error.to_json());
        match &mut value {
            Value::Object(fields) if !notes.is_empty() => {
                drop(fields.insert("notices".into(), std::mem::take(&mut notes).into()))
            }
            Value::String(text) => notes.retain(|note| !text.contains(note.as_str())),
            _ => {}
        }
        (value, notes)
    }

    /// As MCP's text blocks: the result, then any notes that it has no place for.
    pub fn into_blocks(self) -> (String, Option<String>) {
        let (value, notes) = self.into_value();
        let text = if let Value::String(text) = value { text } else { value.to_string() };
        (text, (!notes.is_empty()).then(|| notes.join("\n")))
    }
}
