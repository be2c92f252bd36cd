//! Shortcuts through a task's life: made and claimed at once, reopened by a claim, and ended by
//! anyone.

use malote_api::{
    Code, OpError, Result, hint,
    tasks::{
        TaskStatus,
        claims::{ApproveTask, LONGEST_SECONDS},
        contract::Priority,
    },
};
use malote_store::{Draft, Entry, RecordId};

use super::{
    claims, contract,
    facts::{Renewed, TaskAction, TaskCreated, TaskStepped},
    fold::TaskRow,
    holding,
    lease::Lease,
};
use crate::{Context, library::inputs, workflow};

fn claim(
    context: &Context<'_>,
    draft: &mut Draft,
    task: RecordId,
    takeover: Option<String>,
    reopens: bool,
) -> RecordId {
    let claim = draft.new_id();
    let takeover = takeover.map(|reason| draft.text(task, &reason));
    let worktree = holding::worktree(context);
    let seconds = LONGEST_SECONDS;
    let action = TaskAction::Claim { claim, worktree, seconds, intent: None, takeover, reopens };
    draft.fact(&TaskStepped { task, action });
    claim
}

pub fn start(
    context: &Context<'_>,
    draft: &mut Draft,
    title: String,
    description: String,
    priority: Priority,
) -> Result<RecordId> {
    let task = draft.new_id();
    contract::create(context, draft, task, title, description, priority)?;
    let claim = claim(context, draft, task, None, false);
    holding::hold(context, draft, task, claim);
    Ok(task)
}

/// The caller's claim; none if another holds the task, and there is no reason to take it over.
pub fn assign(
    context: &Context<'_>,
    draft: &mut Draft,
    task: &TaskRow,
    takeover: Option<String>,
) -> Result<Option<RecordId>> {
    let reopens = task.life.status == TaskStatus::Blocked;
    if !reopens {
        claims::check_open(task)?;
        if let Ok((claim, _)) = claims::require_lease(context, task) {
            draft.fact(&Renewed { claim, seconds: LONGEST_SECONDS });
            return Ok(Some(claim));
        }
    }
    let is_held = !reopens && Lease::active(context, task)?.is_some();
    if is_held && takeover.is_none() {
        return Ok(None);
    }
    claims::check_dependencies(context, task)?;
    inputs::check(context, task.id)?;
    let claim = claim(context, draft, task.id, takeover.filter(|_| is_held), reopens);
    holding::hold_for_assignee(context, draft, task.id, claim);
    Ok(Some(claim))
}

#[derive(Clone, Copy)]
pub enum TaskEnding {
    Done,
    Blocked,
    Cancelled,
}

/// It needs no lease. A holder on another connection is told that it has lost its own.
pub fn conclude(
    context: &Context<'_>,
    draft: &mut Draft,
    task: &TaskRow,
    ending: TaskEnding,
    checkpoint: RecordId,
    summary: &str,
) -> Result<()> {
    match task.life.status {
        TaskStatus::InReview => {
            let message = format!("task {:.8} is in review", task.id);
            return Err(OpError::new(
                Code::TaskClosed,
                message,
                hint!("{} finishes it.", ApproveTask),
            ));
        }
        TaskStatus::Blocked => {}
        _ => claims::check_open(task)?,
    }
    let held = task.life.claim.as_ref().map(|claim| claim.id);
    let claim = held.unwrap_or_else(|| draft.new_id());
    let mut reason = || draft.text(task.id, &summary).cast();
    let action = match ending {
        TaskEnding::Done => {
            workflow::check_done(context).map(|()| TaskAction::Finish { claim, checkpoint })?
        }
        TaskEnding::Blocked => {
            TaskAction::Block { claim, checkpoint, reason: reason(), retain: false }
        }
        TaskEnding::Cancelled => TaskAction::Cancel { claim: held, reason: reason() },
    };
    draft.fact(&TaskStepped { task: task.id, action });
    holding::let_go_if_callers(context, draft, task.id, claim)
}

/// A status that an entry asks for.
pub(crate) struct TaskMove {
    pub task: RecordId,
    pub to: TaskStatus,
    /// Whether the same entry made the task.
    pub is_new: bool,
    pub checkpoint: Option<RecordId>,
}

pub(crate) fn moves(entry: &Entry) -> impl Iterator<Item = TaskMove> {
    let made = entry.facts().map(|TaskCreated { task }| (task, TaskStatus::Todo, None));
    let stepped = entry.facts().filter_map(|TaskStepped { task, action }| match action {
        TaskAction::Restate { .. } | TaskAction::Uphold(_) => None,
        TaskAction::Claim { .. } => Some((task, TaskStatus::InProgress, None)),
        TaskAction::Release { .. } | TaskAction::Reopen { .. } => {
            Some((task, TaskStatus::Todo, None))
        }
        TaskAction::Block { checkpoint, .. } => Some((task, TaskStatus::Blocked, Some(checkpoint))),
        TaskAction::Finish { checkpoint, .. } => Some((task, TaskStatus::Done, Some(checkpoint))),
        TaskAction::Submit { checkpoint, .. } => Some((task, TaskStatus::InReview, checkpoint)),
        TaskAction::Approve { .. } => Some((task, TaskStatus::Done, None)),
        TaskAction::Restore { to, checkpoint, .. } => Some((task, to, checkpoint)),
        TaskAction::Cancel { .. } => Some((task, TaskStatus::Cancelled, None)),
    });
    made.chain(stepped).map(|(task, to, checkpoint)| {
        let is_new = entry.facts::<TaskCreated>().any(|created| created.task == task);
        TaskMove { task, to, is_new, checkpoint }
    })
}
