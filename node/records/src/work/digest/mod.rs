//! What a trail comes to: what the person wants, how far the agent got, and what fails. Every read
//! is bounded, and the first request is found however long the work has gone on.

mod git;
mod progress;
mod questions;
mod requests;
pub mod wording;

use std::{cmp::Reverse, time::Duration};

use malote_api::{
    Result,
    work::{
        digest::TrailDigest,
        trail::{StepKind, TrailStep},
    },
};
use malote_store::{Prose, RecordId, View};
pub(super) use requests::requests_of;

use super::{
    both,
    facts::{PLANS, SessionStage},
    sessions::batches,
    sharing::shared_end,
    thread::Thread,
};
use crate::Context;

/// A session that has said nothing for longer has stopped.
pub const LIVE: Duration = Duration::from_secs(15 * 60);
const MOST_BATCHES: usize = 300;
/// A batch from a transcript is full, where one from hooks has a step or two.
const MOST_STEPS: usize = 3000;
/// How many batches with a plan are read to find a to-do list.
const MOST_PLANS: usize = 8;

fn steps(view: View<'_>, prose: Prose<Vec<TrailStep>>) -> Result<Vec<TrailStep>> {
    Ok(view.read(prose)?.unwrap_or_default())
}

pub fn is_live(context: &Context<'_>, line: RecordId) -> Result<bool> {
    let Some((view, origin, traced)) = batches(context.view, line, 1)?.pop() else {
        return Ok(false);
    };
    Ok(matches!(traced.stage, SessionStage::Working | SessionStage::Waiting)
        && context.now.since(view.born(origin.order)?) < LIVE)
}

pub fn steps_within(
    context: &Context<'_>,
    line: RecordId,
    span: Duration,
) -> Result<Vec<TrailStep>> {
    let mut found = Vec::new();
    for (view, origin, traced) in batches(context.view, line, MOST_BATCHES)? {
        if context.now.since(view.born(origin.order)?) > span {
            break;
        }
        found.extend(steps(view, traced.steps)?);
    }
    Ok(found)
}

/// A session's latest to-do list.
pub fn plan_of(view: View<'_>, line: RecordId, session: RecordId) -> Result<Option<TrailStep>> {
    let is_list = |step: &TrailStep| step.kind == StepKind::Plan && step.text.is_empty();
    let mut plans = Vec::new();
    for view in both(view) {
        let end = shared_end(view, line, (line, session))?;
        for prose in view.scan(PLANS, (line, session)).backwards().after(end).take(MOST_PLANS)? {
            if let Some(list) = steps(view, prose)?.into_iter().rfind(is_list) {
                plans.push(list);
                break;
            }
        }
    }
    Ok(plans.into_iter().max_by_key(|step| step.at))
}

pub fn digest(context: &Context<'_>, line: RecordId) -> Result<TrailDigest> {
    digest_of(context.view, &Thread::of(context.view, line)?)
}

pub fn digest_of(view: View<'_>, thread: &Thread<'_>) -> Result<TrailDigest> {
    let mut digest = TrailDigest::default();
    requests::add(&mut digest, view, thread)?;
    let mut held = Vec::new();
    for session in &thread.sessions {
        held.extend(session.batches(view, (MOST_BATCHES + 1).saturating_sub(held.len()))?);
        if digest.plan.is_none() {
            digest.plan = plan_of(view, session.line, session.id())?;
        }
    }
    digest.is_cut |= held.len() > MOST_BATCHES;
    held.truncate(MOST_BATCHES);
    held.sort_by_key(|(_, origin, _)| Reverse(origin.order));
    let mut newest_first = Vec::new();
    for (view, _, traced) in held {
        if newest_first.len() >= MOST_STEPS {
            digest.is_cut = true;
            break;
        }
        let steps = view.read(traced.steps)?;
        digest.batches_gone += usize::from(steps.is_none());
        newest_first.extend(steps.into_iter().flatten().rev());
    }
    progress::add(&mut digest, &newest_first);
    if digest.plan.is_none() {
        digest.plan = digest.approved_plan.clone();
    }
    Ok(digest)
}
