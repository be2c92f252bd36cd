//! A task's status and claim, as a fold over its steps in total order.
//!
//! Invariant: devices with the same entries pick the same claim, whatever order they came in.
//! Nothing here reads a clock; whether that claim has expired is for `lease`.
//!
//! The last claim stands, and earlier ones never return. Closing a task beats a claim that it
//! did not see. Of two closings, done beats cancelled, that beats in review, and that blocked. What
//! is overridden so is a conflict: see `dispute`.

use malote_api::tasks::{TaskStatus, overlap::WorkIntent};
use malote_store::{Entry, Order, Origin, Projection, Prose, RecordId, Result, Table, View};
use serde::{Deserialize, Serialize};

use super::{
    dispute::{self, DisputedStep},
    facts::{TaskAction, claimed},
    reopening,
};

/// By task and order.
pub(super) const STEPS: Table<TaskStep> = Table::new("task.steps");
/// By task and order: the claims among them.
const CLAIMS: Table<Order> = Table::new("task.claims");

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub id: RecordId,
    pub origin: Origin,
    pub worktree: RecordId,
    pub seconds: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lifecycle {
    pub status: TaskStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claim: Option<Claim>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intent: Option<Prose<WorkIntent>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Prose<String>>,
    /// The checkpoint that came with its closing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<RecordId>,
    /// The step that set the status.
    pub by: Option<Order>,
    /// The step that last reopened it, and any that did so at the same time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reopenings: Vec<Order>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct TaskStep {
    pub origin: Origin,
    pub action: TaskAction,
    pub from: TaskStatus,
    pub after: Lifecycle,
    /// Of the steps up to this one.
    heads: Vec<DisputedStep>,
}

impl TaskStep {
    pub(crate) fn took_effect(&self) -> bool {
        self.after.by == Some(self.origin.order)
    }
}

impl Lifecycle {
    pub fn is_under(&self, claim: RecordId) -> bool {
        self.claim.as_ref().is_some_and(|held| held.id == claim)
    }

    /// The lifecycle after a step. `informed` says whether its author had seen the step in
    /// `self.by`.
    fn after(&self, origin: &Origin, action: &TaskAction, informed: bool) -> Self {
        let fresh = |status| Self { status, by: Some(origin.order), ..Self::default() };
        let keeping = |keep: bool, next: Self| match keep {
            true => Self { claim: self.claim.clone(), intent: self.intent, ..next },
            false => next,
        };
        let closing = |checkpoint: Option<RecordId>, next: Self| {
            let overridden = self.status.finality() >= next.status.finality();
            if overridden { self.clone() } else { Self { checkpoint, ..next } }
        };
        match *action {
            TaskAction::Claim { reopens, .. }
                if self.status.is_closed()
                    && !(reopens && informed && self.status == TaskStatus::Blocked) =>
            {
                self.clone()
            }
            TaskAction::Claim { claim, worktree, seconds, intent, .. } => {
                let claim = Claim { id: claim, origin: origin.clone(), worktree, seconds };
                Self { claim: Some(claim), intent, ..fresh(TaskStatus::InProgress) }
            }
            TaskAction::Restate { claim, intent } if self.is_under(claim) => {
                Self { intent, ..self.clone() }
            }
            TaskAction::Release { claim } if self.is_under(claim) && !self.status.is_closed() => {
                fresh(TaskStatus::Todo)
            }
            TaskAction::Block { claim, checkpoint, reason, retain } => closing(
                Some(checkpoint),
                keeping(
                    retain && self.is_under(claim),
                    Self { reason: Some(reason), ..fresh(TaskStatus::Blocked) },
                ),
            ),
            TaskAction::Finish { checkpoint, .. } => {
                closing(Some(checkpoint), fresh(TaskStatus::Done))
            }
            TaskAction::Submit { checkpoint, reason, .. } => {
                closing(checkpoint, Self { reason: Some(reason), ..fresh(TaskStatus::InReview) })
            }
            TaskAction::Cancel { reason, .. } => {
                closing(None, Self { reason: Some(reason), ..fresh(TaskStatus::Cancelled) })
            }
            TaskAction::Approve { checkpoint, .. } => closing(checkpoint, fresh(TaskStatus::Done)),
            TaskAction::Restore { to, note, checkpoint, .. } if to.is_closed() => {
                let next = Self { reason: note.filter(|_| to != TaskStatus::Done), ..fresh(to) };
                if informed { Self { checkpoint, ..next } } else { closing(checkpoint, next) }
            }
            TaskAction::Restore { .. } if informed => fresh(TaskStatus::Todo),
            TaskAction::Reopen { claim, .. } if self.status.is_closed() && informed => {
                let keep = claim.is_some_and(|claim| self.is_under(claim));
                keeping(keep, fresh(if keep { TaskStatus::InProgress } else { TaskStatus::Todo }))
            }
            TaskAction::Restate { .. }
            | TaskAction::Release { .. }
            | TaskAction::Reopen { .. }
            | TaskAction::Restore { .. }
            | TaskAction::Uphold(_) => self.clone(),
        }
    }
}

