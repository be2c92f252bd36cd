//! Timelines: an event for each record that is made, and for each change of its status.
//!
//! An event's id is its millisecond in the total order times 1,000, plus its rank within that
//! millisecond. So ids rise, and devices with the same entries give the same ones.

use malote_api::{Result, memory::relations::WorkEntity, tasks::TaskStatus};
use malote_store::{Applied, Key, Projection, RecordId, Table, Timestamp, View};
use serde::{Deserialize, Serialize};

use super::{
    edges::repository_of,
    records::{Links, MemoryKind, Noted},
    shapes::memory_status,
};
use crate::{
    checkpoints::CheckpointSaved,
    governance::{self, GovernedKind},
    tasks,
};

/// By task, by repository, or by neither; then by order, and by place in the entry.
const EVENTS: Table<StoredEvent> = Table::new("timeline");
const IDS_A_MILLISECOND: u64 = 1000;

/// A tuple, as there is one for most entries: its entity, id, status, task, repository, agent and
/// time.
#[derive(Serialize, Deserialize)]
struct StoredEvent(
    WorkEntity,
    RecordId,
    String,
    Option<RecordId>,
    Option<RecordId>,
    String,
    Timestamp,
);

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    const CREATED: &str = "created";
    let entry = applied.entry;
    let origin = &applied.origin;
    let view = state.view();
    let noted: Vec<Noted> = entry.facts().collect();
    let of = |id| noted.iter().find(|noted| noted.id == id);
    let mut events = Vec::new();
    for moved in tasks::moves(entry).filter(|moved| !moved.is_new || moved.to == TaskStatus::Todo) {
        let failed = moved.checkpoint.and_then(of).is_some_and(|outcome| outcome.failed);
        let word = if moved.is_new { CREATED } else { memory_status(moved.to, failed).name() };
        let repository = repository_of(view, moved.task, origin)?;
        let links = Links { task: Some(moved.task), repository, ..Links::default() };
        events.push((WorkEntity::Task, moved.task, word, links));
    }
    for saved in entry.facts::<CheckpointSaved>().filter(|it| of(it.id).is_none()) {
        let links = Links { task: saved.task, ..Links::default() };
        events.push((WorkEntity::Checkpoint, saved.id, CREATED, links));
    }
    for moved in entry.facts::<governance::Moved>().filter(|it| it.kind == GovernedKind::Decision) {
        let word = if moved.from.is_none() { CREATED } else { moved.to.name() };
        let repository = repository_of(view, moved.record, origin)?;
        let links = of(moved.record).map(|noted| noted.links).unwrap_or_default();
        events.push((WorkEntity::Decision, moved.record, word, Links { repository, ..links }));
    }
    for &Noted { kind, id, links, .. } in &noted {
        let (made, changed) = match kind {
            MemoryKind::Error => (Some(WorkEntity::Error), None),
            MemoryKind::Checkpoint => (Some(WorkEntity::Checkpoint), None),
            MemoryKind::Change => (Some(WorkEntity::Change), None),
            MemoryKind::Session => (Some(WorkEntity::Session), None),
            MemoryKind::Solution => (
                Some(WorkEntity::Solution),
                links.about.map(|id| (WorkEntity::Error, id, "resolved")),
            ),
            MemoryKind::Closing => {
                (None, links.session.map(|id| (WorkEntity::Session, id, "completed")))
            }
            _ => (None, None),
        };
        let both = made.map(|entity| (entity, id, CREATED)).into_iter().chain(changed);
        events.extend(both.map(|(entity, id, word)| (entity, id, word, links)));
    }
    for (place, (entity, id, word, Links { task, repository, .. })) in (0u32..).zip(events) {
        let stored = StoredEvent(
            entity,
            id,
            word.into(),
            task,
            repository,
            origin.agent.clone(),
            origin.time,
        );
        for list in [None].into_iter().chain([task, repository].into_iter().filter(Option::is_some))
        {
            state.put(EVENTS, (list, origin.order, place), &stored);
        }
    }
    Ok(())
}

/// A record was made, or its status changed.
pub struct RecordEvent {
    pub id: u64,
    pub entity: WorkEntity,
    pub record: RecordId,
    /// `created`, or its new status.
    pub word: String,
    pub task: Option<RecordId>,
    pub repository: Option<RecordId>,
    pub agent: String,
    pub at: Timestamp,
}

/// The keys of the project's events in one millisecond, less their list.
fn within(view: View<'_>, millisecond: u64) -> Result<Vec<Vec<u8>>> {
    let list = None::<RecordId>;
    let rows = view.scan(EVENTS, (list, millisecond)).rows()?;
    rows.map(|row| Ok(row?.key.split_off(list.to_bytes().len()))).collect()
}

fn millisecond(key: &[u8]) -> u64 {
    key.first_chunk().copied().map_or(0, u64::from_be_bytes)
}

/// The key before which events have a lesser id.
fn bound(view: View<'_>, id: u64) -> Result<Vec<u8>> {
    let list = None::<RecordId>;
    let next = id / IDS_A_MILLISECOND + 1;
    let last = view.scan(EVENTS, list).backwards().after(Some((list, next))).rows()?.next();
    let last = last.transpose()?.map_or(0, |row| millisecond(&row.key[list.to_bytes().len()..]));
    let rank = usize::try_from(id - last * IDS_A_MILLISECOND).unwrap_or(usize::MAX);
    Ok(within(view, last)?.into_iter().nth(rank).unwrap_or_else(|| next.to_bytes()))
}

/// The newest `most` events of a task, a repository or the project; oldest first.
pub fn newest(
    view: View<'_>,
    list: Option<RecordId>,
    before: Option<u64>,
    most: usize,
) -> Result<Vec<RecordEvent>> {
    let start = before.map(|id| bound(view, id)).transpose()?;
    let rows = view.scan(EVENTS, list).backwards().after(start.as_deref().map(|key| (list, key)));
    let mut events = Vec::new();
    let mut peers = Vec::new();
    for row in rows.rows()?.take(most) {
        let mut row = row?;
        let key = row.key.split_off(list.to_bytes().len());
        if peers.binary_search(&key).is_err() {
            peers = within(view, millisecond(&key))?;
        }
        let rank = peers.partition_point(|peer| *peer < key) as u64;
        let id = millisecond(&key).saturating_mul(IDS_A_MILLISECOND).saturating_add(rank);
        let StoredEvent(entity, record, word, task, repository, agent, at) = row.value;
        events.push(RecordEvent { id, entity, record, word, task, repository, agent, at });
    }
    events.reverse();
    Ok(events)
}
