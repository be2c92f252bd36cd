//! The batch that a session's steps go in, and what a step needs of those before it.

use std::{collections::BTreeMap, time::Duration};

use malote_api::{
    Result,
    work::{
        activity::{HookMoment, RecordActivity},
        trail::{PlanItem, StepKind, TrailStep},
    },
};
use malote_records::work::{
    facts::SessionStage,
    lines, sessions,
    trail::{Batch, WAITING},
};
use malote_store::{SpaceId, Timestamp};

use super::{Effect, Tracer, carrying};
use crate::recorder::{
    steps::{self, why_unsaved},
    trail,
};

const MOST_STEPS: usize = 100;
/// How long steps gather: with news for another line, and without.
const SHORT_BATCH: Duration = Duration::from_secs(2);
const LONG_BATCH: Duration = Duration::from_secs(10);

impl Tracer<'_> {
    /// The one that is open, or waits, or a new one.
    pub(super) fn take_batch(&mut self, began_at: Option<Timestamp>) -> Result<Batch> {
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

    pub(super) fn add_to_batch(
        &mut self,
        event: &RecordActivity,
        steps: Vec<TrailStep>,
        Effect { at, stirs, has_changed, has_new_file }: Effect,
    ) -> Result<()> {
        let is_urgent = has_new_file
            || event.moment == HookMoment::Request
            || steps.iter().any(|step| step.failed == Some(true));
        let due = self.machine.now + if is_urgent { SHORT_BATCH } else { LONG_BATCH };
        let began_at = event.at.map(|_| at);
        let stopped_at = (!stirs || event.at.is_some()).then_some(self.record.stirred_at);
        let mut batch = self.take_batch(began_at)?;
        steps.into_iter().for_each(|step| batch.add(step));
        batch.stage = self.record.stage.unwrap_or(batch.stage);
        batch.is_afterword &= !has_changed;
        batch.task = self.record.task;
        batch.has_work |= event.has_worked();
        batch.has_edits |= !event.files.is_empty();
        batch.stopped_at = stopped_at;
        batch.resets_at = self.record.resets_at;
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

    pub(super) fn write_open_batch(&mut self) -> Result<()> {
        self.batch.take().map_or(Ok(()), |batch| trail::write_batch(self.machine, batch))
    }

    pub(super) fn has_line_moved_on(&self) -> Result<bool> {
        let key = (self.scope.space, self.line(), self.part());
        if self.batch.is_some() || self.view().of(SpaceId::DEVICE).get(WAITING, key)?.is_some() {
            return Ok(false);
        }
        self.logged()?.map_or(Ok(false), |session| lines::has_moved_on(self.view(), &session))
    }

    /// Adds what depends on the session's earlier steps.
    pub(super) fn complete(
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
}
