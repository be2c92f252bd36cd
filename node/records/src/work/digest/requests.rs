//! What the person said, in order, with each answer's question.

use std::collections::BTreeSet;

use malote_api::{
    Result,
    work::{
        digest::{TrailDigest, UserRequest},
        trail::{StepKind, TrailStep},
    },
};
use malote_store::{RecordId, View};

use super::{questions, steps};
use crate::work::{
    both,
    facts::{BATCHES, BATCHES_OF, REQUESTS, SessionStage},
    sessions::LineSession,
    sharing::shared_end,
    thread::Thread,
};

/// Of more requests, and of more batches that hold some, the oldest and the latest are kept.
const OLDEST_KEPT: usize = 20;
const LATEST_KEPT: usize = 130;
/// How far before a request's batch the agent's question may be.
const BATCHES_BACK: usize = 2;

/// The steps of the batches in which the person spoke, oldest first.
#[derive(Default)]
struct Spoken {
    steps: Vec<TrailStep>,
    batches: usize,
    is_cut: bool,
}

impl Spoken {
    /// Of a session's `oldest` and `latest` such batches. One that opens with a reply to the
    /// agent comes after the agent's words.
    fn read(
        view: View<'_>,
        session: &LineSession<'_>,
        oldest: usize,
        latest: usize,
    ) -> Result<Self> {
        let key = (session.line, session.id());
        let mut spoken = Self::default();
        for view in both(view) {
            let scan = || view.scan(REQUESTS, key);
            let end = shared_end(view, session.line, key)?;
            let newest = scan().backwards().after(end).rows()?.take(oldest + latest + 1);
            let mut rows = newest.collect::<Result<Vec<_>, _>>()?;
            rows.reverse();
            if rows.len() > oldest + latest {
                spoken.is_cut = true;
                let first = scan().rows()?.take(oldest).collect::<Result<Vec<_>, _>>()?;
                rows.splice(..=oldest, first);
            }
            spoken.batches += rows.len();
            for row in rows {
                let batch = steps(view, row.value)?;
                let first = batch.iter().find(|step| is_words(step) || is_request(step));
                let is_reply = |it: &TrailStep| is_request(it) && questions::may_answer(&it.text);
                if first.is_some_and(is_reply) {
                    spoken.steps.extend(words_before(view, key, &row.key)?);
                }
                spoken.steps.extend(batch);
            }
        }
        spoken.steps.retain(|step| session.keeps(step));
        spoken.steps.sort_by_key(|step| step.at);
        Ok(spoken)
    }
}

fn is_request(step: &TrailStep) -> bool {
    step.kind == StepKind::Request
}

fn is_words(step: &TrailStep) -> bool {
    matches!(step.kind, StepKind::Reply | StepKind::Remark)
}

/// The agent's words, if they are the last that was said or done before the batch with this key.
fn words_before(
    view: View<'_>,
    (line, session): (RecordId, RecordId),
    key: &[u8],
) -> Result<Option<TrailStep>> {
    let is_last = |step: &TrailStep| {
        is_words(step)
            || matches!(step.kind, StepKind::Request | StepKind::Edit | StepKind::Command)
    };
    let before = view.scan(BATCHES_OF, (line, session)).backwards().after(Some(key));
    for order in before.take(BATCHES_BACK)? {
        let Some((_, traced)) = BATCHES.get(view, line, order)? else { continue };
        if let Some(last) = steps(view, traced.steps)?.into_iter().rfind(is_last) {
            return Ok(Some(last).filter(is_words));
        }
    }
    Ok(None)
}

/// `is_newest` if no session of the work came after it.
fn blank_request(session: &LineSession<'_>, is_newest: bool, earlier: bool) -> UserRequest {
    let (_, origin, traced) = &session.last;
    let is_at_work = is_newest && traced.stage == SessionStage::Working;
    UserRequest {
        at: origin.time,
        text: String::new(),
        question: None,
        choice: None,
        is_answer: false,
        is_stopped: false,
        agent: origin.agent.clone(),
        unfinished: session.is_unfinished() && !is_at_work,
        earlier,
    }
}

