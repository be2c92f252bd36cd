//! Taking up another line's work. The node chooses the snapshot and says what it grew from; the
//! `malote` command is what changes the work tree.

use std::{path::PathBuf, time::Duration};

use malote_agents::clients::title_of;
use malote_api::{
    OpError, Result,
    work::{
        adoption::{Adoption, PrepareResume, RecordResume, ResumeRecorded},
        settings::Sharing,
    },
};
use malote_records::{
    Context, projects, tasks,
    work::{
        self, choice,
        facts::{LineLabel, Resumed, SessionChosen},
        find_line, left_behind, session_listing,
        sessions::LineSession,
        settings,
        snapshots::{self, Lineage, ancestry, incomplete, no_snapshot},
        want_snapshot,
    },
};
use malote_store::{RecordId, Timestamp};
use malote_worktree::KnownVersions;

use super::{
    schedule::{self, SNAPSHOT_PATIENCE},
    spaces::space_for,
    trail::write_trails,
    watch::after_recording,
};
use crate::{CallScope, Later, Machine, Poll};

const MOST_MANIFESTS: usize = 100;
/// For files that are on their way from a connected device.
const TRANSFER_PATIENCE: Duration = Duration::from_secs(120);
const LOOK_INTERVAL: Duration = Duration::from_millis(200);

fn adoption(context: &Context<'_>, input: &PrepareResume) -> Result<Adoption> {
    let view = context.view;
    let task = tasks::find_id(context.view, input.task_id.as_ref())?;
    let (line, stored) = match (input.cut_off, &input.from) {
        (false, from) => {
            let stored = choice::snapshot(context, from.as_deref(), task)?;
            let meant = match (from, task) {
                (Some(from), _) => find_line(context, from).ok(),
                (None, Some(task)) => work::line_of_task(context, task)?,
                (None, None) => None,
            };
            let line = match meant.filter(|line| line.id == stored.line()) {
                Some(line) => Some(line),
                None => work::line(context, stored.line())?,
            };
            (line.ok_or_else(|| no_snapshot("left of that line"))?, Some(stored))
        }
        (true, from) => {
            let line = match from {
                Some(from) => find_line(context, from)?,
                None => choice::line(context)?,
            };
            let stored = snapshots::newest(view, line.id, 1)?
                .pop()
                .filter(|_| !line.here && line.snapshot.is_some());
            (line, stored)
        }
    };
    if let Some(from) = &input.from {
        choice::check_asked_for(&line, from)?;
        if let Some(why) = choice::why_stale(&line) {
            context.note(format!("Line {:.8} may be stale: {why}.", line.id));
        }
    }
    if let Some(own) = choice::abandoned_here(context)?.filter(|_| !line.here) {
        context.note(format!(
            "The work of {} here was cut off too, and is not what goes on. `malote continue \
             CLIENT --from {:.8}` takes that up.",
            title_of(&own.agent),
            own.session.map_or(own.id, |session| session.id)
        ));
    }
    if line.has_unshared_work {
        context.note(format!(
            "{} has worked on this line since it was shared. For that work, ask for it to be \
             shared again.",
            line.device
        ));
    }
    let mut known = KnownVersions::new();
    let mut root = PathBuf::new();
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
        left_behind: left_behind::left_by_line(context, &line)?,
        moved_to: work::moved_to(context, &line)?,
        line_id: line.id,
        agent: line.agent,
        device: line.device,
        here: line.here,
        status: line.status,
        session: line.session,
        request: line.request,
        task_id: task.or(line.task_id).or(stored.as_ref().and_then(|stored| stored.taken.task)),
        snapshot: stored
            .map(|stored| Ok::<_, OpError>((stored.taken.id, stored.checked_manifest()?)))
            .transpose()?,
        blobs: context.blobs.folder().to_owned(),
        known,
        root,
    })
}

pub fn prepare_resume(
    machine: &mut Machine,
    scope: CallScope,
    input: PrepareResume,
) -> Result<Later<Adoption>> {
    after_recording(machine, scope.space)?.then(machine, move |machine, ()| {
        let found = chosen(machine, &scope, &input)?;
        if lacks_files(machine, &found).is_none() {
            return Ok(Later::Now(found));
        }
        // With its files here, git may show that the work is stale.
        after_transfer(machine.now, found).then(machine, move |machine, ()| {
            after_recording(machine, scope.space)?.then(machine, move |machine, ()| {
                let found = chosen(machine, &scope, &input)?;
                lacks_files(machine, &found).map_or(Ok(Later::Now(found)), Err)
            })
        })
    })
}

