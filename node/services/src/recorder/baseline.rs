//! Noting how a line's code stood when its agent stopped.

use std::path::Path;

use malote_api::Result;
use malote_records::work::{
    baseline::{BASELINES, Baseline, stop_of},
    facts::LineLabel,
};
use malote_store::{RecordId, SpaceId};
use malote_worktree::Workplace;

use crate::Machine;

/// For a snapshot of `root` that is about to be taken.
pub(super) fn begin_baseline(machine: &Machine, project: SpaceId, root: &Path) -> Result<Baseline> {
    let line = LineLabel::of(root).place().line(machine.store.device());
    let repository = Workplace::of(root).repository;
    Ok(Baseline {
        stop: stop_of(machine.store.view(project), line)?,
        snapshot: None,
        repository: repository
            .and_then(|path| malote_worktree::made_at(&path).map(|at| (path, at))),
    })
}

pub(super) fn finish_baseline(
    machine: &mut Machine,
    baseline: Baseline,
    project: SpaceId,
    line: RecordId,
    snapshot: Option<RecordId>,
) -> Result<()> {
    let known = Baseline::of(machine.store.view(project), line)?;
    if known.is_some_and(|known| {
        known.repository == baseline.repository
            && known.stop == baseline.stop
            && (baseline.stop.is_some() || known.snapshot == snapshot)
    }) {
        return Ok(());
    }
    let baseline = Baseline { snapshot, ..baseline };
    machine.write_local(|draft| draft.put_local(project, BASELINES, line, &baseline))
}
