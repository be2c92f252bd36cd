//! The records that best answer a question.

use malote_store::RecordId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{reach::MemoryReach, shapes::MemoryHead};
use crate::{Op, input::MAX_NAME, kinds::RecordKind};

/// Find what the project knows about something: memories, decisions, errors, checkpoints and all
/// other records. Ask in plain words.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Recall {
    pub query: String,
    #[schemars(range(min = 1, max = 100))]
    pub limit: Option<usize>,
    #[schemars(range(min = 1))]
    pub max_items: Option<usize>,
    #[schemars(range(max = 1000))]
    pub offset: Option<usize>,
    #[schemars(length(max = MAX_NAME))]
    pub r#type: Option<String>,
    #[serde(flatten)]
    pub reach: MemoryReach,
}

impl Op for Recall {
    const NAME: &str = "recall";
    type Output = Vec<RecallHit>;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct RecallHit {
    #[serde(flatten)]
    pub head: MemoryHead,
    pub kind: RecordKind,
    /// Its revision or its version; 1 for one that never changes.
    pub revision: u64,
    pub memory_type: String,
    pub title: Option<String>,
    /// Of a long record that is no memory, the part around the match.
    pub content: String,
    pub importance: u8,
    pub tags: Vec<String>,
    /// A memory's own, or else work_record.
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<String>,
    /// An error's latest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub solution: Option<String>,
    /// These two are null for a lesson that holds in every project.
    pub project: Option<String>,
    pub workspace_id: Option<RecordId>,
    pub text_match: bool,
    pub rank: f32,
    pub similarity: f32,
    pub recency: f32,
    pub score: f32,
}
