//! What a trail comes to: the requests, the files, the commands and the plan. Every read is
//! bounded, and the first request is found however long the work has gone on.

use std::time::Duration;

use malote_api::{
    Result,
    work::{
        digest::{TrailDigest, UserRequest},
        trail::{StepKind, TrailStep},
    },
};
use malote_store::{Prose, RecordId, View};
use malote_worktree::OmissionReason;

use super::{
    both,
    facts::{PLANS, REQUESTS, SessionStage},
    sessions::batches,
    sharing::shared_end,
    thread::Thread,
};
use crate::Context;

/// A session that has said nothing for longer has stopped.
pub const LIVE: Duration = Duration::from_secs(15 * 60);
const MOST_BATCHES: usize = 300;
/// Of more requests, the oldest few and the latest are kept.
const OLDEST_KEPT: usize = 4;
const LATEST_KEPT: usize = 16;
/// Of a session that came before the work in hand, besides its first.
const LATEST_OF_EARLIER: usize = 1;
const MOST_REPLIES: usize = 16;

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

/// A session's first request and its `latest`, oldest first.
pub(super) fn requests_of(
    view: View<'_>,
    line: RecordId,
    session: RecordId,
    latest: usize,
) -> Result<Vec<TrailStep>> {
    let mut requests = Vec::new();
    for view in both(view) {
        let end = shared_end(view, line, (line, session))?;
        let mut holders =
            view.scan(REQUESTS, (line, session)).backwards().after(end).take(latest)?;
        holders.extend(
            view.scan(REQUESTS, (line, session)).first()?.filter(|first| !holders.contains(first)),
        );
        for prose in holders.into_iter().rev() {
            requests.extend(
                steps(view, prose)?.into_iter().filter(|step| step.kind == StepKind::Request),
            );
        }
    }
    if requests.len() > 1 + latest {
        requests.drain(1..requests.len() - latest);
    }
    Ok(requests)
}

pub fn plan_of(view: View<'_>, line: RecordId, session: RecordId) -> Result<Option<TrailStep>> {
    let mut plans = Vec::new();
    for view in both(view) {
        let end = shared_end(view, line, (line, session))?;
        if let Some(prose) = view.scan(PLANS, (line, session)).backwards().after(end).first()? {
            plans
                .extend(steps(view, prose)?.into_iter().filter(|step| step.kind == StepKind::Plan));
        }
    }
    Ok(plans.into_iter().max_by_key(|step| step.at))
}

pub fn digest(context: &Context<'_>, line: RecordId) -> Result<TrailDigest> {
    digest_of(context.view, &Thread::of(context.view, line)?)
}

pub fn digest_of(view: View<'_>, thread: &Thread<'_>) -> Result<TrailDigest> {
    let (requests, is_cut) = requests(view, thread)?;
    let mut digest = TrailDigest { requests, is_cut, ..TrailDigest::default() };
    let mut held = Vec::new();
    for session in &thread.sessions {
        held.extend(session.batches(view, (MOST_BATCHES + 1).saturating_sub(held.len()))?);
        if digest.plan.is_none() {
            digest.plan = plan_of(view, session.line, session.id())?;
        }
    }
    digest.is_cut |= held.len() > MOST_BATCHES;
    held.truncate(MOST_BATCHES);
    held.sort_by_key(|(_, origin, _)| std::cmp::Reverse(origin.order));
    let mut is_last = true;
    for (view, _, traced) in held {
        let steps = view.read(traced.steps)?;
        digest.batches_gone += usize::from(steps.is_none());
        for step in steps.into_iter().flatten().rev() {
            let is_work = !matches!(step.kind, StepKind::Request | StepKind::CutOff);
            add_step(&mut digest, step, is_last);
            is_last &= !is_work;
        }
    }
    Ok(digest)
}

/// Steps come newest first.
fn add_step(digest: &mut TrailDigest, step: TrailStep, is_last: bool) {
    let is_new = |later: &[TrailStep]| later.iter().all(|later| later.text != step.text);
    match step.kind {
        StepKind::Gap => {
            digest.steps_dropped = digest.steps_dropped.saturating_add(step.dropped.unwrap_or(0))
        }
        StepKind::Edit if step.unsaved == Some(OmissionReason::Outside) => {}
        StepKind::Edit if !digest.files.contains(&step.text) => digest.files.push(step.text),
        StepKind::Command if is_new(&digest.commands) => digest.commands.push(step),
        StepKind::Reply if is_last => digest.reply = Some(step),
        StepKind::Reply
            if digest.earlier_replies.len() < MOST_REPLIES && is_new(&digest.earlier_replies) =>
        {
            digest.earlier_replies.push(step)
        }
        _ => {}
    }
}

/// Oldest first, and each once. Also says whether any of the work in hand was left out.
fn requests(view: View<'_>, thread: &Thread<'_>) -> Result<(Vec<UserRequest>, bool)> {
    let mut all = Vec::new();
    let mut is_cut = false;
    for (sessions, earlier) in [(&thread.earlier, true), (&thread.sessions, false)] {
        let latest = if earlier { LATEST_OF_EARLIER } else { LATEST_KEPT };
        let mut requests: Vec<UserRequest> = Vec::new();
        for (age, session) in sessions.iter().enumerate().rev() {
            let (_, origin, traced) = &session.last;
            let unfinished = session.is_unfinished()
                && (earlier || age > 0 || traced.stage != SessionStage::Working);
            let mut steps = requests_of(view, session.line, session.id(), latest + 1)?;
            if steps.len() > 1 + latest {
                is_cut |= !earlier;
                steps.remove(1);
            }
            for TrailStep { at, text, .. } in steps {
                if requests.iter().all(|known| known.text != text) {
                    requests.push(UserRequest {
                        at,
                        text,
                        agent: origin.agent.clone(),
                        unfinished,
                        earlier,
                    });
                }
            }
        }
        if requests.len() > OLDEST_KEPT + LATEST_KEPT {
            is_cut = true;
            requests.drain(OLDEST_KEPT..requests.len() - LATEST_KEPT);
        }
        all.extend(requests);
    }
    Ok((all, is_cut))
}
