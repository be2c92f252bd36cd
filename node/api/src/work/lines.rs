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
    /// The session that `agent`, `status` and `request` tell of.
    pub session: Option<WorkSession>,
    /// When the usage limit that cut it off resets, if its client said.
    pub resets_at: Option<Timestamp>,
    pub task_id: Option<RecordId>,
    pub updated_at: Timestamp,
    /// The one that its work began with.
    pub request: Option<String>,
    pub snapshot: Option<SnapshotSummary>,
    pub resumed_by: Option<Successor>,
    /// Who has its work now, until that is brought back to its work tree.
    pub behind: Option<Successor>,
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
    pub agent: String,
    pub device: String,
    pub at: Timestamp,
}

/// One session of a client.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkSession {
    pub id: RecordId,
    /// The id that its client knows it by.
    pub client_id: Option<String>,
    pub is_on_this_device: bool,
    pub last_step_at: Timestamp,
    /// Whether the person stopped its last request and cleared it.
    pub is_dropped: bool,
    /// Whether it stopped short, and later work on its line went on with it or left it stale.
    pub is_overtaken: bool,
    /// Whether it still waits, though its work tree has taken up other work since.
    pub is_set_aside: bool,
    /// Whether another session of its line is listed beside it.
    pub shares_line: bool,
    /// A session that changes task goes on in a new part. The node alone knows which this is.
    #[serde(skip)]
    pub part: Option<RecordId>,
}

impl WorkSession {
    /// The same on every device.
    pub fn id_of(client: &str, client_id: &str) -> RecordId {
        RecordId::derived("session", &(client, client_id))
    }
}

impl Line {
    /// The id that tells it from those listed beside it, for `--from`.
    pub fn handle(&self) -> RecordId {
        self.session.as_ref().filter(|it| it.shares_line).map_or(self.id, |it| it.id)
    }

    /// Whether its work was left in the middle, and nobody has taken it up or ended it.
    pub fn is_abandoned(&self) -> bool {
        self.status.is_unfinished()
            && self.resumed_by.is_none()
            && self.retired.is_none()
            && self.session.as_ref().is_none_or(|session| !session.is_overtaken)
    }
}

/// List the latest sessions of the project, the last active first. Each is given as its line, with
/// its own agent, state and request. `malote continue` calls this.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListWorkSessions {
    /// Only this one, at any age.
    pub session_id: Option<RecordId>,
}

impl Op for ListWorkSessions {
    const NAME: &str = "list_work_sessions";
    type Output = WorkSessions;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkSessions {
    pub items: Vec<Line>,
    /// Whether there are older ones.
    pub is_cut: bool,
}

/// Get a line of work: what was asked, the files edited, the commands and their outcome, the
/// agent's plan, and its snapshots.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetLine {
    /// Its id, its device, its branch, device:branch, or the id of one of its sessions.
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
