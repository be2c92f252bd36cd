//! Records as Jatobá Brain's tools give them. Each function gives none for a record of another kind.

use malote_store::{Origin, RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{
    records::{self, Details, Kind, Links, Object, Row},
    shelves,
};
use crate::{
    OpError,
    context::Context,
    error::Result,
    features::{
        checkpoints, governance,
        tasks::{self, Priority, Status, TaskRow},
    },
};

/// What every record has.
#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Head {
    pub id: RecordId,
    pub project_id: SpaceId,
    pub repository_id: Option<RecordId>,
    pub task_id: Option<RecordId>,
    pub session_id: Option<RecordId>,
    pub agent_key: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl Head {
    pub(super) fn new(context: &Context<'_>, id: RecordId, links: Links, time: Timestamp) -> Self {
        Self {
            id,
            project_id: context.view.space(),
            repository_id: links.repository,
            task_id: links.task,
            session_id: links.session,
            agent_key: None,
            created_at: time,
            updated_at: time,
        }
    }

    fn of(context: &Context<'_>, Row { origin, noted }: &Row) -> Self {
        let agent_key = Some(noted.worker.as_ref().unwrap_or(&origin.agent).clone());
        Self { agent_key, ..Self::new(context, noted.id, noted.links, origin.time) }
    }

    fn changed(self, by: Option<&Origin>) -> Self {
        Self { updated_at: by.map_or(self.updated_at, |by| by.time.max(self.updated_at)), ..self }
    }
}

pub(super) trait Shape: Serialize {
    fn head(&self) -> &Head;
}

macro_rules! shapes {
    ($($shape:ty),*) => {$(
        impl Shape for $shape {
            fn head(&self) -> &Head {
                &self.head
            }
        }
    )*};
}
shapes!(Memory, Trouble, Solution, Task, Decision, Checkpoint, Session, Change);

/// For a record that was just written, or that a caller's id was matched to.
pub(super) fn required<T>(shown: Result<Option<T>>) -> Result<T> {
    shown?.ok_or_else(|| OpError::internal("a record has no row"))
}

fn read(context: &Context<'_>, id: RecordId, kind: Kind) -> Result<Option<(Row, Details)>> {
    let row = records::row(context.view, id)?.filter(|row| row.noted.kind == kind);
    row.map(|row| row.details(context).map(|details| (row, details))).transpose()
}

fn latest(context: &Context<'_>, kind: Kind, link: RecordId) -> Result<Option<(Row, Details)>> {
    let row = shelves::latest(context.view, kind, link)?;
    row.map(|row| row.details(context).map(|details| (row, details))).transpose()
}

fn metadata_with_files(details: &Details) -> Object {
    let paths: Vec<_> = details.files.iter().map(|file| &file.path).collect();
    details.metadata.clone().into_iter().chain([("files".into(), json!(paths))]).collect()
}

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Memory {
    #[serde(flatten)]
    pub head: Head,
    pub memory_type: String,
    pub title: Option<String>,
    pub content: String,
    pub importance: u8,
    pub tags: Vec<String>,
    pub source: String,
    metadata: Object,
    supersedes: Option<RecordId>,
    superseded_by: Option<RecordId>,
    pub retired_at: Option<Timestamp>,
    retired_reason: Option<String>,
}

pub(crate) fn memory(context: &Context<'_>, id: RecordId) -> Result<Option<Memory>> {
    let Some((row, details)) = read(context, id, Kind::Memory)? else { return Ok(None) };
    let (by, retired) = records::retirement(context.view, id)?.unzip();
    let reason = retired.as_ref().map(|retired| context.view.read(retired.reason)).transpose()?;
    Ok(Some(Memory {
        head: Head::of(context, &row).changed(by.as_ref()),
        memory_type: details.label.unwrap_or_else(|| "GENERAL".into()),
        title: details.title,
        content: details.text,
        importance: row.noted.importance,
        tags: details.tags,
        source: details.source.unwrap_or_else(|| "agent".into()),
        metadata: details.metadata,
        supersedes: row.noted.links.about,
        superseded_by: retired.and_then(|retired| retired.successor),
        retired_at: by.map(|by| by.time),
        retired_reason: reason.flatten().flatten(),
    }))
}

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Trouble {
    #[serde(flatten)]
    pub head: Head,
    pub title: String,
    pub error_text: String,
    pub cause: Option<String>,
    /// The latest.
    pub solution: Option<String>,
    pub status: String,
    metadata: Object,
}

pub(crate) fn error(context: &Context<'_>, id: RecordId) -> Result<Option<Trouble>> {
    let Some((row, details)) = read(context, id, Kind::Error)? else { return Ok(None) };
    let (solved, solution) = latest(context, Kind::Solution, id)?.unzip();
    let solved = solved.map(|solved| solved.origin);
    let is_outdated = solved.as_ref().is_some_and(|by| by.order != row.origin.order);
    Ok(Some(Trouble {
        head: Head::of(context, &row).changed(solved.as_ref()),
        metadata: metadata_with_files(&details),
        title: details.title.unwrap_or_else(|| details.text.clone()),
        error_text: details.text,
        cause: details.cause,
        status: details
            .label
            .filter(|_| !is_outdated)
            .unwrap_or_else(|| if solved.is_some() { "resolved" } else { "open" }.into()),
        solution: solution.map(|solution| solution.text),
    }))
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Solution {
    #[serde(flatten)]
    head: Head,
    error_id: Option<RecordId>,
    solution: String,
    result: Option<String>,
    metadata: Object,
}

pub(super) fn solution(context: &Context<'_>, id: RecordId) -> Result<Option<Solution>> {
    Ok(read(context, id, Kind::Solution)?.map(|(row, details)| Solution {
        head: Head::of(context, &row),
        error_id: row.noted.links.about,
        metadata: metadata_with_files(&details),
        solution: details.text,
        result: details.effect,
    }))
}

pub(super) fn current_solution(context: &Context<'_>, id: RecordId) -> Result<Option<Solution>> {
    if records::is_forgotten(context.view, id)? { Ok(None) } else { solution(context, id) }
}

#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct Task {
    #[serde(flatten)]
    pub head: Head,
    parent_task_id: Option<RecordId>,
    pub title: String,
    description: Option<String>,
    pub summary: Option<String>,
    /// One of: pending, running, blocked, completed, failed, cancelled.
    pub status: &'static str,
    priority: u8,
    started_at: Option<Timestamp>,
    finished_at: Option<Timestamp>,
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    lease: Option<tasks::ShownLease>,
    pub metadata: Object,
}

/// The outcome that closed a task, or that came after what did.
fn outcome(context: &Context<'_>, task: &TaskRow) -> Result<Option<Row>> {
    let last = shelves::latest(context.view, Kind::Outcome, task.id)?;
    Ok(last.filter(|last| task.life.status.is_closed() && Some(last.origin.order) >= task.life.by))
}

pub(super) fn status_name(status: Status, failed: bool) -> &'static str {
    match status {
        Status::Todo => "pending",
        Status::InProgress => "running",
        Status::Blocked if failed => "failed",
        Status::Blocked | Status::InReview => "blocked",
        Status::Done => "completed",
        Status::Cancelled => "cancelled",
    }
}

