//! A line of work, and its trail.

use malote_store::{DeviceId, Order, RecordId, SpaceId, Timestamp};
use malote_worktree::Staleness;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    digest::TrailDigest, left_behind::LeftBehind, retirement::Retirement,
    snapshots::SnapshotSummary, trail::TrailStep,
};
use crate::{
    Op,
    page::{ListPage, Paging},
};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LineStatus {
    Working,
    Waiting,
    Silent,
    Interrupted,
    CutOff,
    Ended,
    Moved,
    Saved,
}

impl LineStatus {
    /// Whether its agent stopped in the middle of the work.
    pub fn is_unfinished(self) -> bool {
        matches!(self, Self::CutOff | Self::Interrupted | Self::Silent)
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Line {
    pub id: RecordId,
    pub project_id: SpaceId,
    pub device: String,
    pub worktree: String,
    pub branch: Option<String>,
    /// Whether it is the caller's.
    pub here: bool,
    pub agent: String,
    pub status: LineStatus,
    pub task_id: Option<RecordId>,
    pub updated_at: Timestamp,
    /// The one that its work began with.
    pub request: Option<String>,
    pub snapshot: Option<SnapshotSummary>,
    pub resumed_by: Option<Successor>,
    /// Set while its work is over. `status` still says how its agent stopped.
    pub retired: Option<Retirement>,
    /// Why its snapshot is behind what git has, and is laid down only if asked for.
    pub outdated: Option<Staleness>,
    /// Whether its device was being revoked when it was written.
    pub late: bool,
    /// Whether this device has it by a share, and more was recorded on it since.
    pub has_unshared_work: bool,
    // The node alone knows these two.
    #[serde(skip, default = "Order::first")]
    pub order: Order,
    #[serde(skip)]
    pub device_id: Option<DeviceId>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Successor {
    pub line_id: RecordId,
    pub here: bool,
    pub device: String,
    pub at: Timestamp,
}

impl Line {
    /// Whether its work was left in the middle, and nobody has taken it up or ended it.
    pub fn is_abandoned(&self) -> bool {
        self.status.is_unfinished() && self.resumed_by.is_none() && self.retired.is_none()
    }
}

/// Get a line of work: what was asked, the files edited, the commands and their outcome, the
/// agent's plan, and its snapshots.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetLine {
    /// Its id, its device, its branch, or device:branch.
    pub line_id: String,
}

impl Op for GetLine {
    const NAME: &str = "get_line";
    type Output = WholeLine;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct WholeLine {
    #[serde(flatten)]
    pub line: Line,
    /// The files that taking it up does not bring.
    #[serde(rename = "leftBehind")]
    pub left_behind: Vec<LeftBehind>,
    pub trail: TrailDigest,
    /// Newest first.
    pub snapshots: Vec<SnapshotSummary>,
}

/// List every recorded step of a line of work, in batches, the newest batch first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetTrail {
    pub line_id: String,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for GetTrail {
    const NAME: &str = "get_trail";
    type Output = ListPage<TrailBatch>;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrailBatch {
    pub agent: String,
    pub session_id: RecordId,
    pub created_at: Timestamp,
    /// Empty once they have expired or were erased.
    pub steps: Vec<TrailStep>,
}
