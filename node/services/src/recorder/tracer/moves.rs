//! A session that goes on in another line, or with another task.

use malote_api::{
    Result,
    work::{
        activity::{HookMoment, RecordActivity},
        settings::Sharing,
        trail::{StepKind, TrailStep},
    },
};
use malote_records::{
    tasks,
    work::{
        facts::{LineLabel, SessionStage},
        says_to_go_on,
        trail::Batch,
    },
};
use malote_store::{RecordId, Timestamp};

use super::{Tracer, carrying};
use crate::recorder::trail;

impl Tracer<'_> {
    /// A task's trail stays with it, and so does what was dropped. What follows is a new part.
    pub(super) fn begin_part_if_due(
        &mut self,
        event: &RecordActivity,
        task: Option<RecordId>,
    ) -> Result<()> {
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

    pub(super) fn follow_line(&mut self, event: &RecordActivity, at: Timestamp) -> Result<()> {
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
}