pub(super) fn status_of(context: &Context<'_>, task: &TaskRow) -> Result<&'static str> {
    Ok(status_name(task.life.status, outcome(context, task)?.is_some_and(|row| row.noted.failed)))
}

pub(super) fn task(context: &Context<'_>, id: RecordId) -> Result<Option<Task>> {
    let Some(row) = tasks::row(context.view, id)? else { return Ok(None) };
    let (task, owner) = (tasks::show(context, &row)?, tasks::last_claimant(context.view, id)?);
    let (noted, details) = read(context, id, Kind::Task)?.map(|(row, it)| (row.noted, it)).unzip();
    let links = noted.as_ref().map(|noted| noted.links).unwrap_or_default();
    let outcome = outcome(context, &row)?;
    let ending = outcome.as_ref().map(|row| row.details(context)).transpose()?;
    let closing = outcome.as_ref().map(|row| row.noted.id).or(row.life.checkpoint);
    let closing = closing.map(|id| checkpoints::get(context, id)).transpose()?.flatten();

    let mut metadata = details.unwrap_or_default().metadata;
    if let Some(ending) = &ending {
        metadata.extend(ending.metadata.clone());
        metadata.insert("pending".into(), json!(ending.pending));
        metadata.insert("filesChanged".into(), json!(ending.files));
    }
    let [input_tokens, output_tokens] = ending.map(|ending| ending.tokens).unwrap_or_default();
    let (priority, started_at) = (task.contract.priority, owner.as_ref().map(|owner| owner.time));
    Ok(Some(Task {
        head: Head {
            task_id: Some(id),
            agent_key: owner.map(|owner| owner.agent),
            updated_at: task.closed_at.or(started_at).unwrap_or(task.created_at),
            ..Head::new(context, id, links, task.created_at)
        },
        parent_task_id: links.about,
        title: task.contract.title,
        description: task.contract.description,
        summary: closing.map(|checkpoint| checkpoint.summary).or(task.status_reason),
        status: status_name(task.status, outcome.is_some_and(|row| row.noted.failed)),
        priority: noted
            .map(|noted| noted.importance)
            .filter(|&number| Priority::of_number(number) == priority)
            .unwrap_or(priority.number()),
        started_at,
        finished_at: task.closed_at,
        input_tokens,
        output_tokens,
        lease: task.lease,
        metadata,
    }))
}

#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct Decision {
    #[serde(flatten)]
    pub head: Head,
    pub title: String,
    pub decision: String,
    pub reason: Option<String>,
    pub consequences: Option<String>,
    pub status: String,
    metadata: Object,
    #[serde(skip)]
    holds: bool,
}

