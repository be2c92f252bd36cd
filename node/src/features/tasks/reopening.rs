//! The note that is given when a task is sent back, unblocked or reopened.

use malote_store::{Order, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Status, TaskRow,
    facts::Action,
    lifecycle::{Lifecycle, STEPS},
};
use crate::{Language, context::Context, error::Result};

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Reopening {
    agent: String,
    pub from_status: Status,
    note: String,
    pub created_at: Timestamp,
}

impl Reopening {
    /// Empty unless the task is open.
    pub fn of(context: &Context<'_>, task: &TaskRow) -> Result<Vec<Self>> {
        let show = |&entry: &Order| {
            let step = context.view.require(STEPS, (task.id, entry))?;
            let note = context.optional_text(step.action.wish().and_then(|wish| wish.note))?;
            Ok(Self {
                agent: step.origin.agent,
                from_status: step.from,
                note: note.unwrap_or_default(),
                created_at: step.origin.time,
            })
        };
        task.life.reopenings.iter().filter(|_| !task.life.status.is_closed()).map(show).collect()
    }

    /// Such as "Sent back by ana: Add a test", a line for each.
    pub fn tell(language: Language, all: &[Self]) -> String {
        let tell = |it: &Self| {
            let what = match it.from_status {
                Status::InReview => language.pick("Sent back by", "Devolvida por"),
                Status::Blocked => language.pick("Unblocked by", "Desbloqueada por"),
                _ => language.pick("Reopened by", "Reaberta por"),
            };
            format!("{what} {}: {}", it.agent, it.note)
        };
        all.iter().map(tell).collect::<Vec<_>>().join("\n")
    }
}

/// The task's last reopenings, once the step at `entry` has taken it from `before` to `status`.
pub(super) fn after(
    before: &Lifecycle,
    entry: Order,
    action: &Action,
    status: Status,
) -> Vec<Order> {
    let mut entries = before.reopenings.clone();
    match action {
        _ if status.is_closed() => {}
        Action::Reopen { .. } | Action::Restore { note: Some(_), .. }
            if before.status.is_closed() =>
        {
            entries = vec![entry];
        }
        // Another device reopened it first, and both notes count.
        Action::Reopen { .. } => entries.push(entry),
        _ => {}
    }
    entries
}
