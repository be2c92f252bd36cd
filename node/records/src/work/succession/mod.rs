//! Which of a line's sessions went on with which other's work, and which stops still stand.
//!
//! Invariant: a session that stopped short stays so until it goes on itself, a successor works, or
//! the line has plainly moved on. Sharing a folder with it is none of those.

mod set_aside;

use std::{
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    time::Duration,
};

use malote_api::Result;
use malote_store::{Order, Origin, RecordId, View};

use super::{
    both,
    digest::LIVE,
    facts::{CHOICES, Resumed, SOURCES, SessionStage},
    lines::{resuming, take_ups},
    retirement::RetirementMark,
    sessions::{self, End, LineSession},
};
use crate::tasks;

/// Code that is written this long after a stop leaves it stale, whatever it is about.
const MOVED_ON: Duration = Duration::from_secs(24 * 3600);
const MOST_SESSIONS: usize = 100;

/// Work that waits for someone to go on with it, or is going on.
struct OpenWork {
    index: usize,
    /// When its client reported a stop, or the person chose it; also for its successor.
    claim: Option<Order>,
}

pub(super) struct Succession<'a> {
    view: View<'a>,
    line: RecordId,
    /// Those since the line last took up other work, the last active first.
    sessions: Vec<LineSession<'a>>,
    /// Whether it has older ones, which were not read.
    pub is_cut: bool,
    /// That taking up.
    pub source: Option<(Origin, Resumed)>,
    /// When other lines took this one up, oldest first.
    take_ups: Vec<Order>,
    /// When the person chose which session, oldest first.
    choices: Vec<(Order, usize)>,
    /// Of the tasks of the sessions that stopped short, when each was finished or cancelled.
    closings: BTreeMap<RecordId, Order>,
    /// By session: those whose work it went on with.
    predecessors: BTreeMap<usize, BTreeSet<usize>>,
    open: Vec<OpenWork>,
    edited_files: BTreeMap<(usize, End), BTreeSet<String>>,
}

/// Whether a successor did enough to stand for the session before it.
fn is_in_earnest(session: &LineSession<'_>) -> bool {
    match session.is_dropped() {
        true => session.edited.is_some(),
        false => session.has_worked || session.is_unfinished(),
    }
}

pub(super) fn are_on_other_tasks(one: Option<RecordId>, other: Option<RecordId>) -> bool {
    one.zip(other).is_some_and(|(one, other)| one != other)
}

impl<'a> Succession<'a> {
    /// As it is now, or was at `until`.
    pub fn of(view: View<'a>, line: RecordId, until: Option<Order>) -> Result<Self> {
        Self::read(view, line, until, None)
    }

    /// What led to a session, before `until`.
    pub fn leading_to(
        view: View<'a>,
        session: &LineSession<'a>,
        until: Option<Order>,
    ) -> Result<Self> {
        let until = until.map_or(session.stopped, |until| until.min(session.stopped));
        Self::read(view, session.line, Some(until), Some(session))
    }

    fn read(
        view: View<'a>,
        line: RecordId,
        until: Option<Order>,
        last: Option<&LineSession<'a>>,
    ) -> Result<Self> {
        let is_in_time = |order: Order| until.is_none_or(|until| order <= until);
        let over = RetirementMark::before_revival(view, line)?;
        let over = over.filter(|mark| is_in_time(mark.origin.order));
        let revived = over.as_ref().map(|mark| mark.origin.order);
        let source = resuming(view, SOURCES, line, until)?;
        let source = source.filter(|(by, _)| Some(by.order) > revived);
        let took_up = source.as_ref().map(|(by, _)| by.order);
        let mut this = Self {
            view,
            line,
            sessions: Vec::from_iter(last.cloned()),
            is_cut: false,
            source,
            take_ups: take_ups(view, line, until, MOST_SESSIONS)?,
            choices: Vec::new(),
            closings: BTreeMap::new(),
            predecessors: BTreeMap::new(),
            open: Vec::new(),
            edited_files: BTreeMap::new(),
        };
        let mut horizon = None;
        for session in sessions::newest_first(view, line, over)? {
            let session = session?;
            if Some(session.stopped) < took_up {
                break;
            }
            if !is_in_time(session.opened) || last.is_some_and(|it| session.stopped >= it.opened) {
                continue;
            }
            this.is_cut = Some(session.stopped) < horizon || this.sessions.len() >= MOST_SESSIONS;
            if this.is_cut {
                break;
            }
            horizon = horizon.max(session.edited.map(|edited| edited.earlier_by(MOVED_ON)));
            this.sessions.push(session);
        }
        this.read_choices(line, took_up.max(revived), until)?;
        this.read_closings(until)?;
        this.link()?;
        Ok(this)
    }

