//! Projects, tasks, decisions, checkpoints and changes as Jatobá Brain's tools give them. Each
//! function gives none for a record of another kind.

use malote_api::{
    Result,
    memory::shapes::{MemoryCheckpoint, MemoryDecision, MemoryHead, MemoryTask},
    projects::WorkspaceProject,
    tasks::contract::Priority,
};
use malote_records::{
    Context, checkpoints,
    memory::{
        records::{self, Details, Links, MemoryKind},
        shapes::{decision, head_of, new_head, outcome, read, task_status},
    },
    projects::{self, workspaces},
    tasks,
};
use malote_store::RecordId;
use malote_views::standing::decisions;
use serde::Serialize;
use serde_json::json;

pub fn project(context: &Context<'_>) -> Result<WorkspaceProject> {
    let project = projects::show(context)?;
    let address = workspaces::address(context.view)?;
    Ok(WorkspaceProject {
        id: project.id,
        workspace_id: address.workspace_id(),
        workspace_slug: address.workspace,
        name: project.name,
        slug: address.slug,
        description: Some(project.objective).filter(|text| !text.is_empty()),
        status: "active".to_owned(),
        created_at: project.created_at,
        updated_at: project.updated_at,
    })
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
        status: task_status(context, &row)?,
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

/// None too for one that no longer holds.
pub fn current_decision(context: &Context<'_>, id: RecordId) -> Result<Option<MemoryDecision>> {
    if decisions::is_current(context, id)? { decision(context, id) } else { Ok(None) }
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
        commit_hash: details.commit,
        branch: details.branch,
        tests: details.tests,
        metadata: details.metadata,
    }))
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
