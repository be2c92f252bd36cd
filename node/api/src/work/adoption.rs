//! Taking up another line's work.

use std::path::PathBuf;

use malote_store::RecordId;
use malote_worktree::{KnownVersions, Manifest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    left_behind::LeftBehind,
    lines::{LineStatus, WorkSession},
};
use crate::{Op, input::Id};

/// Choose the work to take up, and get all that is needed to lay it down. `malote resume --apply`
/// and `malote continue` call this.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PrepareResume {
    pub task_id: Option<Id>,
    /// A line, a session or a snapshot.
    pub from: Option<String>,
    /// Take the latest line that was cut off, even if it is this one or has no snapshot.
    #[serde(default)]
    pub cut_off: bool,
}

impl Op for PrepareResume {
    const NAME: &str = "prepare_resume";
    type Output = Adoption;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Adoption {
    pub line_id: RecordId,
    pub agent: String,
    pub device: String,
    /// Whether it is the caller's own line.
    pub here: bool,
    pub status: LineStatus,
    /// The session whose work it is, and the request that this began with.
    pub session: Option<WorkSession>,
    pub request: Option<String>,
    pub task_id: Option<RecordId>,
    pub snapshot: Option<(RecordId, Manifest)>,
    /// The folder that holds its blobs.
    pub blobs: PathBuf,
    pub known: KnownVersions,
    /// The caller's work tree.
    pub root: PathBuf,
    pub left_behind: Vec<LeftBehind>,
    /// Its work tree, if its agent went there from the caller's.
    pub moved_to: Option<PathBuf>,
}

/// Record that this work tree has taken up a line's work, or has undone that, and take its
/// snapshot.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RecordResume {
    pub line_id: RecordId,
    /// The session whose work it is. If the line is the caller's own and nothing was laid down,
    /// this choice is all that is recorded.
    pub session_id: Option<RecordId>,
    /// The one that was laid down.
    pub snapshot_id: Option<RecordId>,
    pub task_id: Option<RecordId>,
    #[serde(default)]
    pub undone: bool,
}

impl Op for RecordResume {
    const NAME: &str = "record_resume";
    type Output = ResumeRecorded;
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ResumeRecorded {}
