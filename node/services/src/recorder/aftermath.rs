//! What a call's events ask of the node besides their trail, once for all of them: a snapshot, and
//! after a usage limit the release of the agent's leases.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use malote_api::{
    Code, Result,
    work::{
        activity::{HookMoment, RecordActivity},
        settings::Sharing,
    },
};
use malote_records::{
    projects::Checkout,
    tasks,
    work::{facts::SessionStage, sessions, settings, want_snapshot},
};
use malote_store::{RecordId, Timestamp};
use malote_worktree::{Workplace, WrittenFiles};

use super::edits;
use crate::{CallScope, Machine};

enum UsageLimit {
    Now,
    At(Timestamp),
}

#[derive(Default)]
pub(super) struct Aftermath {
    edited: WrittenFiles,
    other_trees: BTreeSet<String>,
    has_run: bool,
    has_worked: bool,
    has_paused: bool,
    /// One that the session met in this call, and did not get past.
    limit: Option<UsageLimit>,
}

impl Aftermath {
    pub fn note(&mut self, event: &RecordActivity, edited: &[String], at: Timestamp) {
        use HookMoment::{Abort, Clear, End, TurnEnd, UsageLimit};
        self.edited.extend(edited.iter().map(|path| (path.clone(), at)));
        self.other_trees.extend(event.other_trees.iter().cloned());
        self.has_run = event.ran.is_some();
        self.has_worked |= event.has_worked();
        self.has_paused |= matches!(event.moment, TurnEnd | Abort | UsageLimit | Clear | End);
    }

    /// `at` is given if that was not just now.
    pub fn note_stage(&mut self, stage: SessionStage, at: Option<Timestamp>) {
        let limit = at.map_or(UsageLimit::Now, UsageLimit::At);
        self.limit = (stage == SessionStage::CutOff).then_some(limit);
    }

    /// Of each work tree that the session may have changed. For a long transcript, that waits
    /// until its calls pause.
    pub fn want_snapshots(
        &self,
        machine: &mut Machine,
        scope: &CallScope,
        checkout: &Checkout,
        task: Option<RecordId>,
        is_from_hook: bool,
    ) -> Result<()> {
        if !self.has_worked && !self.has_paused {
            return Ok(());
        }
        let capture = settings::capture_of(machine.store.view(scope.space))?;
        if checkout.is_git && capture.edits && capture.snapshots != Sharing::Off {
            let mut edited = self.edited.clone();
            // The names of files outside the project go no further than the trail does.
            edited
                .retain(|path, _| capture.trail == Sharing::Synced || !Path::new(path).has_root());
            edits::report(machine, &checkout.root, edited)?;
        }
        for root in &self.other_trees {
            let mut there = scope.clone();
            Arc::make_mut(&mut there.caller).workplace = Arc::new(Workplace::of(Path::new(root)));
            machine.within(&there, |context| want_snapshot(context, None, !self.has_run))?;
        }
        let at_once = self.has_paused && is_from_hook;
        machine.within(scope, |context| want_snapshot(context, task, at_once))
    }

    /// A limit that is reported late releases nothing that may since be another session's.
    pub fn release_leases(
        &self,
        machine: &mut Machine,
        scope: &CallScope,
        (line, session): (RecordId, RecordId),
        last_claim: Option<Timestamp>,
    ) -> Result<()> {
        let (Some(limit), Some(claimed)) = (&self.limit, last_claim) else { return Ok(()) };
        if let UsageLimit::At(at) = *limit {
            let view = machine.store.view(scope.space);
            let last = sessions::newest_first(view, line, None)?.next().transpose()?;
            if claimed > at || last.is_some_and(|last| last.root() != session) {
                return Ok(());
            }
        }
        let mut draft = machine.draft();
        machine.within(scope, |context| tasks::release_at_cut_off(context, &mut draft))?;
        match machine.write_as(scope.space, &scope.agent, "release_task", draft) {
            // A device that may no longer write just lets its leases run out.
            Err(error) if error.code == Code::Forbidden => Ok(()),
            written => written,
        }
    }
}