/// Puts a step in its place, folds it and any that follow it, and returns the outcome.
pub(super) fn step(
    state: &mut Projection<'_>,
    task: RecordId,
    origin: &Origin,
    action: TaskAction,
) -> Result<Lifecycle> {
    let at = Some((task, origin.order));
    let before = state.view().scan(STEPS, task).backwards().after(at).first()?;
    let (mut current, mut heads) = before.map(|step| (step.after, step.heads)).unwrap_or_default();
    let later = state.view().scan(STEPS, task).after(at).all()?;
    if matches!(action, TaskAction::Claim { .. }) {
        state.put(CLAIMS, (task, origin.order), &origin.order);
    }
    for (origin, action) in [(origin.clone(), action)]
        .into_iter()
        .chain(later.into_iter().map(|step| (step.origin, step.action)))
    {
        let informed = current.by.map_or(Ok(true), |by| state.view().saw(origin.order, by))?;
        let mut after = current.after(&origin, &action, informed);
        after.reopenings = reopening::after(&current, origin.order, &action, after.status);
        heads = dispute::heads_after(state.view(), heads, origin.order, &action, &after)?;
        let order = origin.order;
        let step = TaskStep {
            origin,
            action,
            from: current.status,
            after: after.clone(),
            heads: heads.clone(),
        };
        state.put(STEPS, (task, order), &step);
        current = after;
    }
    dispute::list(state, task, &current, &heads)?;
    Ok(current)
}

/// The status that an entry asked for a task, if any.
pub(crate) fn status_asked(
    view: View<'_>,
    task: RecordId,
    entry: Order,
) -> Result<Option<TaskStatus>> {
    let wish = view.get(STEPS, (task, entry))?.and_then(|step| step.action.wish());
    Ok(wish.map(|wish| wish.status))
}

/// A claim that beat `claim` without having seen `work`, which was done under `claim`.
pub(crate) fn rival_claim(
    view: View<'_>,
    task: RecordId,
    claim: Order,
    work: Order,
) -> Result<Option<Order>> {
    let next = view.scan(CLAIMS, task).after(Some((task, claim))).first()?;
    let last = if next.is_some() { view.scan(CLAIMS, task).backwards().first()? } else { None };
    for rival in next.into_iter().chain(last) {
        if !view.saw(rival, work)?
            && !view.saw(work, rival)?
            && view.require(STEPS, (task, rival))?.took_effect()
        {
            return Ok(Some(rival));
        }
    }
    // A claim on a task that was closed meanwhile lost to that closing.
    Ok(view
        .get(STEPS, (task, claim))?
        .filter(|step| !step.took_effect())
        .and_then(|step| step.after.by))
}

/// The last claim that took effect, even if it has ended.
pub fn last_claimant(view: View<'_>, task: RecordId) -> Result<Option<Origin>> {
    for claim in view.scan(CLAIMS, task).backwards().values()? {
        let step = view.require(STEPS, (task, claim?))?;
        if step.took_effect() {
            return Ok(Some(step.origin));
        }
    }
    Ok(None)
}

/// If the entry at `order` claims a task: the claim before it.
pub fn previous_claimant(view: View<'_>, entry: &Entry, order: Order) -> Result<Option<Origin>> {
    let Some(task) = claimed(entry).next() else { return Ok(None) };
    let previous = view.scan(CLAIMS, task).backwards().after(Some((task, order))).first()?;
    previous.map(|claim| Ok(view.require(STEPS, (task, claim))?.origin)).transpose()
}
