//! What the node remembers of each client's session. It is kept in memory, so after a restart a
//! notice may come twice.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use malote_api::work::{
    activity::{HookMoment, RecordActivity},
    settings::Capture,
    trail::{StepKind, TrailStep},
};
use malote_records::work::facts::LineLabel;
use malote_store::{RecordId, SpaceId, Timestamp};

const MOST_SESSIONS: usize = 200;
const MOST_EVENTS: usize = 32;
const MOST_CARRIED: usize = 60;
/// One event that has no id of its own, and arrives twice, does so within this.
const ECHO: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct ClientSessions(BTreeMap<RecordId, ClientSession>);

#[derive(Default)]
pub struct ClientSession {
    /// Where it last worked, and under which choices.
    line: Option<(SpaceId, LineLabel, Capture)>,
    /// What goes with it to another branch: its first request, and its latest steps.
    steps: Vec<TrailStep>,
    pub edited: BTreeSet<String>,
    pub needs_brief: bool,
    pub is_cut_off: bool,
    pub told: BTreeSet<RecordId>,
    events: VecDeque<(RecordId, Timestamp)>,
    context_tokens: u64,
    heard: Timestamp,
}

impl ClientSessions {
    pub fn get(&mut self, id: RecordId, now: Timestamp) -> &mut ClientSession {
        if self.0.len() >= MOST_SESSIONS && !self.0.contains_key(&id) {
            let oldest = self.0.iter().min_by_key(|(_, session)| session.heard).map(|(&id, _)| id);
            self.0.retain(|&id, _| Some(id) != oldest);
        }
        let session = self.0.entry(id).or_default();
        session.heard = now;
        session
    }
}

impl ClientSession {
    /// Hooks that are set up both for the user and in the project report each event twice.
    pub fn is_first_report(&mut self, activity: &RecordActivity) -> bool {
        if activity.event_id.is_none() && activity.moment != HookMoment::Request {
            return true;
        }
        let event = RecordId::derived(
            "event",
            &(
                &activity.event_id,
                activity.moment,
                &activity.text,
                &activity.files,
                &activity.ran,
                &activity.plan,
            ),
        );
        let is_echo = |&(earlier, at): &(RecordId, Timestamp)| {
            earlier == event && (activity.event_id.is_some() || self.heard.since(at) < ECHO)
        };
        let is_first = !self.events.iter().any(is_echo);
        self.events.truncate(MOST_EVENTS);
        self.events.push_front((event, self.heard));
        is_first
    }

    /// If that is another line of the same project, returns the one that it leaves, and its steps.
    /// What was recorded under other choices stays where it is.
    pub fn move_to(
        &mut self,
        project: SpaceId,
        label: &LineLabel,
        capture: Capture,
    ) -> Option<(LineLabel, Vec<TrailStep>)> {
        let (old_project, old, old_capture) =
            self.line.replace((project, label.clone(), capture))?;
        if (old_project, old_capture) != (project, capture) {
            self.steps.clear();
        }
        // An edit belongs to the work tree that holds its file.
        self.steps.retain(|step| step.kind != StepKind::Edit || old.worktree == label.worktree);
        (old_project == project && old != *label).then(|| (old, self.steps.clone()))
    }

    pub fn remember(&mut self, steps: &[TrailStep]) {
        self.steps.extend(steps.iter().filter(|step| step.kind != StepKind::Gap).cloned());
        let is_minor =
            |step: &TrailStep| step.kind != StepKind::Request && step.kind != StepKind::Plan;
        while self.steps.len() > MOST_CARRIED {
            self.steps
                .remove(self.steps[..MOST_CARRIED / 2].iter().position(is_minor).unwrap_or(1));
        }
    }

    pub fn note_compaction(&mut self, activity: &RecordActivity) {
        let tokens = activity.context_tokens.unwrap_or(self.context_tokens);
        let has_shrunk = tokens < std::mem::replace(&mut self.context_tokens, tokens) / 3 * 2;
        self.needs_brief |=
            has_shrunk || matches!(activity.moment, HookMoment::Start | HookMoment::Compaction);
    }
}
