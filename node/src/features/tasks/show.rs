//! A task as callers see it.

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Shelf, Status, TaskRow,
    contract::{self, Contract},
    lease::{Lease, ShownLease},
    overlap::Intent,
    row,
};
use crate::{OpError, context::Context, error::Result, input::short};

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
    lease_until: Option<Timestamp>,
    /// Null unless a lease is running.
    pub lease: Option<ShownLease>,
    /// Whether anyone may claim it now.
    pub ready: bool,
    version: u64,
    created_at: Timestamp,
    pub blocked_reason: Option<String>,
    pub completion_checkpoint_id: Option<RecordId>,
    pub work_intent: Option<Intent>,
}

pub(crate) fn show(context: &Context<'_>, task: &TaskRow) -> Result<Task> {
    let (view, life) = (context.view, &task.life);
    let lease = Lease::of(view, task)?;
    let running = lease.as_ref().filter(|lease| context.now < lease.until);
    Ok(Task {
        id: task.id,
        project_id: view.space(),
        contract: Contract::read(view, task.id)?,
        status: life.status,
        assignee: lease.as_ref().map(|lease| lease.claim.origin.agent.clone()),
        lease_until: lease.as_ref().map(|lease| lease.until),
        lease: running.map(|lease| lease.show(context)).transpose()?,
        ready: running.is_none() && !life.status.is_closed() && !task.waiting,
        version: task.version(),
        created_at: task.created.map(|(_, time)| time).unwrap_or_default(),
        blocked_reason: context.optional_text(life.reason)?,
        completion_checkpoint_id: life.checkpoint.filter(|_| life.status == Status::Done),
        work_intent: life.intent.map(|prose| view.read(prose)).transpose()?.flatten(),
    })
}

/// For an id that a table gave.
pub(super) fn show_id(context: &Context<'_>, id: RecordId) -> Result<Task> {
    show(
        context,
        &row(context.view, id)?
            .ok_or_else(|| OpError::internal(format!("task {id} has no row")))?,
    )
}

/// Such as `1a2b3c4d "Fix the login"`.
pub(crate) fn label(context: &Context<'_>, id: RecordId) -> Result<String> {
    Ok(format!("{} \"{}\"", short(id), contract::title(context.view, &context.view.record(id)?)?))
}

/// How many tasks there are, and all of them.
pub(crate) fn newest_first<'a>(
    context: &'a Context<'_>,
) -> Result<(u64, impl Iterator<Item = Result<Task>> + 'a)> {
    let ids = Shelf::All.scan(context.view).backwards().values()?;
    Ok((Shelf::All.count(context.view)?, ids.map(|id| show_id(context, id?))))
}

/// Of the newest `most` tasks in progress, those whose lease has expired.
pub(crate) fn lapsed(context: &Context<'_>, most: usize) -> Result<Vec<TaskRow>> {
    let mut tasks = Vec::new();
    for id in Shelf::Status(Status::InProgress).scan(context.view).backwards().take(most)? {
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
