//! Relations from a document to another record.

use malote_store::{Fact, RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Op, input::Id};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TargetType {
    Content,
    Task,
    Checkpoint,
    Decision,
    Blocker,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RelationKind {
    Supports,
    Contradicts,
    Supersedes,
    RequiredInput,
    ProducedOutput,
    Related,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RelationLink {
    pub id: RecordId,
    pub source_item_id: RecordId,
    pub source_revision_id: RecordId,
    pub target_type: TargetType,
    pub target_id: RecordId,
    pub kind: RelationKind,
}

impl Fact for RelationLink {
    const KIND: &'static str = "relation.added";
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContentRelation {
    #[serde(flatten)]
    pub link: RelationLink,
    pub project_id: SpaceId,
    pub created_by: String,
    pub created_at: Timestamp,
}

/// Relate a revision of a library document to another record. A required_input of a task reaches
/// its brief, and stops a claim while the document is archived.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AddContentRelation {
    pub source_revision_id: Id,
    pub target_type: TargetType,
    /// For content, the item's id.
    pub target_id: Id,
    pub kind: RelationKind,
}

impl Op for AddContentRelation {
    const NAME: &str = "add_content_relation";
    type Output = ContentRelation;
}

/// Take back a relation of a library document.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RemoveContentRelation {
    pub relation_id: Id,
}

impl Op for RemoveContentRelation {
    const NAME: &str = "remove_content_relation";
    type Output = ContentRelation;
}
