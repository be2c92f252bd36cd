//! Concurrent work that could not be merged.

use malote_store::{RecordId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Op,
    input::Id,
    page::{ListPage, Paging},
};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConflictKind {
    Field,
    Status,
    DependencyCycle,
    Draft,
    Resolution,
    QuarantinedChange,
    Revision,
    Resource,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Conflict {
    pub id: RecordId,
    pub kind: ConflictKind,
    pub entity_id: RecordId,
    /// Such as task, board_card or charter.
    pub entity_kind: String,
    pub entity_title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    pub summary: String,
    pub versions: Vec<ConflictVersion>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConflictVersion {
    pub value: Value,
    /// Whether it is the one in effect.
    pub current: bool,
    /// Whether the caller can pick it.
    pub keepable: bool,
    pub agent: String,
    pub device: String,
    pub created_at: Timestamp,
}

/// List concurrent changes that could not be merged, each with all its versions.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ListConflicts {
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for ListConflicts {
    const NAME: &str = "list_conflicts";
    type Output = ListPage<Conflict>;
}

/// Resolve a conflict, on every device. A field, a draft, a document, a task, a decision, a blocker
/// or a resource takes the version that you pick. A dependency cycle loses its newest dependency
/// but that one. Any other kind is accepted as it stands.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResolveConflict {
    pub conflict_id: Id,
    /// The index in versions, from 0, of the one to keep. Defaults to the current one.
    pub keep: Option<usize>,
}

impl Op for ResolveConflict {
    const NAME: &str = "resolve_conflict";
    type Output = SettledConflict;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SettledConflict {
    pub id: RecordId,
    pub kind: ConflictKind,
    pub entity_id: RecordId,
    pub effect: String,
    pub resolved_at: Timestamp,
}
