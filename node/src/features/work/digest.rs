//! What a trail comes to: the requests, the files, the commands and the plan. Every read is
//! bounded, and the first request is found however long the work has gone on.

use std::time::Duration;

use malote_store::{Prose, RecordId, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Step, both,
    facts::{PLANS, REQUESTS, Stage},
    sessions::{self, batches},
    trail::StepKind,
};
use crate::{context::Context, error::Result};

/// A session that has said nothing for longer has stopped.
pub(super) const LIVE: Duration = Duration::from_secs(15 * 60);
const MOST_BATCHES: usize = 100;
const LEAST_SESSIONS: usize = 3;
/// Of more requests, the oldest few and the latest are kept.
const OLDEST_KEPT: usize = 2;
const LATEST_KEPT: usize = 4;
/// Besides a session's first.
const LATEST_REQUESTS: usize = 2;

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
    /// How many of its batches were erased, or have expired.
    pub batches_gone: usize,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    pub at: malote_store::Timestamp,
    pub text: String,
    pub agent: String,
    /// Whether its session stopped in the middle of a turn.
    pub unfinished: bool,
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

/// A session's first request and its latest, oldest first.
pub(super) fn requests_of(view: View<'_>, line: RecordId, session: RecordId) -> Result<Vec<Step>> {
    let mut requests = Vec::new();
    for view in both(view) {
        let mut holders = view.scan(REQUESTS, (line, session)).backwards().take(LATEST_REQUESTS)?;
        holders.extend(
            view.scan(REQUESTS, (line, session)).first()?.filter(|first| !holders.contains(first)),
        );
        for prose in holders.into_iter().rev() {
            requests.extend(
                steps(view, prose)?.into_iter().filter(|step| step.kind == StepKind::Request),
            );
        }
    }
    if requests.len() > 1 + LATEST_REQUESTS {
        requests.drain(1..requests.len() - LATEST_REQUESTS);
    }
    Ok(requests)
}

pub(super) fn plan_of(view: View<'_>, line: RecordId, session: RecordId) -> Result<Option<Step>> {
    let mut plans = Vec::new();
    for view in both(view) {
        if let Some(prose) = view.scan(PLANS, (line, session)).backwards().first()? {
            plans
                .extend(steps(view, prose)?.into_iter().filter(|step| step.kind == StepKind::Plan));
        }
    }
    Ok(plans.into_iter().max_by_key(|step| step.at))
}

pub(crate) fn digest(context: &Context<'_>, line: RecordId) -> Result<Digest> {
    let (view, mut digest) = (context.view, Digest::default());
    let sessions = sessions::latest(view, line, LEAST_SESSIONS)?;
    for (age, session) in sessions.iter().enumerate().rev() {
        let (_, origin, traced) = &session.last;
        let unfinished = session.is_unfinished() && (age > 0 || traced.stage != Stage::Working);
        for Step { at, text, .. } in requests_of(view, line, session.id())?
            .into_iter()
            .filter(|_| age < LEAST_SESSIONS || unfinished)
        {
            if digest.requests.iter().all(|earlier| earlier.text != text) {
                digest.requests.push(Request { at, text, agent: origin.agent.clone(), unfinished });
            }
        }
        digest.plan = plan_of(view, line, session.id())?.or(digest.plan);
    }
    if digest.requests.len() > OLDEST_KEPT + LATEST_KEPT {
        digest.requests.drain(OLDEST_KEPT..digest.requests.len() - LATEST_KEPT);
    }
    let mut is_last = true;
    for (view, _, traced) in batches(view, line, MOST_BATCHES)?
        .into_iter()
        .filter(|(.., traced)| sessions.iter().any(|session| session.id() == traced.session))
    {
        let steps = view.read(traced.steps)?;
        digest.batches_gone += usize::from(steps.is_none());
        for step in steps.into_iter().flatten().rev() {
            let was_last = std::mem::replace(&mut is_last, false);
            match step.kind {
                StepKind::Edit if !digest.files.contains(&step.text) => {
                    digest.files.push(step.text)
                }
                StepKind::Command
                    if digest.commands.iter().all(|later| later.text != step.text) =>
                {
                    digest.commands.push(step)
                }
                StepKind::Reply if was_last => digest.reply = Some(step),
                StepKind::Request | StepKind::CutOff => is_last = was_last,
                _ => {}
            }
        }
    }
    Ok(digest)
}
