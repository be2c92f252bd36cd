//! Work snapshots in the log: what each grew from, which are kept, and showing them.

use std::{
    collections::{BTreeSet, VecDeque},
    path::Path,
};

use malote_api::{
    Code, OpError, OpName, Result, hint,
    input::Id,
    work::{
        ListLines,
        lines::GetLine,
        snapshots::{
            FileDiff, GetSnapshotDiff, SnapshotDiff, SnapshotSummary, SnapshotSurroundings,
        },
    },
};
use malote_store::{Draft, Local, Origin, RecordId, SpaceId, Table, Timestamp, View, Withdrawal};
use malote_worktree::Manifest;
use serde::{Deserialize, Serialize};

use super::{
    both, choice,
    facts::{SNAPSHOTS, SNAPSHOTS_OF, Taken},
    lines,
    sharing::shared_end,
};
use crate::{Context, tasks};

pub const KEPT: usize = 5;
/// The kind of an entry that only withdraws old snapshots.
pub const PRUNING: &str = "prune_snapshots";
/// By work tree.
const LINEAGES: Table<Lineage, Local> = Table::new("snapshot.lineages");
/// In the device's space, by space and line.
pub const KEEPING: Table<Keeping, Local> = Table::new("snapshot.keeping");
const MOST_LEFT_OUT_SHOWN: usize = 50;

/// Where the content of a work tree here has come from.
#[derive(Default, Serialize, Deserialize)]
pub struct Lineage {
    /// Of its next snapshot.
    pub parents: Vec<RecordId>,
    /// What they were before the last resuming, for its undoing.
    pub earlier_parents: Vec<RecordId>,
    /// The snapshot that was last laid here, with its fingerprints, as its author may prune it.
    pub laid: Option<(RecordId, Vec<RecordId>)>,
}

impl Lineage {
    pub fn of(view: View<'_>, root: &Path) -> Result<Self> {
        Ok(view.get(LINEAGES, root.as_os_str().as_encoded_bytes())?.unwrap_or_default())
    }

    pub fn keep(&self, draft: &mut Draft, project: SpaceId, root: &Path) {
        draft.put_local(project, LINEAGES, root.as_os_str().as_encoded_bytes(), self);
    }
}

/// The snapshots that this device has not withdrawn from one of its lines, oldest first.
#[derive(Serialize, Deserialize)]
pub struct Keeping {
    pub space: SpaceId,
    pub line: RecordId,
    pub snapshots: Vec<RecordId>,
    pub since: Timestamp,
}

impl Keeping {
    pub fn write(&self, draft: &mut Draft, records: Vec<RecordId>) {
        if !records.is_empty() {
            draft.fact(&Withdrawal { records });
        }
        draft.put_local(SpaceId::DEVICE, KEEPING, (self.space, self.line), self);
    }
}

/// A snapshot's row, and the view that holds it.
pub struct StoredSnapshot<'a> {
    pub view: View<'a>,
    pub origin: Origin,
    pub taken: Taken,
}

impl StoredSnapshot<'_> {
    pub fn line(&self) -> RecordId {
        self.taken.place.line(self.origin.device)
    }

    pub fn summary(&self) -> SnapshotSummary {
        let Taken { id, files, commits, .. } = self.taken;
        SnapshotSummary { id, created_at: self.origin.time, files, commits }
    }

    /// None if it was pruned or erased.
    pub fn manifest(&self) -> Result<Option<Manifest>> {
        Ok(self.view.read(self.taken.manifest)?)
    }

    /// Refuses a manifest that no honest device writes, or that names a blob of other records.
    pub fn checked_manifest(&self) -> Result<Manifest> {
        let id = self.taken.id;
        let gone = || {
            OpError::new(
                Code::NotFound,
                format!("snapshot {id:.8} was pruned or erased"),
                hint!("{} shows the snapshots that are kept.", GetLine),
            )
        };
        let manifest = self.manifest()?.ok_or_else(gone)?;
        manifest.check()?;
        for blob in manifest.blobs() {
            if !self.view.users_of(blob)?.contains(&id) {
                return Err(gone());
            }
        }
        Ok(manifest)
    }
}

