//! Following one session through the events of one call: its state, its line and its task. The
//! open batch stays in memory until the call ends.

mod batches;
mod carrying;
mod moves;
mod notes;

use std::collections::BTreeMap;

use malote_api::{
    Result,
    work::{
        activity::{HookMoment, RecordActivity},
        lines::WorkSession,
        settings::{Capture, Sharing},
        trail::{StepKind, TrailStep},
    },
};
use malote_base::fit;
use malote_records::{
    projects::Checkout,
    tasks,
    work::{
        facts::{LineLabel, SessionStage},
        sessions::{self, LineSession},
        settings,
        trail::Batch,
    },
};
use malote_store::{RecordId, Timestamp, View};

use super::{
    aftermath::Aftermath,
    session_record::SessionRecord,
    steps::{self, edited_paths},
    trail,
};
use crate::{CallScope, Machine};

const LONGEST_NAME: usize = 250;

pub(super) struct Tracer<'a> {
    machine: &'a mut Machine,
    scope: &'a CallScope,
    checkout: &'a Checkout,
    capture: Capture,
    /// The work tree's line at this moment.
    here: LineLabel,
    /// The tasks that its agent holds in the work tree, the last claimed last.
    held: Vec<(Timestamp, RecordId)>,
    id: RecordId,
    client_id: &'a str,
    stored: SessionRecord,
    record: SessionRecord,
    batch: Option<Batch>,
    /// Whether the session stopped in this call, so that its batch must not wait.
    has_stopped: bool,
    /// By id, what its sub-agents were asked. None until that is needed.
    delegated: Option<BTreeMap<String, String>>,
    aftermath: Aftermath,
}

/// What an event did to its session.
struct Effect {
    at: Timestamp,
    /// Whether it is the session's last step now, and does not only follow a stop.
    stirs: bool,
    /// Whether it changed the session's stage.
    has_changed: bool,
    has_new_file: bool,
}

impl<'a> Tracer<'a> {
    pub fn open(
        machine: &'a mut Machine,
        scope: &'a CallScope,
        checkout: &'a Checkout,
        first: &'a RecordActivity,
    ) -> Result<Self> {
        let id = WorkSession::id_of(&first.client, &first.session);
        let held = machine.within(scope, tasks::held_tasks)?.into_iter();
        let mut held: Vec<_> =
            held.filter_map(|task| Some((task.life.claim?.origin.time, task.id))).collect();
        held.sort_by_key(|&(claimed, _)| claimed);
        let view = machine.store.view(scope.space);
        let stored = SessionRecord::of(machine, scope.space, id)?;
        Ok(Self {
            capture: settings::capture_of(view)?,
            machine,
            scope,
            checkout,
            here: LineLabel::of(&checkout.root),
            held,
            id,
            client_id: &first.session,
            record: stored.clone(),
            stored,
            batch: None,
            has_stopped: false,
            delegated: None,
            aftermath: Aftermath::default(),
        })
    }

