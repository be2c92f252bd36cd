//! Taking up another line's work. The node chooses the snapshot and says what it grew from; the
//! `malote` command is what changes the work tree.

use std::{
    collections::{BTreeSet, VecDeque},
    path::PathBuf,
    time::Duration,
};

use malote_store::{Order, RecordId, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    LeftBehind, Line, LineStatus,
    facts::{LAST, Label, Resumed, TAKEN_UP},
    find_line, lines,
    recorder::{self, SNAPSHOT_PATIENCE},
    settings::{Capture, Sharing},
    snapshots::{self, Lineage, Stored},
    want_snapshot,
};
use crate::{
    OpError,
    context::Context,
    core::{Machine, Scope},
    error::Result,
    features::{projects, tasks},
    input::Id,
    operation::{Later, Poll},
    worktree::{Known, Manifest},
};

const MOST_ANCESTORS: usize = 50_000;
const MOST_MANIFESTS: usize = 100;
/// For files that are on their way from a connected device.
const TRANSFER_PATIENCE: Duration = Duration::from_secs(120);
const LOOK_INTERVAL: Duration = Duration::from_millis(200);

/// A snapshot and all that it grew from, nearest first.
fn ancestry(view: View<'_>, snapshot: RecordId) -> Result<Vec<Stored<'_>>> {
    let (mut queue, mut seen, mut found) =
        (VecDeque::from([snapshot]), BTreeSet::from([snapshot]), Vec::new());
    while let Some(id) = queue.pop_front().filter(|_| found.len() < MOST_ANCESTORS) {
        if let Some(stored) = snapshots::get(view, id)? {
            queue.extend(stored.taken.parents.iter().filter(|&&parent| seen.insert(parent)));
            found.push(stored);
        }
    }
    Ok(found)
}

pub(super) fn incomplete(snapshot: RecordId, device: &str) -> OpError {
    OpError::new(
        "snapshot_incomplete",
        format!("the files of snapshot {snapshot:.8} have not come yet"),
        format!("Run `malote sync` while {device}, or a device that has synced with it, is on."),
    )
}

fn no_snapshot(whose: &str) -> OpError {
    OpError::new(
        "no_snapshot",
        format!("there is no work snapshot {whose}"),
        "`list_lines` shows the lines of work; `malote sync` fetches what other devices have.",
    )
}

/// Refuses to pass over newer work that nobody has taken up, and of which only the entries have
/// come: a device that does not get work passes those on without their texts.
fn check_nothing_newer(context: &Context<'_>, chosen: Option<Order>) -> Result<()> {
    let view = context.view;
    for line in lines::recent_ids(context, lines::MOST_SEARCHED)? {
        let Some((last, _)) = view.get(LAST, line)? else { continue };
        let last = view.received_until(line)?.unwrap_or(last);
        if Some(last) <= chosen {
            break;
        }
        let is_taken_up =
            lines::resuming(view, TAKEN_UP, line, None)?.is_some_and(|(by, _)| by.order > last);
        let entry = view.entry(last.entry())?;
        if !is_taken_up && !view.is_late(last)? && view.awaits_texts(context.device, &entry)? {
            let device = context.device_name(entry.device)?;
            return Err(OpError::new(
                "snapshot_incomplete",
                format!("the latest work, by {} on {device}, has not come yet", entry.agent),
                format!(
                    "Run `malote sync` while {device}, or a device that gets its work, is on. \
                     --from takes up older work."
                ),
            ));
        }
    }
    Ok(())
}

/// The snapshot that `from` names, or that line's newest; or else the newest of another line.
pub(super) fn choose<'a>(
    context: &Context<'a>,
    from: Option<&str>,
    task: Option<RecordId>,
) -> Result<Stored<'a>> {
    let (view, own) = (context.view, lines::own_id(context)?);
    if let Some(from) = from {
        return match find_line(context, from) {
            Ok(line) => snapshots::newest(view, line.id, 1)?
                .pop()
                .ok_or_else(|| no_snapshot(&format!("of line {:.8}", line.id))),
            Err(unknown) => snapshots::find(view, &Id::new(from)).map_err(|_| unknown),
        };
    }
    let mut candidates = task
        .map(|task| snapshots::newest(view, task, lines::MOST_SEARCHED))
        .transpose()?
        .unwrap_or_default();
    for line in lines::recent_ids(context, if task.is_some() { 0 } else { lines::MOST_SEARCHED })? {
        candidates.extend(snapshots::newest(view, line, 1)?);
    }
    candidates.sort_by_key(|stored| std::cmp::Reverse(stored.origin.order));
    for stored in candidates.into_iter().filter(|stored| Some(stored.line()) != own) {
        // A clean tree is worth laying only over the work that it has finished.
        let is_of_use = stored.taken.files + stored.taken.commits > 0
            || ancestry(view, stored.taken.id)?.iter().any(|older| Some(older.line()) == own);
        if is_of_use
            && !stored.view.is_late(stored.origin.order)?
            && stored.view.read(stored.taken.label)?.is_some()
        {
            if task.is_none() {
                check_nothing_newer(context, Some(stored.origin.order))?;
            }
            return Ok(stored);
        }
    }
    check_nothing_newer(context, None)?;
    Err(no_snapshot(&task.map_or("from another line of work".into(), |task| {
        format!("of task {task:.8} from another line of work")
    })))
}

