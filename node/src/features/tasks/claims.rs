//! Taking a task, and the ways of letting it go.

use malote_store::{Draft, Order, RecordId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Overlap, Status, Task, TaskRow,
    facts::{Action, Renewed, Stepped},
    find, fold, holding,
    lease::{DEFAULT_SECONDS, LONGEST_SECONDS, Lease, SHORTEST_SECONDS},
    overlap::{Intent, overlaps},
    row, show,
};
use crate::{
    OpError,
    context::{Context, Writing},
    error::{Result, check_version},
    features::{library::inputs, workflow},
    input::{Id, nullable, short},
    operation,
};

/// Take a task so that others leave it to you. The lease renews while you keep calling Malote.
/// It is "provisional" if a paired device did not answer, and you are told if you then lose it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ClaimTask {
    task_id: Id,
    /// Defaults to 900.
    #[schemars(range(min = SHORTEST_SECONDS, max = LONGEST_SECONDS))]
    lease_seconds: Option<u32>,
    /// What you mean to touch, to be warned of overlaps.
    #[serde(default, deserialize_with = "nullable")]
    #[schemars(extend("x-null" = true))]
    intent: Option<Option<Intent>>,
    /// Take it from its holder. Needs a reason.
    #[serde(default)]
    takeover: bool,
    reason: Option<String>,
    expected_version: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ClaimedTask {
    #[serde(flatten)]
    task: Task,
    overlaps: Vec<Overlap>,
}

/// Tells the caller from a holder that has its name.
fn holder(context: &Context<'_>, lease: &Lease<'_>) -> Result<String> {
    let origin = &lease.claim.origin;
    let namesake = (origin.device, origin.agent.as_str()) == (context.device, context.agent);
    Ok(lease.holder(context)? + if namesake { " (in another session or worktree)" } else { "" })
}

fn lease_held(context: &Context<'_>, task: RecordId, lease: &Lease<'_>) -> Result<OpError> {
    Ok(OpError::new(
        "lease_held",
        format!(
            "task {} is held by {} until {}",
            short(task),
            holder(context, lease)?,
            lease.until
        ),
        "Pick a ready task from `list_tasks`; or, if the holder has stopped, claim with takeover and a reason.",
    ))
}

pub(super) fn check_open(task: &TaskRow) -> Result<()> {
    if task.life.status.is_closed() {
        let message = format!("task {} is {}", short(task.id), task.life.status.name());
        return Err(OpError::new("task_closed", message, "Reopen it first, with `reopen_task`."));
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
            "dependency_unmet",
            message,
            "Finish that first, or pick a ready task from `list_tasks`.",
        ));
    }
    Ok(())
}

/// The task's lease, if it is running and the caller's.
fn own_lease<'a>(context: &Context<'_>, task: &'a TaskRow) -> Result<Option<Lease<'a>>> {
    let Some(lease) = Lease::active(context, task)? else { return Ok(None) };
    Ok(holding::is_callers(context, task.id, &lease)?.then_some(lease))
}

fn without_lease(context: &Context<'_>, code: &str, task: &TaskRow) -> Result<OpError> {
    const FREE: &str = "To work on it, take it with `claim_task`.";
    let (state, hint) = match Lease::of(context.view, task)? {
        Some(lease) if context.now < lease.until => (
            format!("{} holds it", holder(context, &lease)?),
            "Leave it to its holder. Notes for it can go in a draft or a message.",
        ),
        Some(lease) => {
            (format!("the lease of {} expired at {}", lease.holder(context)?, lease.until), FREE)
        }
        None => (
            format!("it is {}, and nobody holds it", task.life.status.name()),
            if task.life.status.is_closed() {
                "Stop, or reopen it with `reopen_task`."
            } else {
                FREE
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
        None => Err(without_lease(context, "lease_required", task)?),
    }
}

pub(super) fn claim_task(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ClaimTask,
) -> Result<(RecordId, RecordId)> {
    let task = find(context.view, &input.task_id, "taskId")?;
    if input.takeover && input.reason.is_none() {
        return Err(OpError::invalid("reason", "is required for a takeover"));
    }
    check_version("task", input.expected_version, task.version())?;
    let (lease, own) = (Lease::active(context, &task)?, own_lease(context, &task)?);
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
        Action::Restate { claim, intent }
    } else {
        let takeover =
            input.reason.filter(|_| lease.is_some()).map(|reason| writing.text(task.id, &reason));
        Action::Claim {
            claim,
            worktree: holding::worktree(context),
            seconds,
            intent,
            takeover,
            reopens: false,
        }
    };
    writing.fact(&Stepped { task: task.id, action });
    holding::hold(context, writing, task.id, claim);
    Ok((task.id, claim))
}

/// Read after peers have answered, when a rival claim may have come in.
pub(super) fn claimed_task(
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
            "lease_held",
            format!("another agent claimed task {} at the same moment", short(id)),
            "It is free again; claim it once more.",
        ),
    })
}

