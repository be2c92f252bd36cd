//! Making, editing and reading tasks.

use malote_api::{
    Result,
    error::check_version,
    page::ListPage,
    tasks::{
        CreateTask, GetTask, GetTaskEvents, ListTasks, Task, TaskEvent, TaskStatus, TaskWithSource,
        UpdateTaskContract,
    },
};
use malote_base::Language;
use malote_store::{Key, RecordId, Row};

use super::{
    contract,
    facts::{TaskAction, TaskCreated, TaskEdited},
    fold::{TaskShelf, find},
    holding::held_tasks,
    lifecycle::{STEPS, TaskStep},
    show::{lacking_inputs, lapsed, show, show_id},
};
use crate::{Context, Writing, checkpoints, imports};

pub fn list_tasks(
    context: &Context<'_>,
    ListTasks { status, ready, mine, paging }: ListTasks,
) -> Result<ListPage<Task>> {
    if mine {
        let held = held_tasks(context)?
            .into_iter()
            .filter(|task| !ready && status.is_none_or(|status| status == task.life.status));
        let rows = held.map(|task| Row { key: task.rank(TaskShelf::All), value: task });
        return paging.page_of(context, rows.collect(), |task| show(context, &task));
    }
    let view = context.view;
    let after = paging.after()?;
    let shelf =
        if ready { TaskShelf::Ready } else { status.map_or(TaskShelf::All, TaskShelf::Status) };
    let shelved = shelf.scan(view).after(after.as_deref()).rows()?;
    if !ready {
        return paging.page(context, shelf.count(view)?, shelved, |id| show_id(context, id));
    }
    // A task whose lease has run out is ready too, though no entry says so.
    let lacking = lacking_inputs(context)?;
    let is_lacking = |id| lacking.iter().any(|task| task.id == id);
    let wants = |wanted| status.is_none_or(|status| status == wanted);
    let expired = if wants(TaskStatus::InProgress) { lapsed(context)? } else { Vec::new() };
    let expired = expired.into_iter().filter(|task| !task.waiting && !is_lacking(task.id));
    let mut rows: Vec<_> = expired
        .map(|task| Row { key: (shelf, task.rank(shelf).as_slice()).to_bytes(), value: task.id })
        .collect();
    let total = rows.len() as u64
        + if wants(TaskStatus::Todo) {
            shelf.count(view)?
                - lacking.iter().filter(|task| task.life.status == TaskStatus::Todo).count() as u64
        } else {
            0
        };
    rows.retain(|row| after.as_ref().is_none_or(|after| row.key > *after));
    for row in shelved
        .filter(|row| !row.as_ref().is_ok_and(|row| is_lacking(row.value)))
        .take(if wants(TaskStatus::Todo) { paging.limit() + 1 } else { 0 })
    {
        rows.push(row?);
    }
    rows.sort_by(|a, b| a.key.cmp(&b.key));
    paging.page(context, total, rows.into_iter().map(Ok), |id| show_id(context, id))
}

pub fn get_task(context: &Context<'_>, input: GetTask) -> Result<TaskWithSource> {
    let mut task = show(context, &find(context.view, &input.task_id, "taskId")?)?;
    task.imported = None;
    Ok(TaskWithSource { imported: imports::source(context.view, task.id)?, task })
}

pub fn create_task(
    context: &Context<'_>,
    writing: &mut Writing,
    input: CreateTask,
) -> Result<RecordId> {
    let task = writing.new_id();
    contract::draft_terms(context, writing, task, Some(input.title), input.terms)?;
    writing.fact(&TaskCreated { task });
    Ok(task)
}

pub fn update_task_contract(
    context: &Context<'_>,
    writing: &mut Writing,
    input: UpdateTaskContract,
) -> Result<RecordId> {
    let task = find(context.view, &input.task_id, "taskId")?;
    check_version("task", input.expected_version, task.version())?;
    if contract::draft_terms(context, writing, task.id, input.title, input.terms)? {
        writing.fact(&TaskEdited { task: task.id });
    }
    Ok(task.id)
}

pub fn get_task_events(context: &Context<'_>, input: GetTaskEvents) -> Result<Vec<TaskEvent>> {
    let task_id = find(context.view, &input.task_id, "taskId")?.id;
    let is_event = |step: &TaskStep| {
        step.took_effect()
            && !matches!(
                step.action,
                TaskAction::Claim { takeover: None, .. }
                    | TaskAction::Release { .. }
                    | TaskAction::Restore { from: None, .. }
            )
    };
    let events = context
        .view
        .scan(STEPS, task_id)
        .values()?
        .filter(|step| step.as_ref().map_or(true, is_event));
    input.window.list(context, events, |step| {
        let note = match step.action {
            TaskAction::Claim { takeover: Some(note), .. }
            | TaskAction::Block { reason: note, .. }
            | TaskAction::Submit { reason: note, .. }
            | TaskAction::Cancel { reason: note, .. }
            | TaskAction::Approve { note, .. }
            | TaskAction::Restore { note: Some(note), .. }
            | TaskAction::Reopen { note, .. } => context.text(note)?,
            TaskAction::Finish { checkpoint, .. } => checkpoints::get(context, checkpoint)?
                .map(|found| found.summary)
                .unwrap_or_default(),
            _ => String::new(),
        };
        let (from_status, to_status, checkpoint_id) = match step.action {
            TaskAction::Restore { from: Some(from), to, checkpoint, .. } => (from, to, checkpoint),
            _ => (step.from, step.after.status, step.after.checkpoint),
        };
        Ok(TaskEvent {
            id: match step.action {
                TaskAction::Restore { event: Some(id), .. } => id,
                _ => RecordId::derived("task event", &(task_id, step.origin.order)),
            },
            project_id: context.view.space(),
            task_id,
            action: step.action.verb(Language::English).to_owned(),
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
