//! Records as the memory operations give them.

use malote_store::{Origin, RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::JsonObject;
use crate::{tasks::claims::ShownLease, words::words};

/// What every record has.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct MemoryHead {
    pub id: RecordId,
    pub project_id: SpaceId,
    pub repository_id: Option<RecordId>,
    pub task_id: Option<RecordId>,
    pub session_id: Option<RecordId>,
    pub agent_key: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl MemoryHead {
    pub fn changed(self, by: Option<&Origin>) -> Self {
        Self { updated_at: by.map_or(self.updated_at, |by| by.time.max(self.updated_at)), ..self }
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Memory {
    #[serde(flatten)]
    pub head: MemoryHead,
    pub memory_type: String,
    pub title: Option<String>,
    pub content: String,
    pub importance: u8,
    pub tags: Vec<String>,
    pub source: String,
    pub metadata: JsonObject,
    pub supersedes: Option<RecordId>,
    pub superseded_by: Option<RecordId>,
    pub retired_at: Option<Timestamp>,
    pub retired_reason: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct RecordedError {
    #[serde(flatten)]
    pub head: MemoryHead,
    pub title: String,
    pub error_text: String,
    pub cause: Option<String>,
    /// The latest.
    pub solution: Option<String>,
    pub status: String,
    pub metadata: JsonObject,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Solution {
    #[serde(flatten)]
    pub head: MemoryHead,
    pub error_id: Option<RecordId>,
    pub solution: String,
    pub result: Option<String>,
    pub metadata: JsonObject,
}

words! {
    pub enum MemoryTaskStatus {
        Pending,
        Running,
        Blocked,
        Completed,
        Failed,
        Cancelled,
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct MemoryTask {
    #[serde(flatten)]
    pub head: MemoryHead,
    pub parent_task_id: Option<RecordId>,
    pub title: String,
    pub description: Option<String>,
    pub summary: Option<String>,
    pub status: MemoryTaskStatus,
    pub priority: u8,
    pub started_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub lease: Option<ShownLease>,
    pub metadata: JsonObject,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct MemoryDecision {
    #[serde(flatten)]
    pub head: MemoryHead,
    pub title: String,
    pub decision: String,
    pub reason: Option<String>,
    pub consequences: Option<String>,
    pub status: String,
    pub metadata: JsonObject,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct MemoryCheckpoint {
    #[serde(flatten)]
    pub head: MemoryHead,
    pub title: String,
    pub summary: String,
    pub next_step: String,
    pub commit_hash: Option<String>,
    pub branch: Option<String>,
    pub tests: JsonObject,
    pub metadata: JsonObject,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct MemorySession {
    #[serde(flatten)]
    pub head: MemoryHead,
    pub title: Option<String>,
    /// Either active or completed.
    pub status: String,
    pub summary: Option<String>,
    pub started_at: Timestamp,
    pub finished_at: Option<Timestamp>,
    pub metadata: JsonObject,
}
