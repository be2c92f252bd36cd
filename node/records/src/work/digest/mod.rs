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
    work::{digest::TrailDigest, trail::TrailStep},
};
use malote_store::{Prose, RecordId, View};

use super::{both, facts::PLANS, sessions::LineSession, sharing::shared_end, thread::Thread};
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

/// A session's latest to-do list.
fn to_do_list(view: View<'_>, session: &LineSession<'_>) -> Result<Option<TrailStep>> {
    let key = (session.line, session.id());
    let is_list = |step: &TrailStep| step.is_to_do_list() && session.keeps(step);
    let mut lists = Vec::new();
    for view in both(view) {
        let end = shared_end(view, session.line, key)?;
        for prose in view.scan(PLANS, key).backwards().after(end).take(MOST_PLANS)? {
            if let Some(list) = steps(view, prose)?.into_iter().rfind(is_list) {
                lists.push(list);
                break;
            }
        }
    }
    Ok(lists.into_iter().max_by_key(|step| step.at))
}

/// The latest steps of a thread, newest first.
fn latest_steps(
    digest: &mut TrailDigest,
    view: View<'_>,
    thread: &Thread<'_>,
) -> Result<Vec<TrailStep>> {
    let mut all = Vec::new();
    let mut room = MOST_BATCHES;
    for session in &thread.sessions {
        let mut batches = session.batches(view, room + 1)?;
        batches.sort_by_key(|(_, origin, _)| Reverse(origin.order));
        let first = all.len();
        for (view, _, traced) in batches {
            if room == 0 || all.len() >= MOST_STEPS {
                digest.is_cut = true;
                break;
            }
            room -= 1;
            let steps = view.read(traced.steps)?;
            digest.batches_gone += usize::from(steps.is_none());
            all.extend(steps.into_iter().flatten().rev().filter(|step| session.keeps(step)));
        }
        // A client may write its words down after the tool that followed them has run.
        all[first..].sort_by_key(|step| Reverse(step.at));
    }
    Ok(all)
}

pub fn digest(context: &Context<'_>, line: RecordId) -> Result<TrailDigest> {
    digest_of(context.view, &Thread::of(context.view, line)?)
}

pub fn digest_of(view: View<'_>, thread: &Thread<'_>) -> Result<TrailDigest> {
    let mut digest = TrailDigest::default();
    requests::add(&mut digest, view, thread)?;
    let steps = latest_steps(&mut digest, view, thread)?;
    progress::add(&mut digest, &steps);
    let mut lists = thread.sessions.iter().map(|session| to_do_list(view, session));
    let list = lists.find_map(Result::transpose).transpose()?;
    digest.plan = list.or_else(|| digest.approved_plan.clone());
    Ok(digest)
}