fn chosen(machine: &mut Machine, scope: &CallScope, input: &PrepareResume) -> Result<Adoption> {
    let mut found = machine.within(scope, |context| adoption(context, input))?;
    if let Some((_, manifest)) = &mut found.snapshot
        && let Some(name) = machine.recorder.watch.new_name(scope.space, found.line_id)
    {
        manifest.branch = Some(name);
    }
    Ok(found)
}

fn lacks_files(machine: &Machine, found: &Adoption) -> Option<OpError> {
    let (id, manifest) = found.snapshot.as_ref()?;
    let lacks = manifest.blobs().into_iter().any(|blob| !machine.host.blobs.has(blob));
    lacks.then(|| incomplete(*id, &found.device))
}

/// Waits while a snapshot's files are on their way.
fn after_transfer(started: Timestamp, found: Adoption) -> Later<()> {
    Later::Wait(Box::new(move |machine| match lacks_files(machine, &found) {
        None => Ok(Poll::Ready(())),
        Some(_)
            if machine.protocol.is_fetching()
                && (started..started + TRANSFER_PATIENCE).contains(&machine.now) =>
        {
            Ok(Poll::Until(machine.now + LOOK_INTERVAL))
        }
        Some(incomplete) => Err(incomplete),
    }))
}

/// The part of a session whose work is taken up: the one that is named, or else the line's lead.
fn part_taken(context: &Context<'_>, input: &RecordResume) -> Result<Option<RecordId>> {
    let is_meant = |session: &LineSession<'_>| {
        session.line == input.line_id && input.session_id == Some(session.root())
    };
    let on_task = input.task_id.map(|task| session_listing::sessions_on(context.view, task));
    let mut named = on_task.transpose()?.into_iter().flatten().find(is_meant);
    if let Some(id) = input.session_id.filter(|_| named.is_none()) {
        named = session_listing::last_part_on(context.view, id, input.line_id)?;
    }
    Ok(match named {
        Some(session) => Some(session.id()),
        None => work::line(context, input.line_id)?.and_then(|line| line.session?.part),
    })
}

pub fn record_resume(
    machine: &mut Machine,
    scope: CallScope,
    input: RecordResume,
) -> Result<Later<ResumeRecorded>> {
    write_trails(machine)?;
    let project = scope.space;
    let mut draft = machine.draft();
    let sharing = machine.within(&scope, |context| {
        let root = projects::checkout(context)?.ok_or_else(projects::no_repository)?.root;
        let mut lineage = Lineage::of(context.view, &root)?;
        if input.undone {
            lineage.parents = lineage.earlier_parents.clone();
            lineage.laid = None;
        } else if let Some(id) = input
            .snapshot_id
            .filter(|&id| lineage.laid.as_ref().is_none_or(|(laid, _)| *laid != id))
        {
            lineage.earlier_parents.clone_from(&lineage.parents);
            lineage.parents =
                lineage.parents.iter().rev().take(snapshots::KEPT).copied().chain([id]).collect();
            lineage.laid = work::manifest_of(context, id)?
                .map(|manifest| (id, manifest.fingerprints().collect()));
        }
        lineage.keep(&mut draft, project, &root);
        want_snapshot(context, input.task_id, true)?;
        let capture = settings::capture_of(context.view)?;
        let sharing = if [capture.trail, capture.snapshots].contains(&Sharing::Synced) {
            Sharing::Synced
        } else {
            Sharing::Local
        };
        let place = LineLabel::of(&root).place();
        let session = part_taken(context, &input)?.filter(|_| !input.undone);
        let is_choice = place.line(context.device) == input.line_id
            && input.snapshot_id.is_none()
            && !input.undone;
        match session {
            Some(session) if is_choice => draft.fact(&SessionChosen { place, session }),
            None if is_choice => {}
            _ => draft.fact(&Resumed { place, from: input.line_id, session, undone: input.undone }),
        }
        Ok(sharing)
    })?;
    let space = space_for(machine, project, sharing)?.unwrap_or(project);
    machine.write_as(space, &scope.agent, "record_resume", draft)?;
    Ok(schedule::after_snapshots(machine, SNAPSHOT_PATIENCE))
}
