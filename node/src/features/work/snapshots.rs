//! Work snapshots in the log: taking, keeping and showing them.

use std::path::{Path, PathBuf};

use malote_store::{Draft, Local, Origin, RecordId, SpaceId, Table, Timestamp, View, Withdrawal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    adoption,
    baseline::Baseline,
    both, choice,
    edits::Reported,
    facts::{Label, SNAPSHOTS, SNAPSHOTS_OF, Taken},
    private_space,
    retirement::Mark,
    settings::{Capture, Sharing},
    sharing::shared_end,
    trail,
};
use crate::{
    OpError,
    context::Context,
    core::{Machine, Scope},
    error::Result,
    features::{projects, tasks},
    input::Id,
    operation::Later,
    page::{Page, Paging},
    worktree::{self, Commit, FileKind, LeftOut, Manifest, Reason},
};

pub(super) const KEPT: usize = 5;
/// The kind of an entry that only withdraws old snapshots.
pub(super) const PRUNING: &str = "prune_snapshots";
/// By work tree.
const LINEAGES: Table<Lineage, Local> = Table::new("snapshot.lineages");
/// In the device's space, by space and line.
const KEEPING: Table<Keeping, Local> = Table::new("snapshot.keeping");
const MOST_LEFT_OUT_SHOWN: usize = 50;

/// Where the content of a work tree here has come from.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Lineage {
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
struct Keeping {
    space: SpaceId,
    line: RecordId,
    snapshots: Vec<RecordId>,
    since: Timestamp,
}

impl Keeping {
    /// Gives up all but the last `count`, and returns them. One that was shared lately stays, as its
    /// recipient gets no later one.
    fn drop_old(&mut self, machine: &Machine, count: usize) -> Result<Vec<RecordId>> {
        let view = machine.store.view(self.space);
        let mut dropped = Vec::new();
        for &id in &self.snapshots[..self.snapshots.len().saturating_sub(count)] {
            let shared = view.last_shared(id)?;
            if shared.is_none_or(|at| machine.now.since(at) > trail::LIFETIME) {
                dropped.push(id);
            }
        }
        self.snapshots.retain(|id| !dropped.contains(id));
        Ok(dropped)
    }

    fn write(&self, draft: &mut Draft, records: Vec<RecordId>) {
        if !records.is_empty() {
            draft.fact(&Withdrawal { records });
        }
        draft.put_local(SpaceId::DEVICE, KEEPING, (self.space, self.line), self);
    }
}

/// Whether a line has been retired for as long as a trail lasts. `space` may be a private one.
fn is_long_retired(machine: &Machine, space: SpaceId, line: RecordId) -> Result<bool> {
    let all = machine.store.view(SpaceId::DEVICE).spaces()?;
    let project = all.iter().map(|it| it.id).find(|&id| private_space(id) == space);
    let mark = Mark::in_force(machine.store.view(project.unwrap_or(space)), line)?;
    mark.map_or(Ok(false), |mark| Ok(machine.now.since(mark.born()?) > trail::LIFETIME))
}

/// A line that has long been still keeps its last snapshot alone, and one long retired keeps none.
pub(super) fn prune_old_snapshots(machine: &mut Machine) -> Result<()> {
    for mut keeping in machine.store.view(SpaceId::DEVICE).scan(KEEPING, ()).all()? {
        let (space, me) = (keeping.space, machine.store.device());
        if !keeping.snapshots.is_empty()
            && machine.now.since(keeping.since) > trail::LIFETIME
            && machine.store.view(space).may_write_as(me, malote_store::Role::Collaborator)?
            && !projects::trash::is_deleted(machine.store.view(space))?
        {
            let kept = usize::from(!is_long_retired(machine, space, keeping.line)?);
            let dropped = keeping.drop_old(machine, kept)?;
            if !dropped.is_empty() {
                machine.write(space, PRUNING, |draft| keeping.write(draft, dropped))?;
            }
        }
    }
    Ok(())
}

/// A snapshot's row, and the view that holds it.
pub(super) struct Stored<'a> {
    pub view: View<'a>,
    pub origin: Origin,
    pub taken: Taken,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Summary {
    pub id: RecordId,
    pub created_at: Timestamp,
    pub files: usize,
    /// Those that no remote has.
    pub commits: usize,
}

impl Stored<'_> {
    pub fn line(&self) -> RecordId {
        self.taken.place.line(self.origin.device)
    }

    pub fn summary(&self) -> Summary {
        let Taken { id, files, commits, .. } = self.taken;
        Summary { id, created_at: self.origin.time, files, commits }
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
                "not_found",
                format!("snapshot {id:.8} was pruned or erased"),
                "`get_line` shows the snapshots that are kept.",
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

pub(super) fn get(view: View<'_>, id: RecordId) -> Result<Option<Stored<'_>>> {
    for view in both(view) {
        if let Some((origin, taken)) = view.get(SNAPSHOTS, id)? {
            return Ok(Some(Stored { view, origin, taken }));
        }
    }
    Ok(None)
}

pub(super) fn find<'a>(view: View<'a>, id: &Id) -> Result<Stored<'a>> {
    let [shared, private] = both(view).map(|view| {
        id.find(view, SNAPSHOTS, "snapshotId", "get_line").map(|(origin, taken)| Stored {
            view,
            origin,
            taken,
        })
    });
    shared.or_else(|error| private.map_err(|_| error))
}

