//! The arguments that say where to look, and what a new record is linked to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::input::Id;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MemoryScope {
    Project,
    Repository,
    Global,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemoryReach {
    pub repository_id: Option<String>,
    pub scope: Option<MemoryScope>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemoryLinks {
    pub repository_id: Option<String>,
    pub task_id: Option<Id>,
    pub session_id: Option<Id>,
}
