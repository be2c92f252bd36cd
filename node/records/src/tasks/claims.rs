//! Taking a task, and the ways of letting it go.

use malote_api::{
    Code, OpError, Phrase, Result,
    error::check_version,
    hint,
    input::short,
    tasks::{
        ListTasks, TaskStatus,
        claims::{ClaimTask, ClaimedTask, ReleaseTask, ReopenTask, Transition, TransitionKind},
    },
};
use malote_store::{Draft, Order, RecordId};

use super::{
    facts::{Renewed, TaskAction, TaskStepped},
    fold::{self, TaskRow, find, row},
    holding,
    lease::{DEFAULT_SECONDS, Lease},
    overlap::overlaps,
    show::{self, show},
};
use crate::{Context, Writing, context, library::inputs, workflow};

/// Tells the caller from a holder that has its name.
fn holder(context: &Context<'_>, lease: &Lease<'_>) -> Result<String> {
    let origin = &lease.claim.origin;
    let namesake = (origin.device, origin.agent.as_str()) == (context.device, context.agent);
    Ok(lease.holder(context)? + if namesake { " (in another session or worktree)" } else { "" })
}

fn lease_held(context: &Context<'_>, task: RecordId, lease: &Lease<'_>) -> Result<OpError> {
    Ok(OpError::new(
        Code::LeaseHeld,
        format!(
            "task {} is held by {} until {}",
            short(task),
            holder(context, lease)?,
            lease.until
        ),
        hint!(
            "Pick a ready task from {}; or, if the holder has stopped, claim {}.",
            ListTasks;
            Phrase::WithTakeover
        ),
    ))
}

pub(super) fn check_open(task: &TaskRow) -> Result<()> {
    if task.life.status.is_closed() {
        let message = format!("task {} is {}", short(task.id), task.life.status.name());
        return Err(OpError::new(
            Code::TaskClosed,
            message,
            hint!("Reopen it first, with {}.", ReopenTask),
        ));
    }
    Ok(())
}

pub(super) fn check_dependencies(context: &Context<'_>, task: &TaskRow) -> Result<()> {
    if let Some(unmet) = fold::first_unmet(context.view, task)? {
        let message = format!(
            "task {} waits for {}, which is not done",
            short(task.id),
            show::label(context, unmet)?
        );
        return Err(OpError::new(
            Code::DependencyUnmet,
            message,
            hint!("Finish that first, or pick a ready task from {}.", ListTasks),
        ));
    }
    Ok(())
}

/// The task's lease, if it is running and the caller's.
fn own_lease<'a>(context: &Context<'_>, task: &'a TaskRow) -> Result<Option<Lease<'a>>> {
    let Some(lease) = Lease::active(context, task)? else { return Ok(None) };
    Ok(holding::is_callers(context, task.id, &lease)?.then_some(lease))
}

fn without_lease(context: &Context<'_>, code: Code, task: &TaskRow) -> Result<OpError> {
    let free = hint!("To work on it, take it with {}.", ClaimTask);
    let (state, hint) = match Lease::of(context.view, task)? {
        Some(lease) if context.now < lease.until => (
            format!("{} holds it", holder(context, &lease)?),
            "Leave it to its holder. Notes for it can go in a draft or a message.".into(),
        ),
        Some(lease) => {
            (format!("the lease of {} expired at {}", lease.holder(context)?, lease.until), free)
        }
        None => (
            format!("it is {}, and nobody holds it", task.life.status.name()),
            if task.life.status.is_closed() {
                hint!("Stop, or reopen it with {}.", ReopenTask)
            } else {
                free
            },
        ),
    };
    Ok(OpError::new(
        code,
        format!("{} holds no lease on task {}: {state}", context.agent, short(task.id)),
        hint,
    ))
}

/// The caller's claim on a task, and the entry that made it.
pub(crate) fn require_lease(context: &Context<'_>, task: &TaskRow) -> Result<(RecordId, Order)> {
    match own_lease(context, task)? {
        Some(lease) => Ok((lease.claim.id, lease.claim.origin.order)),
        None => Err(without_lease(context, Code::LeaseRequired, task)?),
    }
}

pub fn claim_task(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ClaimTask,
) -> Result<(RecordId, RecordId)> {
    let task = find(context.view, &input.task_id, "taskId")?;
    if input.takeover && input.reason.is_none() {
        return Err(OpError::invalid("reason", "is required for a takeover"));
    }
    check_version("task", input.expected_version, task.version())?;
    let lease = Lease::active(context, &task)?;
    let own = own_lease(context, &task)?;
    if let Some(lease) = lease.as_ref().filter(|_| own.is_none() && !input.takeover) {
        return Err(lease_held(context, task.id, lease)?);
    }
    check_open(&task)?;
    check_dependencies(context, &task)?;
    if own.is_none() {
        inputs::check(context, task.id)?;
    }
    let seconds = input.lease_seconds.unwrap_or(DEFAULT_SECONDS);
    let intent = input
        .intent
        .map_or(task.life.intent, |given| given.map(|intent| writing.text(task.id, &intent)));
    let claim = own.as_ref().map_or_else(|| writing.new_id(), |own| own.claim.id);
    let action = if own.is_some() {
        writing.fact(&Renewed { claim, seconds });
        TaskAction::Restate { claim, intent }
    } else {
        let takeover =
            input.reason.filter(|_| lease.is_some()).map(|reason| writing.text(task.id, &reason));
        TaskAction::Claim {
            claim,
            worktree: holding::worktree(context),
            seconds,
            intent,
            takeover,
            reopens: false,
        }
    };
    writing.fact(&TaskStepped { task: task.id, action });
    holding::hold(context, writing, task.id, claim);
    Ok((task.id, claim))
}

