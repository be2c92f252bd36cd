//! What a trail comes to: the requests, the files, the commands and the plan. Every read is
//! bounded, and the first request is found however long the work has gone on.

use std::time::Duration;

use malote_store::{Origin, Prose, RecordId, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Step, both,
    facts::{BATCHES, PLANS, REQUESTS, SESSIONS, Stage, Traced},
    trail::StepKind,
};
use crate::{context::Context, error::Result};

/// A session that has said nothing for longer has stopped.
pub(super) const LIVE: Duration = Duration::from_secs(15 * 60);
const MOST_BATCHES: usize = 100;
const MOST_SESSIONS: usize = 3;
const MOST_RECENT: usize = 20;
/// Besides a session's first.
const LATEST_REQUESTS: usize = 2;

#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Digest {
    /// Oldest first.
    pub requests: Vec<Step>,
    /// The last edited first.
    pub files: Vec<String>,
    /// The last run of each, newest first.
    pub commands: Vec<Step>,
    pub plan: Option<Step>,
    /// The agent's last words, unless it has worked since.
    pub reply: Option<Step>,
}

/// Newest first, each with the view that holds it.
pub(super) fn batches(
    view: View<'_>,
    line: RecordId,
    most: usize,
) -> Result<Vec<(View<'_>, Origin, Traced)>> {
    let mut found = Vec::new();
    for view in both(view) {
        found.extend(
            BATCHES
                .scan(view, line)
                .backwards()
                .take(most)?
                .into_iter()
                .map(|(origin, traced)| (view, origin, traced)),
        );
    }
    found.sort_by_key(|(_, origin, _)| std::cmp::Reverse(origin.order));
    found.truncate(most);
    Ok(found)
}

fn steps(view: View<'_>, prose: Prose<Vec<Step>>) -> Result<Vec<Step>> {
    Ok(view.read(prose)?.unwrap_or_default())
}

pub(super) fn last_stage(
    view: View<'_>,
    line: RecordId,
    session: RecordId,
) -> Result<Option<Stage>> {
    Ok(batches(view, line, MOST_RECENT)?
        .into_iter()
        .find(|(.., traced)| traced.session == session)
        .map(|(.., traced)| traced.stage))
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

/// The line's latest sessions, newest first.
pub(super) fn sessions(view: View<'_>, line: RecordId) -> Result<Vec<RecordId>> {
    let mut opened = Vec::new();
    for view in both(view) {
        for row in view.scan(SESSIONS, line).backwards().rows()?.take(MOST_SESSIONS) {
            opened.push(row?);
        }
    }
    opened.sort_by(|a, b| b.key.cmp(&a.key));
    // One that began long ago may be the one at work.
    let active = batches(view, line, 1)?.into_iter().map(|(.., traced)| traced.session);
    let mut sessions = Vec::new();
    for session in active.chain(opened.into_iter().map(|row| row.value)) {
        if sessions.len() < MOST_SESSIONS && !sessions.contains(&session) {
            sessions.push(session);
        }
    }
    Ok(sessions)
}

pub(crate) fn digest(context: &Context<'_>, line: RecordId) -> Result<Digest> {
    let (view, mut digest) = (context.view, Digest::default());
    let sessions = sessions(view, line)?;
    for &session in sessions.iter().rev() {
        for request in requests_of(view, line, session)? {
            if digest.requests.iter().all(|earlier| earlier.text != request.text) {
                digest.requests.push(request);
            }
        }
        digest.plan = plan_of(view, line, session)?.or(digest.plan);
    }
    let mut is_last = true;
    for (view, _, traced) in batches(view, line, MOST_BATCHES)?
        .into_iter()
        .filter(|(.., traced)| sessions.contains(&traced.session))
    {
        for step in steps(view, traced.steps)?.into_iter().rev() {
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
