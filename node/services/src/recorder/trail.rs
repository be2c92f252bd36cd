//! Writing a trail's steps to the log, in batches.

use malote_api::{Result, work::trail::StepKind};
use malote_records::work::{
    self,
    facts::{BATCHES_OF, TrailWritten},
    trail::{Batch, LIFETIME, WAITING, waiting},
};
use malote_store::{RecordId, SpaceId};

use super::spaces::space_for;
use crate::Machine;

pub(super) fn batch_key(machine: &Machine, batch: &Batch) -> (SpaceId, RecordId, RecordId) {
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
        let has = |kind| batch.steps.iter().any(|step| step.kind == kind);

        let traced = TrailWritten {
            place: batch.label.place(),
            session: batch.session,
            opens_session: machine
                .store
                .view(space)
                .scan(BATCHES_OF, (line, batch.session))
                .first()?
                .is_none(),
            has_request: [StepKind::Request, StepKind::Answer, StepKind::Summary]
                .into_iter()
                .any(has),
            has_plan: has(StepKind::Plan),
            has_work: batch.has_work,
            stage: batch.stage,
            task: batch.task,
            label: draft.text(line, &batch.label),
            steps: draft.text(line, &batch.steps),
        };
        draft.fact(&traced);
        draft.expire_after(LIFETIME);
    }
    machine.write_as(space.unwrap_or(SpaceId::DEVICE), &batch.agent, "record_trail", draft)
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
