//! Work snapshots and their diffs.

use malote_store::{RecordId, Timestamp};
use malote_worktree::{Commit, FileChange, FileKind, LeftOut, Manifest, OmissionReason};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op,
    input::Id,
    page::{ListPage, Paging},
};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SnapshotSummary {
    pub id: RecordId,
    pub created_at: Timestamp,
    pub files: usize,
    /// Those that no remote has.
    pub commits: usize,
}

/// Save the work tree's uncommitted changes and unpushed commits now, so that another device can
/// go on from them. Hooks and checkpoints do this by themselves.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TakeSnapshot {
    /// Defaults to the task that you hold.
    pub task_id: Option<Id>,
}

impl Op for TakeSnapshot {
    const NAME: &str = "take_snapshot";
    type Output = Snapshot;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    /// Null if there has never been anything to save.
    pub id: Option<RecordId>,
    pub line_id: RecordId,
    /// False if the last snapshot holds the same.
    pub created: bool,
    pub files: Vec<SnapshotFile>,
    #[serde(flatten)]
    pub around: SnapshotSurroundings,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct SnapshotFile {
    pub path: String,
    pub change: FileChange,
    pub kind: Option<FileKind>,
    pub size: u64,
}

/// What a snapshot says besides its files.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SnapshotSurroundings {
    pub branch: Option<String>,
    pub head: Option<String>,
    pub commits: Vec<Commit>,
    pub commits_left_out: Option<OmissionReason>,
    pub left_out: Vec<LeftOut>,
    /// How many more were left out.
    pub unlisted: u64,
}

impl SnapshotSurroundings {
    pub fn of(
        Manifest { branch, head, commits, commits_left_out, mut left_out, unlisted, .. }: Manifest,
        most: usize,
    ) -> Self {
        let unlisted = unlisted.saturating_add(left_out.len().saturating_sub(most) as u64);
        left_out.truncate(most);
        Self { branch, head, commits, commits_left_out, left_out, unlisted }
    }
}

impl Snapshot {
    /// Whether a file was still being written.
    pub fn is_unsettled(&self) -> bool {
        self.around.left_out.iter().any(|left| left.reason == OmissionReason::Changing)
    }

    pub fn new(id: Option<RecordId>, line_id: RecordId, created: bool, manifest: Manifest) -> Self {
        let files = manifest.files.iter().map(|file| SnapshotFile {
            path: file.path.clone(),
            change: file.change(),
            kind: file.content.map(|content| content.kind),
            size: file.content.map_or(0, |content| content.part.size),
        });
        Self {
            id,
            line_id,
            created,
            files: files.collect(),
            around: SnapshotSurroundings::of(manifest, usize::MAX),
        }
    }
}

/// Show the uncommitted changes that another agent left, as a diff of each file in a work
/// snapshot. By default, of the newest snapshot from another line of work.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetSnapshotDiff {
    pub snapshot_id: Option<Id>,
    /// For that line's newest.
    pub line_id: Option<String>,
    /// For that task's newest.
    pub task_id: Option<Id>,
    /// Only this file, or those in this folder.
    pub path: Option<String>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for GetSnapshotDiff {
    const NAME: &str = "get_snapshot_diff";
    type Output = SnapshotDiff;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SnapshotDiff {
    pub id: RecordId,
    pub line_id: RecordId,
    pub agent: String,
    pub device: String,
    pub created_at: Timestamp,
    #[serde(flatten)]
    pub around: SnapshotSurroundings,
    #[serde(flatten)]
    pub files: ListPage<FileDiff>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct FileDiff {
    pub path: String,
    pub change: FileChange,
    pub diff: String,
}
