//! Records as Jatobá Brain's tools give them. Each function gives none for a record of another kind.

use malote_api::{
    OpError, Result,
    memory::{
        JsonObject,
        shapes::{
            Memory, MemoryCheckpoint, MemoryDecision, MemoryHead, MemorySession, MemoryTask,
            RecordedError, Solution,
        },
    },
    tasks::{TaskStatus, contract::Priority},
};
use malote_store::{RecordId, Timestamp};
use serde::Serialize;
use serde_json::json;

use super::{
    records::{self, Details, Links, MemoryKind, MemoryRow},
    shelves,
};
use crate::{
    Context, checkpoints,
    governance::{self, GovernedKind},
    tasks::{self, TaskRow},
};

pub fn new_head(context: &Context<'_>, id: RecordId, links: Links, time: Timestamp) -> MemoryHead {
    MemoryHead {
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

fn head_of(context: &Context<'_>, MemoryRow { origin, noted }: &MemoryRow) -> MemoryHead {
    let agent_key = Some(noted.worker.as_ref().unwrap_or(&origin.agent).clone());
    MemoryHead { agent_key, ..new_head(context, noted.id, noted.links, origin.time) }
}

pub trait Shape: Serialize {
    fn head(&self) -> &MemoryHead;
}

macro_rules! shapes {
    ($($shape:ty),*) => {$(
        impl Shape for $shape {
            fn head(&self) -> &MemoryHead {
                &self.head
            }
        }
    )*};
}
shapes!(
    Memory,
    RecordedError,
    Solution,
    MemoryTask,
    MemoryDecision,
    MemoryCheckpoint,
    MemorySession,
    MemoryChange
);

/// For a record that was just written, or that a caller's id was matched to.
pub fn required<T>(shown: Result<Option<T>>) -> Result<T> {
    shown?.ok_or_else(|| OpError::internal("a record has no row"))
}

fn read(
    context: &Context<'_>,
    id: RecordId,
    kind: MemoryKind,
) -> Result<Option<(MemoryRow, Details)>> {
    let row = records::row(context.view, id)?.filter(|row| row.noted.kind == kind);
    row.map(|row| row.details(context).map(|details| (row, details))).transpose()
}

fn latest(
    context: &Context<'_>,
    kind: MemoryKind,
    link: RecordId,
) -> Result<Option<(MemoryRow, Details)>> {
    let row = shelves::latest(context.view, kind, link)?;
    row.map(|row| row.details(context).map(|details| (row, details))).transpose()
}

fn metadata_with_files(details: &Details) -> JsonObject {
    let paths: Vec<_> = details.files.iter().map(|file| &file.path).collect();
    details.metadata.clone().into_iter().chain([("files".into(), json!(paths))]).collect()
}

pub fn memory(context: &Context<'_>, id: RecordId) -> Result<Option<Memory>> {
    let Some((row, details)) = read(context, id, MemoryKind::Memory)? else { return Ok(None) };
    let (by, retired) = records::retirement(context.view, id)?.unzip();
    let reason = retired.as_ref().map(|retired| context.view.read(retired.reason)).transpose()?;
    Ok(Some(Memory {
        head: head_of(context, &row).changed(by.as_ref()),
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

pub fn error(context: &Context<'_>, id: RecordId) -> Result<Option<RecordedError>> {
    let Some((row, details)) = read(context, id, MemoryKind::Error)? else { return Ok(None) };
    let (solved, solution) = latest(context, MemoryKind::Solution, id)?.unzip();
    let solved = solved.map(|solved| solved.origin);
    let is_outdated = solved.as_ref().is_some_and(|by| by.order != row.origin.order);
    Ok(Some(RecordedError {
        head: head_of(context, &row).changed(solved.as_ref()),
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

pub fn solution(context: &Context<'_>, id: RecordId) -> Result<Option<Solution>> {
    Ok(read(context, id, MemoryKind::Solution)?.map(|(row, details)| Solution {
        head: head_of(context, &row),
        error_id: row.noted.links.about,
        metadata: metadata_with_files(&details),
        solution: details.text,
        result: details.effect,
    }))
}

pub fn current_solution(context: &Context<'_>, id: RecordId) -> Result<Option<Solution>> {
    if records::is_forgotten(context.view, id)? { Ok(None) } else { solution(context, id) }
}

/// The outcome that closed a task, or that came after what did.
pub fn outcome(context: &Context<'_>, task: &TaskRow) -> Result<Option<MemoryRow>> {
    let last = shelves::latest(context.view, MemoryKind::Outcome, task.id)?;
    Ok(last.filter(|last| task.life.status.is_closed() && Some(last.origin.order) >= task.life.by))
}

pub fn status_name(status: TaskStatus, failed: bool) -> &'static str {
    match status {
        TaskStatus::Todo => "pending",
        TaskStatus::InProgress => "running",
        TaskStatus::Blocked if failed => "failed",
        TaskStatus::Blocked | TaskStatus::InReview => "blocked",
        TaskStatus::Done => "completed",
        TaskStatus::Cancelled => "cancelled",
    }
}

pub fn task(context: &Context<'_>, id: RecordId) -> Result<Option<MemoryTask>> {
    let Some(row) = tasks::row(context.view, id)? else { return Ok(None) };
    let task = tasks::show(context, &row)?;
    let owner = tasks::last_claimant(context.view, id)?;
    let (noted, details) =
        read(context, id, MemoryKind::Task)?.map(|(row, it)| (row.noted, it)).unzip();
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
    let priority = task.contract.priority;
    let started_at = owner.as_ref().map(|owner| owner.time);
    Ok(Some(MemoryTask {
        head: MemoryHead {
            task_id: Some(id),
            agent_key: owner.map(|owner| owner.agent),
            updated_at: task.closed_at.or(started_at).unwrap_or(task.created_at),
            ..new_head(context, id, links, task.created_at)
        },
        parent_task_id: links.about,
        title: task.contract.title,
        description: task.contract.description,
        summary: closing.map(|checkpoint| checkpoint.summary).or(task.status_reason),
        status: status_name(task.status, outcome.is_some_and(|row| row.noted.failed)).to_owned(),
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

pub fn decision(context: &Context<'_>, id: RecordId) -> Result<Option<MemoryDecision>> {
    if GovernedKind::Decision.get(context.view, id)?.is_none() {
        return Ok(None);
    }
    let decision = governance::decision(context, id)?;
    let own = read(context, id, MemoryKind::Decision)?;
    let head = own.as_ref().map(|(row, _)| head_of(context, row)).unwrap_or_else(|| MemoryHead {
        agent_key: Some(decision.proposed_by.clone()),
        ..new_head(context, id, Links::default(), decision.created_at)
    });
    let details = own.map(|(_, details)| details).unwrap_or_default();
    let label = details.label.clone().filter(|_| decision.version == 0);
    let is_rejection = label
        .as_ref()
        .is_some_and(|word| ["rejected", "rejeitada"].contains(&word.to_lowercase().as_str()));
    Ok(Some(MemoryDecision {
        head: MemoryHead { updated_at: decision.updated_at, ..head },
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
pub fn current_decision(context: &Context<'_>, id: RecordId) -> Result<Option<MemoryDecision>> {
    Ok(decision(context, id)?.filter(|decision| decision.holds))
}

/// None too for one that only holds a task's summary.
pub fn checkpoint(context: &Context<'_>, id: RecordId) -> Result<Option<MemoryCheckpoint>> {
    let own = records::row(context.view, id)?;
    let is_outcome = own.as_ref().is_some_and(|row| row.noted.kind == MemoryKind::Outcome);
    let Some(saved) = checkpoints::get(context, id)?.filter(|_| !is_outcome) else {
        return Ok(None);
    };
    let saved = checkpoints::as_it_stands(context, saved)?;
    let details = own.as_ref().map(|row| row.details(context)).transpose()?.unwrap_or_default();
    let links = Links { task: saved.task_id, ..own.map(|row| row.noted.links).unwrap_or_default() };
    let first_line = || format!("{:.120}", saved.summary.lines().next().unwrap_or_default());
    Ok(Some(MemoryCheckpoint {
        title: saved.human_summary.unwrap_or_else(first_line),
        head: MemoryHead {
            agent_key: Some(saved.agent),
            ..new_head(context, id, links, saved.created_at)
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

pub fn session(context: &Context<'_>, id: RecordId) -> Result<Option<MemorySession>> {
    let Some((row, details)) = read(context, id, MemoryKind::Session)? else { return Ok(None) };
    let (closed, closing) = latest(context, MemoryKind::Closing, id)?.unzip();
    let closed = closed.map(|row| row.origin);
    let mut metadata = details.metadata;
    if let Some(closing) = &closing {
        metadata.extend(closing.metadata.clone());
        metadata.insert("pending".into(), json!(closing.pending));
    }
    Ok(Some(MemorySession {
        head: MemoryHead {
            session_id: Some(id),
            ..head_of(context, &row).changed(closed.as_ref())
        },
        title: details.title,
        status: if closed.is_some() { "completed" } else { "active" }.to_owned(),
        summary: closing.map(|closing| closing.text),
        started_at: row.origin.time,
        finished_at: closed.map(|by| by.time),
        metadata,
    }))
}

/// Without its summary, if the memory that was made of that is forgotten.
pub fn current_session(context: &Context<'_>, id: RecordId) -> Result<Option<MemorySession>> {
    let closing = shelves::latest(context.view, MemoryKind::Closing, id)?;
    let is_forgotten =
        closing.map_or(Ok(false), |row| records::is_forgotten(context.view, row.noted.id))?;
    Ok(session(context, id)?
        .map(|it| MemorySession { summary: it.summary.filter(|_| !is_forgotten), ..it }))
}

#[derive(Serialize)]
pub struct MemoryChange {
    pub head: MemoryHead,
    pub details: Details,
}

pub fn change(context: &Context<'_>, id: RecordId) -> Result<Option<MemoryChange>> {
    let found = read(context, id, MemoryKind::Change)?;
    Ok(found.map(|(row, details)| MemoryChange { head: head_of(context, &row), details }))
}

/// Which of a project's records are wanted.
#[derive(Clone, Default, Serialize, serde::Deserialize)]
pub struct Narrowing {
    pub repository: Option<RecordId>,
    pub task: Option<RecordId>,
    pub agent: Option<String>,
}

pub type Show<T> = fn(&Context<'_>, RecordId) -> Result<Option<T>>;

impl Narrowing {
    /// How many records may be passed over in looking for a few.
    const MOST_PASSED: usize = 2000;

    pub fn newest<T: Shape>(
        &self,
        context: &Context<'_>,
        kind: MemoryKind,
        most: usize,
        show: Show<T>,
    ) -> Result<Vec<T>> {
        if let Some(task) = self.task.filter(|_| kind == MemoryKind::Task) {
            return self.first_of(context, kind, [Ok(task)].into_iter(), most, show);
        }
        let ids = shelves::newest_ids(context.view, kind, self.task.or(self.repository))?;
        self.first_of(context, kind, ids, most, show)
    }

    /// The first `most` of these records that are wanted. The caller is told if the search gives up.
    pub fn first_of<T: Shape>(
        &self,
        context: &Context<'_>,
        kind: MemoryKind,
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
