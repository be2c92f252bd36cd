//! What the node remembers of each client's session. It is kept in memory, so after a restart a
//! notice may come twice.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use malote_store::{RecordId, SpaceId, Timestamp};

use super::{Activity, Moment, Step, facts::Label, settings::Capture, trail::StepKind};

const MOST_SESSIONS: usize = 200;
const MOST_EVENTS: usize = 32;
const MOST_CARRIED: usize = 60;
/// One event that has no id of its own, and arrives twice, does so within this.
const ECHO: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Sessions(BTreeMap<RecordId, Session>);

#[derive(Default)]
pub(super) struct Session {
    /// Where it last worked, and under which choices.
    line: Option<(SpaceId, Label, Capture)>,
    /// What goes with it to another branch: its first request, and its latest steps.
    steps: Vec<Step>,
    pub edited: BTreeSet<String>,
    pub needs_brief: bool,
    pub is_cut_off: bool,
    pub told: BTreeSet<RecordId>,
    events: VecDeque<(RecordId, Timestamp)>,
    context_tokens: u64,
    heard: Timestamp,
}

impl Sessions {
    pub fn get(&mut self, id: RecordId, now: Timestamp) -> &mut Session {
        if self.0.len() >= MOST_SESSIONS && !self.0.contains_key(&id) {
            let oldest = self.0.iter().min_by_key(|(_, session)| session.heard).map(|(&id, _)| id);
            self.0.retain(|&id, _| Some(id) != oldest);
        }
        let session = self.0.entry(id).or_default();
        session.heard = now;
        session
    }
}

impl Session {
    /// Hooks that are set up both for the user and in the project report each event twice.
    pub fn is_first_report(&mut self, activity: &Activity) -> bool {
        if activity.event_id.is_none() && activity.moment != Moment::Request {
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
        label: &Label,
        capture: Capture,
    ) -> Option<(Label, Vec<Step>)> {
        let (old_project, old, old_capture) =
            self.line.replace((project, label.clone(), capture))?;
        if (old_project, old_capture) != (project, capture) {
            self.steps.clear();
        }
        // An edit belongs to the work tree that holds its file.
        self.steps.retain(|step| step.kind != StepKind::Edit || old.worktree == label.worktree);
        (old_project == project && old != *label).then(|| (old, self.steps.clone()))
    }

    pub fn remember(&mut self, steps: &[Step]) {
        self.steps.extend(steps.iter().filter(|step| step.kind != StepKind::Gap).cloned());
        let is_minor = |step: &Step| step.kind != StepKind::Request && step.kind != StepKind::Plan;
        while self.steps.len() > MOST_CARRIED {
            self.steps
                .remove(self.steps[..MOST_CARRIED / 2].iter().position(is_minor).unwrap_or(1));
        }
    }

    pub fn note_compaction(&mut self, activity: &Activity) {
        let tokens = activity.context_tokens.unwrap_or(self.context_tokens);
        let has_shrunk = tokens < std::mem::replace(&mut self.context_tokens, tokens) / 3 * 2;
        self.needs_brief |=
            has_shrunk || matches!(activity.moment, Moment::Start | Moment::Compaction);
    }
}
