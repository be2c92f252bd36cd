//! What is in the way.

use malote_api::{
    Result,
    governance::blockers::Blocker,
    tasks::{Task, TaskStatus},
};
use malote_records::{
    Context,
    governance::{self, GovernedKind, GovernedShelf},
};
use malote_store::RecordId;

use super::{Sample, governed, tasks};

/// Those that are open, or only mitigated: first the task's, and then the newest.
pub fn blockers(
    context: &Context<'_>,
    task: Option<RecordId>,
    most: usize,
) -> Result<Sample<Blocker>> {
    let first = task.map(|task| governance::about(context.view, task)).transpose()?;
    let first = first.unwrap_or_default();
    governed::live(context, GovernedKind::Blocker, first, most, governance::blocker)
}

/// All of those, oldest first.
pub(super) fn all_blockers(context: &Context<'_>) -> Result<Vec<Blocker>> {
    let ids = GovernedKind::Blocker.scan(context.view, GovernedShelf::Live).values()?;
    ids.map(|id| governance::blocker(context, id?)).collect()
}

pub fn blocked_tasks(context: &Context<'_>, most: usize) -> Result<Sample<Task>> {
    tasks::with_status(context, TaskStatus::Blocked, most)
}
