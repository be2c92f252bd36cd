//! What a holder means to touch.

use malote_store::RecordId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkIntent {
    pub objective: String,
    #[serde(default)]
    pub areas: Vec<WorkArea>,
    #[serde(default)]
    pub expected_outputs: Vec<String>,
    #[serde(default)]
    pub planned_checks: Vec<String>,
}

impl WorkIntent {
    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.areas
            .iter()
            .filter(|area| area.kind == AreaKind::FilePath)
            .map(|area| area.locator.clone())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct WorkArea {
    pub kind: AreaKind,
    pub locator: String,
    pub access: AreaAccess,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AreaKind {
    FilePath,
    ContentItem,
    DesignAsset,
    Dataset,
    ExternalSystem,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AreaAccess {
    Read,
    Write,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskOverlap {
    pub other_task_id: RecordId,
    pub other_task_title: String,
    pub other_agent: String,
    pub locator: String,
    pub kind: AreaKind,
    pub explanation: String,
}
