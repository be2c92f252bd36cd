//! The timelines of a project, a repository and a task.

use malote_api::{
    Code, Op, OpError, OpName, Result,
    input::Id,
    memory::{reach::MemoryReach, relations::WorkEntity},
    tasks::ListTasks,
};
use malote_records::{
    Context, memory,
    memory::{events, events::RecordEvent, reach, reach::MemoryArea},
    tasks,
};
use malote_store::{RecordId, SpaceId, Timestamp, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, JsonSchema)]
pub struct TimelineEvent {
    pub id: u64,
    pub project_id: SpaceId,
    pub repository_id: Option<RecordId>,
    task_id: Option<RecordId>,
    pub agent_key: String,
    entity_type: WorkEntity,
    pub entity_id: RecordId,
    /// Such as TASK_CREATED or ERROR_RESOLVED.
    pub event: String,
    pub created_at: Timestamp,
}

/// The newest `most` events of a task, a repository or the project; oldest first.
pub(super) fn newest(
    view: View<'_>,
    list: Option<RecordId>,
    before: Option<u64>,
    most: usize,
) -> Result<Vec<TimelineEvent>> {
    let show = |event: RecordEvent| TimelineEvent {
        id: event.id,
        project_id: view.space(),
        repository_id: event.repository,
        task_id: event.task,
        agent_key: event.agent,
        entity_type: event.entity,
        entity_id: event.record,
        event: format!("{}_{}", event.entity.name(), event.word.to_uppercase()),
        created_at: event.at,
    };
    Ok(events::newest(view, list, before, most)?.into_iter().map(show).collect())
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
    reach: MemoryReach,
}

impl Period {
    fn events(
        &self,
        context: &Context<'_>,
        area: &MemoryArea,
        task: Option<RecordId>,
    ) -> Result<Vec<TimelineEvent>> {
        let before = self.before.as_deref().map(str::parse).transpose();
        let before = before.map_err(|_| OpError::invalid("before", "is not an event's id"))?;
        let skipped = self.offset.unwrap_or(0);
        let mut events = Vec::new();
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
pub struct ProjectTimeline(Period);

impl Op for ProjectTimeline {
    const NAME: &str = "project_timeline";
    type Output = Vec<TimelineEvent>;
}

pub fn project_timeline(
    context: &Context<'_>,
    ProjectTimeline(period): ProjectTimeline,
) -> Result<Vec<TimelineEvent>> {
    period.events(context, &reach::area_of(&period.reach, context)?, None)
}

/// List the newest events of the repository in repositoryId, oldest first.
#[derive(Deserialize, JsonSchema)]
pub struct RepositoryTimeline(Period);

impl Op for RepositoryTimeline {
    const NAME: &str = "repository_timeline";
    type Output = Vec<TimelineEvent>;
}

pub fn repository_timeline(
    context: &Context<'_>,
    RepositoryTimeline(period): RepositoryTimeline,
) -> Result<Vec<TimelineEvent>> {
    let area = reach::area_of(&period.reach, context)?;
    area.repository.ok_or_else(|| OpError::invalid("repositoryId", "is required"))?;
    period.events(context, &area, None)
}

/// List a task's newest events, oldest first.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskTimeline {
    task_id: Id,
    #[serde(flatten)]
    period: Period,
}

impl Op for TaskTimeline {
    const NAME: &str = "task_timeline";
    type Output = Vec<TimelineEvent>;
}

pub fn task_timeline(context: &Context<'_>, input: TaskTimeline) -> Result<Vec<TimelineEvent>> {
    let area = reach::area_of(&input.period.reach, context)?;
    let mut found = Vec::new();
    for view in area.projects.iter().map(|&project| context.view.of(project)) {
        let task = match tasks::find(view, &input.task_id, "taskId") {
            Err(error) if error.code == Code::NotFound => continue,
            task => task?.id,
        };
        let theirs = memory::row(view, task)?.and_then(|row| row.noted.links.repository);
        found.extend((area.repository.is_none() || area.repository == theirs).then_some(task));
    }
    input.period.events(
        context,
        &area,
        Some(input.task_id.only(found, "taskId", OpName::of::<ListTasks>())?),
    )
}
