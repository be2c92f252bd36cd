//! The sessions of a line, and which of them says how it stands.

use std::collections::BTreeSet;

use malote_api::Result;
use malote_store::{Order, Origin, RecordId, View};

use super::{
    both,
    facts::{BATCHES, BATCHES_OF, SESSIONS, SessionStage, TrailWritten, WORKERS},
    newest_of_both,
    retirement::RetirementMark,
    sharing::shared_end,
};

/// A batch, and the view that holds it.
pub type HeldBatch<'a> = (View<'a>, Origin, TrailWritten);

pub struct LineSession<'a> {
    pub line: RecordId,
    /// Of its first batch.
    pub opened: Order,
    pub last: HeldBatch<'a>,
    /// Whether it edited a file or ran a command.
    pub has_worked: bool,
}

impl<'a> LineSession<'a> {
    /// Newest first.
    pub fn batches(&self, view: View<'a>, most: usize) -> Result<Vec<HeldBatch<'a>>> {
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
        matches!(
            self.last.2.stage,
            SessionStage::Working | SessionStage::Interrupted | SessionStage::CutOff
        )
    }

    /// Whether it closes the work before it. One that only answered a question does not.
    pub(crate) fn is_closing(&self) -> bool {
        self.has_worked && !self.is_unfinished()
    }
}

/// Newest first.
pub(super) fn batches(view: View<'_>, line: RecordId, most: usize) -> Result<Vec<HeldBatch<'_>>> {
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

pub(super) fn get(view: View<'_>, line: RecordId, id: RecordId) -> Result<Option<LineSession<'_>>> {
    let mut firsts = Vec::new();
    let mut lasts = Vec::new();
    let mut has_worked = false;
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
        .map(|(last, opened)| LineSession { line, opened, last, has_worked }))
}

pub fn last_stage(view: View<'_>, line: RecordId, id: RecordId) -> Result<Option<SessionStage>> {
    Ok(get(view, line, id)?.map(|session| session.last.2.stage))
}

/// The last active first, and then the last opened. Those that `over` covers are left out.
pub(super) fn newest_first<'a>(
    view: View<'a>,
    line: RecordId,
    over: Option<RetirementMark<'a>>,
) -> Result<impl Iterator<Item = Result<LineSession<'a>>>> {
    let [shared, private] = both(view).map(|view| -> Result<_> {
        Ok(view.scan(SESSIONS, line).backwards().after(shared_end(view, line, line)?).rows()?)
    });
    let opened = newest_of_both([shared?, private?], |row| row.key.clone());
    // One that began long ago may be the one at work.
    let active =
        batches(view, line, 1)?.into_iter().map(|(.., traced)| Result::<_>::Ok(traced.session));
    let mut ids = active.chain(opened.map(|row| Ok(row?.value)));
    let mut seen = BTreeSet::new();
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
pub(super) fn lead(view: View<'_>, line: RecordId) -> Result<Option<(HeldBatch<'_>, RecordId)>> {
    let mut sessions = Vec::new();
    for session in newest_first(view, line, RetirementMark::before_revival(view, line)?)? {
        match session? {
            session if session.is_closing() && !sessions.is_empty() => break,
            session => sessions.push(session),
        }
    }
    if sessions.first().is_some_and(LineSession::is_closing) {
        sessions.truncate(1);
    }
    let first = sessions
        .iter()
        .rfind(|session| session.is_unfinished())
        .or(sessions.first())
        .map(LineSession::id);
    let index = sessions.iter().position(LineSession::is_unfinished).unwrap_or(0);
    Ok(sessions.into_iter().nth(index).map(|session| session.last).zip(first))
}
