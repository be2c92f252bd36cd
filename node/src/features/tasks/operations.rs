use malote_store::{Key, RecordId, Row, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Shelf, Status, Task, claims,
    contract::{Terms, Title},
    facts::{Action, Created, Edited},
    find, held_tasks, lacking_inputs, lapsed,
    lifecycle::{STEPS, Step},
    review,
    show::{show, show_id},
};
use crate::{
    Operation,
    context::{Context, Writing},
    error::{Result, check_version},
    features::{checkpoints, imports},
    input::Id,
    page::{Page, Paging, Window},
};

pub(crate) fn operations() -> Vec<Operation> {
    vec![
        Operation::read("list_tasks", list_tasks).daily(),
        Operation::read("get_task", get_task).daily(),
        Operation::write("create_task", create_task, show_id).daily(),
        Operation::write("update_task_contract", update_task_contract, show_id),
        Operation::write("claim_task", claims::claim_task, claims::claimed_task)
            .racing(claims::forget_claim)
            .daily(),
        Operation::write("release_task", claims::release_task, show_id).daily(),
        Operation::write("request_review", review::request_review, show_id),
        Operation::write("approve_task", review::approve_task, show_id).finishing_tasks(),
        Operation::write("cancel_task", review::cancel_task, show_id),
        Operation::write("reopen_task", claims::reopen_task, show_id),
        Operation::read("get_task_events", get_task_events),
    ]
}

/// List the project's tasks, oldest first.
#[derive(Deserialize, JsonSchema)]
struct ListTasks {
    status: Option<Status>,
    /// Only those that can be claimed now, the most urgent first.
    #[serde(default)]
    ready: bool,
    /// Only those that you hold.
    #[serde(default)]
    mine: bool,
    #[serde(flatten)]
    paging: Paging,
}

fn list_tasks(
    context: &Context<'_>,
    ListTasks { status, ready, mine, paging }: ListTasks,
) -> Result<Page<Task>> {
    if mine {
        let held = held_tasks(context)?
            .into_iter()
            .filter(|task| !ready && status.is_none_or(|status| status == task.life.status));
        let rows = held.map(|task| Row { key: task.rank(Shelf::All), value: task });
        return paging.page_of(context, rows.collect(), |task| show(context, &task));
    }
    let (view, after) = (context.view, paging.after()?);
    let shelf = if ready { Shelf::Ready } else { status.map_or(Shelf::All, Shelf::Status) };
    let shelved = shelf.scan(view).after(after.as_deref()).rows()?;
    if !ready {
        return paging.page(context, shelf.count(view)?, shelved, |id| show_id(context, id));
    }
    // A task whose lease has run out is ready too, though no entry says so.
    let lacking = lacking_inputs(context)?;
    let is_lacking = |id| lacking.iter().any(|task| task.id == id);
    let wants = |wanted| status.is_none_or(|status| status == wanted);
    let expired = if wants(Status::InProgress) { lapsed(context)? } else { Vec::new() };
    let expired = expired.into_iter().filter(|task| !task.waiting && !is_lacking(task.id));
    let mut rows: Vec<_> = expired
        .map(|task| Row { key: (shelf, task.rank(shelf).as_slice()).to_bytes(), value: task.id })
        .collect();
    let total = rows.len() as u64
        + if wants(Status::Todo) {
            shelf.count(view)?
                - lacking.iter().filter(|task| task.life.status == Status::Todo).count() as u64
        } else {
            0
        };
    rows.retain(|row| after.as_ref().is_none_or(|after| row.key > *after));
    for row in shelved
        .filter(|row| !row.as_ref().is_ok_and(|row| is_lacking(row.value)))
        .take(if wants(Status::Todo) { paging.limit() + 1 } else { 0 })
    {
        rows.push(row?);
    }
    rows.sort_by(|a, b| a.key.cmp(&b.key));
    paging.page(context, total, rows.into_iter().map(Ok), |id| show_id(context, id))
}

/// Get a task: its contract, its status and who holds it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetTask {
    task_id: Id,
}

