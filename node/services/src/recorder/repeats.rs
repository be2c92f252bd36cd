//! Telling an event that the node has had from a new one. Hooks may be set up twice, a call may be
//! sent again after a timeout, and a transcript may be read again from its start.

use std::{
    collections::{BTreeSet, VecDeque},
    time::Duration,
};

use malote_api::work::activity::{HookMoment, RecordActivity};
use malote_store::{RecordId, Timestamp};
use serde::{Deserialize, Serialize};

const MOST_MARKS: usize = 16;
const MOST_LIVE: usize = 32;
const MOST_DATED: usize = 2000;
/// One event that has no id of its own, and arrives twice, does so within this.
const ECHO: Duration = Duration::from_secs(1);
/// A transcript dates a step at most this long after the step's hook ran.
const WRITTEN_WITHIN: Duration = Duration::from_secs(5);

/// Too short to confirm a guess at an erased text.
pub(super) fn short_hash(value: &impl Serialize) -> u32 {
    hash(value) as u32
}

fn hash(value: &impl Serialize) -> u64 {
    (u128::from_be_bytes(RecordId::derived("event", value).0) >> 64) as u64
}

fn content(event: &RecordActivity) -> u64 {
    let RecordActivity { event_id, subagent, moment, text, files, ran, plan, .. } = event;
    hash(&(event_id, subagent, moment, text, files, ran, plan, &event.answers, &event.delegation))
}

/// The same by a hook and by a transcript.
fn deed(event: &RecordActivity) -> u32 {
    short_hash(&(&event.text, &event.files, event.ran.as_ref().map(|ran| &ran.command)))
}

/// How far a session has been recorded. It outlasts the node.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Progress {
    /// The time of the latest step.
    latest: Option<Timestamp>,
    /// What that was when the transcript was last read from its start.
    known_until: Option<Timestamp>,
    /// The last step that a hook reported, until a reading has come past it.
    last_deed: Option<u32>,
    /// Hashes of the last few calls that had dated steps, and of the last such step of each.
    marks: VecDeque<u32>,
}

impl Progress {
    pub fn note(&mut self, at: Timestamp) {
        self.latest = self.latest.max(Some(at));
    }

    pub fn note_recorded(&mut self, event: &RecordActivity, now: Timestamp) {
        self.note(event.at.unwrap_or(now));
        if event.at.is_none() && (event.has_worked() || event.text.is_some()) {
            self.last_deed = Some(deed(event));
        }
    }

    /// Whether a reading from the start has not come past what was recorded before it.
    fn had(&mut self, event: &RecordActivity, at: Timestamp, is_past_mark: bool) -> bool {
        let Some(known) = self.known_until else { return false };
        let is_near = at.since(known).max(known.since(at)) < WRITTEN_WITHIN;
        let is_last = is_near && self.last_deed.take_if(|last| *last == deed(event)).is_some();
        is_last || at < known || (at == known && !is_past_mark)
    }
}

/// The latest events, which are kept in memory.
#[derive(Default)]
pub(super) struct Echoes {
    /// Newest first, each with when it came.
    live: VecDeque<(u64, Timestamp)>,
    dated: BTreeSet<(Timestamp, u64)>,
}

impl Echoes {
    fn is_echo(&mut self, event: &RecordActivity, print: u64, now: Timestamp) -> bool {
        let is_same = |&(earlier, heard): &(u64, Timestamp)| {
            earlier == print
                && match event.at {
                    Some(at) => at < heard + ECHO,
                    None => event.event_id.is_some() || now.since(heard) < ECHO,
                }
        };
        if self.live.iter().any(is_same) {
            return true;
        }
        if event.at.is_none() && (event.event_id.is_some() || event.moment == HookMoment::Request) {
            self.live.truncate(MOST_LIVE);
            self.live.push_front((print, now));
        }
        false
    }

    /// Says of each of a call's events whether it is new.
    pub fn sift(
        &mut self,
        progress: &mut Progress,
        events: &[RecordActivity],
        from_start: bool,
        now: Timestamp,
    ) -> Vec<bool> {
        let prints: Vec<_> = events.iter().map(content).collect();
        let dated = |index: usize| Some((events[index].at?, prints[index]));
        // With no id, two steps may be alike in all else.
        let mark = |index: usize| {
            let (at, print) = dated(index).filter(|_| events[index].event_id.is_some())?;
            Some((print ^ at.0) as u32)
        };
        let all_dated: Vec<_> = (0..events.len()).filter_map(dated).collect();
        let call = (all_dated.len() > 1).then(|| short_hash(&all_dated));
        let is_marked = |mark: Option<u32>| mark.is_some_and(|it| progress.marks.contains(&it));
        // A transcript only grows, so all before a step that the node has had is known too.
        let known = match is_marked(call) {
            true => Some(events.len()),
            false => (0..events.len()).rfind(|&index| is_marked(mark(index))),
        };
        if from_start {
            progress.known_until = progress.latest;
        }

        let is_new = |(index, event): (usize, &RecordActivity)| {
            let is_known = dated(index).is_some_and(|(at, print)| {
                let is_distinct = event.event_id.is_some() || event.text.is_some();
                progress.had(event, at, known.is_some())
                    || Some(index) <= known
                    || (is_distinct && self.dated.contains(&(at, print)))
            });
            !is_known && !self.is_echo(event, prints[index], now)
        };
        let news = events.iter().enumerate().map(is_new).collect();

        for mark in call.into_iter().chain((0..events.len()).rev().find_map(mark)) {
            progress.marks.retain(|&other| other != mark);
            progress.marks.push_front(mark);
        }
        progress.marks.truncate(MOST_MARKS);
        self.dated.extend(all_dated);
        while self.dated.len() > MOST_DATED {
            self.dated.pop_first();
        }
        news
    }
}
