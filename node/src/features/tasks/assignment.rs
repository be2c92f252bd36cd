//! A task's steps as Jatobá Brain's tools take them: made and claimed at once, reopened by a claim,
//! and ended by anyone.

use malote_store::{Draft, Entry, RecordId};

use super::{
    Priority, Status, TaskRow, claims, contract,
    facts::{Action, Created, Renewed, Stepped},
    holding,
    lease::{LONGEST_SECONDS, Lease},
};
use crate::{
    OpError,
    context::Context,
    error::Result,
    features::{library::inputs, workflow},
};

impl Priority {
    /// From 1 to 10, where 10 is the most urgent.
    pub fn of_number(number: u8) -> Self {
        match number {
            9.. => Self::Urgent,
            7..9 => Self::High,
            4..7 => Self::Medium,
            ..4 => Self::Low,
        }
    }

    pub fn number(self) -> u8 {
        [10, 8, 5, 2][self as usize]
    }
}

fn claim(
    context: &Context<'_>,
    draft: &mut Draft,
    task: RecordId,
    takeover: Option<String>,
    reopens: bool,
) -> RecordId {
    let (claim, takeover) = (draft.new_id(), takeover.map(|reason| draft.text(task, &reason)));
    let (worktree, seconds) = (holding::worktree(context), LONGEST_SECONDS);
    let action = Action::Claim { claim, worktree, seconds, intent: None, takeover, reopens };
    draft.fact(&Stepped { task, action });
    claim
}

pub(crate) fn start(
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
pub(crate) fn assign(
    context: &Context<'_>,
    draft: &mut Draft,
    task: &TaskRow,
    takeover: Option<String>,
) -> Result<Option<RecordId>> {
    let reopens = task.life.status == Status::Blocked;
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
pub(crate) enum Ending {
    Done,
    Blocked,
    Cancelled,
}

/// It needs no lease. A holder on another connection is told that it has lost its own.
pub(crate) fn conclude(
    context: &Context<'_>,
    draft: &mut Draft,
    task: &TaskRow,
    ending: Ending,
    checkpoint: RecordId,
    summary: &str,
) -> Result<()> {
    match task.life.status {
        Status::InReview => {
            let message = format!("task {:.8} is in review", task.id);
            return Err(OpError::new("task_closed", message, "`approve_task` finishes it."));
        }
        Status::Blocked => {}
        _ => claims::check_open(task)?,
    }
    let held = task.life.claim.as_ref().map(|claim| claim.id);
    let claim = held.unwrap_or_else(|| draft.new_id());
    let mut reason = || draft.text(task.id, &summary).cast();
    let action = match ending {
        Ending::Done => {
            workflow::check_done(context).map(|()| Action::Finish { claim, checkpoint })?
        }
        Ending::Blocked => Action::Block { claim, checkpoint, reason: reason(), retain: false },
        Ending::Cancelled => Action::Cancel { claim: held, reason: reason() },
    };
    draft.fact(&Stepped { task: task.id, action });
    holding::let_go_if_callers(context, draft, task.id, claim)
}

/// A status that an entry asks for.
pub(crate) struct Move {
    pub task: RecordId,
    pub to: Status,
    /// Whether the same entry made the task.
    pub is_new: bool,
    pub checkpoint: Option<RecordId>,
}

pub(crate) fn moves(entry: &Entry) -> impl Iterator<Item = Move> {
    let made = entry.facts().map(|Created { task }| (task, Status::Todo, None));
    let stepped = entry.facts().filter_map(|Stepped { task, action }| match action {
        Action::Restate { .. } | Action::Uphold(_) => None,
        Action::Claim { .. } => Some((task, Status::InProgress, None)),
        Action::Release { .. } | Action::Reopen { .. } => Some((task, Status::Todo, None)),
        Action::Block { checkpoint, .. } => Some((task, Status::Blocked, Some(checkpoint))),
        Action::Finish { checkpoint, .. } => Some((task, Status::Done, Some(checkpoint))),
        Action::Submit { checkpoint, .. } => Some((task, Status::InReview, checkpoint)),
        Action::Approve { .. } => Some((task, Status::Done, None)),
        Action::Restore { to, checkpoint, .. } => Some((task, to, checkpoint)),
        Action::Cancel { .. } => Some((task, Status::Cancelled, None)),
    });
    made.chain(stepped).map(|(task, to, checkpoint)| {
        let is_new = entry.facts::<Created>().any(|created| created.task == task);
        Move { task, to, is_new, checkpoint }
    })
}
