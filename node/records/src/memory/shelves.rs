//! The lists of records that are not retired: of each kind, in the project and under each record
//! that they are linked to.

use malote_store::{Projection, RecordId, Result, Scan, State, Table, View};

use super::records::{Links, MemoryKind, MemoryRow, row};
use crate::{
    checkpoints,
    governance::{GovernedKind, GovernedShelf},
    sorted_rows::{CountedScan, SortedRows},
    tasks::{self, TaskShelf},
};

/// By kind, link and order.
const SHELVES: SortedRows<RecordId> = SortedRows::new("memory.shelves", "memory.counts");
/// These hold memories alone: by repository, importance and order.
const BY_IMPORTANCE: Table<RecordId> = Table::new("memory.importance");
const BY_DIGEST: Table<RecordId> = Table::new("memory.digests");
/// By session and position, which devices that were apart may both have used.
const BY_POSITION: Table<(u32, RecordId)> = Table::new("memory.positions");

fn under(links: &[Option<RecordId>]) -> impl Iterator<Item = Option<RecordId>> {
    [None].into_iter().chain(links.iter().copied().filter(Option::is_some))
}

pub(super) fn put(
    state: &mut Projection<'_>,
    MemoryRow { origin, noted }: &MemoryRow,
) -> Result<()> {
    let id = noted.id;
    let Links { repository, task, session, about } = noted.links;
    for link in under(&[repository, task, session, about]) {
        SHELVES.put(state, (noted.kind as u8, link), (origin.order, id), &id)?;
    }
    if let Some(digest) = noted.digest {
        state.put(BY_DIGEST, (u32::from(digest), id), &id);
        for link in under(&[repository]) {
            state.put(BY_IMPORTANCE, (link, noted.importance, origin.order, id), &id);
        }
    }
    if let Some((session, position)) = session.zip(noted.position) {
        state.put(BY_POSITION, (session, position, id), &(position, id));
    }
    Ok(())
}

pub(super) fn remove(
    state: &mut Projection<'_>,
    MemoryRow { origin, noted }: &MemoryRow,
) -> Result<()> {
    let id = noted.id;
    let Links { repository, task, session, about } = noted.links;
    for link in under(&[repository, task, session, about]) {
        SHELVES.remove(state, (noted.kind as u8, link), (origin.order, id))?;
    }
    if let Some(digest) = noted.digest {
        state.remove(BY_DIGEST, (u32::from(digest), id));
        for link in under(&[repository]) {
            state.remove(BY_IMPORTANCE, (link, noted.importance, origin.order, id));
        }
    }
    if let Some((session, position)) = session.zip(noted.position) {
        state.remove(BY_POSITION, (session, position, id));
    }
    Ok(())
}

pub fn scan(view: View<'_>, kind: MemoryKind, link: Option<RecordId>) -> Scan<'_, RecordId, State> {
    SHELVES.scan(view, (kind as u8, link))
}

pub fn listed(view: View<'_>, kind: MemoryKind) -> Result<CountedScan<'_>> {
    Ok((count(view, kind, None)?, scan(view, kind, None)))
}

/// The last record of a kind that is linked to another.
pub fn latest(view: View<'_>, kind: MemoryKind, link: RecordId) -> Result<Option<MemoryRow>> {
    let id = scan(view, kind, Some(link)).backwards().first()?;
    Ok(id.map(|id| row(view, id)).transpose()?.flatten())
}

/// With no link, the tasks, decisions and checkpoints are all of the project's, whatever made them.
pub fn newest_ids<'a>(
    view: View<'a>,
    kind: MemoryKind,
    link: Option<RecordId>,
) -> Result<impl Iterator<Item = Result<RecordId>> + 'a> {
    let is_task = link.map(|id| tasks::row(view, id)).transpose()?.flatten().is_some();
    let shelf = match (kind, link) {
        (MemoryKind::Task, None) => TaskShelf::All.scan(view),
        (MemoryKind::Decision, None) => GovernedKind::Decision.scan(view, GovernedShelf::All),
        (MemoryKind::Checkpoint, _) if link.is_none() || is_task => checkpoints::scan(view, link),
        _ => scan(view, kind, link),
    };
    shelf.backwards().values()
}

pub fn count(view: View<'_>, kind: MemoryKind, link: Option<RecordId>) -> Result<u64> {
    match (kind, link) {
        (MemoryKind::Task, None) => TaskShelf::All.count(view),
        (MemoryKind::Decision, None) => GovernedKind::Decision.count(view, GovernedShelf::All),
        (MemoryKind::Checkpoint, None) => {
            Ok(checkpoints::count(view)?.saturating_sub(count(view, MemoryKind::Outcome, None)?))
        }
        _ => SHELVES.count(view, (kind as u8, link)),
    }
}

pub fn most_important(view: View<'_>, repository: Option<RecordId>) -> Scan<'_, RecordId, State> {
    view.scan(BY_IMPORTANCE, repository).backwards()
}

pub(super) fn with_digest(view: View<'_>, digest: u16) -> Result<Vec<RecordId>> {
    view.scan(BY_DIGEST, u32::from(digest)).all()
}

pub(super) fn next_position(view: View<'_>, session: RecordId) -> Result<u32> {
    let last = view.scan(BY_POSITION, session).backwards().first()?;
    Ok(last.map_or(0, |(position, _)| position.saturating_add(1)))
}

pub fn at_position(view: View<'_>, session: RecordId, position: u32) -> Result<Vec<RecordId>> {
    let found = view.scan(BY_POSITION, (session, position)).take(4)?;
    Ok(found.into_iter().map(|(_, id)| id).collect())
}