/// Read after peers have answered, when a rival claim may have come in.
pub fn claimed_task(
    context: &Context<'_>,
    (id, claim): (RecordId, RecordId),
) -> Result<ClaimedTask> {
    let task =
        row(context.view, id)?.ok_or_else(|| OpError::internal("a claimed task has no row"))?;
    if task.life.is_under(claim) {
        return Ok(ClaimedTask {
            task: show(context, &task)?,
            overlaps: overlaps(context, &task)?,
        });
    }
    check_open(&task)?;
    Err(match Lease::of(context.view, &task)? {
        Some(rival) => lease_held(context, id, &rival)?,
        None => OpError::new(
            Code::LeaseHeld,
            format!("another agent claimed task {} at the same moment", short(id)),
            "It is free again; claim it once more.",
        ),
    })
}

/// The loser of a race has its error, and needs no notice as well.
pub fn forget_claim(context: &Context<'_>, writing: &mut Writing, subject: &[u8]) -> Result<()> {
    let (task, claim) = context::subject(subject)?;
    holding::let_go(context, writing, task, claim);
    Ok(())
}

pub fn release_task(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ReleaseTask,
) -> Result<RecordId> {
    let task = find(context.view, &input.task_id, "taskId")?;
    check_version("task", input.expected_version, task.version())?;
    let Some(lease) = own_lease(context, &task)? else {
        return Err(without_lease(context, Code::LeaseInactive, &task)?);
    };
    check_open(&task)?;
    writing.fact(&TaskStepped {
        task: task.id,
        action: TaskAction::Release { claim: lease.claim.id },
    });
    holding::let_go(context, writing, task.id, lease.claim.id);
    Ok(task.id)
}

pub fn reopen_task(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ReopenTask,
) -> Result<RecordId> {
    let task = find(context.view, &input.task_id, "taskId")?;
    check_version("task", input.expected_version, task.version())?;
    if !task.life.status.is_closed() {
        let message =
            format!("task {} is {}, and so is open", short(task.id), task.life.status.name());
        return Err(OpError::new(Code::TaskOpen, message, "It can be worked on as it is."));
    }
    let note = writing.text(task.id, &input.note);
    let claim = own_lease(context, &task)?.map(|lease| lease.claim.id);
    writing.fact(&TaskStepped { task: task.id, action: TaskAction::Reopen { note, claim } });
    Ok(task.id)
}

/// Refuses what would be refused with a lease too, so that nobody claims a free task in vain.
pub(crate) fn check_before_claim(
    context: &Context<'_>,
    task: &TaskRow,
    transition: &Transition,
) -> Result<()> {
    let is_free = !task.life.status.is_closed() && Lease::active(context, task)?.is_none();
    if is_free && transition.kind == TransitionKind::DeclareDone {
        workflow::check_done(context)?;
    }
    Ok(())
}

/// Moves a task, which the caller holds under `claim`, along with a checkpoint.
pub(crate) fn draft_transition(
    context: &Context<'_>,
    draft: &mut Draft,
    task: &TaskRow,
    transition: &Transition,
    claim: RecordId,
    checkpoint: RecordId,
) -> Result<()> {
    let action = match transition.kind {
        TransitionKind::KeepClaimed => return Ok(()),
        TransitionKind::DeclareDone => {
            workflow::check_done(context).map(|()| TaskAction::Finish { claim, checkpoint })?
        }
        TransitionKind::RequestReview => TaskAction::Submit {
            claim,
            checkpoint: Some(checkpoint),
            reason: draft.text(task.id, &transition.reason).cast(),
            reviewer: None,
        },
        _ if task.life.status == TaskStatus::Blocked => return check_open(task),
        TransitionKind::Release => TaskAction::Release { claim },
        TransitionKind::DeclareBlocked => TaskAction::Block {
            claim,
            checkpoint,
            reason: draft.text(task.id, &transition.reason).cast(),
            retain: transition.retain_lease,
        },
    };
    if !matches!(action, TaskAction::Block { retain: true, .. }) {
        holding::let_go(context, draft, task.id, claim);
    }
    draft.fact(&TaskStepped { task: task.id, action });
    Ok(())
}
