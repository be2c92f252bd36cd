//! What a hook is to tell its agent: the brief, or what is new.

use std::{path::PathBuf, time::Duration};

use malote_api::{
    Result,
    work::{
        activity::{HookReaction, RecordActivity},
        lines::WorkSession,
    },
};
use malote_records::{
    memory::{self, MemoryKind},
    work::facts::SessionStage,
};

use super::{
    attendance::BriefCause,
    commands,
    notices::{self, Listener},
    session_record::SessionRecord,
    trail::write_trails,
    watch,
};
use crate::{CallScope, Later, Machine, brief};

/// A hook has two seconds in all.
const HOOK_GIT_PATIENCE: Duration = Duration::from_millis(600);

/// Renews the agent's leases. A sub-agent's step does so too, but the word of a loss waits for the
/// session itself.
pub(super) fn attend(
    machine: &mut Machine,
    scope: &CallScope,
    event: &RecordActivity,
) -> Result<()> {
    let session = WorkSession::id_of(&event.client, &event.session);
    if event.subagent.is_none() {
        machine.notes.append(&mut machine.recorder.sessions.get(session, machine.now).notes);
        return machine.attend(scope, false);
    }
    let stage = SessionRecord::of(machine, scope.space, session)?.stage;
    if !stage.is_some_and(SessionStage::is_reported_stop) {
        let earlier = machine.notes.len();
        machine.attend(scope, false)?;
        let notes = machine.notes.split_off(earlier);
        machine.recorder.sessions.get(session, machine.now).notes.extend(notes);
    }
    Ok(())
}

pub(super) fn to_step(
    machine: &mut Machine,
    scope: CallScope,
    root: PathBuf,
    event: &RecordActivity,
) -> Result<Later<HookReaction>> {
    let session = WorkSession::id_of(&event.client, &event.session);
    let listener = Listener { session, root };
    if let Some(cause) = machine.recorder.sessions.get(session, machine.now).needs_brief.take() {
        return with_brief(machine, scope, listener, cause);
    }
    let failure = event.ran.as_ref().and_then(commands::failure_output).unwrap_or_default();
    let may_be_known = !failure.is_empty()
        && memory::count(machine.store.view(scope.space), MemoryKind::Solution, None)? > 0;
    machine.with_index_if_ready(scope, may_be_known)?.then(machine, move |machine, scope| {
        let context = notices::untold(machine, &scope, &listener, &failure)?;
        Ok(Later::Now(HookReaction { context }))
    })
}

fn with_brief(
    machine: &mut Machine,
    scope: CallScope,
    listener: Listener,
    cause: BriefCause,
) -> Result<Later<HookReaction>> {
    write_trails(machine)?;
    watch::after_git(machine, scope.space, HOOK_GIT_PATIENCE)?.then(machine, move |machine, ()| {
        let first = notices::before_brief(machine, &scope, &listener)?;
        let compacted = (cause == BriefCause::Compaction).then_some(listener.session);
        brief::consult(machine, scope, move |context| {
            let brief = malote_views::brief::for_hook(context, compacted)?;
            Ok(HookReaction { context: Some(format!("{first}{brief}")) })
        })
    })
}