    /// A session that was chosen counts however old it is.
    fn read_choices(
        &mut self,
        line: RecordId,
        since: Option<Order>,
        until: Option<Order>,
    ) -> Result<()> {
        let oldest = self.sessions.last().filter(|_| self.is_cut).map(|session| session.opened);
        let mut choices = Vec::new();
        for view in both(self.view) {
            let scan = view.scan(CHOICES, line).backwards();
            choices.extend(scan.after(until.map(|until| (line, until))).take(MOST_SESSIONS)?);
        }
        choices.retain(|&(order, _)| Some(order) > since);
        choices.sort();
        let first = choices.partition_point(|&(order, _)| Some(order) < oldest).saturating_sub(1);
        for &(order, id) in &choices[first..] {
            if self.index_of(id).is_none() {
                self.sessions.extend(sessions::get(self.view, line, id)?);
            }
            self.choices.extend(self.index_of(id).map(|index| (order, index)));
        }
        Ok(())
    }

    fn read_closings(&mut self, until: Option<Order>) -> Result<()> {
        let unfinished = self.sessions.iter().filter(|session| session.is_unfinished());
        for task in BTreeSet::from_iter(unfinished.filter_map(LineSession::task)) {
            let life = tasks::row(self.view, task)?.map(|row| row.life);
            let closed = life.filter(|life| life.status.is_over()).and_then(|life| life.by);
            let closed = closed.filter(|&closed| until.is_none_or(|until| closed <= until));
            self.closings.extend(closed.map(|closed| (task, closed)));
        }
        Ok(())
    }

    fn index_of(&self, id: RecordId) -> Option<usize> {
        self.sessions.iter().position(|session| session.id() == id)
    }

    /// Takes the sessions and the choices in the order in which they came.
    fn link(&mut self) -> Result<()> {
        let openings = self.sessions.iter().enumerate();
        let openings = openings.map(|(index, session)| (session.opened, index, false));
        let choices = self.choices.iter().map(|&(order, index)| (order, index, true));
        let mut events: Vec<_> = openings.chain(choices).collect();
        events.sort();
        let mut chosen = None;
        for (order, index, is_choice) in events {
            let session = &self.sessions[index];
            if !is_choice {
                let is_successor = is_in_earnest(session);
                self.begin(index, chosen)?;
                chosen = chosen.filter(|_| !is_successor);
            } else if session.is_unfinished() || session.stopped < order {
                let claim = Some(order.max(session.stopped));
                self.open.retain(|open| open.index != index);
                self.open.push(OpenWork { index, claim });
                chosen = Some(index);
            }
        }
        let open = std::mem::take(&mut self.open);
        self.open = open.into_iter().filter(|open| !self.is_stale(open, None)).collect();
        Ok(())
    }

    fn begin(&mut self, index: usize, chosen: Option<usize>) -> Result<()> {
        let predecessors = self.find_predecessors(index, chosen)?;
        let session = &self.sessions[index];
        let is_firm = session.stage() == SessionStage::CutOff
            || (session.stage() == SessionStage::Interrupted && session.edited.is_some());
        let mut claim = is_firm.then_some(session.stopped);
        if is_in_earnest(session) {
            let taken = self.open.extract_if(.., |open| predecessors.contains(&open.index));
            claim = taken.fold(claim, |claim, open| claim.max(open.claim));
        }
        if session.is_unfinished() {
            self.open.push(OpenWork { index, claim });
        }
        self.predecessors.insert(index, predecessors);
        Ok(())
    }

    /// Whether `later` could be going on with the work of `earlier`.
    fn may_follow(&self, later: usize, earlier: usize) -> bool {
        let later = &self.sessions[later];
        let earlier = &self.sessions[earlier];
        let between = earlier.stopped..later.opened;
        !between.is_empty()
            && !are_on_other_tasks(later.task(), earlier.task())
            && !self.take_ups.iter().any(|taken_up| between.contains(taken_up))
    }

