//! Writing a trail's steps to the log, in batches.

use malote_api::{
    Result,
    work::trail::{StepKind, TrailStep},
};
use malote_records::work::{
    self,
    facts::{BATCHES_OF, TrailLabel, TrailWritten},
    trail::{Batch, LIFETIME, WAITING, waiting},
};
use malote_store::{RecordId, SpaceId, Timestamp};

use super::spaces::space_for;
use crate::Machine;

fn batch_key(machine: &Machine, batch: &Batch) -> (SpaceId, RecordId, RecordId) {
    (batch.project, batch.label.place().line(machine.store.device()), batch.session)
}

pub(super) fn write_batch(machine: &mut Machine, batch: Batch) -> Result<()> {
    let key = batch_key(machine, &batch);
    let mut draft = machine.draft();
    draft.remove_local(SpaceId::DEVICE, WAITING, key);
    let space = space_for(
        machine,
        batch.project,
        work::settings::capture_of(machine.store.view(batch.project))?.trail,
    )?;
    if let Some(space) = space {
        let line = key.1;
        let is_from_person = |step: &TrailStep| match step.kind {
            StepKind::Request | StepKind::Answer | StepKind::Summary => true,
            StepKind::Plan => !step.is_to_do_list(),
            _ => false,
        };
        let lag = |at: Option<Timestamp>| at.map_or(0, |at| machine.now.0.saturating_sub(at.0));
        let lags = [lag(batch.began_at), lag(batch.stopped_at)];
        let earlier = machine.store.view(space).scan(BATCHES_OF, (line, batch.session)).first()?;
        let label = TrailLabel {
            worktree: batch.label.worktree.clone(),
            branch: batch.label.branch.clone(),
            client_id: batch.client_id,
        };
        let traced = TrailWritten {
            place: batch.label.place(),
            session: batch.session,
            part_of: batch.part_of,
            opens_session: earlier.is_none(),
            has_request: batch.steps.iter().any(is_from_person),
            has_plan: batch.steps.iter().any(|step| step.kind == StepKind::Plan),
            has_work: batch.has_work,
            has_edits: batch.has_work.then_some(batch.has_edits),
            stage: batch.stage,
            is_afterword: batch.is_afterword,
            lags: (lags != [0, 0]).then_some(lags),
            resets_at: batch.resets_at,
            dropped_since: batch.dropped_since,
            task: batch.task,
            label: draft.text(line, &label),
            steps: draft.text(line, &batch.steps),
        };
        draft.fact(&traced);
        draft.expire_after(LIFETIME);
    }
    machine.write_as(space.unwrap_or(SpaceId::DEVICE), &batch.agent, "record_trail", draft)
}

/// Other sessions' steps on the line go first, so that none seems to have begun after this stop.
pub(super) fn write_stop(machine: &mut Machine, batch: Batch) -> Result<()> {
    let (project, line, session) = batch_key(machine, &batch);
    let mut others = machine.store.view(SpaceId::DEVICE).scan(WAITING, (project, line)).all()?;
    others.retain(|other| other.session != session);
    others.sort_by_key(|other| other.steps.last().map(|step| step.at));
    others.into_iter().chain([batch]).try_for_each(|batch| write_batch(machine, batch))
}

pub(super) fn keep_waiting(machine: &mut Machine, batch: &Batch) -> Result<()> {
    let key = batch_key(machine, batch);
    machine.recorder.look_by(batch.due);
    machine.recorder.may_have_batches = true;
    machine.write_local(|draft| draft.put_local(SpaceId::DEVICE, WAITING, key, batch))
}

/// Writes every batch that waits, due or not.
pub fn write_trails(machine: &mut Machine) -> Result<()> {
    // A read must go on working when the disk is full.
    if !machine.recorder.may_have_batches || machine.recorder.is_backing_off(machine.now) {
        return Ok(());
    }
    waiting(machine.store.view(SpaceId::DEVICE))?
        .into_iter()
        .try_for_each(|batch| write_batch(machine, batch))?;
    machine.recorder.may_have_batches = false;
    Ok(())
}
