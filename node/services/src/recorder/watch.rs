//! When the open lines are compared with git. No hook tells of a merge or a deleted branch, so the
//! node looks at the times of git's files now and then, and before it tells anyone of a line.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use malote_api::Result;
use malote_records::{
    Context,
    projects::{self, trash},
    work::{both, digest::LIVE, listing},
};
use malote_store::{RecordId, SpaceId, Timestamp};
use malote_worktree::{Fate, RepositoryStamp};
use serde_json::Value;

use super::{
    cases::{Case, CaseFinding, CaseOpening},
    schedule::SNAPSHOT_PATIENCE,
};
use crate::{CallScope, Later, Machine, Poll};

const INTERVAL: Duration = Duration::from_secs(5);
/// How long a read waits for git.
pub const GIT_PATIENCE: Duration = Duration::from_secs(5);
/// A job that takes longer is given up for lost.
const LONGEST_JOB: Duration = Duration::from_secs(300);
const LINES_PER_JOB: usize = 25;

#[derive(Default)]
pub struct Watch {
    pub next_look: Option<Timestamp>,
    queue: Vec<(Case, Occasion)>,
    running_since: Option<Timestamp>,
    projects: BTreeMap<SpaceId, WatchedProject>,
}

#[derive(Default)]
struct WatchedProject {
    /// Stands for the log and the repositories as they were when no line was due.
    settled: Option<RecordId>,
    lines: BTreeMap<RecordId, WatchedLine>,
}

/// What a look was for. When any of it changes, another is due.
#[derive(Clone, Copy)]
struct Occasion {
    /// Stands for the line's last entry, and for whether its agent may still be working.
    line: RecordId,
    stamp: RepositoryStamp,
}

struct WatchedLine {
    occasion: Occasion,
    grounds: Option<RecordId>,
    is_checked_out: bool,
    new_name: Option<String>,
}

impl WatchedLine {
    fn new(occasion: Occasion) -> Self {
        Self { occasion, grounds: None, is_checked_out: false, new_name: None }
    }

    fn holds_at(&self, now: Occasion) -> bool {
        let then = self.occasion;
        (then.line, then.stamp.refs) == (now.line, now.stamp.refs)
            && (!self.is_checked_out || then.stamp.indexes == now.stamp.indexes)
    }
}

impl Watch {
    /// Has a line looked at again.
    pub fn forget(&mut self, project: SpaceId, line: RecordId) {
        let watched = self.projects.entry(project).or_default();
        watched.settled = None;
        watched.lines.remove(&line);
    }

    /// What the branch of a line of this device is called now, if it was renamed.
    pub fn new_name(&self, project: SpaceId, line: RecordId) -> Option<String> {
        self.projects.get(&project)?.lines.get(&line)?.new_name.clone()
    }

    fn is_running(&self, now: Timestamp) -> bool {
        self.running_since.is_some_and(|since| (since..since + LONGEST_JOB).contains(&now))
    }
}

impl WatchedProject {
    /// The next lines to look at, newest first.
    fn due(
        &mut self,
        context: &Context<'_>,
        repositories: &[PathBuf],
    ) -> Result<Vec<(Case, Occasion)>> {
        if listing::open_ids(context)?.next().is_none() {
            return Ok(Vec::new());
        }
        let stamp = RepositoryStamp::of(repositories);
        let [shared, private] = both(context.view).map(|view| view.held());
        // An agent goes silent with no entry to say so, and texts can come after their entries.
        let clocks = (context.now.0 / 60_000, context.store.wants());
        let entries = (shared?.entries(), private?.entries());
        let state = Some(RecordId::derived("watched", &(entries, stamp, clocks)));
        if self.settled == state {
            return Ok(Vec::new());
        }
        let mut due = Vec::new();
        let mut is_settled = true;
        for row in listing::open_ids(context)? {
            let (view, last, id) = row?;
            let is_recent = context.now.since(view.born(last)?) < LIVE;
            let occasion = Occasion { line: RecordId::derived("line", &(last, is_recent)), stamp };
            let seen = self.lines.get(&id);
            if seen.is_some_and(|seen| seen.holds_at(occasion)) {
                continue;
            }
            match Case::open(context, id, repositories)? {
                CaseOpening::Case(mut case) => {
                    case.grounds = seen.and_then(|seen| seen.grounds);
                    due.push((*case, occasion));
                }
                CaseOpening::NotYet => is_settled = false,
                CaseOpening::Nothing => drop(self.lines.insert(id, WatchedLine::new(occasion))),
            }
            if due.len() == LINES_PER_JOB {
                break;
            }
        }
        self.settled = state.filter(|_| is_settled && due.is_empty());
        Ok(due)
    }
}

