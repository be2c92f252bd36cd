//! Saving and reading checkpoints, and ending a task's work with one.

use malote_api::{
    Code, OpError, Result,
    checkpoints::{
        Checkpoint, CheckpointReport, FinalizeWork, Finalized, GetCheckpoint, ListCheckpoints,
        SaveCheckpoint, SaveCompactionSnapshot,
    },
    page::ListPage,
    tasks::claims::{Transition, TransitionKind},
};
use malote_store::RecordId;
use serde::Serialize;

use super::{CHECKPOINTS, CheckpointSaved, KEYS, LISTS, find, guidance, revision, show, show_id};
use crate::{
    Context, Writing, drafts, mail,
    tasks::{self, TaskRow, claims},
    work,
};

/// A checkpoint that has passed the checks which come before the lease's.
struct PendingCheckpoint {
    id: RecordId,
    key: Option<RecordId>,
    task: Option<TaskRow>,
    report: CheckpointReport,
}

enum Prepared {
    /// It was saved before, under this id.
    Repeat(RecordId),
    New(Box<PendingCheckpoint>),
}

/// `besides` is whatever else a repeat must have in common with the original.
fn prepare(
    context: &Context<'_>,
    writing: &mut Writing,
    input: SaveCheckpoint,
    besides: &impl Serialize,
) -> Result<Prepared> {
    let view = context.view;
    let task = input.task_id.map(|id| tasks::find(view, &id, "taskId")).transpose()?;
    let key = input.idempotency_key.map(|key| (view.space().lineage(), key));
    let content = (context.agent, task.as_ref().map(|task| task.id), &input.report, besides);
    let id = key
        .as_ref()
        .map_or_else(|| writing.new_id(), |key| RecordId::derived("checkpoint", &(key, content)));
    let key = key.map(|key| RecordId::derived("idempotency key", &key));
    if let Some(key) = key
        && view.get(KEYS, key)?.is_some()
    {
        return view.get(CHECKPOINTS, id)?.map(|_| Prepared::Repeat(id)).ok_or_else(|| {
            OpError::new(
                Code::IdempotencyConflict,
                "idempotencyKey was already used for other content",
                "Use a new key, or none.",
            )
        });
    }
    let revision = revision(view)?;
    if let Some(expected) = input.expected_revision.filter(|&expected| expected != revision) {
        let message =
            format!("expectedRevision is {expected}, but the project is at revision {revision}");
        return Err(OpError::new(
            Code::RevisionConflict,
            message,
            "Read the brief again, or leave expectedRevision out.",
        ));
    }
    Ok(Prepared::New(Box::new(PendingCheckpoint { id, key, task, report: input.report })))
}

impl PendingCheckpoint {
    fn draft(
        self,
        context: &Context<'_>,
        writing: &mut Writing,
        transition: Option<&Transition>,
        delivery: Option<RecordId>,
    ) -> Result<RecordId> {
        let Self { id, key, task, report } = self;
        let mut claim_entry = None;
        if let Some(task) = &task {
            transition.map_or(Ok(()), |transition| {
                claims::check_before_claim(context, task, transition)
            })?;
            let (claim, entry) = tasks::require_lease(context, task)?;
            claim_entry = Some(entry);
            transition.map_or(Ok(()), |transition| {
                claims::draft_transition(context, writing, task, transition, claim, id)
            })?;
        }
        work::want_snapshot(context, task.as_ref().map(|task| task.id), transition.is_some())?;
        let checks = report.evidence.len() as u32;
        let is_compaction = report.extras.is_some();
        let report = writing.text(id, &report);
        let revision = revision(context.view)? + 1;
        writing.fact(&CheckpointSaved {
            id,
            task: task.map(|task| task.id),
            claim: claim_entry,
            key,
            revision,
            report,
            checks,
            is_compaction,
            delivery,
        });
        Ok(id)
    }
}

pub fn save_checkpoint(
    context: &Context<'_>,
    writing: &mut Writing,
    input: SaveCheckpoint,
) -> Result<RecordId> {
    match prepare(context, writing, input, &())? {
        Prepared::Repeat(id) => Ok(id),
        Prepared::New(pending) => {
            if pending.task.is_none()
                && let [held] = &tasks::held_tasks(context)?[..]
            {
                context.note(format!(
                    "This checkpoint is on no task. To put one on the task that you hold, give \
                     taskId {:.8}.",
                    held.id
                ));
            }
            pending.draft(context, writing, None, None)
        }
    }
}

