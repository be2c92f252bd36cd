//! Reports that are worked out from the records.

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op,
    history::LogEntry,
    kinds::RecordKind,
    page::{ListPage, Paging},
};

pub const MOST_CHANGES: usize = 2000;

/// Get what changed between two revisions of the project, as a list and as Markdown. Each
/// checkpoint makes a revision; by default, it is all since the one before the last.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetChangelog {
    /// What came after it. 0 is the project's start.
    pub from_revision: Option<u64>,
    /// Up to and with it. Left out, up to now.
    pub to_revision: Option<u64>,
    /// About how many of the newest changes to give. Defaults to 2000.
    #[schemars(range(min = 1, max = MOST_CHANGES))]
    pub limit: Option<usize>,
}

impl Op for GetChangelog {
    const NAME: &str = "get_changelog";
    type Output = Changelog;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Changelog {
    pub project_id: SpaceId,
    pub from_revision: u64,
    pub to_revision: u64,
    /// Of the last checkpoint in the span.
    pub summary: Option<String>,
    pub next_step: Option<String>,
    /// Oldest first.
    pub changes: Vec<ChangelogEntry>,
    /// Whether the span has older changes than those given.
    pub truncated: bool,
    pub markdown: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ChangelogEntry {
    pub kind: RecordKind,
    pub id: RecordId,
    pub action: String,
    pub title: String,
    pub agent: String,
    pub device: String,
    pub at: Timestamp,
}

/// List what each agent did on each device, newest first, with every passing of work from one to
/// another. Automatic renewals of leases are left out, and counted in the total.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct GetTimeline {
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for GetTimeline {
    const NAME: &str = "get_timeline";
    type Output = ListPage<TimelineMoment>;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TimelineMoment {
    #[serde(flatten)]
    pub entry: LogEntry,
    pub task_id: Option<RecordId>,
    pub checkpoint_id: Option<RecordId>,
    /// Whether it only records work in passing: a batch of a trail, or a snapshot.
    pub routine: bool,
    pub cut_off: bool,
    /// Whose handoff it takes up, whose task it claims, or whose work it resumes.
    pub taken_from: Option<Worker>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Worker {
    pub agent: String,
    pub device: String,
}
