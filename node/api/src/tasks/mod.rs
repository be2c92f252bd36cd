//! Tasks, and what has happened to them.

pub mod claims;
pub mod contract;
pub mod overlap;

use std::cmp::Ordering;

use claims::ShownLease;
use contract::{Contract, TaskTerms, Title};
use malote_base::Language;
use malote_store::{RecordId, SpaceId, Timestamp};
use overlap::WorkIntent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op,
    imports::{ImportMark, ImportSource},
    input::Id,
    library::RequiredInput,
    page::{ListPage, Paging, Window},
    words::words,
};

words! {
    #[derive(Default)]
    pub enum TaskStatus {
        #[default]
        Todo,
        InProgress,
        Blocked,
        Done,
        InReview,
        Cancelled,
    }
}

/// By the alphabet, as counts are listed. `finality` is the order that means something.
impl Ord for TaskStatus {
    fn cmp(&self, other: &Self) -> Ordering {
        self.name().cmp(other.name())
    }
}

impl PartialOrd for TaskStatus {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl TaskStatus {
    /// Whether it must be reopened before it can be claimed.
    pub fn is_closed(self) -> bool {
        self.finality() > 0
    }

    pub fn is_over(self) -> bool {
        matches!(self, Self::Done | Self::Cancelled)
    }

    pub fn finality(self) -> u8 {
        match self {
            Self::Todo | Self::InProgress => 0,
            Self::Blocked => 1,
            Self::InReview => 2,
            Self::Cancelled => 3,
            Self::Done => 4,
        }
    }
}

/// List the project's tasks, oldest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ListTasks {
    pub status: Option<TaskStatus>,
    /// Only those that can be claimed now, the most urgent first.
    #[serde(default)]
    pub ready: bool,
    /// Only those that you hold.
    #[serde(default)]
    pub mine: bool,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for ListTasks {
    const NAME: &str = "list_tasks";
    type Output = ListPage<Task>;
}

/// Get a task: its contract, its status and who holds it.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetTask {
    pub task_id: Id,
}

impl Op for GetTask {
    const NAME: &str = "get_task";
    type Output = TaskWithSource;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct TaskWithSource {
    #[serde(flatten)]
    pub task: Task,
    /// With its comments and its other fields, if it was imported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<ImportSource>,
}

/// Add a task to the project.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct CreateTask {
    pub title: Title,
    #[serde(flatten)]
    pub terms: TaskTerms,
}

impl Op for CreateTask {
    const NAME: &str = "create_task";
    type Output = Task;
}

/// Edit a task's title, description, priority, criteria, dependencies, inputs or outputs. A list
/// replaces the old one, and a null description clears it. Needs no lease.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UpdateTaskContract {
    pub task_id: Id,
    pub title: Option<Title>,
    #[serde(flatten)]
    pub terms: TaskTerms,
    pub expected_version: Option<u64>,
}

impl Op for UpdateTaskContract {
    const NAME: &str = "update_task_contract";
    type Output = Task;
}

/// List when a task was blocked, sent to review, finished, cancelled, reopened or taken over, by
/// whom and why.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetTaskEvents {
    pub task_id: Id,
    #[serde(flatten)]
    pub window: Window,
}

impl Op for GetTaskEvents {
    const NAME: &str = "get_task_events";
    type Output = Vec<TaskEvent>;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskEvent {
    pub id: RecordId,
    pub project_id: SpaceId,
    pub task_id: RecordId,
    /// One of: blocked, finished, sent to review, approved, cancelled, reopened, took over.
    pub action: String,
    pub from_status: TaskStatus,
    pub to_status: TaskStatus,
    pub agent: String,
    pub device: String,
    pub note: String,
    pub checkpoint_id: Option<RecordId>,
    pub created_at: Timestamp,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reopening {
    pub agent: String,
    pub from_status: TaskStatus,
    pub note: String,
    pub created_at: Timestamp,
}

impl Reopening {
    /// Such as "Sent back by ana: Add a test", a line for each.
    pub fn tell(language: Language, all: &[Self]) -> String {
        let tell = |it: &Self| {
            let what = match it.from_status {
                TaskStatus::InReview => language.pick("Sent back by", "Devolvida por"),
                TaskStatus::Blocked => language.pick("Unblocked by", "Desbloqueada por"),
                _ => language.pick("Reopened by", "Reaberta por"),
            };
            format!("{what} {}: {}", it.agent, it.note)
        };
        all.iter().map(tell).collect::<Vec<_>>().join("\n")
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub id: RecordId,
    pub project_id: SpaceId,
    #[serde(flatten)]
    pub contract: Contract,
    pub status: TaskStatus,
    /// Stays after the lease has expired.
    pub assignee: Option<String>,
    pub lease_until: Option<Timestamp>,
    /// Null unless a lease is running.
    pub lease: Option<ShownLease>,
    /// Whether anyone may claim it now.
    pub ready: bool,
    pub version: u64,
    pub created_at: Timestamp,
    pub blocked_reason: Option<String>,
    pub completion_checkpoint_id: Option<RecordId>,
    pub work_intent: Option<WorkIntent>,
    pub required_inputs: Vec<RequiredInput>,
    /// For one that is blocked, in review, done or cancelled: who made it so, and when.
    pub closed_by: Option<String>,
    pub closed_at: Option<Timestamp>,
    /// Why it is blocked, in review or cancelled.
    pub status_reason: Option<String>,
    pub reviewer: Option<String>,
    /// For one that is open again: who sent it back, unblocked or reopened it, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reopened: Vec<Reopening>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<ImportMark>,
}
