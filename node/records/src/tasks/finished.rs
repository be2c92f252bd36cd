//! The tasks that are done, in the order in which they were finished.

use malote_api::tasks::TaskStatus;
use malote_store::{Projection, RecordId, Result, Table, Timestamp, View};
use serde::{Deserialize, Serialize};

use super::{fold::TaskRow, lifecycle::STEPS};

/// By time and task.
const FINISHED: Table<FinishedTask> = Table::new("task.finished");
/// By task: its time in that list.
const TIMES: Table<Timestamp> = Table::new("task.finished.times");

#[derive(Serialize, Deserialize)]
pub struct FinishedTask {
    pub task: RecordId,
    pub agent: String,
    pub at: Timestamp,
}

/// Follows a task's row, which has just changed.
pub(super) fn update(state: &mut Projection<'_>, row: &TaskRow) -> Result<()> {
    let task = row.id;
    if let Some(at) = state.view().get(TIMES, task)? {
        state.remove(FINISHED, (at, task));
        state.remove(TIMES, task);
    }
    let is_done = row.life.status == TaskStatus::Done && row.created.is_some();
    if let Some(step) = row.life.by.filter(|_| is_done) {
        let origin = state.view().require(STEPS, (task, step))?.origin;
        let at = origin.time;
        state.put(FINISHED, (at, task), &FinishedTask { task, agent: origin.agent, at });
        state.put(TIMES, task, &at);
    }
    Ok(())
}

/// The last to be finished first.
pub fn finished(view: View<'_>) -> Result<impl Iterator<Item = Result<FinishedTask>> + '_> {
    view.scan(FINISHED, ()).backwards().values()
}