pub(super) fn decision(context: &Context<'_>, id: RecordId) -> Result<Option<Decision>> {
    if governance::Kind::Decision.get(context.view, id)?.is_none() {
        return Ok(None);
    }
    let (decision, own) = (governance::decision(context, id)?, read(context, id, Kind::Decision)?);
    let head = own.as_ref().map(|(row, _)| Head::of(context, row)).unwrap_or_else(|| Head {
        agent_key: Some(decision.proposed_by.clone()),
        ..Head::new(context, id, Links::default(), decision.created_at)
    });
    let details = own.map(|(_, details)| details).unwrap_or_default();
    let label = details.label.clone().filter(|_| decision.version == 0);
    let is_rejection = label
        .as_ref()
        .is_some_and(|word| ["rejected", "rejeitada"].contains(&word.to_lowercase().as_str()));
    Ok(Some(Decision {
        head: Head { updated_at: decision.updated_at, ..head },
        metadata: metadata_with_files(&details),
        title: decision.title,
        decision: decision.body,
        reason: decision.source.note,
        consequences: details.effect,
        holds: is_rejection || !governance::is_retired(context.view, id)?,
        status: label.unwrap_or_else(|| decision.status.name().into()),
    }))
}

/// None for one that is revoked or superseded. One that was recorded as rejected says what not to do, and stays.
pub(super) fn current_decision(context: &Context<'_>, id: RecordId) -> Result<Option<Decision>> {
    Ok(decision(context, id)?.filter(|decision| decision.holds))
}

#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct Checkpoint {
    #[serde(flatten)]
    pub head: Head,
    pub title: String,
    pub summary: String,
    pub next_step: String,
    #[serde(skip)]
    pub sequel: checkpoints::Sequel,
    commit_hash: Option<String>,
    branch: Option<String>,
    tests: Object,
    metadata: Object,
}

