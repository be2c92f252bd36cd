//! What one hook has to report: what is new in its transcript, and then its own event.

use std::time::{Duration, Instant};

use malote_agents::{
    hooks::{HookMoment, SessionEvent},
    transcripts::{Portion, Transcript},
};
use malote_api::Home;
use malote_base::{BestEffort, Timestamp};

use super::{
    event::ReportedEvent,
    follower,
    ledger::{Ledger, Progress},
    rest::Closing,
};

/// For the hook of a tool that ran at the same time.
const LOCK_PATIENCE: Duration = Duration::from_millis(600);
/// A hook reads on until it has used up one of these.
const READING_TIME: Duration = Duration::from_millis(150);
const MOST_EVENTS: usize = 150;
const PORTION_BYTES: u64 = 64 << 10;

#[derive(Default)]
pub struct Gathered {
    pub events: Vec<ReportedEvent>,
    /// The hook's own event, if more is to be read before it.
    pub waiting: Option<SessionEvent>,
    ledger: Option<Ledger>,
    /// If a follower is to read on.
    to_follow: Option<Transcript>,
    closing: Option<Closing>,
}

/// A transcript that is not there yet, or cannot be read, leaves a hook with its own event.
fn read_new(home: &Home, transcript: &Transcript, progress: &mut Progress) -> Vec<SessionEvent> {
    let until = Instant::now() + READING_TIME;
    let portion = Portion { bytes: PORTION_BYTES, until: Some(until) };
    let mut fresh = Vec::new();
    loop {
        if progress.read(home, transcript, portion, &mut fresh).is_err() {
            progress.is_behind = false;
        }
        if !progress.is_behind || fresh.len() >= MOST_EVENTS || Instant::now() >= until {
            return fresh;
        }
    }
}

impl Gathered {
    /// `at` is when the hook began.
    pub fn with(
        home: &Home,
        mut own: SessionEvent,
        transcript: Option<Transcript>,
        agent: Option<&str>,
        at: Timestamp,
        may_read_on: bool,
    ) -> Self {
        let mut gathered = Self::default();
        let Some(transcript) = transcript else {
            gathered.events.push(ReportedEvent::of(own, agent));
            return gathered;
        };
        let open = |deadline| Ledger::open(home, &transcript, deadline).ok().flatten();
        // Its steps are read with the session's, by the session's own hooks.
        if own.subagent.is_some() {
            if own.step.moment == HookMoment::Tool
                && let Some(mut ledger) = open(Instant::now() + LOCK_PATIENCE)
            {
                ledger.progress.sightings.add_hooked(&mut own, at, &mut Vec::new());
                ledger.save().best_effort();
            }
            gathered.events.push(ReportedEvent::of(own, agent));
            return gathered;
        }
        let mut is_behind = false;
        gathered.ledger = open(Instant::now()).or_else(|| {
            is_behind = Progress::peek(home, &transcript).is_some_and(|it| it.is_behind);
            if is_behind { None } else { open(Instant::now() + LOCK_PATIENCE) }
        });
        if let Some(Ledger { progress, .. }) = &mut gathered.ledger {
            let mut fresh = read_new(home, &transcript, progress);
            is_behind = progress.is_behind;
            if !is_behind {
                progress.sightings.add_hooked(&mut own, at, &mut fresh);
            }
            // The node would take the same words, said again at once, for a hook that ran twice.
            if own.step.moment == HookMoment::Request && own.step.text.is_some() {
                own.id.get_or_insert_with(|| format!("asked at {at}"));
            }
            progress.hooked_at = Some(at);
            gathered.events = progress.report(fresh, agent);
            if is_behind && may_read_on {
                return Self { waiting: Some(own), ..gathered };
            }
        }

        let moment = own.step.moment;
        let is_last =
            matches!(moment, HookMoment::UsageLimit | HookMoment::Clear | HookMoment::End);
        gathered.closing = is_last.then_some(Closing { moment, at, is_recorded: !is_behind });
        let is_followed =
            is_last || (is_behind && (gathered.ledger.is_some() || !own.is_listening));
        gathered.to_follow = is_followed.then_some(transcript);
        // Its step must not overtake the backlog, at whose end the transcript has it too.
        if is_behind {
            own.strip();
            if moment == HookMoment::Request {
                own.step.moment = HookMoment::Tool;
            }
        }
        if !is_behind || own.is_listening {
            gathered.events.push(ReportedEvent::of(own, agent));
        }
        gathered
    }

    /// Once the node or the spool has the events.
    pub fn finish(self, agent: Option<&str>) {
        self.ledger.map(Ledger::save).transpose().best_effort();
        if let Some(transcript) = self.to_follow {
            follower::start(transcript, agent.map(str::to_owned), self.closing).best_effort();
        }
    }
}