/// Of a line or of a task, newest first.
pub(super) fn newest(view: View<'_>, list: RecordId, most: usize) -> Result<Vec<Stored<'_>>> {
    let mut found = Vec::new();
    for view in both(view) {
        let end = shared_end(view, list, list)?;
        for id in view.scan(SNAPSHOTS_OF, list).backwards().after(end).take(most)? {
            let (origin, taken) = view.require(SNAPSHOTS, id)?;
            found.push(Stored { view, origin, taken });
        }
    }
    found.sort_by_key(|stored| std::cmp::Reverse(stored.origin.order));
    found.truncate(most);
    Ok(found)
}

pub(crate) fn manifest_of(context: &Context<'_>, snapshot: RecordId) -> Result<Option<Manifest>> {
    get(context.view, snapshot)?.map_or(Ok(None), |stored| stored.manifest())
}

/// A snapshot that is to be taken.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Shot {
    pub project: SpaceId,
    pub root: PathBuf,
    pub agent: String,
    pub task: Option<RecordId>,
}

/// Puts what was captured in the log, unless the log has it.
type Finish = Box<dyn FnOnce(&mut Machine) -> Result<Snapshot> + Send>;

impl Shot {
    /// Returns the work for another thread.
    pub fn begin(self, machine: &mut Machine) -> Result<impl FnOnce() -> Finish + Send + use<>> {
        let view = machine.store.view(self.project);
        let last = Lineage::of(view, &self.root)?
            .parents
            .last()
            .map(|&id| get(view, id))
            .transpose()?
            .flatten();
        let previous = last.map(|stored| stored.manifest()).transpose()?.flatten();
        let reported = Reported::of(view, &self.root)?;
        let written = reported.with_earlier(view)?;
        machine.recorder.begun += 1;
        let (number, id, blobs) =
            (machine.recorder.begun, machine.draft().new_id(), machine.host.blobs.clone());
        let secrets = machine.secrets.clone();
        let (project, baseline) =
            (self.project, Baseline::begin(machine, self.project, &self.root)?);
        Ok(move || {
            if let Err(half_applied) = worktree::HalfApplied::refuse(&self.root) {
                return Box::new(|_: &mut Machine| Err(half_applied)) as Finish;
            }
            let detector = secrets.at(&self.root);
            let captured = worktree::capture(
                &self.root,
                &blobs,
                &id.to_string(),
                previous.as_ref(),
                written,
                &detector,
            );
            let captured = captured.and_then(|manifest| {
                let (root, scratch) = (&self.root, id.to_string());
                worktree::supplement(manifest, root, &blobs, &scratch, previous.as_ref(), &detector)
            });
            Box::new(move |machine: &mut Machine| {
                let snapshot = self.finish(machine, number, id, captured?, reported.latest())?;
                reported.forget(machine)?;
                baseline.finish(machine, project, snapshot.line_id, snapshot.id).map(|()| snapshot)
            }) as Finish
        })
    }

    fn finish(
        self,
        machine: &mut Machine,
        number: u64,
        id: RecordId,
        manifest: Manifest,
        edited_at: Option<Timestamp>,
    ) -> Result<Snapshot> {
        let label =
            Label { worktree: self.root.display().to_string(), branch: manifest.branch.clone() };
        let line = label.place().line(machine.store.device());
        let ended = machine.recorder.ended.entry(self.root.clone()).or_default();
        let is_overtaken = std::mem::replace(ended, number.max(*ended)) > number;

        let space = Capture::of(machine.store.view(self.project))?
            .snapshots
            .space(machine, self.project)?;
        let view = machine.store.view(self.project);
        let (mut lineage, last) = (Lineage::of(view, &self.root)?, newest(view, line, 1)?.pop());
        let last_id = last.as_ref().map(|last| last.taken.id);
        let is_repeat = match &last {
            // An edit that no snapshot follows counts as left behind, even if it changed nothing.
            _ if edited_at > last.as_ref().map(|last| last.origin.time) => false,
            Some(last) => {
                lineage.parents == [last.taken.id]
                    && Some(last.view.space()) == space
                    && self.task.is_none_or(|task| last.taken.task == Some(task))
                    && last.manifest()?.as_ref() == Some(&manifest)
            }
            None => {
                let is_work =
                    |left: &LeftOut| !matches!(left.reason, Reason::Ignored | Reason::Dependencies);
                manifest.is_empty()
                    && lineage.parents.is_empty()
                    && !manifest.left_out.iter().any(is_work)
            }
        };
        let Some(space) = space.filter(|_| !is_repeat && !is_overtaken) else {
            return Ok(Snapshot::new(last_id, line, false, manifest));
        };

        let mut draft = machine.draft();
        for blob in manifest.blobs() {
            let path = machine.host.blobs.path(blob);
            let size =
                path.metadata().map_err(|source| malote_store::Error::File { path, source })?.len();
            draft.blob(id, blob, size);
        }
        let taken = Taken {
            id,
            place: label.place(),
            parents: std::mem::replace(&mut lineage.parents, vec![id]),
            task: self.task,
            files: manifest.files.len() + manifest.submodules.len(),
            commits: manifest.commits.len(),
            label: draft.text(id, &label),
            manifest: draft.text(id, &manifest),
        };
        draft.fact(&taken);
        lineage.keep(&mut draft, self.project, &self.root);
        let mut snapshots = machine
            .store
            .view(SpaceId::DEVICE)
            .get(KEEPING, (space, line))?
            .map(|keeping| keeping.snapshots)
            .unwrap_or_default();
        snapshots.push(id);
        let mut keeping = Keeping { space, line, snapshots, since: machine.now };
        let dropped = keeping.drop_old(machine, KEPT)?;
        keeping.write(&mut draft, dropped);
        machine.write_as(space, &self.agent, "take_snapshot", draft)?;
        Ok(Snapshot::new(Some(id), line, true, manifest))
    }
}