/// None too for one that only holds a task's summary.
pub(super) fn checkpoint(context: &Context<'_>, id: RecordId) -> Result<Option<Checkpoint>> {
    let own = records::row(context.view, id)?;
    let is_outcome = own.as_ref().is_some_and(|row| row.noted.kind == Kind::Outcome);
    let Some(saved) = checkpoints::get(context, id)?.filter(|_| !is_outcome) else {
        return Ok(None);
    };
    let saved = checkpoints::as_it_stands(context, saved)?;
    let details = own.as_ref().map(|row| row.details(context)).transpose()?.unwrap_or_default();
    let links = Links { task: saved.task_id, ..own.map(|row| row.noted.links).unwrap_or_default() };
    let first_line = || format!("{:.120}", saved.summary.lines().next().unwrap_or_default());
    Ok(Some(Checkpoint {
        title: saved.human_summary.unwrap_or_else(first_line),
        head: Head {
            agent_key: Some(saved.agent),
            ..Head::new(context, id, links, saved.created_at)
        },
        summary: saved.summary,
        next_step: saved.next_step,
        sequel: saved.sequel,
        commit_hash: details.commit,
        branch: details.branch,
        tests: details.tests,
        metadata: details.metadata,
    }))
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Session {
    #[serde(flatten)]
    pub head: Head,
    title: Option<String>,
    /// Either active or completed.
    status: &'static str,
    summary: Option<String>,
    started_at: Timestamp,
    pub finished_at: Option<Timestamp>,
    pub metadata: Object,
}

pub(crate) fn session(context: &Context<'_>, id: RecordId) -> Result<Option<Session>> {
    let Some((row, details)) = read(context, id, Kind::Session)? else { return Ok(None) };
    let (closed, closing) = latest(context, Kind::Closing, id)?.unzip();
    let (closed, mut metadata) = (closed.map(|row| row.origin), details.metadata);
    if let Some(closing) = &closing {
        metadata.extend(closing.metadata.clone());
        metadata.insert("pending".into(), json!(closing.pending));
    }
    Ok(Some(Session {
        head: Head { session_id: Some(id), ..Head::of(context, &row).changed(closed.as_ref()) },
        title: details.title,
        status: if closed.is_some() { "completed" } else { "active" },
        summary: closing.map(|closing| closing.text),
        started_at: row.origin.time,
        finished_at: closed.map(|by| by.time),
        metadata,
    }))
}

/// Without its summary, if the memory that was made of that is forgotten.
pub(super) fn current_session(context: &Context<'_>, id: RecordId) -> Result<Option<Session>> {
    let closing = shelves::latest(context.view, Kind::Closing, id)?;
    let is_forgotten =
        closing.map_or(Ok(false), |row| records::is_forgotten(context.view, row.noted.id))?;
    Ok(session(context, id)?
        .map(|it| Session { summary: it.summary.filter(|_| !is_forgotten), ..it }))
}

#[derive(Serialize)]
pub(super) struct Change {
    pub head: Head,
    pub details: Details,
}

pub(super) fn change(context: &Context<'_>, id: RecordId) -> Result<Option<Change>> {
    let found = read(context, id, Kind::Change)?;
    Ok(found.map(|(row, details)| Change { head: Head::of(context, &row), details }))
}

/// Which of a project's records are wanted.
#[derive(Clone, Default, Serialize, serde::Deserialize)]
pub(super) struct Narrowing {
    pub repository: Option<RecordId>,
    pub task: Option<RecordId>,
    pub agent: Option<String>,
}

pub(super) type Show<T> = fn(&Context<'_>, RecordId) -> Result<Option<T>>;

impl Narrowing {
    /// How many records may be passed over in looking for a few.
    const MOST_PASSED: usize = 2000;

    pub fn newest<T: Shape>(
        &self,
        context: &Context<'_>,
        kind: Kind,
        most: usize,
        show: Show<T>,
    ) -> Result<Vec<T>> {
        if let Some(task) = self.task.filter(|_| kind == Kind::Task) {
            return self.first_of(context, kind, [Ok(task)].into_iter(), most, show);
        }
        let ids = shelves::newest_ids(context.view, kind, self.task.or(self.repository))?;
        self.first_of(context, kind, ids, most, show)
    }

    /// The first `most` of these records that are wanted. The caller is told if the search gives up.
    pub fn first_of<T: Shape>(
        &self,
        context: &Context<'_>,
        kind: Kind,
        ids: impl Iterator<Item = malote_store::Result<RecordId>>,
        most: usize,
        show: Show<T>,
    ) -> Result<Vec<T>> {
        let is_wanted = |shape: &T| {
            let head = shape.head();
            self.repository.is_none_or(|id| head.repository_id == Some(id))
                && self.agent.as_ref().is_none_or(|agent| head.agent_key.as_ref() == Some(agent))
        };

        let mut found = Vec::new();
        for (read, id) in ids.enumerate() {
            if found.len() == most {
                break;
            }
            if read == most.saturating_add(Self::MOST_PASSED) {
                let kind = format!("{kind:?}").to_lowercase();
                context.note(format!(
                    "Only the newest {read} {kind} records were searched; older ones may match too."
                ));
                break;
            }
            found.extend(show(context, id?)?.filter(is_wanted));
        }
        Ok(found)
    }
}
