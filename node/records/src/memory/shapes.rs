//! Records as the memory operations give them. Each function gives none for a record of another
//! kind.

use malote_api::{
    OpError, Result,
    memory::{
        JsonObject,
        shapes::{
            Memory, MemoryDecision, MemoryHead, MemorySession, MemoryTaskStatus, RecordedError,
            Solution,
        },
    },
    tasks::TaskStatus,
};
use malote_store::{RecordId, Timestamp};
use serde_json::json;

use super::{
    records::{self, Details, Links, MemoryKind, MemoryRow},
    shelves,
};
use crate::{
    Context,
    governance::{self, GovernedKind},
    tasks::TaskRow,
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

pub fn head_of(context: &Context<'_>, MemoryRow { origin, noted }: &MemoryRow) -> MemoryHead {
    let agent_key = Some(noted.worker.as_ref().unwrap_or(&origin.agent).clone());
    MemoryHead { agent_key, ..new_head(context, noted.id, noted.links, origin.time) }
}

/// For a record that was just written, or that a caller's id was matched to.
pub fn required<T>(shown: Result<Option<T>>) -> Result<T> {
    shown?.ok_or_else(|| OpError::internal("a record has no row"))
}

/// A record of this kind, with what was typed for it.
pub fn read(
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

/// A task's status as `recall` and the timelines word it. The timelines' fold stores these words.
pub(super) fn memory_status(status: TaskStatus, failed: bool) -> MemoryTaskStatus {
    match status {
        TaskStatus::Todo => MemoryTaskStatus::Pending,
        TaskStatus::InProgress => MemoryTaskStatus::Running,
        TaskStatus::Blocked if failed => MemoryTaskStatus::Failed,
        TaskStatus::Blocked | TaskStatus::InReview => MemoryTaskStatus::Blocked,
        TaskStatus::Done => MemoryTaskStatus::Completed,
        TaskStatus::Cancelled => MemoryTaskStatus::Cancelled,
    }
}

pub fn task_status(context: &Context<'_>, task: &TaskRow) -> Result<MemoryTaskStatus> {
    let has_failed = outcome(context, task)?.is_some_and(|row| row.noted.failed);
    Ok(memory_status(task.life.status, has_failed))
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
    Ok(Some(MemoryDecision {
        head: MemoryHead { updated_at: decision.updated_at, ..head },
        metadata: metadata_with_files(&details),
        title: decision.title,
        decision: decision.body,
        reason: decision.source.note,
        consequences: details.effect,
        status: label.unwrap_or_else(|| decision.status.name().into()),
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
