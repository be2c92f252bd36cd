//! The cut-offs that still wait on a line which has taken up other work.

use malote_api::Result;

use super::{MOVED_ON, Succession};
use crate::work::{
    facts::SessionStage,
    sessions::{End, LineSession},
};

/// How many of the line's last takings up are looked behind.
const MOST_TURNS: usize = 4;

impl<'a> Succession<'a> {
    /// Those with edits of their own, that nobody has gone on with. They do not lead the line.
    pub fn set_aside(&self) -> Result<Vec<LineSession<'a>>> {
        let mut found = Vec::new();
        let mut later = self.sessions.clone();
        let mut took_up = self.source.as_ref().map(|(by, _)| by.order);
        for _ in 0..MOST_TURNS {
            let Some(until) = took_up else { break };
            let before = Self::of(self.view, self.line, Some(until))?;
            for session in before.open.iter().map(|open| &before.sessions[open.index]) {
                let is_firm = session.stage() == SessionStage::CutOff && session.edited.is_some();
                let is_left = self.take_ups.last() < Some(&session.opened)
                    && later.iter().all(|it| it.id() != session.id());
                if is_firm && is_left && !self.has_gone_on_from(session, &later)? {
                    found.push(session.clone());
                }
            }
            took_up = before.source.map(|(by, _)| by.order).filter(|&earlier| earlier < until);
            later.extend(before.sessions);
        }
        Ok(found)
    }

    fn has_gone_on_from(
        &self,
        session: &LineSession<'a>,
        later: &[LineSession<'a>],
    ) -> Result<bool> {
        let files = session.files_edited_at(self.view, End::Last)?;
        for other in later {
            let Some(edited) = other.edited else { continue };
            if edited.earlier_by(MOVED_ON) > session.stopped
                || !other.files_edited_at(self.view, End::First)?.is_disjoint(&files)
            {
                return Ok(true);
            }
        }
        // One that only went on with other work has none of its own.
        session.goes_on(self.view)
    }
}