#[derive(Serialize, JsonSchema)]
struct Whole {
    #[serde(flatten)]
    task: Task,
    /// With its comments and its other fields, if it was imported.
    #[serde(skip_serializing_if = "Option::is_none")]
    imported: Option<imports::Source>,
}

fn get_task(context: &Context<'_>, input: GetTask) -> Result<Whole> {
    let mut task = show(context, &find(context.view, &input.task_id, "taskId")?)?;
    task.imported = None;
    Ok(Whole { imported: imports::source(context.view, task.id)?, task })
}

/// Add a task to the project.
#[derive(Deserialize, JsonSchema)]
struct CreateTask {
    title: Title,
    #[serde(flatten)]
    terms: Terms,
}

fn create_task(
    context: &Context<'_>,
    writing: &mut Writing,
    input: CreateTask,
) -> Result<RecordId> {
    let task = writing.new_id();
    input.terms.draft(context, writing, task, Some(input.title))?;
    writing.fact(&Created { task });
    Ok(task)
}

/// Edit a task's title, description, priority, criteria, dependencies, inputs or outputs. A list
/// replaces the old one, and a null description clears it. Needs no lease.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct UpdateTaskContract {
    task_id: Id,
    title: Option<Title>,
    #[serde(flatten)]
    terms: Terms,
    expected_version: Option<u64>,
}

fn update_task_contract(
    context: &Context<'_>,
    writing: &mut Writing,
    input: UpdateTaskContract,
) -> Result<RecordId> {
    let task = find(context.view, &input.task_id, "taskId")?;
    check_version("task", input.expected_version, task.version())?;
    if input.terms.draft(context, writing, task.id, input.title)? {
        writing.fact(&Edited { task: task.id });
    }
    Ok(task.id)
}

/// List when a task was blocked, sent to review, finished, cancelled, reopened or taken over, by
/// whom and why.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetTaskEvents {
    task_id: Id,
    #[serde(flatten)]
    window: Window,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TaskEvent {
    id: RecordId,
    project_id: SpaceId,
    task_id: RecordId,
    /// One of: blocked, finished, sent to review, approved, cancelled, reopened, took over.
    action: &'static str,
    from_status: Status,
    to_status: Status,
    agent: String,
    device: String,
    note: String,
    checkpoint_id: Option<RecordId>,
    created_at: Timestamp,
}

fn get_task_events(context: &Context<'_>, input: GetTaskEvents) -> Result<Vec<TaskEvent>> {
    let task_id = find(context.view, &input.task_id, "taskId")?.id;
    let is_event = |step: &Step| {
        step.took_effect()
            && !matches!(
                step.action,
                Action::Claim { takeover: None, .. }
                    | Action::Release { .. }
                    | Action::Restore { from: None, .. }
            )
    };
    let events = context
        .view
        .scan(STEPS, task_id)
        .values()?
        .filter(|step| step.as_ref().map_or(true, is_event));
    input.window.list(context, events, |step| {
        let note = match step.action {
            Action::Claim { takeover: Some(note), .. }
            | Action::Block { reason: note, .. }
            | Action::Submit { reason: note, .. }
            | Action::Cancel { reason: note, .. }
            | Action::Approve { note, .. }
            | Action::Restore { note: Some(note), .. }
            | Action::Reopen { note, .. } => context.text(note)?,
            Action::Finish { checkpoint, .. } => checkpoints::get(context, checkpoint)?
                .map(|found| found.summary)
                .unwrap_or_default(),
            _ => String::new(),
        };
        let (from_status, to_status, checkpoint_id) = match step.action {
            Action::Restore { from: Some(from), to, checkpoint, .. } => (from, to, checkpoint),
            _ => (step.from, step.after.status, step.after.checkpoint),
        };
        Ok(TaskEvent {
            id: match step.action {
                Action::Restore { event: Some(id), .. } => id,
                _ => RecordId::derived("task event", &(task_id, step.origin.order)),
            },
            project_id: context.view.space(),
            task_id,
            action: step.action.verb(crate::Language::English),
            from_status,
            to_status,
            device: context.device_name(step.origin.device)?,
            agent: step.origin.agent,
            note,
            checkpoint_id,
            created_at: step.origin.time,
        })
    })
}
