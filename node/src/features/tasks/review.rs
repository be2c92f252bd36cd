//! Sending a task to review, approving it there, and cancelling a task. Each ends its lease.

use malote_store::RecordId;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Status, TaskRow, claims,
    facts::{Action, Stepped, Wish},
    find, holding,
    lifecycle::STEPS,
};
use crate::{
    OpError,
    context::{Context, Writing},
    error::{Result, check_version},
    features::workflow,
    input::{Id, MAX_NAME},
};

fn wrong_status(code: &str, task: &TaskRow, hint: &str) -> OpError {
    OpError::new(code, format!("task {:.8} is {}", task.id, task.life.status.name()), hint)
}

/// Who sent a task to review. Whoever kept that status in a conflict did not.
fn submitter(context: &Context<'_>, task: &TaskRow) -> Result<Option<String>> {
    for step in context.view.scan(STEPS, task.id).values()? {
        let step = step?;
        let is_this_review =
            |wish: Wish| wish.status == Status::InReview && wish.note == task.life.reason;
        if step.action.wish().is_some_and(is_this_review) {
            return Ok(Some(step.origin.agent));
        }
    }
    Ok(None)
}

/// Send a task that you hold to review. Your lease ends, and nobody can claim it until it is
/// reopened. To leave a checkpoint too, use finalize_work with request_review.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct RequestReview {
    task_id: Id,
    /// What is to be looked at.
    reason: String,
    /// Who should. By default, anyone else.
    #[schemars(length(max = MAX_NAME))]
    reviewer: Option<String>,
    expected_version: Option<u64>,
}

pub(super) fn request_review(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RequestReview,
) -> Result<RecordId> {
    let task = find(context.view, &input.task_id, "taskId")?;
    check_version("task", input.expected_version, task.version())?;
    let (claim, _) = claims::require_lease(context, &task)?;
    let action = Action::Submit {
        claim,
        checkpoint: None,
        reason: writing.text(task.id, &input.reason),
        reviewer: input.reviewer,
    };
    holding::let_go(context, writing, task.id, claim);
    writing.fact(&Stepped { task: task.id, action });
    Ok(task.id)
}

/// Approve a task that is in review, which finishes it. To ask for changes, use reopen_task.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ApproveTask {
    task_id: Id,
    /// What you checked.
    note: String,
    expected_version: Option<u64>,
}

pub(super) fn approve_task(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ApproveTask,
) -> Result<RecordId> {
    let task = find(context.view, &input.task_id, "taskId")?;
    check_version("task", input.expected_version, task.version())?;
    if task.life.status != Status::InReview {
        return Err(wrong_status(
            "task_not_in_review",
            &task,
            "Only a task in review can be approved.",
        ));
    }
    if submitter(context, &task)?.is_some_and(|agent| agent == context.agent)
        && context.caller.role < malote_store::Role::Owner
    {
        return Err(OpError::new(
            "self_verification_rejected",
            format!("{} sent it to review, and cannot also approve it", context.agent),
            "Leave it to another agent, or to the person.",
        ));
    }
    workflow::check_done(context)?;
    let action = Action::Approve {
        note: writing.text(task.id, &input.note),
        checkpoint: task.life.checkpoint,
    };
    writing.fact(&Stepped { task: task.id, action });
    Ok(task.id)
}

/// Cancel a task that will not be done. It needs no lease; a holder loses its own, and is told.
/// Tasks that depend on it go on waiting.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct CancelTask {
    task_id: Id,
    reason: String,
    expected_version: Option<u64>,
}

pub(super) fn cancel_task(
    context: &Context<'_>,
    writing: &mut Writing,
    input: CancelTask,
) -> Result<RecordId> {
    let task = find(context.view, &input.task_id, "taskId")?;
    check_version("task", input.expected_version, task.version())?;
    if task.life.status.is_over() {
        return Err(wrong_status("task_closed", &task, "Reopen it first, with `reopen_task`."));
    }
    if let Ok((claim, _)) = claims::require_lease(context, &task) {
        holding::let_go(context, writing, task.id, claim);
    }
    let action = Action::Cancel {
        claim: task.life.claim.map(|claim| claim.id),
        reason: writing.text(task.id, &input.reason),
    };
    writing.fact(&Stepped { task: task.id, action });
    Ok(task.id)
}
