//! Taking work snapshots, and dropping old ones.

use malote_api::{
    Code, OpError, Result,
    work::{
        settings::Sharing,
        snapshots::{Snapshot, TakeSnapshot},
    },
};
use malote_records::{
    context::SnapshotRequest,
    projects::{self, trash},
    tasks,
    work::{
        self,
        edits::Reported,
        facts::{LineLabel, Taken},
        private_space,
        retirement::RetirementMark,
        snapshots::{KEEPING, KEPT, Keeping, Lineage, PRUNING, get, newest},
        trail,
    },
};
use malote_store::{RecordId, SpaceId, Timestamp};
use malote_worktree::{HalfApplied, LeftOut, Manifest, OmissionReason};

use super::{baseline, edits, spaces::space_for};
use crate::{CallScope, Later, Machine};

/// Gives up all but the last `count`, and returns them. One that was shared lately stays, as its
/// recipient gets no later one.
fn drop_old(machine: &Machine, keeping: &mut Keeping, count: usize) -> Result<Vec<RecordId>> {
    let view = machine.store.view(keeping.space);
    let mut dropped = Vec::new();
    for &id in &keeping.snapshots[..keeping.snapshots.len().saturating_sub(count)] {
        let shared = view.last_shared(id)?;
        if shared.is_none_or(|at| machine.now.since(at) > trail::LIFETIME) {
            dropped.push(id);
        }
    }
    keeping.snapshots.retain(|id| !dropped.contains(id));
    Ok(dropped)
}

/// Whether a line has been retired for as long as a trail lasts. `space` may be a private one.
fn is_long_retired(machine: &Machine, space: SpaceId, line: RecordId) -> Result<bool> {
    let all = machine.store.view(SpaceId::DEVICE).spaces()?;
    let project = all.iter().map(|it| it.id).find(|&id| private_space(id) == space);
    let mark = RetirementMark::in_force(machine.store.view(project.unwrap_or(space)), line)?;
    mark.map_or(Ok(false), |mark| Ok(machine.now.since(mark.born()?) > trail::LIFETIME))
}

/// A line that has long been still keeps its last snapshot alone, and one long retired keeps none.
pub(super) fn prune_old_snapshots(machine: &mut Machine) -> Result<()> {
    for mut keeping in machine.store.view(SpaceId::DEVICE).scan(KEEPING, ()).all()? {
        let space = keeping.space;
        let me = machine.store.device();
        if !keeping.snapshots.is_empty()
            && machine.now.since(keeping.since) > trail::LIFETIME
            && machine.store.view(space).may_write_as(me, malote_store::Role::Collaborator)?
            && !trash::is_deleted(machine.store.view(space))?
        {
            let kept = usize::from(!is_long_retired(machine, space, keeping.line)?);
            let dropped = drop_old(machine, &mut keeping, kept)?;
            if !dropped.is_empty() {
                machine.write(space, PRUNING, |draft| keeping.write(draft, dropped))?;
            }
        }
    }
    Ok(())
}

/// Puts what was captured in the log, unless the log has it.
pub(super) type SnapshotSequel = Box<dyn FnOnce(&mut Machine) -> Result<Snapshot> + Send>;

/// Returns the work for another thread.
pub(super) fn begin_snapshot(
    machine: &mut Machine,
    request: SnapshotRequest,
) -> Result<impl FnOnce() -> SnapshotSequel + Send + use<>> {
    let view = machine.store.view(request.project);
    let last = Lineage::of(view, &request.root)?
        .parents
        .last()
        .map(|&id| get(view, id))
        .transpose()?
        .flatten();
    let previous = last.map(|stored| stored.manifest()).transpose()?.flatten();
    let reported = Reported::of(view, &request.root)?;
    let written = reported.with_earlier(view)?;
    machine.recorder.begun += 1;
    let number = machine.recorder.begun;
    let id = machine.draft().new_id();
    let blobs = machine.host.blobs.clone();
    let secrets = machine.secrets.clone();
    let project = request.project;
    let baseline = baseline::begin_baseline(machine, request.project, &request.root)?;
    Ok(move || {
        if let Err(half_applied) = HalfApplied::refuse(&request.root) {
            return Box::new(|_: &mut Machine| Err(half_applied.into())) as SnapshotSequel;
        }
        let detector = secrets.at(&request.root);
        let captured = malote_worktree::capture(
            &request.root,
            &blobs,
            &id.to_string(),
            previous.as_ref(),
            written,
            &detector,
        );
        let captured = captured.and_then(|manifest| {
            let root = &request.root;
            let scratch = id.to_string();
            malote_worktree::supplement(
                manifest,
                root,
                &blobs,
                &scratch,
                previous.as_ref(),
                &detector,
            )
        });
        Box::new(move |machine: &mut Machine| {
            let snapshot =
                finish_snapshot(machine, request, number, id, captured?, reported.latest())?;
            edits::forget_reported(machine, reported)?;
            baseline::finish_baseline(machine, baseline, project, snapshot.line_id, snapshot.id)
                .map(|()| snapshot)
        }) as SnapshotSequel
    })
}

