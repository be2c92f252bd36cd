//! The sessions of a line, and which of them says how it stands.

use std::collections::BTreeSet;

use malote_store::{Order, Origin, RecordId, View};

use super::{
    both,
    facts::{BATCHES, BATCHES_OF, SESSIONS, Stage, Traced, WORKERS},
    newest_of_both,
    retirement::Mark,
    sharing::shared_end,
};
use crate::error::Result;

/// A batch, and the view that holds it.
pub(super) type Held<'a> = (View<'a>, Origin, Traced);

pub(super) struct Session<'a> {
    pub line: RecordId,
    /// Of its first batch.
    pub opened: Order,
    pub last: Held<'a>,
    /// Whether it edited a file or ran a command.
    pub has_worked: bool,
}

impl<'a> Session<'a> {
    /// Newest first.
    pub fn batches(&self, view: View<'a>, most: usize) -> Result<Vec<Held<'a>>> {
        let mut found = Vec::new();
        for view in both(view) {
            let key = (self.line, self.id());
            let end = shared_end(view, self.line, key)?;
            for order in view.scan(BATCHES_OF, key).backwards().after(end).take(most)? {
                let batch = BATCHES.get(view, self.line, order)?;
                found.extend(batch.map(|(origin, traced)| (view, origin, traced)));
            }
        }
        Ok(found)
    }

    pub fn id(&self) -> RecordId {
        self.last.2.session
    }

    pub fn is_unfinished(&self) -> bool {
        matches!(self.last.2.stage, Stage::Working | Stage::Interrupted | Stage::CutOff)
    }

    /// Whether it closes the work before it. One that only answered a question does not.
    pub fn is_closing(&self) -> bool {
        self.has_worked && !self.is_unfinished()
    }
}

/// Newest first.
pub(super) fn batches(view: View<'_>, line: RecordId, most: usize) -> Result<Vec<Held<'_>>> {
    let mut found = Vec::new();
    for view in both(view) {
        found.extend(
            BATCHES
                .scan(view, line)
                .backwards()
                .after(shared_end(view, line, line)?)
                .take(most)?
                .into_iter()
                .map(|(origin, traced)| (view, origin, traced)),
        );
    }
    found.sort_by_key(|(_, origin, _)| std::cmp::Reverse(origin.order));
    found.truncate(most);
    Ok(found)
}

pub(super) fn get(view: View<'_>, line: RecordId, id: RecordId) -> Result<Option<Session<'_>>> {
    let (mut firsts, mut lasts, mut has_worked) = (Vec::new(), Vec::new(), false);
    for view in both(view) {
        has_worked |= view.get(WORKERS, (line, id))?.is_some();
        let end = shared_end(view, line, (line, id))?;
        if let Some(order) = view.scan(BATCHES_OF, (line, id)).backwards().after(end).first()? {
            firsts.extend(view.scan(BATCHES_OF, (line, id)).first()?);
            lasts.extend(
                BATCHES.get(view, line, order)?.map(|(origin, traced)| (view, origin, traced)),
            );
        }
    }
    Ok(lasts
        .into_iter()
        .max_by_key(|(_, origin, _)| origin.order)
        .zip(firsts.into_iter().min())
        .map(|(last, opened)| Session { line, opened, last, has_worked }))
}

pub(super) fn last_stage(view: View<'_>, line: RecordId, id: RecordId) -> Result<Option<Stage>> {
    Ok(get(view, line, id)?.map(|session| session.last.2.stage))
}

/// The last active first, and then the last opened. Those that `over` covers are left out.
pub(super) fn newest_first<'a>(
    view: View<'a>,
    line: RecordId,
    over: Option<Mark<'a>>,
) -> Result<impl Iterator<Item = Result<Session<'a>>>> {
    let [shared, private] = both(view).map(|view| -> Result<_> {
        Ok(view.scan(SESSIONS, line).backwards().after(shared_end(view, line, line)?).rows()?)
    });
    let opened = newest_of_both([shared?, private?], |row| row.key.clone());
    // One that began long ago may be the one at work.
    let active =
        batches(view, line, 1)?.into_iter().map(|(.., traced)| Result::<_>::Ok(traced.session));
    let (mut ids, mut seen) = (active.chain(opened.map(|row| Ok(row?.value))), BTreeSet::new());
    let mut next = move || -> Result<_> {
        while let Some(id) = ids.next().transpose()? {
            if seen.insert(id)
                && let Some(session) = get(view, line, id)?
            {
                let is_over =
                    over.as_ref().map(|it| it.covers(session.last.0, session.last.1.order));
                return Ok((is_over.transpose()? != Some(true)).then_some(session));
            }
        }
        Ok(None)
    };
    Ok(std::iter::from_fn(move || next().transpose()).fuse())
}

/// The session that says how the line stands, and the one that its work began with.
pub(super) fn lead(view: View<'_>, line: RecordId) -> Result<Option<(Held<'_>, RecordId)>> {
    let mut sessions = Vec::new();
    for session in newest_first(view, line, Mark::before_revival(view, line)?)? {
        match session? {
            session if session.is_closing() && !sessions.is_empty() => break,
            session => sessions.push(session),
        }
    }
    if sessions.first().is_some_and(Session::is_closing) {
        sessions.truncate(1);
    }
    let first = sessions
        .iter()
        .rfind(|session| session.is_unfinished())
        .or(sessions.first())
        .map(Session::id);
    let index = sessions.iter().position(Session::is_unfinished).unwrap_or(0);
    Ok(sessions.into_iter().nth(index).map(|session| session.last).zip(first))
}