pub fn save_compaction_snapshot(
    context: &Context<'_>,
    writing: &mut Writing,
    input: SaveCompactionSnapshot,
) -> Result<RecordId> {
    let SaveCompactionSnapshot {
        summary,
        next_step,
        human_summary,
        decisions,
        extras,
        idempotency_key,
        expected_revision,
    } = input;
    let report = CheckpointReport {
        summary,
        next_step,
        human_summary: Some(human_summary),
        decisions,
        extras: Some(extras),
        ..CheckpointReport::default()
    };
    match prepare(
        context,
        writing,
        SaveCheckpoint { task_id: None, report, idempotency_key, expected_revision },
        &(),
    )? {
        Prepared::Repeat(id) => Ok(id),
        Prepared::New(pending) => pending.draft(context, writing, None, None),
    }
}

pub fn finalize_work(
    context: &Context<'_>,
    writing: &mut Writing,
    input: FinalizeWork,
) -> Result<(RecordId, bool)> {
    let FinalizeWork {
        checkpoint,
        task_transition: transition,
        delivery,
        discard_draft,
        draft_id,
        expected_draft_version,
    } = input;
    if transition.kind != TransitionKind::KeepClaimed && checkpoint.task_id.is_none() {
        return Err(OpError::invalid(
            "taskId",
            "is required for any taskTransition but keep_claimed",
        ));
    }
    if matches!(transition.kind, TransitionKind::DeclareBlocked | TransitionKind::RequestReview)
        && transition.reason.is_none()
    {
        return Err(OpError::invalid(
            "taskTransition.reason",
            "is required for declare_blocked and request_review",
        ));
    }
    for (field, given) in [
        ("draftId", draft_id.is_some()),
        ("expectedDraftVersion", expected_draft_version.is_some()),
    ] {
        if given != discard_draft {
            return Err(OpError::invalid(
                field,
                if given { "needs discardDraft" } else { "is required with discardDraft" },
            ));
        }
    }
    let pending =
        match prepare(context, writing, checkpoint, &(&transition, &delivery, discard_draft))? {
            Prepared::Repeat(id) => return Ok((id, discard_draft)),
            Prepared::New(pending) => pending,
        };
    let task = pending.task.as_ref().map(|task| task.id);
    if let Some(draft_id) = &draft_id {
        drafts::discard(context, writing, task, Some(draft_id), expected_draft_version)?;
    }
    let delivery = delivery
        .map(|address| mail::deliver(context, writing, pending.id, task, address))
        .transpose()?;
    Ok((pending.draft(context, writing, Some(&transition), delivery)?, discard_draft))
}

pub fn finalized(
    context: &Context<'_>,
    (id, draft_discarded): (RecordId, bool),
) -> Result<Finalized> {
    let row = context.view.require(CHECKPOINTS, id)?;
    let task = row.saved.task.map(|task| tasks::row(context.view, task)).transpose()?.flatten();
    Ok(Finalized {
        delivery: row
            .saved
            .delivery
            .map(|delivery| mail::delivery_for_sender(context, delivery))
            .transpose()?,
        task: task.map(|task| tasks::show(context, &task)).transpose()?,
        checkpoint: show(context, row)?,
        draft_discarded,
    })
}

pub fn list_checkpoints(
    context: &Context<'_>,
    input: ListCheckpoints,
) -> Result<ListPage<Checkpoint>> {
    let task = tasks::find_id(context.view, input.task_id.as_ref())?;
    if input.ongoing {
        if task.is_some() {
            return Err(OpError::invalid("taskId", "cannot be combined with ongoing"));
        }
        let view = context.view;
        let after = input.paging.after()?;
        let rows = guidance::ONGOING.scan(view, ()).backwards().after(after.as_deref()).rows()?;
        return input.paging.page(context, guidance::ONGOING.count(view, ())?, rows, |id| {
            guidance::as_it_stands(context, show_id(context, id)?)
        });
    }
    let rows = LISTS
        .scan(context.view, task)
        .backwards()
        .after(input.paging.after()?.as_deref())
        .rows()?;
    input.paging.page(context, LISTS.count(context.view, task)?, rows, |id| show_id(context, id))
}

pub fn get_checkpoint(context: &Context<'_>, input: GetCheckpoint) -> Result<Checkpoint> {
    show(context, find(context.view, &input.checkpoint_id)?)
}
