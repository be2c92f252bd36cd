//! What is in the way of the work.

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{GovernedStatus, GovernedTimeline};
use crate::{
    Op,
    imports::ImportMark,
    input::{Id, MAX_NAME, MAX_TITLE},
    page::Window,
};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Blocker {
    pub id: RecordId,
    pub project_id: SpaceId,
    pub task_id: Option<RecordId>,
    pub title: String,
    pub body: String,
    pub status: GovernedStatus,
    pub opened_by: String,
    pub device: String,
    pub assignee: Option<String>,
    pub resolution: Option<String>,
    pub resolved_by: Option<String>,
    pub resolved_at: Option<Timestamp>,
    pub source_checkpoint_id: Option<RecordId>,
    pub version: u64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<ImportMark>,
}

/// Record something that is in the way of the work. It stays in every brief until it is resolved.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpenBlocker {
    #[schemars(length(max = MAX_TITLE))]
    pub title: String,
    pub body: String,
    pub task_id: Option<Id>,
    /// Who can remove it.
    #[schemars(length(max = MAX_NAME))]
    pub assignee: Option<String>,
    pub source_checkpoint_id: Option<Id>,
}

impl Op for OpenBlocker {
    const NAME: &str = "open_blocker";
    type Output = Blocker;
}

/// List the blockers that are open or mitigated, oldest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListBlockers {
    #[serde(default)]
    pub include_closed: bool,
    /// Only this task's.
    pub task_id: Option<Id>,
    #[serde(flatten)]
    pub window: Window,
}

impl Op for ListBlockers {
    const NAME: &str = "list_blockers";
    type Output = Vec<Blocker>;
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BlockerChange {
    pub blocker_id: Id,
    /// How, or why.
    #[schemars(length(min = 0))]
    pub note: String,
    pub expected_version: Option<u64>,
}

/// Resolve a blocker that is open or mitigated. The note becomes its resolution.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ResolveBlocker(pub BlockerChange);

impl Op for ResolveBlocker {
    const NAME: &str = "resolve_blocker";
    type Output = Blocker;
}

/// Say that an open blocker has a workaround. It stays listed.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MitigateBlocker(pub BlockerChange);

impl Op for MitigateBlocker {
    const NAME: &str = "mitigate_blocker";
    type Output = Blocker;
}

/// Close a blocker without removing it, by accepting its risk. That is the person's to do.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct AcceptBlockerRisk(pub BlockerChange);

impl Op for AcceptBlockerRisk {
    const NAME: &str = "accept_blocker_risk";
    type Output = Blocker;
}

/// Open a blocker again, and clear its resolution.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ReopenBlocker(pub BlockerChange);

impl Op for ReopenBlocker {
    const NAME: &str = "reopen_blocker";
    type Output = Blocker;
}

/// Get one blocker in full.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetBlocker {
    pub blocker_id: Id,
}

impl Op for GetBlocker {
    const NAME: &str = "get_blocker";
    type Output = Blocker;
}

/// List everything that happened to a blocker, oldest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetBlockerTimeline {
    pub blocker_id: Id,
}

impl Op for GetBlockerTimeline {
    const NAME: &str = "get_blocker_timeline";
    type Output = GovernedTimeline;
}