    fn find_predecessors(
        &mut self,
        index: usize,
        chosen: Option<usize>,
    ) -> Result<BTreeSet<usize>> {
        let session = &self.sessions[index];
        let all = 0..self.sessions.len();
        let before: Vec<_> = all.filter(|&other| self.may_follow(index, other)).collect();
        let is_before = |open: &&OpenWork| {
            before.contains(&open.index) && !self.is_stale(open, Some(session.opened))
        };
        let open: Vec<_> = self.open.iter().filter(is_before).collect();
        let latest = |is_wanted: &dyn Fn(&LineSession<'_>) -> bool| {
            before.iter().copied().find(|&other| is_wanted(&self.sessions[other]))
        };

        let chosen = chosen.filter(|&chosen| self.sessions[chosen].stopped < session.opened);
        let mut found = BTreeSet::from_iter(chosen);
        if chosen.is_none() && !before.is_empty() && session.goes_on(self.view)? {
            let worker = || latest(&|other| other.has_worked).or(before.first().copied());
            found.extend(self.foremost(open.iter().copied()).or_else(worker));
        }
        // One that was still in its turn may only be working beside it.
        let had_stopped = |other: &LineSession<'_>| {
            other.stage() != SessionStage::Working
                || other.stopped < session.opened.earlier_by(LIVE)
        };
        // An agent of the same name has the task too, so a command alone shows nothing.
        if session.task().is_some() && session.edited.is_some() {
            let is_on_task = |other: &LineSession<'_>| other.task() == session.task();
            found.extend(latest(&|it| is_on_task(it) && had_stopped(it) && is_in_earnest(it)));
        }
        if session.edited.is_some() {
            let open = open.iter().map(|open| open.index);
            let open: Vec<_> = open.filter(|&other| had_stopped(&self.sessions[other])).collect();
            for other in open {
                if !found.contains(&other) && self.share_a_file(index, other)? {
                    found.insert(other);
                }
            }
        }
        Ok(found)
    }

    /// Whether the later one began in a file that the earlier was last working on.
    fn share_a_file(&mut self, later: usize, earlier: usize) -> Result<bool> {
        if self.sessions[earlier].edited.is_none() {
            return Ok(false);
        }
        let ends = [(later, End::First), (earlier, End::Last)];
        for (index, end) in ends {
            if let Entry::Vacant(unread) = self.edited_files.entry((index, end)) {
                unread.insert(self.sessions[index].files_edited_at(self.view, end)?);
            }
        }
        Ok(!self.edited_files[&ends[0]].is_disjoint(&self.edited_files[&ends[1]]))
    }

    /// When it stopped, or was chosen since.
    fn since(&self, open: &OpenWork) -> Order {
        let stopped = self.sessions[open.index].stopped;
        open.claim.map_or(stopped, |claim| claim.max(stopped))
    }

    /// Whether the line moved on from it, by the sessions that had stopped at `until`.
    fn is_stale(&self, open: &OpenWork, until: Option<Order>) -> bool {
        let session = &self.sessions[open.index];
        let since = self.since(open);
        let taken_up = self.take_ups.iter().copied().find(|&taken_up| taken_up > since);
        let closed = session.task().and_then(|task| self.closings.get(&task));
        let leaves_stale = |other: &LineSession<'_>| {
            let is_new_work = other.opened > since && other.edited.is_some();
            // Short of a usage limit, a stop is mostly a person who starts over.
            let is_weak = session.stage() != SessionStage::CutOff;
            let was_known_first = other.recorded < session.recorded;
            // It may have found nothing left to change.
            let has_finished_it = other.task() == session.task()
                && closed.is_some_and(|&closed| (since..closed).contains(&other.opened));
            other.edited.is_some_and(|edited| edited.earlier_by(MOVED_ON) > since)
                || has_finished_it
                || (is_new_work && (is_weak || was_known_first))
                || taken_up.is_some_and(|taken_up| {
                    other.edited > Some(taken_up)
                        || (other.opened > taken_up && other.is_unfinished())
                })
        };
        let is_past = |other: &&LineSession<'_>| until.is_none_or(|until| other.stopped < until);
        self.sessions.iter().filter(is_past).any(leaves_stale)
    }

    /// Of those within a day of the latest, the last that was claimed; or else that latest.
    fn foremost<'o>(&self, open: impl Iterator<Item = &'o OpenWork> + Clone) -> Option<usize> {
        let oldest = open.clone().map(|open| self.since(open)).max()?.earlier_by(MOVED_ON);
        let recent = open.filter(|open| self.since(open) >= oldest);
        recent.max_by_key(|open| (open.claim, self.since(open))).map(|open| open.index)
    }

    /// The session that says how the line stands. None if there has been none since the line took
    /// up other work.
    pub fn lead(&self) -> Option<&LineSession<'a>> {
        self.sessions.get(self.foremost(self.open.iter()).unwrap_or(0))
    }

    pub fn sessions(&self) -> &[LineSession<'a>] {
        &self.sessions
    }

    pub fn is_open(&self, id: RecordId) -> bool {
        self.open.iter().any(|open| self.sessions[open.index].id() == id)
    }

    /// The last active session and all whose work it went on with, newest first.
    pub fn chain(&self) -> Vec<&LineSession<'a>> {
        let mut found = BTreeSet::new();
        let mut next = Vec::from_iter((!self.sessions.is_empty()).then_some(0));
        while let Some(index) = next.pop() {
            if found.insert(index) {
                next.extend(self.predecessors.get(&index).into_iter().flatten());
            }
        }
        let mut chain: Vec<_> = found.into_iter().map(|index| &self.sessions[index]).collect();
        chain.sort_by_key(|session| std::cmp::Reverse(session.stopped));
        chain
    }

    /// Whether another line took this one up after the session had stopped.
    pub fn was_taken_up(&self, session: &LineSession<'_>) -> bool {
        self.take_ups.last() > Some(&session.stopped)
    }
}
