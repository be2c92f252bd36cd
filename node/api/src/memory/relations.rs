//! The edges of the work graph.

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::JsonObject;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum WorkEntity {
    Agent,
    Task,
    Decision,
    Error,
    Solution,
    Checkpoint,
    Session,
    Change,
    Memory,
    File,
    Commit,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum WorkRelation {
    Executed,
    DependsOn,
    Created,
    Found,
    FinishedAt,
    ResolvedBy,
    Changed,
    Produced,
    Affects,
    AssignedTo,
    HandedOffTo,
    RelatedTo,
}

impl WorkEntity {
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct WorkEdge {
    pub id: RecordId,
    pub project_id: SpaceId,
    pub repository_id: Option<RecordId>,
    pub source_type: WorkEntity,
    pub source_id: String,
    pub relation_type: WorkRelation,
    pub target_type: WorkEntity,
    pub target_id: String,
    pub metadata: JsonObject,
    pub created_at: Timestamp,
}
