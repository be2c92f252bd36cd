//! Timelines: an event for each record that is made, and for each change of its status.
//!
//! An event's id is its millisecond in the total order times 1,000, plus its rank within that
//! millisecond. So ids rise, and devices with the same entries give the same ones.

use malote_store::{Applied, Key, Projection, RecordId, SpaceId, Table, Timestamp, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    edges::{Entity, repository_of},
    reach::{Area, Reach},
    records::{self, Kind, Links, Noted},
    shapes::status_name,
};
use crate::{
    OpError,
    context::Context,
    error::Result,
    features::{checkpoints::Saved, governance, tasks},
    input::Id,
};

/// By task, by repository, or by neither; then by order, and by place in the entry.
const EVENTS: Table<Stored> = Table::new("timeline");
const IDS_A_MILLISECOND: u64 = 1000;

/// A tuple, as there is one for most entries: its entity, id, status, task, repository, agent and time.
#[derive(Serialize, Deserialize)]
struct Stored(Entity, RecordId, String, Option<RecordId>, Option<RecordId>, String, Timestamp);

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    const CREATED: &str = "created";
    let (entry, origin, view) = (applied.entry, &applied.origin, state.view());
    let noted: Vec<Noted> = entry.facts().collect();
    let of = |id| noted.iter().find(|noted| noted.id == id);
    let mut events = Vec::new();
    for moved in
        tasks::moves(entry).filter(|moved| !moved.is_new || moved.to == tasks::Status::Todo)
    {
        let failed = moved.checkpoint.and_then(of).is_some_and(|outcome| outcome.failed);
        let word = if moved.is_new { CREATED } else { status_name(moved.to, failed) };
        let repository = repository_of(view, moved.task, origin)?;
        let links = Links { task: Some(moved.task), repository, ..Links::default() };
        events.push((Entity::Task, moved.task, word, links));
    }
    for saved in entry.facts::<Saved>().filter(|it| of(it.id).is_none()) {
        let links = Links { task: saved.task, ..Links::default() };
        events.push((Entity::Checkpoint, saved.id, CREATED, links));
    }
    for moved in
        entry.facts::<governance::Moved>().filter(|it| it.kind == governance::Kind::Decision)
    {
        let word = if moved.from.is_none() { CREATED } else { moved.to.name() };
        let repository = repository_of(view, moved.record, origin)?;
        let links = of(moved.record).map(|noted| noted.links).unwrap_or_default();
        events.push((Entity::Decision, moved.record, word, Links { repository, ..links }));
    }
    for &Noted { kind, id, links, .. } in &noted {
        let (made, changed) = match kind {
            Kind::Error => (Some(Entity::Error), None),
            Kind::Checkpoint => (Some(Entity::Checkpoint), None),
            Kind::Change => (Some(Entity::Change), None),
            Kind::Session => (Some(Entity::Session), None),
            Kind::Solution => {
                (Some(Entity::Solution), links.about.map(|id| (Entity::Error, id, "resolved")))
            }
            Kind::Closing => (None, links.session.map(|id| (Entity::Session, id, "completed"))),
            _ => (None, None),
        };
        let both = made.map(|entity| (entity, id, CREATED)).into_iter().chain(changed);
        events.extend(both.map(|(entity, id, word)| (entity, id, word, links)));
    }
    for (place, (entity, id, word, Links { task, repository, .. })) in (0u32..).zip(events) {
        let stored =
            Stored(entity, id, word.into(), task, repository, origin.agent.clone(), origin.time);
        for list in [None].into_iter().chain([task, repository].into_iter().filter(Option::is_some))
        {
            state.put(EVENTS, (list, origin.order, place), &stored);
        }
    }
    Ok(())
}

#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct Event {
    pub id: u64,
    pub project_id: SpaceId,
    pub repository_id: Option<RecordId>,
    task_id: Option<RecordId>,
    pub agent_key: String,
    entity_type: Entity,
    pub entity_id: RecordId,
    /// Such as TASK_CREATED or ERROR_RESOLVED.
    pub event: String,
    pub created_at: Timestamp,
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
    let (list, next) = (None::<RecordId>, id / IDS_A_MILLISECOND + 1);
    let last = view.scan(EVENTS, list).backwards().after(Some((list, next))).rows()?.next();
    let last = last.transpose()?.map_or(0, |row| millisecond(&row.key[list.to_bytes().len()..]));
    let rank = usize::try_from(id - last * IDS_A_MILLISECOND).unwrap_or(usize::MAX);
    Ok(within(view, last)?.into_iter().nth(rank).unwrap_or_else(|| next.to_bytes()))
}

