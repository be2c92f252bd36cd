//! Taking in what a client's hook reports, or a transcript holds.

use std::time::Duration;

use malote_api::{
    Result,
    work::activity::{HookMoment, HookReaction, RecordActivity, RecordSession},
};
use malote_records::projects;

use super::{reaction, schedule, status, tracer::Tracer};
use crate::{CallScope, Later, Machine};

/// Codex kills its last hook after a second.
const LAST_SNAPSHOT_PATIENCE: Duration = Duration::from_millis(700);
/// Nobody waits for the answer to an older step.
const JUST_NOW: Duration = Duration::from_secs(60);

pub fn record_activity(
    machine: &mut Machine,
    scope: CallScope,
    input: RecordActivity,
) -> Result<Later<HookReaction>> {
    record(machine, scope, RecordSession { steps: vec![input], from_start: false }, true)
}

pub fn record_session(
    machine: &mut Machine,
    scope: CallScope,
    input: RecordSession,
) -> Result<Later<HookReaction>> {
    let is_from_hook = input.steps.iter().any(|step| step.at.is_none());
    record(machine, scope, input, is_from_hook)
}

fn record(
    machine: &mut Machine,
    scope: CallScope,
    RecordSession { mut steps, from_start }: RecordSession,
    is_from_hook: bool,
) -> Result<Later<HookReaction>> {
    let nothing = Ok(Later::Now(HookReaction::default()));
    let Some(checkout) = machine.within(&scope, projects::checkout)? else { return nothing };
    steps.iter_mut().for_each(|step| step.mask(&scope.caller.detector));
    let Some(last) = steps.last() else { return nothing };
    let is_present = last.at.is_none_or(|at| machine.now.since(at) < JUST_NOW);
    let is_heard = is_present && last.listening;
    if is_from_hook && last.moment != HookMoment::Quota {
        status::note_heard(machine, &last.client);
    }
    if is_heard {
        reaction::attend(machine, &scope, last)?;
    }

    let is_one_session = |one: &RecordActivity, other: &RecordActivity| {
        one.client == other.client && one.session == other.session
    };
    let mut is_last_new = false;
    for steps in steps.chunk_by(is_one_session) {
        let mut tracer = Tracer::open(machine, &scope, &checkout, &steps[0])?;
        is_last_new = tracer.take_all(steps, from_start)?;
        tracer.close(is_from_hook)?;
    }
    let is_final =
        matches!(last.moment, HookMoment::UsageLimit | HookMoment::Clear | HookMoment::End);
    if is_final && is_from_hook {
        Ok(schedule::after_snapshots(machine, LAST_SNAPSHOT_PATIENCE))
    } else if is_heard && is_last_new && last.subagent.is_none() {
        reaction::to_step(machine, scope, checkout.root, last)
    } else {
        nothing
    }
}
