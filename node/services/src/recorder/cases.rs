//! One look at one line: reading what it holds, asking git on another thread, and writing down
//! what that found.

use std::{
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    path::{Path, PathBuf},
};

use malote_api::{
    Result,
    work::{
        lines::{Line, LineStatus},
        retirement::LineEnding,
        settings::Sharing,
    },
};
use malote_records::{
    Context,
    context::SnapshotRequest,
    work::{
        self, Thread,
        baseline::Baseline,
        both, digest,
        facts::{LAST, SOURCES, TAKEN_UP},
        lines,
        retirement::{self, FINDING, LineRetired, Outdated},
        session_listing, settings,
        snapshots::{self, StoredSnapshot},
        trail::WAITING,
    },
};
use malote_store::{Fact, Order, RecordId, SpaceId, Timestamp, View};
use malote_worktree::{CloneRelation, Fate, Judge, LineWork, Manifest, Staleness, Workplace};

use super::{schedule, spaces::space_for};
use crate::{CallScope, Machine};

pub(super) struct Case {
    pub project: SpaceId,
    pub line: RecordId,
    last: Option<Order>,
    work: LineWork,
    /// The work trees to ask.
    places: Vec<(PathBuf, CloneRelation)>,
    /// Those of the last look.
    pub grounds: Option<RecordId>,
}

pub(super) enum CaseOpening {
    Case(Box<Case>),
    /// Its steps, its snapshot or that snapshot's files are still on their way.
    NotYet,
    /// Git can tell nothing of it.
    Nothing,
}

pub(super) struct CaseFinding {
    pub grounds: RecordId,
    /// None if the grounds are those of the last look.
    pub fate: Option<Fate>,
    pub is_checked_out: bool,
}

fn last_of(view: View<'_>, line: RecordId) -> Result<Option<Order>> {
    let [shared, private] = both(view).map(|view| view.get(LAST, line));
    Ok(shared?.max(private?).map(|(last, _)| last))
}

fn has_waiting_steps(view: View<'_>, line: RecordId) -> Result<bool> {
    Ok(view.of(SpaceId::DEVICE).scan(WAITING, (view.space(), line)).first()?.is_some())
}

/// The line's own work tree, or else its own clone; failing both, every clone that is linked.
fn places(
    line: &Line,
    baseline: Option<&Baseline>,
    is_own: bool,
    repositories: &[PathBuf],
) -> Vec<(PathBuf, CloneRelation)> {
    let root = Path::new(&line.worktree);
    let is_its_clone = |at: &Path| baseline?.is_in(at);
    if is_own
        && let Workplace { worktree: Some(found), repository: Some(repository), .. } =
            Workplace::of(root)
        && found == root
        && repositories.contains(&repository)
    {
        let is_its_clone = is_its_clone(&repository);
        return vec![(found, CloneRelation { is_its_tree: true, is_its_clone })];
    }
    let relate = |repository: &PathBuf| {
        let is_its_clone = Some(is_its_clone(repository) == Some(true));
        (repository.clone(), CloneRelation { is_its_tree: false, is_its_clone })
    };
    let mut all: Vec<_> = repositories.iter().map(relate).collect();
    if all.iter().any(|(_, relation)| relation.is_its_clone == Some(true)) {
        all.retain(|(_, relation)| relation.is_its_clone == Some(true));
    }
    all
}

fn seconds(time: Timestamp) -> u64 {
    time.0 / 1000
}

/// A snapshot's manifest and time; none if that is gone, or is refused.
fn content(stored: Option<StoredSnapshot<'_>>) -> Option<(Manifest, u64)> {
    let stored = stored?;
    Some((stored.checked_manifest().ok()?, seconds(stored.origin.time)))
}

impl Case {
    pub fn open(
        context: &Context<'_>,
        id: RecordId,
        repositories: &[PathBuf],
    ) -> Result<CaseOpening> {
        let view = context.view;
        if let Some((last, _)) = view.get(LAST, id)?
            && view.awaits_texts(context.device, &view.entry(last.entry())?)?
        {
            return Ok(CaseOpening::NotYet);
        }
        let Some(line) = work::line(context, id)? else { return Ok(CaseOpening::Nothing) };
        let is_own = line.device_id == Some(context.device);
        // Another session may be at work beside the one that the line tells of.
        let status = match line.status {
            LineStatus::Saved | LineStatus::Working => line.status,
            _ => lines::last_status(context, id)?.unwrap_or(line.status),
        };
        let is_agent_working = status == LineStatus::Working;
        if line.retired.is_some()
            || line.late
            || retirement::is_overruled(view, id)?
            || (!is_own && (is_agent_working || line.resumed_by.is_some()))
        {
            return Ok(CaseOpening::Nothing);
        }
        let root = Path::new(&line.worktree);
        if is_own && (has_waiting_steps(view, id)? || schedule::is_wanted(view, root)?) {
            return Ok(CaseOpening::NotYet);
        }
        let (newest, newest_at) = content(snapshots::newest(view, id, 1)?.pop())
            .unwrap_or((Manifest::default(), seconds(line.updated_at)));
        if newest.blobs().into_iter().any(|blob| !context.blobs.has(blob)) {
            return Ok(CaseOpening::NotYet);
        }
        let baseline = Baseline::of(view, id)?;
        let stopped = baseline.as_ref().map(|it| it.snapshot(view, id)).transpose()?.flatten();
        let stopped = stopped.map(|id| snapshots::get(view, id)).transpose()?.flatten();
        let (stopped, stopped_at) = content(stopped).unwrap_or((newest.clone(), newest_at));
        let mut edited = BTreeSet::new();
        for each in session_listing::with_others(context, line.clone())? {
            edited.extend(digest::digest_of(view, &Thread::of_line(view, &each)?)?.files);
        }
        Ok(CaseOpening::Case(Box::new(Self {
            project: view.space(),
            line: id,
            last: last_of(view, id)?,
            places: places(&line, baseline.as_ref(), is_own, repositories),
            grounds: None,
            work: LineWork {
                branch: line.branch,
                newest,
                stopped,
                newest_at,
                stopped_at,
                edited,
                has_agent_left: !matches!(status, LineStatus::Saved | LineStatus::Waiting),
                is_agent_working,
                blobs: context.blobs.folder().to_owned(),
            },
        })))
    }

