//! The work in hand on a line: its sessions back to where that work began, through every cut-off
//! and every line that it was taken up from.

use std::time::Duration;

use malote_api::Result;
use malote_store::{Order, RecordId, View};

use super::{
    facts::{SOURCES, TAKEN_UP},
    lines::resuming,
    retirement::RetirementMark,
    sessions::{self, LineSession},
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

impl<'a> Thread<'a> {
    pub fn of(view: View<'a>, line: RecordId) -> Result<Self> {
        let mut thread = Self::default();
        let mut next = Some((line, None));
        // Each round adds sessions or goes back in time, so it ends also where two lines took
        // turns.
        while let Some((line, taken)) = next {
            next = thread.follow(view, line, taken)?.map(|(source, at)| (source, Some(at)));
        }
        Ok(thread)
    }

    /// Adds a line's sessions, as they were when it was `taken` up. Returns the line that its work
    /// came from, and when.
    fn follow(
        &mut self,
        view: View<'a>,
        line: RecordId,
        taken: Option<Order>,
    ) -> Result<Option<(RecordId, Order)>> {
        let mut until = taken;
        let mut is_wanted = taken.is_some();
        let over = RetirementMark::before_revival(view, line)?
            .filter(|mark| taken.is_none_or(|taken| mark.origin.order < taken));
        let revived = over.as_ref().map(|mark| mark.origin.order);
        let mut sessions = sessions::newest_first(view, line, over)?;
        loop {
            let session = sessions.next().transpose()?;
            let is_passed =
                |it: &LineSession<'_>| taken.is_some_and(|taken| it.opened > taken) || self.has(it);
            if session.as_ref().is_some_and(is_passed) {
                continue;
            }
            let last = session.as_ref().map(|session| session.last.1.order);
            let since = |table| {
                resuming(view, table, line, until)
                    .map(|found| found.filter(|(by, _)| Some(by.order) > last.max(revived)))
            };
            if let Some((by, resumed)) = since(SOURCES)? {
                return Ok(Some((resumed.from, by.order)));
            }
            let Some(session) = session else { return Ok(None) };
            let is_over = match self.sessions.last() {
                None => false,
                Some(later) if is_wanted => {
                    session.is_closing() && later.last.1.time.since(session.last.1.time) > STALE
                }
                // The two were open at once.
                Some(later) if last > Some(later.opened) => false,
                Some(_) => {
                    since(TAKEN_UP)?.is_some() || (session.is_closing() && self.worker().is_some())
                }
            };
            if is_over {
                let earlier = [Ok(session)].into_iter().chain(sessions);
                let room = MOST_EARLIER.saturating_sub(self.sessions.len() - 1);
                self.earlier = earlier.take(room).collect::<Result<_>>()?;
                return Ok(None);
            }
            until = last;
            is_wanted = is_wanted && !session.has_worked;
            self.sessions.push(session);
        }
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

    /// Where a file was last edited or a command run, and whether that turn has not ended.
    pub fn last_work(&self) -> Option<(RecordId, bool)> {
        self.worker().map(|session| (session.line, session.is_unfinished()))
    }

    pub fn task(&self) -> Option<RecordId> {
        self.sessions.iter().find_map(|session| session.last.2.task)
    }

    /// Leaves out what another thread has.
    pub fn subtract(&mut self, other: &Self) {
        self.sessions.retain(|session| !other.has(session));
        self.earlier.retain(|session| !other.has(session));
    }
}
