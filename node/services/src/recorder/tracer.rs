//! Following one session through the events of one call: its state, its line, its task, and the
//! batch that its steps go in.

use std::{collections::BTreeMap, time::Duration};

use malote_api::{
    Result,
    work::{
        activity::{HookMoment, RecordActivity},
        lines::WorkSession,
        settings::{Capture, Sharing},
        trail::{PlanItem, StepKind, TrailStep},
    },
};
use malote_base::fit;
use malote_records::{
    projects::Checkout,
    tasks,
    work::{
        facts::{LineLabel, SessionStage},
        lines, says_to_go_on,
        sessions::{self, LineSession},
        settings,
        trail::{Batch, WAITING},
    },
};
use malote_store::{RecordId, SpaceId, Timestamp, View};

use super::{
    aftermath::Aftermath,
    attendance::BriefCause,
    carrying,
    notices::EDITING,
    repeats::short_hash,
    session_record::SessionRecord,
    steps::{self, edited_paths, why_unsaved},
    trail,
};
use crate::{CallScope, Machine};

const MOST_STEPS: usize = 100;
const LONGEST_NAME: usize = 250;
/// How long steps gather: with news for another line, and without.
const SHORT_BATCH: Duration = Duration::from_secs(2);
const LONG_BATCH: Duration = Duration::from_secs(10);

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

    /// A transcript tells of a compaction only when the client has had its brief for it.
    fn note_context(&mut self, event: &RecordActivity) {
        if event.at.is_some() {
            return;
        }
        let has_history = self.record.stage.is_some();
        let known = self.machine.recorder.sessions.get(self.id, self.machine.now);
        let has_shrunk = known.note_context(event.context_tokens);
        let cause = match event.moment {
            HookMoment::Start if event.is_resumed && (has_history || self.record.was_briefed) => {
                None
            }
            HookMoment::Start if !has_history => Some(BriefCause::Start),
            HookMoment::Start | HookMoment::Compaction => Some(BriefCause::Compaction),
            _ => has_shrunk.then_some(BriefCause::Compaction),
        };
        known.needs_brief = cause.or(known.needs_brief);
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

        let stage = after.or(before).unwrap_or(SessionStage::Working);
        let is_live = matches!(stage, SessionStage::Working | SessionStage::Waiting);
        let stirs = !is_closing && (is_live || has_changed);
        let held = self.held.iter().rfind(|&&(claimed, _)| event.at.is_none() || claimed <= at);
        let task = held.map(|&(_, task)| task).filter(|_| stirs).or(self.record.task);
        let resets_at = self.resets_at(event, stage);
        let has_news = has_changed
            || !steps.is_empty()
            || event.has_worked()
            || (after.is_some() && (event.plan.is_some() || event.moment == HookMoment::Request))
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
            steps.extend(self.note_stop(event, at));
        }
        if self.capture.trail == Sharing::Off {
            return Ok(());
        }

        self.complete(&mut steps, event, at)?;
        let is_urgent = has_new_file
            || event.moment == HookMoment::Request
            || steps.iter().any(|step| step.failed == Some(true));
        let due = self.machine.now + if is_urgent { SHORT_BATCH } else { LONG_BATCH };
        let began_at = event.at.map(|_| at);
        let stopped_at = (!stirs || event.at.is_some()).then_some(self.record.stirred_at);
        let mut batch = self.take_batch(began_at)?;
        steps.into_iter().for_each(|step| batch.add(step));
        batch.stage = stage;
        batch.is_afterword &= !has_changed;
        batch.task = self.record.task;
        batch.has_work |= event.has_worked();
        batch.has_edits |= !event.files.is_empty();
        batch.stopped_at = stopped_at;
        batch.resets_at = resets_at;
        batch.dropped_since = self.record.dropped_since;
        batch.due = batch.due.min(due);
        if event.moment == HookMoment::TurnEnd && event.text.is_none() && has_changed {
            batch.end_with_reply();
        }
        if batch.steps.len() >= MOST_STEPS {
            return trail::write_batch(self.machine, batch);
        }
        self.batch = Some(batch);
        Ok(())
    }

    fn has_line_moved_on(&self) -> Result<bool> {
        let key = (self.scope.space, self.line(), self.part());
        if self.batch.is_some() || self.view().of(SpaceId::DEVICE).get(WAITING, key)?.is_some() {
            return Ok(false);
        }
        self.logged()?.map_or(Ok(false), |session| lines::has_moved_on(self.view(), &session))
    }

    /// Returns whether any is new to the session.
    fn note_edits(&mut self, edited: &[String], at: Timestamp) -> bool {
        let now = self.machine.now;
        if edited.is_empty() || now.since(at) > EDITING {
            return false;
        }
        let known = &mut self.machine.recorder.sessions.get(self.id, now).edited;
        edited.iter().filter(|&path| known.insert(path.clone(), at).is_none()).count() > 0
    }

    /// A turn's last words come by the hook and by the transcript, in either order.
    fn is_said_again(&mut self, step: &TrailStep, event: &RecordActivity) -> bool {
        if !matches!(step.kind, StepKind::Remark | StepKind::Reply) {
            return false;
        }
        let words = Some(short_hash(&step.text));
        let has_ended = self.record.stage != Some(SessionStage::Working)
            || (event.at.is_some() && step.at < self.record.turn_began);
        std::mem::replace(&mut self.record.last_words, words) == words && has_ended
    }

    /// A limit may not say when it resets, and the quota does: before it, or afterwards.
    fn resets_at(&self, event: &RecordActivity, stage: SessionStage) -> Option<Timestamp> {
        if stage != SessionStage::CutOff {
            return None;
        }
        let said = event.quota.filter(|_| event.moment == HookMoment::UsageLimit);
        let at = event.at.unwrap_or(self.machine.now);
        said.and_then(|quota| quota.resets_at)
            .or(self.record.resets_at)
            .or(self.record.quota.resets_after(at))
    }

    fn note_capture(&mut self) {
        self.record.capture = Some(match self.record.capture {
            Some((capture, since)) if capture == self.capture => (capture, since),
            Some(_) => (self.capture, self.machine.now),
            None => (self.capture, Timestamp::default()),
        });
    }

    fn note_turn(&mut self, event: &RecordActivity, at: Timestamp, before: Option<SessionStage>) {
        self.record.is_turn_fresh &= event.files.is_empty();
        if event.moment == HookMoment::Request && event.subagent.is_none() {
            self.record.asked_at = at;
            if !matches!(before, Some(SessionStage::Working | SessionStage::Interrupted)) {
                self.record.turn_began = at;
                self.record.is_turn_fresh = before.is_some() && self.record.task.is_some();
            }
        }
        let is_in_turn = matches!(before, Some(SessionStage::Working | SessionStage::Interrupted));
        if event.moment == HookMoment::Clear && is_in_turn {
            self.record.dropped_since = Some(self.record.turn_began);
        }
    }

    /// The step that stands for a stop.
    fn note_stop(&mut self, event: &RecordActivity, at: Timestamp) -> Option<TrailStep> {
        let kind = match event.moment {
            HookMoment::UsageLimit => StepKind::CutOff,
            HookMoment::Abort => StepKind::Abort,
            _ => return None,
        };
        if kind == StepKind::CutOff {
            self.record.quota.note_limit();
        }
        Some(TrailStep::new(at, kind, String::new()))
    }

    /// A task's trail stays with it, and so does what was dropped. What follows is a new part.
    fn begin_part_if_due(&mut self, event: &RecordActivity, task: Option<RecordId>) -> Result<()> {
        let old = self.record.task;
        let is_asked_anew = event.moment == HookMoment::Request
            && event.text.is_some()
            && self.record.stage != Some(SessionStage::Working);
        let is_done = match old.filter(|_| is_asked_anew && task == old) {
            Some(task) => tasks::row(self.view(), task)?.is_some_and(|it| it.life.status.is_over()),
            None => false,
        };
        let has_switched = old.is_some() && task != old;
        self.record.task = task.filter(|_| !is_done);
        if !is_done && !has_switched && self.record.dropped_since.is_none() {
            return Ok(());
        }
        let mut carried = Vec::new();
        if self.record.dropped_since.take().is_none() && self.capture.trail != Sharing::Off {
            let is_in_turn = self.record.stage == Some(SessionStage::Working);
            let began = self.record.turn_began;
            let batch = Batch {
                stage: SessionStage::Ended,
                task: old,
                stopped_at: Some(self.record.stirred_at),
                // This turn was about the next task.
                dropped_since: (is_in_turn && self.record.is_turn_fresh).then_some(began),
                ..self.take_batch(None)?
            };
            trail::write_batch(self.machine, batch)?;
            if is_in_turn {
                carried = carrying::to_another_task(self.steps_to_carry()?, began);
            }
        }
        self.write_open_batch()?;
        self.record.part = Some(RecordId::derived("next part", &self.part()));
        self.record.is_turn_fresh = false;
        self.carry(carried, event.at)
    }

    fn follow_line(&mut self, event: &RecordActivity, at: Timestamp) -> Result<()> {
        let branch = event.branch.as_ref().filter(|_| event.at.is_some());
        let branch = match branch.filter(|&branch| Some(branch) != self.here.branch.as_ref()) {
            Some(other) => Some(self.masked(other)),
            None => self.here.branch.clone(),
        };
        let label = LineLabel { worktree: self.here.worktree.clone(), branch };
        // One that is opened again for other work on another branch leaves its past where it is.
        let starts_afresh = std::mem::take(&mut self.record.is_closed)
            && event.moment == HookMoment::Request
            && event.text.as_deref().is_some_and(|request| !says_to_go_on(request));
        let old = self.record.label.clone();
        if starts_afresh && old.as_ref() != Some(&label) {
            self.write_open_batch()?;
        }
        let old = old.filter(|_| self.capture.trail != Sharing::Off && !starts_afresh);
        let Some(old) = old.filter(|old| *old != label) else {
            self.record.label = Some(label);
            return Ok(());
        };
        let stopped_at = event.at.map(|_| at.max(self.record.stirred_at));
        let batch =
            Batch { stage: SessionStage::Moved, stopped_at, ..self.take_batch(stopped_at)? };
        trail::write_batch(self.machine, batch)?;
        let steps = self.steps_to_carry()?;
        let is_same_tree = old.worktree == label.worktree;
        self.record.label = Some(label);
        // A line that it comes back to has all from before it left.
        let left = self.logged()?.map(|session| session.stopped_at()).unwrap_or_default();
        self.carry(carrying::to_another_line(steps, left, is_same_tree), stopped_at)
    }

    fn write_open_batch(&mut self) -> Result<()> {
        self.batch.take().map_or(Ok(()), |batch| trail::write_batch(self.machine, batch))
    }

    fn masked(&self, name: &str) -> String {
        fit::clip(&self.scope.caller.detector.mask(name), LONGEST_NAME)
    }

    /// What was recorded under other choices stays where it is.
    fn steps_to_carry(&self) -> Result<Vec<TrailStep>> {
        let Some(session) = self.logged()? else { return Ok(Vec::new()) };
        let only = (self.capture.trail == Sharing::Synced).then_some(session.last.0.space());
        let mut steps = carrying::steps_of(self.view(), &session, only)?;
        let since = self.record.capture.map(|(_, since)| since).unwrap_or_default();
        steps.retain(|step| step.at >= since);
        Ok(steps)
    }

    fn carry(&mut self, steps: Vec<TrailStep>, at: Option<Timestamp>) -> Result<()> {
        if !steps.is_empty() {
            let mut batch = self.take_batch(at)?;
            batch.has_edits |= steps.iter().any(|step| step.kind == StepKind::Edit);
            batch.has_work |= batch.has_edits;
            steps.into_iter().for_each(|step| batch.add(step));
            self.batch = Some(batch);
        }
        Ok(())
    }

    /// Adds what depends on the session's earlier steps.
    fn complete(
        &mut self,
        steps: &mut Vec<TrailStep>,
        event: &RecordActivity,
        at: Timestamp,
    ) -> Result<()> {
        let is_wanted = self.capture.plans && event.subagent.is_none();
        if let Some(given) = event.plan.as_ref().filter(|_| is_wanted) {
            let is_change = given.iter().any(|item| item.id.is_some());
            let known = if is_change { self.to_dos()? } else { Vec::new() };
            let plan = steps::revised(known, given);
            steps.push(TrailStep { plan, ..TrailStep::new(at, StepKind::Plan, String::new()) });
        }
        for step in steps {
            step.unsaved = why_unsaved(step, self.checkout.is_git, self.capture);
            match step.id.clone() {
                Some(id) if step.question.is_empty() => {
                    step.question = self.delegated()?.get(&id).cloned().unwrap_or_default()
                }
                Some(id) => {
                    self.delegated.iter_mut().for_each(|asked| {
                        asked.insert(id.clone(), step.question.clone());
                    });
                }
                None => {}
            }
        }
        Ok(())
    }

    /// Those that are not in the log yet.
    fn waiting_steps(&self) -> Result<Vec<TrailStep>> {
        if let Some(batch) = &self.batch {
            return Ok(batch.steps.clone());
        }
        let key = (self.scope.space, self.line(), self.part());
        let batch = self.view().of(SpaceId::DEVICE).get(WAITING, key)?;
        Ok(batch.map(|batch| batch.steps).unwrap_or_default())
    }

    fn to_dos(&self) -> Result<Vec<PlanItem>> {
        if let Some(step) = self.waiting_steps()?.into_iter().rfind(TrailStep::is_to_do_list) {
            return Ok(step.plan);
        }
        let of_part = sessions::to_dos(self.view(), self.line(), self.part())?;
        let of_first = || sessions::to_dos(self.view(), self.line(), self.id);
        Ok(of_part.map_or_else(of_first, |plan| Ok(Some(plan)))?.unwrap_or_default())
    }

    fn delegated(&mut self) -> Result<&BTreeMap<String, String>> {
        if self.delegated.is_none() {
            let logged = self.logged()?.map(|it| carrying::latest_steps(self.view(), &it));
            let steps = logged.transpose()?.into_iter().flatten().chain(self.waiting_steps()?);
            let asked = steps.filter(|step| !step.question.is_empty());
            self.delegated = Some(asked.filter_map(|it| Some((it.id?, it.question))).collect());
        }
        Ok(self.delegated.get_or_insert_default())
    }

    /// The one that is open, or waits, or a new one.
    fn take_batch(&mut self, began_at: Option<Timestamp>) -> Result<Batch> {
        if let Some(batch) = self.batch.take() {
            return Ok(batch);
        }
        let key = (self.scope.space, self.line(), self.part());
        let waiting = self.view().of(SpaceId::DEVICE).get(WAITING, key)?;
        Ok(waiting.unwrap_or_else(|| Batch {
            project: self.scope.space,
            label: self.label().clone(),
            session: self.part(),
            part_of: self.record.part.map(|_| self.id),
            client_id: Some(self.masked(self.client_id)),
            agent: self.scope.agent.clone(),
            task: self.record.task,
            stage: self.record.stage.unwrap_or(SessionStage::Working),
            is_afterword: self.record.stage == Some(SessionStage::CutOff),
            has_work: false,
            has_edits: false,
            began_at,
            stopped_at: None,
            resets_at: None,
            dropped_since: None,
            steps: Vec::new(),
            due: self.machine.now + LONG_BATCH,
        }))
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
