//! The work in hand on a line: one session, and those whose work it went on with, back through
//! every cut-off and every line that it was taken up from.

use std::time::Duration;

use malote_api::{Result, work::lines::Line};
use malote_store::{Order, Origin, RecordId, View};

use super::{
    facts::{Resumed, SessionStage},
    going_on::says_to_go_on,
    sessions::{self, LineSession},
    succession::{Succession, are_on_other_tasks},
};

/// Work that was finished for so long is other work, even if its code was then taken up.
const STALE: Duration = Duration::from_secs(7 * 24 * 3600);
const MOST_EARLIER: usize = 2;

#[derive(Default)]
pub struct Thread<'a> {
    /// Newest first.
    pub sessions: Vec<LineSession<'a>>,
    /// Those that came before this work.
    pub earlier: Vec<LineSession<'a>>,
}

/// A session to go back to, and the time to look at its line from.
type Link<'a> = (LineSession<'a>, Option<Order>);

/// The session whose work was taken up. A line that had none since it took up another only passed
/// that one's on.
fn source_of(view: View<'_>, mut source: Option<(Origin, Resumed)>) -> Result<Option<Link<'_>>> {
    while let Some((by, resumed)) = source {
        let named = resumed.session.map(|id| sessions::get(view, resumed.from, id)).transpose()?;
        if let Some(session) = named.flatten() {
            return Ok(Some((session, Some(by.order))));
        }
        let succession = Succession::of(view, resumed.from, Some(by.order))?;
        if let Some(lead) = succession.lead() {
            return Ok(Some((lead.clone(), Some(by.order))));
        }
        source = succession.source;
    }
    Ok(None)
}

impl<'a> Thread<'a> {
    /// Of the session that leads the line.
    pub fn of(view: View<'a>, line: RecordId) -> Result<Self> {
        let succession = Succession::of(view, line, None)?;
        let first = match succession.lead() {
            Some(lead) => Some((lead.clone(), None)),
            None => source_of(view, succession.source)?,
        };
        Self::follow(view, first, true)
    }

    /// Of the session that the line was shown for.
    pub fn of_line(view: View<'a>, line: &Line) -> Result<Self> {
        match sessions::of_line(view, line)? {
            Some(session) => Self::follow(view, Some((session, None)), true),
            None => Self::of(view, line.id),
        }
    }

    /// Of a session, without the work that it only asked a question about.
    pub(super) fn leading_to(view: View<'a>, session: LineSession<'a>) -> Result<Self> {
        Self::follow(view, Some((session, None)), false)
    }

    /// Each round goes back in time, so it ends also where two lines took turns.
    fn follow(view: View<'a>, mut next: Option<Link<'a>>, wants_work: bool) -> Result<Self> {
        let mut thread = Self::default();
        while let Some((session, until)) = next {
            next = thread.add(view, &session, until, wants_work)?;
        }
        thread.earlier.truncate((MOST_EARLIER + 1).saturating_sub(thread.sessions.len()));
        Ok(thread)
    }

    /// Adds a session and its predecessors on its line. Returns where the work was before that.
    fn add(
        &mut self,
        view: View<'a>,
        session: &LineSession<'a>,
        until: Option<Order>,
        wants_work: bool,
    ) -> Result<Option<Link<'a>>> {
        let succession = Succession::leading_to(view, session, until)?;
        let chain = succession.chain();
        for &session in &chain {
            if !self.has(session) {
                self.sessions.push(session.clone());
            }
        }
        let first = chain.last().copied().unwrap_or(session);
        if succession.is_cut && first.stopped < session.opened {
            return Ok(Some((first.clone(), until)));
        }
        let task = self.task();
        let before = succession.sessions().iter().filter(|it| it.stopped < first.opened);
        let before: Vec<_> = before.collect();
        if wants_work && self.worker().is_none() && !first.is_unfinished() {
            let worker = before.iter().find(|it| it.has_worked).filter(|it| {
                it.is_closing()
                    && !succession.was_taken_up(it)
                    && !are_on_other_tasks(task, it.task())
            });
            if let Some(&worker) = worker {
                return Ok(Some((worker.clone(), until)));
            }
        }

        let is_background = |it: &LineSession<'_>| {
            it.stage() != SessionStage::Working && !are_on_other_tasks(task, it.task())
        };
        // What became of work that was taken up is told where it went.
        let has_left = |it: &LineSession<'_>| it.is_unfinished() && succession.was_taken_up(it);
        let earlier = before.iter().copied().filter(|it| is_background(it) && !has_left(it));
        self.earlier = earlier.cloned().collect();
        if succession.is_cut || before.iter().any(|it| it.edited.is_some()) {
            return Ok(None);
        }
        let Some((source, until)) = source_of(view, succession.source.clone())? else {
            return Ok(None);
        };
        if source.is_closing() && first.stopped_at().since(source.stopped_at()) > STALE {
            self.earlier.extend(is_background(&source).then_some(source));
            return Ok(None);
        }
        Ok((!are_on_other_tasks(task, source.task())).then_some((source, until)))
    }

    /// Of one session alone.
    pub fn only(session: LineSession<'a>) -> Self {
        Self { sessions: vec![session], earlier: Vec::new() }
    }

    fn has(&self, session: &LineSession<'_>) -> bool {
        self.sessions.iter().any(|it| (it.line, it.id()) == (session.line, session.id()))
    }

    fn worker(&self) -> Option<&LineSession<'a>> {
        self.sessions.iter().find(|session| session.has_worked)
    }

    /// The one that the work began with.
    pub(super) fn request(&self, view: View<'_>) -> Result<Option<String>> {
        let mut first = None;
        for session in self.sessions.iter().rev() {
            match session.first_request(view)? {
                Some(request) if !says_to_go_on(&request) => return Ok(Some(request)),
                request => first = first.or(request),
            }
        }
        Ok(first)
    }

    /// Where a file was last edited or a command run, and whether that turn has not ended.
    pub fn last_work(&self) -> Option<(RecordId, bool)> {
        self.worker().map(|session| (session.line, session.is_unfinished()))
    }

    pub fn task(&self) -> Option<RecordId> {
        self.sessions.iter().find_map(LineSession::task)
    }

    /// Leaves out what another thread has.
    pub fn subtract(&mut self, other: &Self) {
        self.sessions.retain(|session| !other.has(session));
        self.earlier.retain(|session| !other.has(session));
    }
}