/// Save the work tree's uncommitted changes and unpushed commits now, so that another device can
/// go on from them. Hooks and checkpoints do this by themselves.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct TakeSnapshot {
    /// Defaults to the task that you hold.
    task_id: Option<Id>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Snapshot {
    /// Null if there has never been anything to save.
    id: Option<RecordId>,
    line_id: RecordId,
    /// False if the last snapshot holds the same.
    created: bool,
    files: Vec<ShownFile>,
    #[serde(flatten)]
    around: Around,
}

#[derive(Serialize, JsonSchema)]
struct ShownFile {
    path: String,
    /// One of: added, modified, deleted.
    change: &'static str,
    kind: Option<FileKind>,
    size: u64,
}

/// What a snapshot says besides its files.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Around {
    branch: Option<String>,
    head: Option<String>,
    commits: Vec<Commit>,
    commits_left_out: Option<Reason>,
    left_out: Vec<LeftOut>,
    /// How many more were left out.
    unlisted: u64,
}

impl Around {
    fn of(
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
        self.around.left_out.iter().any(|left| left.reason == Reason::Changing)
    }

    fn new(id: Option<RecordId>, line_id: RecordId, created: bool, manifest: Manifest) -> Self {
        let files = manifest.files.iter().map(|file| ShownFile {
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
            around: Around::of(manifest, usize::MAX),
        }
    }
}

pub(super) fn take_snapshot(
    machine: &mut Machine,
    scope: Scope,
    input: TakeSnapshot,
) -> Result<Later<Snapshot>> {
    let shot = machine.within(&scope, |context| {
        let root = projects::repository(context)?;
        if Capture::of(context.view)?.snapshots == Sharing::Off {
            return Err(OpError::new(
                "capture_off",
                "snapshots are off for this project on this device",
                "Turn them on with `malote capture snapshots synced`.",
            ));
        }
        let task =
            tasks::find_id(context.view, input.task_id.as_ref())?
                .or(tasks::held_tasks(context)?.last().map(|task| task.id));
        Ok(Shot { project: context.view.space(), root, agent: context.agent.to_owned(), task })
    })?;
    let capture = shot.begin(machine)?;
    Ok(Later::job(|| Ok(capture())))
}

/// Show the uncommitted changes that another agent left, as a diff of each file in a work
/// snapshot. By default, of the newest snapshot from another line of work.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GetSnapshotDiff {
    snapshot_id: Option<Id>,
    /// For that line's newest.
    line_id: Option<String>,
    /// For that task's newest.
    task_id: Option<Id>,
    /// Only this file, or those in this folder.
    path: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Diff {
    id: RecordId,
    line_id: RecordId,
    agent: String,
    device: String,
    created_at: Timestamp,
    #[serde(flatten)]
    around: Around,
    #[serde(flatten)]
    files: Page<FileDiff>,
}

#[derive(Serialize, JsonSchema)]
struct FileDiff {
    path: String,
    change: &'static str,
    diff: String,
}

pub(super) fn get_snapshot_diff(context: &Context<'_>, input: GetSnapshotDiff) -> Result<Diff> {
    let task = tasks::find_id(context.view, input.task_id.as_ref())?;
    let stored = match &input.snapshot_id {
        Some(id) => find(context.view, id)?,
        None => match choice::snapshot(context, input.line_id.as_deref(), task) {
            Err(none) if input.line_id.is_none() => {
                let list = task.or(super::lines::own_id(context)?);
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
        return Err(adoption::incomplete(stored.taken.id, &device));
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
    Ok(Diff {
        id: stored.taken.id,
        line_id: stored.line(),
        created_at: stored.origin.time,
        agent: stored.origin.agent,
        device,
        around: Around::of(manifest, MOST_LEFT_OUT_SHOWN),
        files,
    })
}
