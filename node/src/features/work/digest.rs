//! What a trail comes to: the requests, the files, the commands and the plan. Every read is
//! bounded, and the first request is found however long the work has gone on.

use std::time::Duration;

use malote_store::{Prose, RecordId, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Step, Thread, both,
    facts::{PLANS, REQUESTS, Stage},
    sessions::batches,
    sharing::shared_end,
    trail::StepKind,
};
use crate::{context::Context, error::Result, worktree::Reason};

/// A session that has said nothing for longer has stopped.
pub(super) const LIVE: Duration = Duration::from_secs(15 * 60);
const MOST_BATCHES: usize = 300;
/// Of more requests, the oldest few and the latest are kept.
const OLDEST_KEPT: usize = 4;
const LATEST_KEPT: usize = 16;
/// Of a session that came before the work in hand, besides its first.
const LATEST_OF_EARLIER: usize = 1;
const MOST_REPLIES: usize = 16;

#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Digest {
    /// Oldest first.
    pub requests: Vec<Request>,
    /// The last edited first.
    pub files: Vec<String>,
    /// The last run of each, newest first.
    pub commands: Vec<Step>,
    pub plan: Option<Step>,
    /// The agent's last words, unless it has worked since.
    pub reply: Option<Step>,
    /// What was said at the end of other turns, newest first.
    pub earlier_replies: Vec<Step>,
    /// How many of its batches were erased, or have expired.
    pub batches_gone: usize,
    /// How many steps the hooks could not keep while the node did not answer.
    pub steps_dropped: u64,
    /// Whether the work has more steps or requests than this tells. `get_trail` has them all.
    pub is_cut: bool,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    pub at: malote_store::Timestamp,
    pub text: String,
    pub agent: String,
    /// Whether its session stopped in the middle of a turn.
    pub unfinished: bool,
    /// Whether it belongs to work that had ended before this began.
    pub earlier: bool,
}

fn steps(view: View<'_>, prose: Prose<Vec<Step>>) -> Result<Vec<Step>> {
    Ok(view.read(prose)?.unwrap_or_default())
}

pub(super) fn is_live(context: &Context<'_>, line: RecordId) -> Result<bool> {
    let Some((view, origin, traced)) = batches(context.view, line, 1)?.pop() else {
        return Ok(false);
    };
    Ok(matches!(traced.stage, Stage::Working | Stage::Waiting)
        && context.now.since(view.born(origin.order)?) < LIVE)
}

pub(super) fn steps_within(
    context: &Context<'_>,
    line: RecordId,
    span: Duration,
) -> Result<Vec<Step>> {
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
) -> Result<Vec<Step>> {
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

pub(super) fn plan_of(view: View<'_>, line: RecordId, session: RecordId) -> Result<Option<Step>> {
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

pub(crate) fn digest(context: &Context<'_>, line: RecordId) -> Result<Digest> {
    Digest::of(context.view, &Thread::of(context.view, line)?)
}

impl Digest {
    pub fn of(view: View<'_>, thread: &Thread<'_>) -> Result<Self> {
        let (requests, is_cut) = requests(view, thread)?;
        let mut digest = Self { requests, is_cut, ..Self::default() };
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
                digest.add(step, is_last);
                is_last &= !is_work;
            }
        }
        Ok(digest)
    }

    /// Steps come newest first.
    fn add(&mut self, step: Step, is_last: bool) {
        let is_new = |later: &[Step]| later.iter().all(|later| later.text != step.text);
        match step.kind {
            StepKind::Gap => {
                self.steps_dropped = self.steps_dropped.saturating_add(step.dropped.unwrap_or(0))
            }
            StepKind::Edit if step.unsaved == Some(Reason::Outside) => {}
            StepKind::Edit if !self.files.contains(&step.text) => self.files.push(step.text),
            StepKind::Command if is_new(&self.commands) => self.commands.push(step),
            StepKind::Reply if is_last => self.reply = Some(step),
            StepKind::Reply
                if self.earlier_replies.len() < MOST_REPLIES && is_new(&self.earlier_replies) =>
            {
                self.earlier_replies.push(step)
            }
            _ => {}
        }
    }
}

/// Oldest first, and each once. Also says whether any of the work in hand was left out.
fn requests(view: View<'_>, thread: &Thread<'_>) -> Result<(Vec<Request>, bool)> {
    let (mut all, mut is_cut) = (Vec::new(), false);
    for (sessions, earlier) in [(&thread.earlier, true), (&thread.sessions, false)] {
        let latest = if earlier { LATEST_OF_EARLIER } else { LATEST_KEPT };
        let mut requests: Vec<Request> = Vec::new();
        for (age, session) in sessions.iter().enumerate().rev() {
            let (_, origin, traced) = &session.last;
            let unfinished =
                session.is_unfinished() && (earlier || age > 0 || traced.stage != Stage::Working);
            let mut steps = requests_of(view, session.line, session.id(), latest + 1)?;
            if steps.len() > 1 + latest {
                is_cut |= !earlier;
                steps.remove(1);
            }
            for Step { at, text, .. } in steps {
                if requests.iter().all(|known| known.text != text) {
                    requests.push(Request {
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
