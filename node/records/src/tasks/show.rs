//! A task as callers see it.

use malote_api::{
    OpError, Result,
    input::short,
    library::RequiredInput,
    tasks::{Task, TaskStatus},
};
use malote_store::RecordId;

use super::{
    contract,
    facts::TaskAction,
    fold::{TaskRow, TaskShelf, row},
    lease::Lease,
    lifecycle::STEPS,
    reopening,
};
use crate::{Context, fields, imports, library::inputs};

pub fn show(context: &Context<'_>, task: &TaskRow) -> Result<Task> {
    let view = context.view;
    let life = &task.life;
    let lease = Lease::of(view, task)?;
    let running = lease.as_ref().filter(|lease| context.now < lease.until);
    let required_inputs = inputs::of_task(context, task.id)?;
    let status_reason = context.optional_text(life.reason)?;
    let closing = life
        .by
        .filter(|_| life.status.is_closed())
        .map(|by| view.require(STEPS, (task.id, by)))
        .transpose()?;
    Ok(Task {
        imported: imports::mark(view, task.id)?,
        id: task.id,
        project_id: view.space(),
        contract: contract::read_contract(view, task.id)?,
        status: life.status,
        assignee: lease.as_ref().map(|lease| lease.claim.origin.agent.clone()),
        lease_until: lease.as_ref().map(|lease| lease.until),
        lease: running.map(|lease| lease.show(context)).transpose()?,
        ready: running.is_none()
            && !life.status.is_closed()
            && !task.waiting
            && required_inputs.iter().all(RequiredInput::is_available),
        version: task.version(),
        created_at: task.created.map(|(_, time)| time).unwrap_or_default(),
        blocked_reason: status_reason.clone().filter(|_| life.status == TaskStatus::Blocked),
        status_reason,
        required_inputs,
        closed_by: closing.as_ref().map(|step| step.origin.agent.clone()),
        closed_at: closing.as_ref().map(|step| step.origin.time),
        reviewer: closing.and_then(|step| {
            if let TaskAction::Submit { reviewer, .. } | TaskAction::Restore { reviewer, .. } =
                step.action
            {
                reviewer
            } else {
                None
            }
        }),
        reopened: reopening::reopenings_of(context, task)?,
        completion_checkpoint_id: life.checkpoint.filter(|_| life.status == TaskStatus::Done),
        work_intent: life.intent.map(|prose| view.read(prose)).transpose()?.flatten(),
    })
}

/// For an id that a table gave.
pub fn show_id(context: &Context<'_>, id: RecordId) -> Result<Task> {
    show(
        context,
        &row(context.view, id)?
            .ok_or_else(|| OpError::internal(format!("task {id} has no row")))?,
    )
}

/// Such as `1a2b3c4d "Fix the login"`.
pub fn label(context: &Context<'_>, id: RecordId) -> Result<String> {
    Ok(format!("{} \"{}\"", short(id), fields::title(context.view, &context.view.record(id)?)?))
}

/// How many tasks there are, and all of them.
pub(crate) fn newest_first<'a>(
    context: &'a Context<'_>,
) -> Result<(u64, impl Iterator<Item = Result<Task>> + 'a)> {
    let ids = TaskShelf::All.scan(context.view).backwards().values()?;
    Ok((TaskShelf::All.count(context.view)?, ids.map(|id| show_id(context, id?))))
}

/// The tasks in progress whose lease has expired.
pub fn lapsed(context: &Context<'_>) -> Result<Vec<TaskRow>> {
    let mut tasks = Vec::new();
    for id in TaskShelf::Status(TaskStatus::InProgress).scan(context.view).backwards().all()? {
        if let Some(task) = row(context.view, id)?
            && Lease::active(context, &task)?.is_none()
        {
            tasks.push(task);
        }
    }
    Ok(tasks)
}

pub fn is_held(context: &Context<'_>, task: &TaskRow) -> Result<bool> {
    Ok(Lease::active(context, task)?.is_some())
}

pub fn newest_on(context: &Context<'_>, shelf: TaskShelf, most: usize) -> Result<Vec<Task>> {
    shelf
        .scan(context.view)
        .backwards()
        .take(most)?
        .into_iter()
        .map(|id| show_id(context, id))
        .collect()
}

/// The tasks that nothing stops but a required input that is missing or archived.
pub fn lacking_inputs(context: &Context<'_>) -> Result<Vec<TaskRow>> {
    let mut tasks = Vec::new();
    for id in inputs::requiring(context.view)? {
        let task =
            row(context.view, id)?.filter(|task| !task.life.status.is_closed() && !task.waiting);
        tasks.extend(task.filter(|_| inputs::check(context, id).is_err()));
    }
    Ok(tasks)
}

/// How often a task was reopened.
pub fn reopenings(context: &Context<'_>, task: RecordId) -> Result<usize> {
    let steps = context.view.scan(STEPS, task).all()?;
    Ok(steps
        .iter()
        .filter(|step| {
            step.took_effect()
                && matches!(
                    step.action,
                    TaskAction::Reopen { .. }
                        | TaskAction::Restore { from: Some(_), to: TaskStatus::Todo, .. }
                )
        })
        .count())
}