/// The newest `most` events of a task, a repository or the project; oldest first.
pub(super) fn newest(
    view: View<'_>,
    list: Option<RecordId>,
    before: Option<u64>,
    most: usize,
) -> Result<Vec<Event>> {
    let start = before.map(|id| bound(view, id)).transpose()?;
    let rows = view.scan(EVENTS, list).backwards().after(start.as_deref().map(|key| (list, key)));
    let (mut events, mut peers) = (Vec::new(), Vec::new());
    for row in rows.rows()?.take(most) {
        let mut row = row?;
        let key = row.key.split_off(list.to_bytes().len());
        if peers.binary_search(&key).is_err() {
            peers = within(view, millisecond(&key))?;
        }
        let rank = peers.partition_point(|peer| *peer < key) as u64;
        let Stored(entity, id, word, task_id, repository_id, agent_key, created_at) = row.value;
        events.push(Event {
            id: millisecond(&key).saturating_mul(IDS_A_MILLISECOND).saturating_add(rank),
            project_id: view.space(),
            repository_id,
            task_id,
            agent_key,
            entity_type: entity,
            entity_id: id,
            event: format!("{}_{}", entity.name(), word.to_uppercase()),
            created_at,
        });
    }
    events.reverse();
    Ok(events)
}

#[derive(Deserialize, JsonSchema)]
struct Period {
    /// Defaults to 30.
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<usize>,
    /// How many of the newest to leave out.
    #[schemars(range(max = 20000))]
    offset: Option<usize>,
    /// Only events before the one with this id.
    #[schemars(extend("x-digits" = true))]
    before: Option<String>,
    #[serde(flatten)]
    reach: Reach,
}

impl Period {
    fn events(
        &self,
        context: &Context<'_>,
        area: &Area,
        task: Option<RecordId>,
    ) -> Result<Vec<Event>> {
        let before = self.before.as_deref().map(str::parse).transpose();
        let before = before.map_err(|_| OpError::invalid("before", "is not an event's id"))?;
        let (skipped, mut events) = (self.offset.unwrap_or(0), Vec::new());
        let most = skipped + self.limit.unwrap_or(30);
        for &project in &area.projects {
            events.extend(newest(
                context.view.of(project),
                task.or(area.repository),
                before,
                most,
            )?);
        }
        events.sort_by_key(|event| event.id);
        Ok(events
            .drain(events.len().saturating_sub(most)..events.len().saturating_sub(skipped))
            .collect())
    }
}

/// List the project's newest events, oldest first.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ProjectTimeline(Period);

pub(super) fn project_timeline(
    context: &Context<'_>,
    ProjectTimeline(period): ProjectTimeline,
) -> Result<Vec<Event>> {
    period.events(context, &period.reach.area(context)?, None)
}

/// List the newest events of the repository in repositoryId, oldest first.
#[derive(Deserialize, JsonSchema)]
pub(super) struct RepositoryTimeline(Period);

pub(super) fn repository_timeline(
    context: &Context<'_>,
    RepositoryTimeline(period): RepositoryTimeline,
) -> Result<Vec<Event>> {
    let area = period.reach.area(context)?;
    area.repository.ok_or_else(|| OpError::invalid("repositoryId", "is required"))?;
    period.events(context, &area, None)
}

/// List a task's newest events, oldest first.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct TaskTimeline {
    task_id: Id,
    #[serde(flatten)]
    period: Period,
}

pub(super) fn task_timeline(context: &Context<'_>, input: TaskTimeline) -> Result<Vec<Event>> {
    let (area, mut found) = (input.period.reach.area(context)?, Vec::new());
    for view in area.projects.iter().map(|&project| context.view.of(project)) {
        let task = match tasks::find(view, &input.task_id, "taskId") {
            Err(error) if error.code == "not_found" => continue,
            task => task?.id,
        };
        let theirs = records::row(view, task)?.and_then(|row| row.noted.links.repository);
        found.extend((area.repository.is_none() || area.repository == theirs).then_some(task));
    }
    input.period.events(context, &area, Some(input.task_id.only(found, "taskId", "list_tasks")?))
}
