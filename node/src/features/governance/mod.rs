//! What governs the work: the charter, approvals, decisions and blockers.

mod approvals;
mod blockers;
pub(crate) mod charter;
mod decisions;
mod lifecycle;
pub(crate) mod restore;

use malote_store::{Entry, RecordId, View};

pub(crate) use approvals::{Approval, show as approval};
pub(crate) use blockers::{Blocker, show as blocker};
pub(crate) use decisions::{Decision, decide, show as decision};
pub(super) use lifecycle::fold;
pub(crate) use lifecycle::{Kind, Moved, Shelf, Status, Words, about, keep};

use super::retired::{RetiredText, placeholder};
use crate::{Language, Operation, context::Context, error::Result};

pub(super) fn charter_operations() -> Vec<Operation> {
    charter::operations().into_iter().chain(approvals::operations()).collect()
}

pub(super) fn operations() -> Vec<Operation> {
    blockers::operations().into_iter().chain(decisions::operations()).collect()
}

/// How many records a shelf has, and the newest `most`.
pub(crate) fn newest<T>(
    context: &Context<'_>,
    kind: Kind,
    shelf: Shelf,
    most: usize,
    show: fn(&Context<'_>, RecordId) -> Result<T>,
) -> Result<(u64, Vec<T>)> {
    let ids = kind.scan(context.view, shelf).backwards().take(most)?;
    Ok((
        kind.count(context.view, shelf)?,
        ids.into_iter().map(|id| show(context, id)).collect::<Result<_>>()?,
    ))
}

pub(crate) fn title(context: &Context<'_>, kind: Kind, id: RecordId) -> Result<String> {
    kind.get(context.view, id)?.map_or(Ok(String::new()), |record| Ok(record.words(context)?.title))
}

/// Whether it is a decision that was revoked or superseded, or an approval that was rejected or withdrawn.
pub(crate) fn is_retired(view: View<'_>, id: RecordId) -> Result<bool> {
    let record = Kind::Decision.get(view, id)?.or(Kind::Approval.get(view, id)?);
    Ok(record.is_some_and(|record| {
        matches!(
            record.status(),
            Status::Revoked | Status::Superseded | Status::Rejected | Status::Withdrawn
        )
    }))
}

pub(super) fn describe(
    context: &Context<'_>,
    entry: &Entry,
    retired: RetiredText,
) -> Result<Option<String>> {
    let language = context.language;
    let Some(Moved { kind, record, transition, to, .. }) = entry.facts().last() else {
        let revises = entry.kind != "create_project"
            && entry
                .facts::<super::revisions::Revised>()
                .any(|revised| revised.document == charter::id(entry.space));
        return Ok(
            revises.then(|| language.pick("revised the charter", "revisou o charter").to_owned())
        );
    };
    let what = match kind {
        Kind::Blocker => language.pick("blocker", "bloqueio"),
        Kind::Decision => language.pick("decision", "decisão"),
        Kind::Approval => language.pick("approval", "aprovação"),
    };
    let done = if language == Language::English { &transition } else { to.in_portuguese() };
    if retired.withholds(context.view, record)? {
        return Ok(Some(format!("{what} {record:.8} {done} {}", placeholder(language))));
    }
    Ok(Some(format!("{what} {record:.8} {done}: \"{}\"", title(context, kind, record)?)))
}
