//! The note that is given when a task is sent back, unblocked or reopened.

use malote_api::{
    Result,
    tasks::{Reopening, TaskStatus},
};
use malote_store::Order;

use super::{
    facts::TaskAction,
    fold::TaskRow,
    lifecycle::{Lifecycle, STEPS},
};
use crate::Context;

/// Empty unless the task is open.
pub(crate) fn reopenings_of(context: &Context<'_>, task: &TaskRow) -> Result<Vec<Reopening>> {
    let show = |&entry: &Order| {
        let step = context.view.require(STEPS, (task.id, entry))?;
        let note = context.optional_text(step.action.wish().and_then(|wish| wish.note))?;
        Ok(Reopening {
            agent: step.origin.agent,
            from_status: step.from,
            note: note.unwrap_or_default(),
            created_at: step.origin.time,
        })
    };
    task.life.reopenings.iter().filter(|_| !task.life.status.is_closed()).map(show).collect()
}

/// The task's last reopenings, once the step at `entry` has taken it from `before` to `status`.
pub(super) fn after(
    before: &Lifecycle,
    entry: Order,
    action: &TaskAction,
    status: TaskStatus,
) -> Vec<Order> {
    let mut entries = before.reopenings.clone();
    match action {
        _ if status.is_closed() => {}
        TaskAction::Reopen { .. } | TaskAction::Restore { note: Some(_), .. }
            if before.status.is_closed() =>
        {
            entries = vec![entry];
        }
        // Another device reopened it first, and both notes count.
        TaskAction::Reopen { .. } => entries.push(entry),
        _ => {}
    }
    entries
}
