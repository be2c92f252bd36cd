//! How a line's code stood when its agent stopped, and in which clone. Later snapshots may show
//! what a person did since, and only this tells the two apart.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use malote_store::{Local, Order, RecordId, SpaceId, Table, View};
use serde::{Deserialize, Serialize};

use super::{
    both,
    facts::{Label, SOURCES},
    sessions,
};
use crate::{Workplace, core::Machine, error::Result, worktree};

/// In the project's space, by line.
const BASELINES: Table<Baseline, Local> = Table::new("line.baselines");

#[derive(Serialize, Deserialize)]
pub(super) struct Baseline {
    /// The line's last step, or its taking up of other work.
    stop: Option<Order>,
    /// What the first look after that found.
    snapshot: Option<RecordId>,
    /// The main work tree of the line's repository, and when that was made.
    repository: Option<(PathBuf, Duration)>,
}

fn stop_of(view: View<'_>, line: RecordId) -> Result<Option<Order>> {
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

    /// For a snapshot of `root` that is about to be taken.
    pub fn begin(machine: &Machine, project: SpaceId, root: &Path) -> Result<Self> {
        let line = Label::of(root).place().line(machine.store.device());
        let repository = Workplace::of(root).repository;
        Ok(Self {
            stop: stop_of(machine.store.view(project), line)?,
            snapshot: None,
            repository: repository.and_then(|path| worktree::made_at(&path).map(|at| (path, at))),
        })
    }

    pub fn finish(
        self,
        machine: &mut Machine,
        project: SpaceId,
        line: RecordId,
        snapshot: Option<RecordId>,
    ) -> Result<()> {
        let known = Self::of(machine.store.view(project), line)?;
        if known.is_some_and(|known| {
            known.repository == self.repository
                && known.stop == self.stop
                && (self.stop.is_some() || known.snapshot == snapshot)
        }) {
            return Ok(());
        }
        let baseline = Self { snapshot, ..self };
        machine.write_local(|draft| draft.put_local(project, BASELINES, line, &baseline))
    }

    /// None if the line has gone on since.
    pub fn snapshot(&self, view: View<'_>, line: RecordId) -> Result<Option<RecordId>> {
        Ok(if self.stop == stop_of(view, line)? { self.snapshot } else { None })
    }

    /// Whether the line's work was done in this very clone; none if that is not known.
    pub fn is_in(&self, repository: &Path) -> Option<bool> {
        let (path, made) = self.repository.as_ref()?;
        Some(path == repository && Some(*made) == worktree::made_at(repository))
    }
}
