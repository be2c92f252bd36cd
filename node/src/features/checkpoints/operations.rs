use malote_store::RecordId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    CHECKPOINTS, Checkpoint, Extras, KEYS, LISTS, Report, Saved, find, guidance, redaction,
    revision, show, show_id,
};
use crate::{
    OpError, Operation,
    context::{Context, Writing},
    error::Result,
    features::{
        drafts,
        mail::{self, Address, Delivery},
        tasks::{self, Task, TaskRow, Transition, TransitionKind},
        work,
    },
    input::Id,
    page::{Page, Paging},
};

pub(crate) fn operations() -> Vec<Operation> {
    vec![
        Operation::write("save_checkpoint", save_checkpoint, show_id).daily(),
        Operation::write("finalize_work", finalize_work, finalized).finishing_tasks().daily(),
        Operation::write("save_compaction_snapshot", save_compaction_snapshot, show_id),
        Operation::read("list_checkpoints", list_checkpoints),
        Operation::read("count_checkpoint_excerpt", redaction::count_excerpt).for_owner(),
        Operation::read("get_checkpoint", get_checkpoint),
        Operation::write("redact_checkpoint_excerpt", redaction::redact_excerpt, |_, done| {
            Ok(done)
        })
        .audited("checkpoint.apagar_trecho", "")
        .for_owner()
        .destructive(),
        Operation::write("redact_checkpoint", redaction::redact_whole, |_, done| Ok(done))
            .audited("checkpoint.apagar_inteiro", "")
            .for_owner()
            .destructive(),
    ]
}

/// Record progress, so that another agent could carry on from here. Do it after each real step:
/// you may be cut off without warning.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SaveCheckpoint {
    /// The task that you hold. Without it, the checkpoint is about the project.
    task_id: Option<Id>,
    #[serde(flatten)]
    report: Report,
    #[schemars(length(max = 1000), extend("x-verbatim" = true))]
    idempotency_key: Option<String>,
    expected_revision: Option<u64>,
}

/// A checkpoint that has passed the checks which come before the lease's.
struct Pending {
    id: RecordId,
    key: Option<RecordId>,
    task: Option<TaskRow>,
    report: Report,
}

enum Prepared {
    /// It was saved before, under this id.
    Repeat(RecordId),
    New(Box<Pending>),
}

impl SaveCheckpoint {
    /// `besides` is whatever else a repeat must have in common with the original.
    fn prepare(
        self,
        context: &Context<'_>,
        writing: &mut Writing,
        besides: &impl Serialize,
    ) -> Result<Prepared> {
        let view = context.view;
        let task = self.task_id.map(|id| tasks::find(view, &id, "taskId")).transpose()?;
        let key = self.idempotency_key.map(|key| (view.space().lineage(), key));
        let content = (context.agent, task.as_ref().map(|task| task.id), &self.report, besides);
        let id = key.as_ref().map_or_else(
            || writing.new_id(),
            |key| RecordId::derived("checkpoint", &(key, content)),
        );
        let key = key.map(|key| RecordId::derived("idempotency key", &key));
        if let Some(key) = key
            && view.get(KEYS, key)?.is_some()
        {
            return view.get(CHECKPOINTS, id)?.map(|_| Prepared::Repeat(id)).ok_or_else(|| {
                OpError::new(
                    "idempotency_conflict",
                    "idempotencyKey was already used for other content",
                    "Use a new key, or none.",
                )
            });
        }
        let revision = revision(view)?;
        if let Some(expected) = self.expected_revision.filter(|&expected| expected != revision) {
            let message = format!(
                "expectedRevision is {expected}, but the project is at revision {revision}"
            );
            return Err(OpError::new(
                "revision_conflict",
                message,
                "Read the brief again, or leave expectedRevision out.",
            ));
        }
        Ok(Prepared::New(Box::new(Pending { id, key, task, report: self.report })))
    }
}