fn finish_snapshot(
    machine: &mut Machine,
    request: SnapshotRequest,
    number: u64,
    id: RecordId,
    manifest: Manifest,
    edited_at: Option<Timestamp>,
) -> Result<Snapshot> {
    let label =
        LineLabel { worktree: request.root.display().to_string(), branch: manifest.branch.clone() };
    let line = label.place().line(machine.store.device());
    let ended = machine.recorder.ended.entry(request.root.clone()).or_default();
    let is_overtaken = std::mem::replace(ended, number.max(*ended)) > number;

    let space = space_for(
        machine,
        request.project,
        work::settings::capture_of(machine.store.view(request.project))?.snapshots,
    )?;
    let view = machine.store.view(request.project);
    let mut lineage = Lineage::of(view, &request.root)?;
    let last = newest(view, line, 1)?.pop();
    let last_id = last.as_ref().map(|last| last.taken.id);
    let is_repeat = match &last {
        // An edit that no snapshot follows counts as left behind, even if it changed nothing.
        _ if edited_at > last.as_ref().map(|last| last.origin.time) => false,
        Some(last) => {
            lineage.parents == [last.taken.id]
                && Some(last.view.space()) == space
                && request.task.is_none_or(|task| last.taken.task == Some(task))
                && last.manifest()?.as_ref() == Some(&manifest)
        }
        None => {
            let is_work = |left: &LeftOut| {
                !matches!(left.reason, OmissionReason::Ignored | OmissionReason::Dependencies)
            };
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
        task: request.task,
        files: manifest.files.len() + manifest.submodules.len(),
        commits: manifest.commits.len(),
        label: draft.text(id, &label),
        manifest: draft.text(id, &manifest),
    };
    draft.fact(&taken);
    lineage.keep(&mut draft, request.project, &request.root);
    let mut snapshots = machine
        .store
        .view(SpaceId::DEVICE)
        .get(KEEPING, (space, line))?
        .map(|keeping| keeping.snapshots)
        .unwrap_or_default();
    snapshots.push(id);
    let mut keeping = Keeping { space, line, snapshots, since: machine.now };
    let dropped = drop_old(machine, &mut keeping, KEPT)?;
    keeping.write(&mut draft, dropped);
    machine.write_as(space, &request.agent, "take_snapshot", draft)?;
    Ok(Snapshot::new(Some(id), line, true, manifest))
}

pub fn take_snapshot(
    machine: &mut Machine,
    scope: CallScope,
    input: TakeSnapshot,
) -> Result<Later<Snapshot>> {
    let shot = machine.within(&scope, |context| {
        let root = projects::repository(context)?;
        if work::settings::capture_of(context.view)?.snapshots == Sharing::Off {
            return Err(OpError::new(
                Code::CaptureOff,
                "snapshots are off for this project on this device",
                "Turn them on with `malote capture snapshots synced`.",
            ));
        }
        let task =
            tasks::find_id(context.view, input.task_id.as_ref())?
                .or(tasks::held_tasks(context)?.last().map(|task| task.id));
        Ok(SnapshotRequest {
            project: context.view.space(),
            root,
            agent: context.agent.to_owned(),
            task,
        })
    })?;
    let capture = begin_snapshot(machine, shot)?;
    Ok(Later::job(|| Ok(capture())))
}
