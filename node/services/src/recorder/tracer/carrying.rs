//! What goes along when a session moves to another line, or on to another task.

use std::collections::BTreeSet;

use malote_api::{
    Result,
    work::trail::{StepKind, TrailStep},
};
use malote_records::work::{
    facts::TrailWritten,
    sessions::{HeldBatch, LineSession},
};
use malote_store::{SpaceId, Timestamp, View};

/// How many of the latest steps are read.
const MOST_STEPS: usize = 2000;
const MOST_BATCHES: usize = 300;
const MOST_WORDS: usize = 200;
const MOST_EDITS: usize = 100;
const MOST_OTHERS: usize = 60;

/// Oldest first. Of batches beyond the latest steps, only those are read that `is_wanted` picks.
fn read(
    mut batches: Vec<HeldBatch<'_>>,
    is_wanted: impl Fn(&TrailWritten) -> bool,
) -> Result<Vec<TrailStep>> {
    batches.sort_by_key(|(_, origin, _)| std::cmp::Reverse(origin.order));
    batches.dedup_by_key(|(_, origin, _)| origin.order);
    let mut steps = Vec::new();
    for (holder, _, traced) in batches {
        if steps.len() < MOST_STEPS || is_wanted(&traced) {
            steps.extend(holder.read(traced.steps)?.into_iter().flatten().rev());
        }
    }
    steps.reverse();
    Ok(steps)
}

pub(super) fn latest_steps<'a>(
    view: View<'a>,
    session: &LineSession<'a>,
) -> Result<Vec<TrailStep>> {
    read(session.batches(view, MOST_BATCHES)?, |_| false)
}

/// A session's latest steps, and the person's words before them. With `only`, what another space
/// holds is left out.
pub(super) fn steps_of<'a>(
    view: View<'a>,
    session: &LineSession<'a>,
    only: Option<SpaceId>,
) -> Result<Vec<TrailStep>> {
    let mut batches = session.batches(view, MOST_BATCHES)?;
    batches.extend(session.batches_with_requests(view, MOST_WORDS)?);
    batches.retain(|(holder, ..)| only.is_none_or(|only| holder.space() == only));
    read(batches, |traced| traced.has_request)
}

/// Of the steps from `since` on: the first request, and the latest of each kind. An edit belongs
/// to the work tree that holds its file.
pub(super) fn to_another_line(
    mut steps: Vec<TrailStep>,
    since: Timestamp,
    is_same_tree: bool,
) -> Vec<TrailStep> {
    steps.retain(|step| step.at >= since);
    let first = steps.iter().position(|step| step.kind == StepKind::Request);
    let mut words = 0..MOST_WORDS;
    let mut others = 0..MOST_OTHERS;
    let mut has_summary = false;
    let mut edited = BTreeSet::new();
    let mut kept = Vec::new();
    for (index, step) in steps.into_iter().enumerate().rev() {
        let is_kept = match step.kind {
            StepKind::Gap | StepKind::CutOff => false,
            StepKind::Summary => !std::mem::replace(&mut has_summary, true),
            StepKind::Edit => {
                is_same_tree && edited.len() < MOST_EDITS && edited.insert(step.text.clone())
            }
            StepKind::Request | StepKind::Answer | StepKind::Plan | StepKind::Reply => {
                words.next().is_some() || Some(index) == first
            }
            _ => others.next().is_some(),
        };
        kept.extend(is_kept.then_some(step));
    }
    kept.reverse();
    kept
}

/// What the person said in the turn that began at `since`.
pub(super) fn to_another_task(mut steps: Vec<TrailStep>, since: Timestamp) -> Vec<TrailStep> {
    steps.retain(|step| {
        step.at >= since
            && matches!(step.kind, StepKind::Request | StepKind::Answer | StepKind::Plan)
    });
    steps
}
