//! How a line's code stood when its agent stopped, and in which clone. Later snapshots may show
//! what a person did since, and only this tells the two apart.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use malote_api::Result;
use malote_store::{Local, Order, RecordId, Table, View};
use serde::{Deserialize, Serialize};

use super::{both, facts::SOURCES, sessions};

/// In the project's space, by line.
pub const BASELINES: Table<Baseline, Local> = Table::new("line.baselines");

#[derive(Serialize, Deserialize)]
pub struct Baseline {
    /// The line's last step, or its taking up of other work.
    pub stop: Option<Order>,
    /// What the first look after that found.
    pub snapshot: Option<RecordId>,
    /// The main work tree of the line's repository, and when that was made.
    pub repository: Option<(PathBuf, Duration)>,
}

pub fn stop_of(view: View<'_>, line: RecordId) -> Result<Option<Order>> {
    let mut stop = sessions::batches(view, line, 1)?.pop().map(|(_, origin, _)| origin.order);
    for view in both(view) {
        stop = stop.max(view.scan(SOURCES, line).backwards().first()?.map(|(by, _)| by.order));
    }
    Ok(stop)
}

impl Baseline {
    pub fn of(view: View<'_>, line: RecordId) -> Result<Option<Self>> {
        Ok(view.get(BASELINES, line)?)
    }

    /// None if the line has gone on since.
    pub fn snapshot(&self, view: View<'_>, line: RecordId) -> Result<Option<RecordId>> {
        Ok(if self.stop == stop_of(view, line)? { self.snapshot } else { None })
    }

    /// Whether the line's work was done in this very clone; none if that is not known.
    pub fn is_in(&self, repository: &Path) -> Option<bool> {
        let (path, made) = self.repository.as_ref()?;
        Some(path == repository && Some(*made) == malote_worktree::made_at(repository))
    }
}