    fn view(&self) -> View<'_> {
        self.machine.store.view(self.scope.space)
    }

    fn part(&self) -> RecordId {
        self.record.part.unwrap_or(self.id)
    }

    fn label(&self) -> &LineLabel {
        self.record.label.as_ref().unwrap_or(&self.here)
    }

    fn line(&self) -> RecordId {
        self.label().place().line(self.machine.store.device())
    }

    /// The session as the log has it, on its line.
    fn logged(&self) -> Result<Option<LineSession<'_>>> {
        sessions::get(self.view(), self.line(), self.part())
    }

    /// Returns whether the last was new.
    pub fn take_all(&mut self, events: &[RecordActivity], from_start: bool) -> Result<bool> {
        let now = self.machine.now;
        let echoes = &mut self.machine.recorder.sessions.get(self.id, now).echoes;
        let news = echoes.sift(&mut self.record.progress, events, from_start, now);
        for (event, _) in events.iter().zip(&news).filter(|&(_, &is_new)| is_new) {
            let at = event.at.map_or(now, |at| at.min(now));
            if event.subagent.is_none() {
                self.note_context(event);
                event.quota.into_iter().for_each(|quota| self.record.quota.note(quota, at, now));
            }
            self.take(event, at)?;
        }
        Ok(news.last() == Some(&true))
    }

    fn take(&mut self, event: &RecordActivity, at: Timestamp) -> Result<()> {
        let before = self.record.stage;
        let after = self.record.stage_after(event, at);
        let is_closing = matches!(event.moment, HookMoment::End | HookMoment::Clear);
        self.record.is_closed |= is_closing;
        // A window that is closed long after its work went on elsewhere is no news.
        if is_closing && (after.is_none() || self.has_line_moved_on()?) {
            return Ok(());
        }
        let has_changed = after.is_some() && after != before;
        let edited = edited_paths(&event.files, &self.checkout.root, &self.scope.caller.detector);
        let has_new_file = self.note_edits(&edited, at);
        self.aftermath.note(event, &edited, at);
        let mut steps = steps::steps_of(event, at, edited, self.capture);
        steps.retain(|step| !self.is_said_again(step, event));

        let is_own = event.subagent.is_none();
        // A request that was taken back is stopped late, and changes nothing.
        if event.moment == HookMoment::Abort && is_own && before.is_some() {
            steps.push(TrailStep::new(at, StepKind::Abort, String::new()));
        }

        let stage = after.or(before).unwrap_or(SessionStage::Working);
        let is_live = matches!(stage, SessionStage::Working | SessionStage::Waiting);
        let stirs = !is_closing && (is_live || has_changed);
        let held = self.held.iter().rfind(|&&(claimed, _)| event.at.is_none() || claimed <= at);
        let task = held.map(|&(_, task)| task).filter(|_| stirs).or(self.record.task);
        let resets_at = self.resets_at(event, stage);
        let has_news = has_changed
            || !steps.is_empty()
            || event.has_worked()
            || (is_own && (event.plan.is_some() || event.moment == HookMoment::Request))
            || (after.is_some() && stirs && event.at.is_none() && *self.label() != self.here)
            || (before.is_some() && event.moment == HookMoment::Tool && task != self.record.task)
            || resets_at != self.record.resets_at;
        if !has_news {
            return Ok(());
        }

        self.note_capture();
        if stirs {
            self.begin_part_if_due(event, task)?;
            self.follow_line(event, at)?;
            let last = if event.at.is_some() { self.record.stirred_at } else { at };
            self.record.stirred_at = at.max(last);
        }
        self.note_turn(event, at, before);
        self.record.stage = Some(stage);
        self.has_stopped |= has_changed || resets_at != self.record.resets_at;
        self.record.resets_at = resets_at;
        self.record.progress.note_recorded(event, self.machine.now);
        if has_changed {
            self.aftermath.note_stage(stage, event.at.map(|_| self.record.stirred_at));
        }
        if has_changed && stage == SessionStage::CutOff {
            self.record.quota.note_limit();
            steps.push(TrailStep::new(at, StepKind::CutOff, String::new()));
        }
        if self.capture.trail == Sharing::Off {
            return Ok(());
        }

        self.complete(&mut steps, event, at)?;
        self.add_to_batch(event, steps, Effect { at, stirs, has_changed, has_new_file })
    }

    fn masked(&self, name: &str) -> String {
        fit::clip(&self.scope.caller.detector.mask(name), LONGEST_NAME)
    }

    pub fn close(self, is_from_hook: bool) -> Result<()> {
        let line = self.line();
        let Self { machine, scope, record, .. } = self;
        match self.batch {
            Some(batch) if self.has_stopped && batch.stage != SessionStage::Working => {
                trail::write_stop(machine, batch)?
            }
            Some(batch) => trail::keep_waiting(machine, &batch)?,
            None => {}
        }
        if record != self.stored {
            record.keep(machine, scope.space, self.id)?;
        }
        let task = record.task;
        self.aftermath.want_snapshots(machine, scope, self.checkout, task, is_from_hook)?;
        let last_claim = self.held.last().map(|&(claimed, _)| claimed);
        self.aftermath.release_leases(machine, scope, (line, self.id), last_claim)
    }
}
