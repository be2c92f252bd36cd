//! What governs the work: the charter, approvals, decisions and blockers.

pub mod approvals;
pub mod blockers;
pub mod charter;
pub mod decisions;
mod lifecycle;
pub mod restore;

pub use approvals::show as approval;
pub use blockers::show as blocker;
pub use decisions::{decide, show as decision};
pub(crate) use lifecycle::fold;
pub use lifecycle::{GovernedKind, GovernedShelf, GovernedWords, Moved, about, keep};
use malote_api::{Result, governance::GovernedStatus};
use malote_base::Language;
use malote_store::{Entry, RecordId, View};

use crate::{
    Context,
    retired::{RetiredText, placeholder},
    revisions,
};

/// How many records a shelf has, and the newest `most`.
pub fn newest<T>(
    context: &Context<'_>,
    kind: GovernedKind,
    shelf: GovernedShelf,
    most: usize,
    show: fn(&Context<'_>, RecordId) -> Result<T>,
) -> Result<(u64, Vec<T>)> {
    let ids = kind.scan(context.view, shelf).backwards().take(most)?;
    Ok((
        kind.count(context.view, shelf)?,
        ids.into_iter().map(|id| show(context, id)).collect::<Result<_>>()?,
    ))
}

pub fn title(context: &Context<'_>, kind: GovernedKind, id: RecordId) -> Result<String> {
    kind.get(context.view, id)?.map_or(Ok(String::new()), |record| Ok(record.words(context)?.title))
}

/// Whether it is a decision that was revoked or superseded, or an approval that was rejected or
/// withdrawn.
pub(crate) fn is_retired(view: View<'_>, id: RecordId) -> Result<bool> {
    let record = GovernedKind::Decision.get(view, id)?.or(GovernedKind::Approval.get(view, id)?);
    Ok(record.is_some_and(|record| {
        matches!(
            record.status(),
            GovernedStatus::Revoked
                | GovernedStatus::Superseded
                | GovernedStatus::Rejected
                | GovernedStatus::Withdrawn
        )
    }))
}

pub fn describe(
    context: &Context<'_>,
    entry: &Entry,
    retired: RetiredText,
) -> Result<Option<String>> {
    let language = context.language;
    let Some(Moved { kind, record, transition, to, .. }) = entry.facts().last() else {
        let revises = entry.kind != "create_project"
            && entry
                .facts::<revisions::Revised>()
                .any(|revised| revised.document == charter::id(entry.space));
        return Ok(
            revises.then(|| language.pick("revised the charter", "revisou o charter").to_owned())
        );
    };
    let what = match kind {
        GovernedKind::Blocker => language.pick("blocker", "bloqueio"),
        GovernedKind::Decision => language.pick("decision", "decisão"),
        GovernedKind::Approval => language.pick("approval", "aprovação"),
    };
    let done = if language == Language::English { &transition } else { to.in_portuguese() };
    if retired.withholds(context.view, record)? {
        return Ok(Some(format!("{what} {record:.8} {done} {}", placeholder(language))));
    }
    Ok(Some(format!("{what} {record:.8} {done}: \"{}\"", title(context, kind, record)?)))
}