    /// Runs git. `judges` has the work trees that were read for other cases.
    pub fn hear(&self, judges: &mut BTreeMap<PathBuf, Judge>) -> Result<CaseFinding> {
        let mut grounds = Vec::new();
        let mut is_checked_out = false;
        for (root, relation) in &self.places {
            let judge = match judges.entry(root.clone()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(Judge::at(root)?),
            };
            grounds.push(judge.grounds(&self.work, *relation)?);
            is_checked_out |= judge.has_checked_out(&self.work, *relation);
        }
        let grounds = RecordId::derived("case", &(grounds, self.last));
        let mut finding = CaseFinding { grounds, fate: None, is_checked_out };
        for (root, relation) in self.places.iter().filter(|_| self.grounds != Some(grounds)) {
            if finding.fate.as_ref().is_none_or(|fate| *fate == Fate::Live) {
                finding.fate = Some(judges[root].fate(&self.work, *relation)?);
            }
        }
        Ok(finding)
    }

    /// Acts on what git showed. Returns false if the line has changed meanwhile.
    pub fn close(&self, machine: &mut Machine, fate: &Fate) -> Result<bool> {
        let scope = CallScope { space: self.project, ..CallScope::of_the_node() };
        let view = machine.store.view(self.project);
        if last_of(view, self.line)? != self.last
            || has_waiting_steps(view, self.line)?
            || retirement::is_overruled(view, self.line)?
        {
            return Ok(false);
        }
        let is_synced = settings::capture_of(view)?.snapshots == Sharing::Synced;
        let line = machine.within(&scope, |context| work::line(context, self.line))?;
        let Some(line) = line.filter(|line| line.retired.is_none()) else { return Ok(true) };
        match *fate {
            Fate::Landed => {
                for line in machine.within(&scope, |context| with_sources(context, line))? {
                    self.retire(machine, line, LineEnding::Landed)?;
                }
            }
            Fate::Dropped => self.retire(machine, line.id, LineEnding::Dropped)?,
            Fate::Outdated(_) if is_undone_copy(machine.store.view(self.project), &line)? => {
                self.retire(machine, line.id, LineEnding::Dropped)?
            }
            // Whoever takes it up should get what the person has done since, too.
            Fate::Changed { .. } if line.is_abandoned() && line.snapshot.is_some() && is_synced => {
                let root = line.worktree.into();
                let agent = line.agent;
                let shot =
                    SnapshotRequest { project: self.project, root, agent, task: line.task_id };
                schedule::want_now(machine, shot)?;
            }
            Fate::Changed { is_overtaken: true } => {
                self.outdate(machine, &line, Staleness::Overtaken)?
            }
            Fate::Outdated(reason) => self.outdate(machine, &line, reason)?,
            Fate::DeletedHere if line.outdated.is_none() => {
                let private = space_for(machine, self.project, Sharing::Local)?;
                let outdated = Outdated { line: line.id, reason: Staleness::BranchDeleted };
                write(machine, private, &outdated)?
            }
            Fate::Live | Fate::DeletedHere | Fate::Renamed(_) | Fate::Changed { .. } => {}
        }
        Ok(true)
    }

    fn retire(&self, machine: &mut Machine, line: RecordId, reason: LineEnding) -> Result<()> {
        let spaces = super::retirement::spaces_of(machine, self.project, line)?;
        write(machine, spaces, &LineRetired { line, reason, undone: false })
    }

    fn outdate(&self, machine: &mut Machine, line: &Line, reason: Staleness) -> Result<()> {
        if line.outdated.is_some() {
            return Ok(());
        }
        let spaces = super::retirement::spaces_of(machine, self.project, line.id)?;
        write(machine, spaces, &Outdated { line: line.id, reason })
    }
}

fn write(
    machine: &mut Machine,
    spaces: impl IntoIterator<Item = SpaceId>,
    finding: &impl Fact,
) -> Result<()> {
    for space in spaces {
        let mut draft = machine.draft();
        draft.fact(finding);
        machine.write_as(space, "malote", FINDING, draft)?;
    }
    Ok(())
}

/// Whether a line holds only what an apply laid there, which was undone. Its source has the work.
fn is_undone_copy(view: View<'_>, line: &Line) -> Result<bool> {
    let Some((_, resumed)) = lines::resuming(view, SOURCES, line.id, None)? else {
        return Ok(false);
    };
    Ok(line.status == LineStatus::Saved
        && lines::resuming(view, TAKEN_UP, resumed.from, None)?.is_none())
}

/// A line, and those that its work came through, unless they have gone on by themselves.
fn with_sources(context: &Context<'_>, mut line: Line) -> Result<Vec<RecordId>> {
    let mut ids = vec![line.id];
    while let Some((_, resumed)) = lines::resuming(context.view, SOURCES, line.id, None)?
        && !ids.contains(&resumed.from)
        && let Some(source) = work::line(context, resumed.from)?
        && source.retired.is_none()
        && source.resumed_by.as_ref().is_some_and(|by| by.line_id == line.id)
    {
        ids.push(source.id);
        line = source;
    }
    Ok(ids)
}
