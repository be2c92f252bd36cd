//! The conflict of a task that devices moved in different ways while they were apart.
//!
//! A *head* is a step that asked for a status, and that no later such step has seen. So each
//! device's run of steps is one head, its last. Invariant: a task has at most one conflict of
//! status, between the step in effect and the heads that ask for something else.

use malote_api::{conflicts::ConflictKind, tasks::TaskStatus};
use malote_store::{Draft, Order, Projection, RecordId, Result, View};
use serde::{Deserialize, Serialize};

use super::{
    facts::{TaskAction, TaskStepped, Wish},
    fold::row,
    lifecycle::{Lifecycle, STEPS},
};
use crate::conflicts::{self, RivalVersion, Shown};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct DisputedStep {
    entry: Order,
    status: TaskStatus,
    checkpoint: Option<RecordId>,
}

impl DisputedStep {
    /// Who has an open task is for the lease to say, so to do and in progress agree.
    fn agrees_with(&self, other: &Self) -> bool {
        (self.status, self.checkpoint) == (other.status, other.checkpoint)
            || !(self.status.is_closed() || other.status.is_closed())
    }
}

/// The heads after the step at `entry`, which left the task as `life`.
pub(super) fn heads_after(
    view: View<'_>,
    before: Vec<DisputedStep>,
    entry: Order,
    action: &TaskAction,
    life: &Lifecycle,
) -> Result<Vec<DisputedStep>> {
    if matches!(action, TaskAction::Restate { .. }) {
        return Ok(before);
    }
    let is_about_lease =
        matches!(action, TaskAction::Claim { reopens: false, .. } | TaskAction::Release { .. });
    let is_winning_claim = matches!(action, TaskAction::Claim { .. }) && life.by == Some(entry);
    let mut heads = Vec::new();
    for head in before {
        // Taking or leaving a task settles nothing but earlier claims.
        let is_replaced = match head.status {
            TaskStatus::InProgress => is_winning_claim || view.saw(entry, head.entry)?,
            _ => !is_about_lease && view.saw(entry, head.entry)?,
        };
        heads.extend((!is_replaced).then_some(head));
    }
    if let Some(Wish { status, checkpoint, .. }) = action.wish() {
        // Blocking a task that one knows to be blocked disputes nothing.
        let repeats =
            status == life.status && life.by.map_or(Ok(false), |by| view.saw(entry, by))?;
        let checkpoint = if repeats { life.checkpoint } else { checkpoint };
        heads.push(DisputedStep { entry, status, checkpoint });
    }
    Ok(heads)
}

/// Lists the task's conflict, or takes it off the list.
pub(super) fn list(
    state: &mut Projection<'_>,
    task: RecordId,
    life: &Lifecycle,
    heads: &[DisputedStep],
) -> Result<()> {
    let in_effect = life.by.map(|entry| DisputedStep {
        entry,
        status: life.status,
        checkpoint: life.checkpoint,
    });
    let mut sides = Vec::from_iter(in_effect);
    for head in heads.iter().rev() {
        if !sides.iter().any(|side| side.agrees_with(head)) {
            sides.push(*head);
        }
    }
    sides.sort_by_key(|side| side.entry);
    let versions = sides.iter().filter(|_| sides.len() > 1).map(|side| RivalVersion {
        entry: side.entry,
        value: Shown::Word(side.status.name().into()),
        stands: life.by == Some(side.entry),
    });
    conflicts::set(state, task, (), ConflictKind::Status, None, versions.collect())
}

/// Settles a task's conflict for the step at `entry`, and returns the status that it then has. A
/// claim that has ended never returns, so keeping one leaves the task to do.
pub fn keep_status(
    view: View<'_>,
    draft: &mut Draft,
    task: RecordId,
    entry: Order,
) -> Result<TaskStatus> {
    let life = row(view, task)?.map(|task| task.life).unwrap_or_default();
    let wish = view.require(STEPS, (task, entry))?.action.wish().unwrap_or_default();
    if life.by == Some(entry) {
        draft.fact(&TaskStepped { task, action: TaskAction::Uphold(wish) });
        return Ok(life.status);
    }
    let Wish { status, note, checkpoint, reviewer } = wish;
    let to = if status.is_closed() { status } else { TaskStatus::Todo };
    let from = Some(life.status);
    let action = TaskAction::Restore { event: None, from, to, note, checkpoint, reviewer };
    draft.fact(&TaskStepped { task, action });
    Ok(to)
}
