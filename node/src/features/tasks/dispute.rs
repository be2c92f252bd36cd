//! The conflict of a task that devices moved in different ways while they were apart.
//!
//! A *head* is a step that asked for a status, and that no later such step has seen. So each device's
//! run of steps is one head, its last. Invariant: a task has at most one conflict of status, between
//! the step in effect and the heads that ask for something else.

use malote_store::{Draft, Order, Projection, RecordId, Result, View};
use serde::{Deserialize, Serialize};

use super::{
    Status,
    facts::{Action, Stepped, Wish},
    lifecycle::{Lifecycle, STEPS},
    row,
};
use crate::features::conflicts::{self, Kind, Shown, Version};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Head {
    entry: Order,
    status: Status,
    checkpoint: Option<RecordId>,
}

impl Head {
    /// Who has an open task is for the lease to say, so to do and in progress agree.
    fn agrees_with(&self, other: &Self) -> bool {
        (self.status, self.checkpoint) == (other.status, other.checkpoint)
            || !(self.status.is_closed() || other.status.is_closed())
    }
}

/// The heads after the step at `entry`, which left the task as `life`.
pub(super) fn heads_after(
    view: View<'_>,
    before: Vec<Head>,
    entry: Order,
    action: &Action,
    life: &Lifecycle,
) -> Result<Vec<Head>> {
    if matches!(action, Action::Restate { .. }) {
        return Ok(before);
    }
    let is_about_lease =
        matches!(action, Action::Claim { reopens: false, .. } | Action::Release { .. });
    let is_winning_claim = matches!(action, Action::Claim { .. }) && life.by == Some(entry);
    let mut heads = Vec::new();
    for head in before {
        // Taking or leaving a task settles nothing but earlier claims.
        let is_replaced = match head.status {
            Status::InProgress => is_winning_claim || view.saw(entry, head.entry)?,
            _ => !is_about_lease && view.saw(entry, head.entry)?,
        };
        heads.extend((!is_replaced).then_some(head));
    }
    if let Some(Wish { status, checkpoint, .. }) = action.wish() {
        // Blocking a task that one knows to be blocked disputes nothing.
        let repeats =
            status == life.status && life.by.map_or(Ok(false), |by| view.saw(entry, by))?;
        let checkpoint = if repeats { life.checkpoint } else { checkpoint };
        heads.push(Head { entry, status, checkpoint });
    }
    Ok(heads)
}

/// Lists the task's conflict, or takes it off the list.
pub(super) fn list(
    state: &mut Projection<'_>,
    task: RecordId,
    life: &Lifecycle,
    heads: &[Head],
) -> Result<()> {
    let in_effect =
        life.by.map(|entry| Head { entry, status: life.status, checkpoint: life.checkpoint });
    let mut sides = Vec::from_iter(in_effect);
    for head in heads.iter().rev() {
        if !sides.iter().any(|side| side.agrees_with(head)) {
            sides.push(*head);
        }
    }
    sides.sort_by_key(|side| side.entry);
    let versions = sides.iter().filter(|_| sides.len() > 1).map(|side| Version {
        entry: side.entry,
        value: Shown::Word(side.status.name().into()),
        stands: life.by == Some(side.entry),
    });
    conflicts::set(state, task, (), Kind::Status, None, versions.collect())
}

/// Settles a task's conflict for the step at `entry`, and returns the status that it then has. A
/// claim that has ended never returns, so keeping one leaves the task to do.
pub(crate) fn keep_status(
    view: View<'_>,
    draft: &mut Draft,
    task: RecordId,
    entry: Order,
) -> Result<Status> {
    let life = row(view, task)?.map(|task| task.life).unwrap_or_default();
    let wish = view.require(STEPS, (task, entry))?.action.wish().unwrap_or_default();
    if life.by == Some(entry) {
        draft.fact(&Stepped { task, action: Action::Uphold(wish) });
        return Ok(life.status);
    }
    let Wish { status, note, checkpoint, reviewer } = wish;
    let to = if status.is_closed() { status } else { Status::Todo };
    let from = Some(life.status);
    let action = Action::Restore { event: None, from, to, note, checkpoint, reviewer };
    draft.fact(&Stepped { task, action });
    Ok(to)
}