/// Choose the work to take up, and get all that is needed to lay it down. `malote resume --apply`
/// and `malote continue` call this.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct PrepareResume {
    task_id: Option<Id>,
    /// A line or a snapshot.
    from: Option<String>,
    /// Take the latest line that was cut off, even if it is this one or has no snapshot.
    #[serde(default)]
    cut_off: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Adoption {
    pub line_id: RecordId,
    pub agent: String,
    pub device: String,
    /// Whether it is the caller's own line.
    pub here: bool,
    pub task_id: Option<RecordId>,
    pub snapshot: Option<(RecordId, Manifest)>,
    /// The folder that holds its blobs.
    pub blobs: PathBuf,
    pub known: Known,
    /// The caller's work tree.
    pub root: PathBuf,
    pub left_behind: Vec<LeftBehind>,
    /// Its work tree, if its agent went there from the caller's.
    pub moved_to: Option<PathBuf>,
}

/// Failing that, the latest work of all, if it is elsewhere and its agent has stopped: a person
/// who sees a limit coming often quits first.
fn last_cut_off(context: &Context<'_>) -> Result<Line> {
    let mut lines = lines::recent_lines(context, lines::MOST_SEARCHED)?.1;
    lines.retain(|line| !line.late);
    let has_stopped = |line: &&Line| {
        !line.here
            && line.resumed_by.is_none()
            && matches!(line.status, LineStatus::Ended | LineStatus::Saved)
    };
    let found = lines.iter().find(|line| line.is_abandoned()).or(lines.first().filter(has_stopped));
    if !found.is_some_and(|line| line.here) {
        check_nothing_newer(context, found.map(|line| line.order))?;
    }
    found.cloned().ok_or_else(|| {
        OpError::new("no_cut_off", "no work was cut off", "`list_lines` shows the lines of work.")
    })
}

fn adoption(context: &Context<'_>, input: &PrepareResume) -> Result<Adoption> {
    let (view, task) = (context.view, tasks::find_id(context.view, input.task_id.as_ref())?);
    let (line, stored) = match (input.cut_off, &input.from) {
        (false, from) => {
            let stored = choose(context, from.as_deref(), task)?;
            (
                lines::show(context, stored.line())?
                    .ok_or_else(|| no_snapshot("left of that line"))?,
                Some(stored),
            )
        }
        (true, from) => {
            let line = match from {
                Some(from) => find_line(context, from)?,
                None => last_cut_off(context)?,
            };
            let stored = snapshots::newest(view, line.id, 1)?.pop().filter(|_| !line.here);
            (line, stored)
        }
    };
    if line.has_unshared_work {
        context.note(format!(
            "{} has worked on this line since it was shared. For that work, ask for it to be shared again.",
            line.device
        ));
    }
    let (mut known, mut root) = (Known::new(), PathBuf::new());
    if let Some(stored) = &stored {
        let ancestry = ancestry(view, stored.taken.id)?;
        for manifest in
            ancestry.iter().filter_map(|older| older.manifest().transpose()).take(MOST_MANIFESTS)
        {
            known.extend(manifest?.fingerprints());
        }
        root = projects::repository(context)?;
        let laid = Lineage::of(view, &root)?.laid;
        known.extend(
            laid.filter(|(id, _)| ancestry.iter().any(|older| older.taken.id == *id))
                .into_iter()
                .flat_map(|(_, prints)| prints),
        );
    }
    Ok(Adoption {
        left_behind: LeftBehind::of_line(context, &line)?,
        moved_to: super::moved_to(context, &line)?,
        line_id: line.id,
        agent: line.agent,
        device: line.device,
        here: line.here,
        task_id: task.or(line.task_id).or(stored.as_ref().and_then(|stored| stored.taken.task)),
        snapshot: stored
            .map(|stored| Ok::<_, OpError>((stored.taken.id, stored.checked_manifest()?)))
            .transpose()?,
        blobs: context.blobs.folder().to_owned(),
        known,
        root,
    })
}