/// Queues the lines that are due, of one project or, for the device's space, of any. Returns
/// whether any line is queued or being looked at.
fn is_behind(machine: &mut Machine, space: SpaceId) -> Result<bool> {
    if machine.host.folder.is_none()
        || machine.recorder.is_backing_off(machine.now)
        || machine.backups.check_not_restoring().is_err()
    {
        return Ok(false);
    }
    let watch = &machine.recorder.watch;
    if !watch.queue.is_empty() || watch.is_running(machine.now) {
        return Ok(true);
    }
    for (project, mut folders) in projects::folders_by_project(machine.store.view(space))? {
        if ![project, SpaceId::DEVICE].contains(&space)
            || trash::is_deleted(machine.store.view(project))?
        {
            continue;
        }
        folders.retain(|folder| malote_worktree::is_repository(folder));
        if folders.is_empty() {
            continue;
        }
        let mut watched = machine.recorder.watch.projects.remove(&project).unwrap_or_default();
        let scope = CallScope { space: project, ..CallScope::of_the_node() };
        let due = machine.within(&scope, |context| watched.due(context, &folders))?;
        let watch = &mut machine.recorder.watch;
        watch.projects.insert(project, watched);
        if !due.is_empty() {
            watch.queue = due;
            watch.next_look = Some(machine.now);
            return Ok(true);
        }
    }
    Ok(false)
}

fn conclude(
    machine: &mut Machine,
    case: &Case,
    occasion: Occasion,
    finding: Result<CaseFinding>,
) -> Result<()> {
    let watched = machine.recorder.watch.projects.entry(case.project).or_default();
    let earlier = watched.lines.insert(case.line, WatchedLine::new(occasion));
    let Ok(CaseFinding { grounds, fate, is_checked_out }) =
        finding.inspect_err(|error| tracing::debug!(%error, "git told nothing of a line"))
    else {
        return Ok(());
    };
    let new_name = match &fate {
        Some(Fate::Renamed(name)) => Some(name.clone()),
        Some(_) => None,
        None => earlier.and_then(|seen| seen.new_name),
    };
    let seen = WatchedLine { occasion, grounds: Some(grounds), is_checked_out, new_name };
    watched.lines.insert(case.line, seen);
    if let Some(fate) = fate
        && !case.close(machine, &fate)?
    {
        machine.recorder.watch.forget(case.project, case.line);
    }
    Ok(())
}

/// The job that looks at the lines that are due, if there are any.
pub(super) fn chore(machine: &mut Machine) -> Result<Option<Later<Value>>> {
    let now = machine.now;
    let watch = &mut machine.recorder.watch;
    let is_early = |next: Timestamp| now < next && next <= now + INTERVAL;
    if machine.host.folder.is_none() || watch.next_look.is_some_and(is_early) {
        return Ok(None);
    }
    let is_behind = is_behind(machine, SpaceId::DEVICE);
    let watch = &mut machine.recorder.watch;
    watch.next_look = Some(now + INTERVAL);
    if !is_behind? || watch.queue.is_empty() {
        return Ok(None);
    }
    let cases = std::mem::take(&mut watch.queue);
    watch.running_since = Some(now);
    Ok(Some(Later::job(move || {
        let mut judges = BTreeMap::new();
        let findings: Vec<_> = cases.iter().map(|(case, _)| case.hear(&mut judges)).collect();
        Ok(move |machine: &mut Machine| {
            let watch = &mut machine.recorder.watch;
            watch.running_since = None;
            watch.next_look = Some(machine.now);
            for ((case, occasion), finding) in cases.iter().zip(findings) {
                conclude(machine, case, *occasion, finding)?;
            }
            Ok(Value::Null)
        })
    })))
}

/// Waits, for at most `patience`, until the lines of `space` have been compared with git as it is
/// now.
pub fn after_git(machine: &mut Machine, space: SpaceId, patience: Duration) -> Result<Later<()>> {
    if !is_behind(machine, space)? {
        return Ok(Later::Now(()));
    }
    let waiting = machine.now..machine.now + patience;
    Ok(Later::Wait(Box::new(move |machine| {
        let must_wait = waiting.contains(&machine.now) && is_behind(machine, space)?;
        Ok(if must_wait { Poll::Until(waiting.end) } else { Poll::Ready(()) })
    })))
}

/// Waits until all that this device knows of its work is in the log: the snapshots that are wanted,
/// and what git shows of the lines.
pub(crate) fn after_recording(machine: &mut Machine, space: SpaceId) -> Result<Later<()>> {
    machine.hurry_snapshots()?;
    let started = machine.now;
    let deadline = machine.now + SNAPSHOT_PATIENCE;
    Ok(Later::Wait(Box::new(move |machine| {
        let must_wait = machine.await_snapshots(deadline).is_some()
            || ((started..deadline).contains(&machine.now) && is_behind(machine, space)?);
        Ok(if must_wait { Poll::Until(deadline) } else { Poll::Ready(()) })
    })))
}
