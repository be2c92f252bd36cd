//! Notes of undelivered work.

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Op, input::Id, page::Window};

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DraftNotes {
    pub summary: String,
    pub next_action: String,
    #[serde(default)]
    pub changed_areas: Vec<String>,
    #[serde(default)]
    pub open_issues: Vec<String>,
    #[serde(default)]
    pub observed_checks: Vec<ObservedCheck>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ObservedCheck {
    pub command_or_method: String,
    pub reported_outcome: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkDraft {
    pub id: RecordId,
    pub project_id: SpaceId,
    pub actor_id: String,
    pub device: String,
    pub task_id: Option<RecordId>,
    pub version: u64,
    /// Always `undelivered`.
    pub status: String,
    #[serde(flatten)]
    pub notes: DraftNotes,
    pub updated_at: Timestamp,
    /// Whether its device was being revoked when it was written.
    pub late: bool,
}

/// Keep notes on work that is not ready for a checkpoint. It replaces your last draft on that
/// task, needs no lease, and shows in others' briefs as undelivered.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SaveWorkDraft {
    pub task_id: Option<Id>,
    #[serde(flatten)]
    pub notes: DraftNotes,
    pub expected_version: Option<u64>,
}

impl Op for SaveWorkDraft {
    const NAME: &str = "save_work_draft";
    type Output = WorkDraft;
}

/// Get an agent's drafts: all of them, or with taskId that task's, which may be null.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetWorkDrafts {
    pub task_id: Option<Id>,
    /// List the drafts of every agent.
    #[serde(default)]
    pub all_agents: bool,
    #[serde(flatten)]
    pub window: Window,
}

impl Op for GetWorkDrafts {
    const NAME: &str = "get_work_drafts";
    type Output = Drafts;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Drafts {
    List(Vec<WorkDraft>),
    One(Box<WorkDraft>),
    // Apart from `One`, since schemathesis cannot read an alternative that has two types.
    None,
}

/// Discard your draft on a task, or the one on no task.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiscardWorkDraft {
    pub task_id: Option<Id>,
    pub expected_version: Option<u64>,
}

impl Op for DiscardWorkDraft {
    const NAME: &str = "discard_work_draft";
    type Output = DiscardedDraft;
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiscardedDraft {
    pub project_id: SpaceId,
    pub actor_id: String,
    pub task_id: Option<RecordId>,
    pub discarded_at: Timestamp,
}
