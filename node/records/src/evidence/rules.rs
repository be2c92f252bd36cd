//! What runs say of a command that may be spelled in another way.

use malote_api::{
    Result,
    checkpoints::{CheckOutcome, ReportedCheck},
};
use malote_checks::{Check, CheckRun, Ending, Line, Place, Verdict};

use super::{EVIDENCE, EvidenceRow, EvidenceSource, RunResult, runs};
use crate::{Context, checkpoints};

/// Of a report; or of a run that was recorded without them.
fn read_from(check: &ReportedCheck) -> Vec<CheckRun> {
    let failed = match check.outcome {
        CheckOutcome::Passed => Some(false),
        CheckOutcome::Failed => Some(true),
        CheckOutcome::NotRun | CheckOutcome::Unknown => return Vec::new(),
    };
    let ending = Ending { failed, exit_code: None, output: &check.details, is_partly_unread: true };
    Line::read(&check.command, Place::default()).judge(ending, 0).checks
}

impl RunResult {
    /// With their settings, which only its command holds.
    fn checks(&self) -> Vec<CheckRun> {
        let read =
            read_from(&ReportedCheck { outcome: CheckOutcome::Passed, ..self.check.clone() });
        let mut checks = self.checks.clone();
        for (stored, read) in checks.iter_mut().zip(read) {
            stored.check.settings = read.check.settings;
        }
        if checks.is_empty() { read_from(&self.check) } else { checks }
    }
}

pub(super) fn checks_of(context: &Context<'_>, row: &EvidenceRow) -> Result<Vec<CheckRun>> {
    let checks = match row.source {
        EvidenceSource::Checkpoint(id) => {
            checkpoints::check(context, id, row.position)?.as_ref().map(read_from)
        }
        EvidenceSource::Run(seen, _) => context.view.read(seen)?.as_ref().map(RunResult::checks),
    };
    Ok(checks.unwrap_or_default())
}

/// Whether something failed among `checks`, and `passes` have all of that again.
pub(super) fn are_cleared(checks: &[CheckRun], passes: &[&CheckRun]) -> bool {
    let mut failed =
        checks.iter().filter(|it| it.verdict == Verdict::Failed || it.is_suspect).peekable();
    failed.peek().is_some() && failed.all(|run| passes.iter().any(|pass| pass.repeats(run)))
}

/// Whether the last run that bears on a check says that it passes.
fn says(runs: &[CheckRun], wanted: &Check) -> Option<bool> {
    runs.iter().rev().find_map(|run| match run.verdict {
        Verdict::Passed => run.check.covers(wanted).then_some(true),
        // The whole fails if a part does, in whatever way that was run.
        Verdict::Failed => {
            let whole = CheckRun { check: wanted.clone(), ..CheckRun::default() };
            whole.repeats(run).then_some(false)
        }
        Verdict::Unknown => None,
    })
}

/// Whether a command has passed on a tree, by the last runs of it or of the checks that it is made
/// of. None if there are none.
pub(crate) fn has_passed(context: &Context<'_>, command: &str, tree: &str) -> Result<Option<bool>> {
    let view = context.view;
    let line = Line::read(command, Place::default());
    let mut wanted = line.only_checks().unwrap_or_default();
    let digests = runs::Digests::of(command, Some(tree), wanted.iter().copied());
    for (order, id) in runs::on_tree(view, digests)? {
        let EvidenceSource::Run(seen, theirs) = view.require(EVIDENCE, id)?.source else {
            continue;
        };
        let may_be_it = theirs.is_none_or(|it| it.may_share_a_check(digests));
        if view.is_late(order)? || (!may_be_it && wanted.is_empty()) {
            continue;
        }
        let Some(seen) = view.read(seen)? else {
            // A run that cannot be read may be a failure of this very command.
            if may_be_it {
                return Ok(Some(false));
            }
            continue;
        };
        if seen.tree.as_ref().is_none_or(|(_, hash)| hash != tree) {
            continue;
        }
        if seen.check.command == command {
            return Ok(Some(seen.check.outcome == CheckOutcome::Passed));
        }
        if wanted.is_empty() {
            continue;
        }
        let checks = seen.checks();
        if wanted.iter().any(|it| says(&checks, it) == Some(false)) {
            return Ok(Some(false));
        }
        wanted.retain(|it| says(&checks, it).is_none());
        if wanted.is_empty() {
            return Ok(Some(true));
        }
    }
    Ok(None)
}
