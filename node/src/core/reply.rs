use rand::RngExt;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Machine;
use crate::{OpError, fit};

const MOST_NOTES: usize = 5;
const LONGEST_NOTE: usize = 600;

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

impl Machine {
    /// Brings a reply under MCP's size limit, keeping the whole for `read_result`.
    pub(super) fn fit(&mut self, Reply { result, mut notes }: Reply) -> Reply {
        if notes.len() > MOST_NOTES {
            let more = notes.split_off(MOST_NOTES - 1).len();
            notes.push(format!("There are {more} more notices; the brief lists your lost leases."));
        }
        let room = fit::MCP_RESULT_BYTES - LONGEST_NOTE - fit::weight_of(&notes);
        let result = result.map(|value| {
            // A brief was written to fit, and a bundle is of no use but whole.
            let is_short_text = value.as_str().is_some_and(|text| fit::weight(text) <= fit::MCP_RESULT_BYTES);
            if is_short_text || value["format"] == "axon-project" || fit::weight_of(&value) <= room {
                return value;
            }
            // Small enough for any client's numbers.
            let id = self.host.rng.random::<u64>() >> 14;
            self.cut_results.keep(id, value.to_string());
            notes.push(format!("This result was cut to fit the size limit. For the whole, use call_tool with read_result and resultId {id}."));
            fit::shrink(&value, room)
        });
        Reply { result, notes }
    }
}
