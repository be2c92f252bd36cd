//! Ideas that are not tasks yet.

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op,
    imports::ImportMark,
    input::{Id, MAX_TITLE},
    page::Window,
    tasks::{Task, contract::Priority},
    words::words,
};

words! {
    #[derive(Default)]
    pub enum BacklogStage {
        Ready,
        #[default]
        Idea,
        Promoted,
        Archived,
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BacklogItem {
    pub id: RecordId,
    pub project_id: SpaceId,
    pub title: String,
    pub description: String,
    pub priority: Priority,
    pub stage: BacklogStage,
    pub created_by: String,
    pub promoted_task_id: Option<RecordId>,
    pub version: u64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<ImportMark>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct BacklogTerms {
    #[schemars(length(min = 0))]
    pub description: Option<String>,
    pub priority: Option<Priority>,
    #[schemars(extend("enum" = ["idea", "ready"]))]
    pub stage: Option<BacklogStage>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BacklogTarget {
    pub item_id: Id,
    pub expected_version: Option<u64>,
}

/// Note an idea in the backlog, for later. It is no task until it is promoted.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct CreateBacklogItem {
    #[schemars(length(max = MAX_TITLE))]
    pub title: String,
    #[serde(flatten)]
    pub terms: BacklogTerms,
}

impl Op for CreateBacklogItem {
    const NAME: &str = "create_backlog_item";
    type Output = BacklogItem;
}

/// List the backlog: what is ready and then the ideas, each by priority and age.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetBacklog {
    /// Also what was promoted or archived.
    #[serde(default)]
    pub include_closed: bool,
    #[serde(flatten)]
    pub window: Window,
}

impl Op for GetBacklog {
    const NAME: &str = "get_backlog";
    type Output = Vec<BacklogItem>;
}

/// Get one item of the backlog.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetBacklogItem {
    pub item_id: Id,
}

impl Op for GetBacklogItem {
    const NAME: &str = "get_backlog_item";
    type Output = BacklogItem;
}

/// Edit a backlog item that is an idea or ready.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct UpdateBacklogItem {
    #[serde(flatten)]
    pub target: BacklogTarget,
    #[schemars(length(max = MAX_TITLE))]
    pub title: Option<String>,
    #[serde(flatten)]
    pub terms: BacklogTerms,
}

impl Op for UpdateBacklogItem {
    const NAME: &str = "update_backlog_item";
    type Output = BacklogItem;
}

/// Make a task of a backlog item, with its title, description and priority. A repeat gives the same
/// task.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PromoteBacklogItem {
    pub item_id: Id,
}

impl Op for PromoteBacklogItem {
    const NAME: &str = "promote_backlog_item";
    type Output = PromotedItem;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct PromotedItem {
    pub item: BacklogItem,
    pub task: Option<Task>,
}

/// Archive a backlog item that will not be done.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ArchiveBacklogItem(pub BacklogTarget);

impl Op for ArchiveBacklogItem {
    const NAME: &str = "archive_backlog_item";
    type Output = BacklogItem;
}

/// Delete an archived backlog item from the lists. Its text stays in the log until it is erased.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct DeleteBacklogItem(pub BacklogTarget);

impl Op for DeleteBacklogItem {
    const NAME: &str = "delete_backlog_item";
    type Output = DeletedItem;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeletedItem {
    pub project_id: SpaceId,
    pub item_id: RecordId,
    pub deleted_at: Timestamp,
}