impl Pending {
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
            transition.map_or(Ok(()), |transition| transition.check_before_claim(context, task))?;
            let (claim, entry) = tasks::require_lease(context, task)?;
            claim_entry = Some(entry);
            transition
                .map_or(Ok(()), |transition| transition.draft(context, writing, task, claim, id))?;
        }
        work::want_snapshot(context, task.as_ref().map(|task| task.id), transition.is_some())?;
        let (checks, is_compaction) = (report.evidence.len() as u32, report.extras.is_some());
        let (report, revision) = (writing.text(id, &report), revision(context.view)? + 1);
        writing.fact(&Saved {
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

fn save_checkpoint(
    context: &Context<'_>,
    writing: &mut Writing,
    input: SaveCheckpoint,
) -> Result<RecordId> {
    match input.prepare(context, writing, &())? {
        Prepared::Repeat(id) => Ok(id),
        Prepared::New(pending) => {
            if pending.task.is_none()
                && let [held] = &tasks::held_tasks(context)?[..]
            {
                context.note(format!("This checkpoint is on no task. To put one on the task that you hold, give taskId {:.8}.", held.id));
            }
            pending.draft(context, writing, None, None)
        }
    }
}

/// Save what must outlive a compaction of your context: the owner's requests, the pending work,
/// the open questions and the files touched. It is a checkpoint on no task.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SaveCompactionSnapshot {
    summary: String,
    next_step: String,
    /// In plain words, for the project's owner.
    human_summary: String,
    #[serde(default)]
    decisions: Vec<String>,
    #[serde(flatten)]
    extras: Extras,
    #[schemars(length(max = 1000), extend("x-verbatim" = true))]
    idempotency_key: Option<String>,
    expected_revision: Option<u64>,
}

fn save_compaction_snapshot(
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
    let report = Report {
        summary,
        next_step,
        human_summary: Some(human_summary),
        decisions,
        extras: Some(extras),
        ..Report::default()
    };
    match (SaveCheckpoint { task_id: None, report, idempotency_key, expected_revision }).prepare(
        context,
        writing,
        &(),
    )? {
        Prepared::Repeat(id) => Ok(id),
        Prepared::New(pending) => pending.draft(context, writing, None, None),
    }
}

/// Finish your turn on a task in one step: save a checkpoint, mark the task done or blocked or
/// release it, and optionally make a handoff to another agent. All or nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FinalizeWork {
    #[serde(flatten)]
    checkpoint: SaveCheckpoint,
    task_transition: Transition,
    delivery: Option<Address>,
    /// Needs draftId and expectedDraftVersion.
    #[serde(default)]
    discard_draft: bool,
    draft_id: Option<Id>,
    expected_draft_version: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Finalized {
    checkpoint: Checkpoint,
    delivery: Option<Delivery>,
    task: Option<Task>,
    draft_discarded: bool,
}

fn finalize_work(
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
        match checkpoint.prepare(context, writing, &(&transition, &delivery, discard_draft))? {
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

fn finalized(context: &Context<'_>, (id, draft_discarded): (RecordId, bool)) -> Result<Finalized> {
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

/// List the checkpoints of the project or of one task, newest first.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ListCheckpoints {
    task_id: Option<Id>,
    /// Only those on no task or on one that is still open, each with its next step as it now stands.
    #[serde(default)]
    ongoing: bool,
    #[serde(flatten)]
    paging: Paging,
}

fn list_checkpoints(context: &Context<'_>, input: ListCheckpoints) -> Result<Page<Checkpoint>> {
    let task = tasks::find_id(context.view, input.task_id.as_ref())?;
    if input.ongoing {
        if task.is_some() {
            return Err(OpError::invalid("taskId", "cannot be combined with ongoing"));
        }
        let (view, after) = (context.view, input.paging.after()?);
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

/// Get one checkpoint in full.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetCheckpoint {
    checkpoint_id: Id,
}

fn get_checkpoint(context: &Context<'_>, input: GetCheckpoint) -> Result<Checkpoint> {
    show(context, find(context.view, &input.checkpoint_id)?)
}
