//! Sending a task to review, approving it there, and cancelling a task. Each ends its lease.

use malote_api::{
    Code, Hint, OpError, Result,
    error::check_version,
    hint,
    tasks::{
        TaskStatus,
        claims::{ApproveTask, CancelTask, ReopenTask, RequestReview},
    },
};
use malote_store::RecordId;

use super::{
    claims,
    facts::{TaskAction, TaskStepped, Wish},
    fold::{TaskRow, find},
    holding,
    lifecycle::STEPS,
};
use crate::{Context, Writing, workflow};

fn wrong_status(code: Code, task: &TaskRow, hint: impl Into<Hint>) -> OpError {
    OpError::new(code, format!("task {:.8} is {}", task.id, task.life.status.name()), hint)
}

/// Who sent a task to review. Whoever kept that status in a conflict did not.
fn submitter(context: &Context<'_>, task: &TaskRow) -> Result<Option<String>> {
    for step in context.view.scan(STEPS, task.id).values()? {
        let step = step?;
        let is_this_review =
            |wish: Wish| wish.status == TaskStatus::InReview && wish.note == task.life.reason;
        if step.action.wish().is_some_and(is_this_review) {
            return Ok(Some(step.origin.agent));
        }
    }
    Ok(None)
}

pub fn request_review(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RequestReview,
) -> Result<RecordId> {
    let task = find(context.view, &input.task_id, "taskId")?;
    check_version("task", input.expected_version, task.version())?;
    let (claim, _) = claims::require_lease(context, &task)?;
    let action = TaskAction::Submit {
        claim,
        checkpoint: None,
        reason: writing.text(task.id, &input.reason),
        reviewer: input.reviewer,
    };
    holding::let_go(context, writing, task.id, claim);
    writing.fact(&TaskStepped { task: task.id, action });
    Ok(task.id)
}

pub fn approve_task(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ApproveTask,
) -> Result<RecordId> {
    let task = find(context.view, &input.task_id, "taskId")?;
    check_version("task", input.expected_version, task.version())?;
    if task.life.status != TaskStatus::InReview {
        return Err(wrong_status(
            Code::TaskNotInReview,
            &task,
            "Only a task in review can be approved.",
        ));
    }
    if submitter(context, &task)?.is_some_and(|agent| agent == context.agent)
        && context.caller.role < malote_store::Role::Owner
    {
        return Err(OpError::new(
            Code::SelfVerificationRejected,
            format!("{} sent it to review, and cannot also approve it", context.agent),
            "Leave it to another agent, or to the person.",
        ));
    }
    workflow::check_done(context)?;
    let action = TaskAction::Approve {
        note: writing.text(task.id, &input.note),
        checkpoint: task.life.checkpoint,
    };
    writing.fact(&TaskStepped { task: task.id, action });
    Ok(task.id)
}

pub fn cancel_task(
    context: &Context<'_>,
    writing: &mut Writing,
    input: CancelTask,
) -> Result<RecordId> {
    let task = find(context.view, &input.task_id, "taskId")?;
    check_version("task", input.expected_version, task.version())?;
    if task.life.status.is_over() {
        return Err(wrong_status(
            Code::TaskClosed,
            &task,
            hint!("Reopen it first, with {}.", ReopenTask),
        ));
    }
    if let Ok((claim, _)) = claims::require_lease(context, &task) {
        holding::let_go(context, writing, task.id, claim);
    }
    let action = TaskAction::Cancel {
        claim: task.life.claim.map(|claim| claim.id),
        reason: writing.text(task.id, &input.reason),
    };
    writing.fact(&TaskStepped { task: task.id, action });
    Ok(task.id)
}