pub(super) fn prepare_resume(
    machine: &mut Machine,
    scope: Scope,
    input: PrepareResume,
) -> Result<Later<Adoption>> {
    machine.hurry_snapshots()?;
    let (started, mut chosen) = (machine.now, None);
    Ok(Later::Wait(Box::new(move |machine| {
        if let Some(until) = machine.await_snapshots(started + SNAPSHOT_PATIENCE) {
            return Ok(Poll::Until(until));
        }
        let found = chosen
            .take()
            .map_or_else(|| machine.within(&scope, |context| adoption(context, &input)), Ok)?;
        let lacking = found.snapshot.as_ref().filter(|(_, manifest)| {
            manifest.blobs().into_iter().any(|blob| !machine.host.blobs.has(blob))
        });
        match lacking {
            None => Ok(Poll::Ready(found)),
            Some(_)
                if machine.protocol.is_fetching()
                    && (started..started + TRANSFER_PATIENCE).contains(&machine.now) =>
            {
                chosen = Some(found);
                Ok(Poll::Until(machine.now + LOOK_INTERVAL))
            }
            Some((id, _)) => Err(incomplete(*id, &found.device)),
        }
    })))
}

/// Record that this work tree has taken up a line's work, or has undone that, and take its snapshot.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct RecordResume {
    line_id: RecordId,
    /// The one that was laid down.
    snapshot_id: Option<RecordId>,
    task_id: Option<RecordId>,
    #[serde(default)]
    undone: bool,
}

#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Recorded {}

pub(super) fn record_resume(
    machine: &mut Machine,
    scope: Scope,
    input: RecordResume,
) -> Result<Later<Recorded>> {
    let (project, mut draft) = (scope.space, machine.draft());
    let sharing = machine.within(&scope, |context| {
        let root = projects::checkout(context)?.ok_or_else(projects::no_repository)?.root;
        let mut lineage = Lineage::of(context.view, &root)?;
        if input.undone {
            (lineage.parents, lineage.laid) = (lineage.earlier_parents.clone(), None);
        } else if let Some(id) = input
            .snapshot_id
            .filter(|&id| lineage.laid.as_ref().is_none_or(|(laid, _)| *laid != id))
        {
            lineage.earlier_parents.clone_from(&lineage.parents);
            lineage.parents =
                lineage.parents.iter().rev().take(snapshots::KEPT).copied().chain([id]).collect();
            lineage.laid = snapshots::manifest_of(context, id)?
                .map(|manifest| (id, manifest.fingerprints().collect()));
        }
        lineage.keep(&mut draft, project, &root);
        want_snapshot(context, input.task_id, true)?;
        let capture = Capture::of(context.view)?;
        let sharing = if [capture.trail, capture.snapshots].contains(&Sharing::Synced) {
            Sharing::Synced
        } else {
            Sharing::Local
        };
        draft.fact(&Resumed {
            place: Label::of(&root).place(),
            from: input.line_id,
            undone: input.undone,
        });
        Ok(sharing)
    })?;
    let space = sharing.space(machine, project)?.unwrap_or(project);
    machine.write_as(space, &scope.agent, "record_resume", draft)?;
    Ok(recorder::after_snapshots(machine, SNAPSHOT_PATIENCE))
}
