//! The checkpoint to go on from. Each is given as it stands: without a next step that no longer
//! holds.

use malote_api::{
    Result,
    checkpoints::{Checkpoint, NextStepValidity},
};
use malote_records::{
    Context,
    checkpoints::{as_it_stands, newest_first, newest_ongoing},
};
use malote_store::RecordId;

/// Whether it was made under a lease that another claim overrode, or on a revoked device.
fn is_disputed(checkpoint: &Checkpoint) -> bool {
    checkpoint.contested || checkpoint.late
}

/// The first of these that is not disputed, or else the first. They are newest first.
pub fn best_of(
    context: &Context<'_>,
    candidates: impl Iterator<Item = Result<Checkpoint>>,
) -> Result<Option<Checkpoint>> {
    let mut best = None;
    for candidate in candidates {
        let candidate = candidate?;
        if !is_disputed(&candidate) {
            best = Some(candidate);
            break;
        }
        best.get_or_insert(candidate);
    }
    best.map(|best| as_it_stands(context, best)).transpose()
}

/// Open work goes before a task that is over, even one that left a follow-up.
pub fn unless_over(
    context: &Context<'_>,
    best: Option<Checkpoint>,
    is_wanted: impl Fn(&Checkpoint) -> bool,
) -> Result<Option<Checkpoint>> {
    match best {
        Some(best) if best.sequel == NextStepValidity::Over => {
            Ok(newest_ongoing(context, is_wanted)?.or(Some(best)))
        }
        best => Ok(best),
    }
}

pub fn of_task(context: &Context<'_>, task: RecordId) -> Result<Option<Checkpoint>> {
    best_of(context, newest_first(context, Some(task))?.1)
}

pub fn of_project(context: &Context<'_>) -> Result<Option<Checkpoint>> {
    unless_over(context, best_of(context, newest_first(context, None)?.1)?, |_| true)
}

/// The project's, for a file that anyone may read. One from before a compaction repeats the
/// person's requests, and such a file cannot flag one that is disputed.
pub fn to_publish(context: &Context<'_>) -> Result<Option<Checkpoint>> {
    let is_fit = |it: &Checkpoint| it.extras.is_none() && !is_disputed(it);
    let fit = newest_first(context, None)?.1.filter(|it| it.as_ref().map_or(true, is_fit));
    unless_over(context, best_of(context, fit)?, is_fit)
}

/// The project's last, whether or not to go on from it.
pub fn latest(context: &Context<'_>) -> Result<Option<Checkpoint>> {
    best_of(context, newest_first(context, None)?.1.take(1))
}
