//! A task as callers see it.

use crate::features::imports;
use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Reopening, Shelf, Status, TaskRow,
    contract::Contract,
    facts::Action,
    lease::{Lease, ShownLease},
    lifecycle::STEPS,
    overlap::Intent,
    row,
};
use crate::{
    OpError,
    context::Context,
    error::Result,
    features::{
        fields,
        library::inputs::{self, Input},
    },
    input::short,
};

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Task {
    pub id: RecordId,
    project_id: SpaceId,
    #[serde(flatten)]
    pub contract: Contract,
    pub status: Status,
    /// Stays after the lease has expired.
    pub assignee: Option<String>,
    pub lease_until: Option<Timestamp>,
    /// Null unless a lease is running.
    pub lease: Option<ShownLease>,
    /// Whether anyone may claim it now.
    pub ready: bool,
    pub version: u64,
    pub created_at: Timestamp,
    pub blocked_reason: Option<String>,
    pub completion_checkpoint_id: Option<RecordId>,
    pub work_intent: Option<Intent>,
    pub required_inputs: Vec<Input>,
    /// For one that is blocked, in review, done or cancelled: who made it so, and when.
    pub closed_by: Option<String>,
    pub closed_at: Option<Timestamp>,
    /// Why it is blocked, in review or cancelled.
    pub status_reason: Option<String>,
    pub reviewer: Option<String>,
    /// For one that is open again: who sent it back, unblocked or reopened it, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reopened: Vec<Reopening>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<imports::Mark>,
}

pub(crate) fn show(context: &Context<'_>, task: &TaskRow) -> Result<Task> {
    let (view, life) = (context.view, &task.life);
    let lease = Lease::of(view, task)?;
    let running = lease.as_ref().filter(|lease| context.now < lease.until);
    let (required_inputs, status_reason) =
        (inputs::of_task(context, task.id)?, context.optional_text(life.reason)?);
    let closing = life
        .by
        .filter(|_| life.status.is_closed())
        .map(|by| view.require(STEPS, (task.id, by)))
        .transpose()?;
    Ok(Task {
        imported: imports::mark(view, task.id)?,
        id: task.id,
        project_id: view.space(),
        contract: Contract::read(view, task.id)?,
        status: life.status,
        assignee: lease.as_ref().map(|lease| lease.claim.origin.agent.clone()),
        lease_until: lease.as_ref().map(|lease| lease.until),
        lease: running.map(|lease| lease.show(context)).transpose()?,
        ready: running.is_none()
            && !life.status.is_closed()
            && !task.waiting
            && required_inputs.iter().all(Input::is_available),
        version: task.version(),
        created_at: task.created.map(|(_, time)| time).unwrap_or_default(),
        blocked_reason: status_reason.clone().filter(|_| life.status == Status::Blocked),
        status_reason,
        required_inputs,
        closed_by: closing.as_ref().map(|step| step.origin.agent.clone()),
        closed_at: closing.as_ref().map(|step| step.origin.time),
        reviewer: closing.and_then(|step| {
            if let Action::Submit { reviewer, .. } | Action::Restore { reviewer, .. } = step.action
            {
                reviewer
            } else {
                None
            }
        }),
        reopened: Reopening::of(context, task)?,
        completion_checkpoint_id: life.checkpoint.filter(|_| life.status == Status::Done),
        work_intent: life.intent.map(|prose| view.read(prose)).transpose()?.flatten(),
    })
}

/// For an id that a table gave.
pub(crate) fn show_id(context: &Context<'_>, id: RecordId) -> Result<Task> {
    show(
        context,
        &row(context.view, id)?
            .ok_or_else(|| OpError::internal(format!("task {id} has no row")))?,
    )
}

/// Such as `1a2b3c4d "Fix the login"`.
pub(crate) fn label(context: &Context<'_>, id: RecordId) -> Result<String> {
    Ok(format!("{} \"{}\"", short(id), fields::title(context.view, &context.view.record(id)?)?))
}

/// How many tasks there are, and all of them.
pub(crate) fn newest_first<'a>(
    context: &'a Context<'_>,
) -> Result<(u64, impl Iterator<Item = Result<Task>> + 'a)> {
    let ids = Shelf::All.scan(context.view).backwards().values()?;
    Ok((Shelf::All.count(context.view)?, ids.map(|id| show_id(context, id?))))
}

/// The tasks in progress whose lease has expired.
pub(crate) fn lapsed(context: &Context<'_>) -> Result<Vec<TaskRow>> {
    let mut tasks = Vec::new();
    for id in Shelf::Status(Status::InProgress).scan(context.view).backwards().all()? {
        if let Some(task) = row(context.view, id)?
            && Lease::active(context, &task)?.is_none()
        {
            tasks.push(task);
        }
    }
    Ok(tasks)
}

pub(crate) fn is_held(context: &Context<'_>, task: &TaskRow) -> Result<bool> {
    Ok(Lease::active(context, task)?.is_some())
}

pub(crate) fn newest_on(context: &Context<'_>, shelf: Shelf, most: usize) -> Result<Vec<Task>> {
    shelf
        .scan(context.view)
        .backwards()
        .take(most)?
        .into_iter()
        .map(|id| show_id(context, id))
        .collect()
}

/// The tasks that nothing stops but a required input that is missing or archived.
pub(crate) fn lacking_inputs(context: &Context<'_>) -> Result<Vec<TaskRow>> {
    let mut tasks = Vec::new();
    for id in inputs::requiring(context.view)? {
        let task =
            row(context.view, id)?.filter(|task| !task.life.status.is_closed() && !task.waiting);
        tasks.extend(task.filter(|_| inputs::check(context, id).is_err()));
    }
    Ok(tasks)
}

/// How often a task was reopened.
pub(crate) fn reopenings(context: &Context<'_>, task: RecordId) -> Result<usize> {
    let steps = context.view.scan(STEPS, task).all()?;
    Ok(steps
        .iter()
        .filter(|step| {
            step.took_effect()
                && matches!(
                    step.action,
                    Action::Reopen { .. } | Action::Restore { from: Some(_), to: Status::Todo, .. }
                )
        })
        .count())
}