/// Adds what the person said in some steps of one session.
fn add_spoken(requests: &mut Vec<UserRequest>, steps: &[TrailStep], blank: &UserRequest) {
    let mut words = None;
    let mut is_last_unheard = false;
    // A session that comes back to a branch brings its steps along again.
    let mut seen = BTreeSet::new();
    for step in steps {
        let mut request = match step.kind {
            StepKind::Request | StepKind::Answer => {
                UserRequest { at: step.at, text: step.text.clone(), ..blank.clone() }
            }
            StepKind::Reply | StepKind::Remark | StepKind::Edit | StepKind::Command => {
                words = is_words(step).then_some(step);
                is_last_unheard = false;
                continue;
            }
            StepKind::Abort => {
                let turn = requests.iter_mut().rfind(|it| !it.is_answer);
                turn.into_iter().for_each(|request| request.is_stopped = true);
                continue;
            }
            _ => continue,
        };
        let words = words.take();
        if step.text.trim().is_empty() || !seen.insert((step.at, &step.question, &step.text)) {
            continue;
        }
        if step.kind == StepKind::Answer {
            request.is_answer = true;
            request.question = Some(step.question.clone()).filter(|it| !it.is_empty());
        } else if let Some(words) = words {
            let asked = questions::answered(&words.text, &step.text);
            request.question = asked.question;
            request.choice = asked.choice;
        }
        // The person took a prompt back, and sent it again with more.
        if is_last_unheard {
            let resent = requests.pop_if(|last| !last.is_answer && is_resent(last, &request));
            if let Some(first_try) = resent {
                request.question = first_try.question;
                request.choice = first_try.choice;
            }
        }
        requests.push(request);
        is_last_unheard = true;
    }
}

fn is_resent(first_try: &UserRequest, second: &UserRequest) -> bool {
    let rest = second.text.strip_prefix(first_try.text.trim_end());
    rest.is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}

/// Of those that say the same, the last stays; and so does the one that the work began with.
fn without_repeats(mut requests: Vec<UserRequest>) -> Vec<UserRequest> {
    let gist = |it: &UserRequest| (it.text.clone(), it.question.clone());
    let mut seen = BTreeSet::new();
    let later = requests.split_off(requests.len().min(1));
    let mut later = Vec::from_iter(later.into_iter().rev().filter(|it| seen.insert(gist(it))));
    later.reverse();
    requests.extend(later);
    requests.dedup_by_key(|it| gist(it));
    requests
}

/// Adds the requests of a thread, with the summary and the approved plan that lie among them.
pub(super) fn add(digest: &mut TrailDigest, view: View<'_>, thread: &Thread<'_>) -> Result<()> {
    let mut earlier = Vec::new();
    for session in thread.earlier.iter().rev() {
        let mut steps = Spoken::read(view, session, 1, 1)?.steps;
        steps.retain(is_request);
        if steps.len() > 2 {
            steps.drain(1..steps.len() - 1);
        }
        add_spoken(&mut earlier, &steps, &blank_request(session, false, true));
    }

    let mut sessions = Vec::new();
    let mut room = LATEST_KEPT;
    for (age, session) in thread.sessions.iter().enumerate() {
        let oldest = if age + 1 == thread.sessions.len() { OLDEST_KEPT } else { 1 };
        let spoken = Spoken::read(view, session, oldest, room)?;
        room = room.saturating_sub(spoken.batches);
        digest.is_cut |= spoken.is_cut;
        sessions.push((spoken.steps, blank_request(session, age == 0, false)));
    }
    let mut own = Vec::new();
    for (steps, blank) in sessions.into_iter().rev() {
        add_spoken(&mut own, &steps, &blank);
        for step in steps {
            match step.kind {
                StepKind::Summary => digest.summary = Some(step),
                StepKind::Plan if !step.text.is_empty() => digest.approved_plan = Some(step),
                _ => {}
            }
        }
    }
    let mut own = without_repeats(own);
    if own.len() > OLDEST_KEPT + LATEST_KEPT {
        digest.is_cut = true;
        own.drain(OLDEST_KEPT..own.len() - LATEST_KEPT);
    }
    digest.requests = without_repeats(earlier);
    digest.requests.extend(own);
    Ok(())
}