/// The loser of a race has its error, and needs no notice as well.
pub(super) fn forget_claim(
    context: &Context<'_>,
    writing: &mut Writing,
    subject: &[u8],
) -> Result<()> {
    let (task, claim) = operation::subject(subject)?;
    holding::let_go(context, writing, task, claim);
    Ok(())
}

/// Give up a task that you hold. To leave notes for the next agent, use finalize_work instead.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ReleaseTask {
    task_id: Id,
    expected_version: Option<u64>,
}

pub(super) fn release_task(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ReleaseTask,
) -> Result<RecordId> {
    let task = find(context.view, &input.task_id, "taskId")?;
    check_version("task", input.expected_version, task.version())?;
    let Some(lease) = own_lease(context, &task)? else {
        return Err(without_lease(context, "lease_inactive", &task)?);
    };
    check_open(&task)?;
    writing.fact(&Stepped { task: task.id, action: Action::Release { claim: lease.claim.id } });
    holding::let_go(context, writing, task.id, lease.claim.id);
    Ok(task.id)
}

/// Reopen a task that is blocked, in review, done or cancelled. Who did and why is kept.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ReopenTask {
    task_id: Id,
    /// Why.
    note: String,
    expected_version: Option<u64>,
}

pub(super) fn reopen_task(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ReopenTask,
) -> Result<RecordId> {
    let task = find(context.view, &input.task_id, "taskId")?;
    check_version("task", input.expected_version, task.version())?;
    if !task.life.status.is_closed() {
        let message =
            format!("task {} is {}, and so is open", short(task.id), task.life.status.name());
        return Err(OpError::new("task_open", message, "It can be worked on as it is."));
    }
    let (note, claim) = (
        writing.text(task.id, &input.note),
        own_lease(context, &task)?.map(|lease| lease.claim.id),
    );
    writing.fact(&Stepped { task: task.id, action: Action::Reopen { note, claim } });
    Ok(task.id)
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Transition {
    pub kind: TransitionKind,
    /// Required for declare_blocked and request_review.
    pub reason: Option<String>,
    /// Keep the lease of a blocked task.
    #[serde(default)]
    retain_lease: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TransitionKind {
    KeepClaimed,
    Release,
    DeclareBlocked,
    DeclareDone,
    RequestReview,
}

impl Transition {
    /// Refuses what would be refused with a lease too, so that nobody claims a free task in vain.
    pub fn check_before_claim(&self, context: &Context<'_>, task: &TaskRow) -> Result<()> {
        let is_free = !task.life.status.is_closed() && Lease::active(context, task)?.is_none();
        if is_free && self.kind == TransitionKind::DeclareDone {
            workflow::check_done(context)?;
        }
        Ok(())
    }

    /// Moves a task, which the caller holds under `claim`, along with a checkpoint.
    pub fn draft(
        &self,
        context: &Context<'_>,
        draft: &mut Draft,
        task: &TaskRow,
        claim: RecordId,
        checkpoint: RecordId,
    ) -> Result<()> {
        let action = match self.kind {
            TransitionKind::KeepClaimed => return Ok(()),
            TransitionKind::DeclareDone => {
                workflow::check_done(context).map(|()| Action::Finish { claim, checkpoint })?
            }
            TransitionKind::RequestReview => Action::Submit {
                claim,
                checkpoint: Some(checkpoint),
                reason: draft.text(task.id, &self.reason).cast(),
                reviewer: None,
            },
            _ if task.life.status == Status::Blocked => return check_open(task),
            TransitionKind::Release => Action::Release { claim },
            TransitionKind::DeclareBlocked => Action::Block {
                claim,
                checkpoint,
                reason: draft.text(task.id, &self.reason).cast(),
                retain: self.retain_lease,
            },
        };
        if !matches!(action, Action::Block { retain: true, .. }) {
            holding::let_go(context, draft, task.id, claim);
        }
        draft.fact(&Stepped { task: task.id, action });
        Ok(())
    }
}
