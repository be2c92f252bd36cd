//! What waits for the person.

use std::collections::BTreeMap;

use malote_store::{RecordId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Need {
    /// One of: question, review, handoff, approval, decision, task_in_review, blocked_task,
    /// blocker, card, conflict.
    pub kind: String,
    pub id: RecordId,
    /// All of it, in a line.
    pub text: String,
    pub title: String,
    pub detail: String,
    /// Who raised it, and when.
    pub by: Option<String>,
    pub at: Option<Timestamp>,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Needs {
    /// The newest 20 of each kind.
    pub needs_you: Vec<Need>,
    /// How many there are of each kind that has any, listed or not.
    pub need_counts: BTreeMap<String, u64>,
}

impl Needs {
    pub fn is_empty(&self) -> bool {
        self.needs_you.is_empty()
    }
}