pub fn get(view: View<'_>, id: RecordId) -> Result<Option<StoredSnapshot<'_>>> {
    for view in both(view) {
        if let Some((origin, taken)) = view.get(SNAPSHOTS, id)? {
            return Ok(Some(StoredSnapshot { view, origin, taken }));
        }
    }
    Ok(None)
}

pub(super) fn find<'a>(view: View<'a>, id: &Id) -> Result<StoredSnapshot<'a>> {
    let [shared, private] = both(view).map(|view| {
        id.find(view, SNAPSHOTS, "snapshotId", OpName::of::<GetLine>())
            .map(|(origin, taken)| StoredSnapshot { view, origin, taken })
    });
    shared.or_else(|error| private.map_err(|_| error))
}

/// Of a line or of a task, newest first.
pub fn newest(view: View<'_>, list: RecordId, most: usize) -> Result<Vec<StoredSnapshot<'_>>> {
    let mut found = Vec::new();
    for view in both(view) {
        let end = shared_end(view, list, list)?;
        for id in view.scan(SNAPSHOTS_OF, list).backwards().after(end).take(most)? {
            let (origin, taken) = view.require(SNAPSHOTS, id)?;
            found.push(StoredSnapshot { view, origin, taken });
        }
    }
    found.sort_by_key(|stored| std::cmp::Reverse(stored.origin.order));
    found.truncate(most);
    Ok(found)
}

pub fn manifest_of(context: &Context<'_>, snapshot: RecordId) -> Result<Option<Manifest>> {
    get(context.view, snapshot)?.map_or(Ok(None), |stored| stored.manifest())
}

pub fn get_snapshot_diff(context: &Context<'_>, input: GetSnapshotDiff) -> Result<SnapshotDiff> {
    let task = tasks::find_id(context.view, input.task_id.as_ref())?;
    let stored = match &input.snapshot_id {
        Some(id) => find(context.view, id)?,
        None => match choice::snapshot(context, input.line_id.as_deref(), task) {
            Err(none) if input.line_id.is_none() => {
                let list = task.or(lines::own_id(context)?);
                list.map(|list| newest(context.view, list, 1))
                    .transpose()?
                    .and_then(|mut own| own.pop())
                    .ok_or(none)?
            }
            chosen => chosen?,
        },
    };
    let manifest = stored.checked_manifest()?;
    let device = context.device_name(stored.origin.device)?;
    if manifest.blobs().into_iter().any(|blob| !context.blobs.has(blob)) {
        return Err(incomplete(stored.taken.id, &device));
    }
    let wanted = manifest.files.iter().filter(|file| {
        input.path.as_ref().is_none_or(|path| Path::new(&file.path).starts_with(path))
    });
    let files = input.paging.page_in_order(context, wanted, |file| {
        Ok(FileDiff {
            path: file.path.clone(),
            change: file.change(),
            diff: file.diff(context.blobs.folder())?,
        })
    })?;
    Ok(SnapshotDiff {
        id: stored.taken.id,
        line_id: stored.line(),
        created_at: stored.origin.time,
        agent: stored.origin.agent,
        device,
        around: SnapshotSurroundings::of(manifest, MOST_LEFT_OUT_SHOWN),
        files,
    })
}

const MOST_ANCESTORS: usize = 50_000;

/// A snapshot and all that it grew from, nearest first.
pub fn ancestry(view: View<'_>, snapshot: RecordId) -> Result<Vec<StoredSnapshot<'_>>> {
    let mut queue = VecDeque::from([snapshot]);
    let mut seen = BTreeSet::from([snapshot]);
    let mut found = Vec::new();
    while let Some(id) = queue.pop_front().filter(|_| found.len() < MOST_ANCESTORS) {
        if let Some(stored) = get(view, id)? {
            queue.extend(stored.taken.parents.iter().filter(|&&parent| seen.insert(parent)));
            found.push(stored);
        }
    }
    Ok(found)
}

pub fn incomplete(snapshot: RecordId, device: &str) -> OpError {
    OpError::new(
        Code::SnapshotIncomplete,
        format!("the files of snapshot {snapshot:.8} have not come yet"),
        format!("Run `malote sync` while {device}, or a device that has synced with it, is on."),
    )
}

pub fn no_snapshot(whose: &str) -> OpError {
    OpError::new(
        Code::NoSnapshot,
        format!("there is no work snapshot {whose}"),
        hint!(
            "{} shows the lines of work; `malote sync` fetches what other devices have.",
            ListLines
        ),
    )
}
