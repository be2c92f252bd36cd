//! Checkpoints: what was done and what comes next. They merge as a union, and change only when
//! the owner has words taken out.

mod guidance;
pub mod operations;
pub mod redaction;

pub use guidance::{as_it_stands, newest_ongoing};
use malote_api::{
    OpError, OpName, Result,
    checkpoints::{
        Checkpoint, CheckpointEvidence, CheckpointReport, ListCheckpoints, NextStepValidity,
        ReportedCheck,
    },
    input::Id,
};
use malote_base::say;
use malote_store::{
    Applied, Draft, Entry, Fact, Order, Origin, Projection, Prose, RecordId, Scan, State, Table,
    View,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Context,
    context::ERASED,
    evidence, imports,
    retired::RetiredText,
    sorted_rows::{SortedRows, TaskLists},
    tasks, work,
};

/// By id.
const CHECKPOINTS: Table<CheckpointRow> = Table::new("checkpoints");
const LISTS: TaskLists = TaskLists::new("checkpoint.lists", "checkpoint.counts");
/// By order: those that are on no task.
const TASKLESS: SortedRows<RecordId> =
    SortedRows::new("checkpoint.taskless", "checkpoint.taskless.count");
/// By device, agent and order.
const COMPACTIONS: Table<RecordId> = Table::new("checkpoint.compactions");
/// By the hash of each idempotency key in use.
const KEYS: Table<()> = Table::new("checkpoint.keys");

#[derive(Serialize, Deserialize)]
pub struct CheckpointSaved {
    /// With an idempotency key, a hash of that and the content, so that twins collapse.
    pub id: RecordId,
    pub task: Option<RecordId>,
    /// The claim under which it was made.
    claim: Option<Order>,
    key: Option<RecordId>,
    revision: u64,
    report: Prose<CheckpointReport>,
    /// How many pieces of evidence the report has.
    #[serde(default)]
    pub checks: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_compaction: bool,
    /// What `finalize_work` did besides, for the reply to a repeat.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    delivery: Option<RecordId>,
}

impl Fact for CheckpointSaved {
    const KIND: &'static str = "checkpoint.saved";
}

#[derive(Serialize, Deserialize)]
pub struct CheckpointRow {
    pub origin: Origin,
    pub saved: CheckpointSaved,
}

pub(crate) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let order = applied.origin.order;
    redaction::fold(state, applied);
    guidance::follow_tasks(state, applied.entry)?;
    for saved in applied.entry.facts::<CheckpointSaved>() {
        if saved.is_compaction {
            state.put(
                COMPACTIONS,
                (applied.origin.device, &applied.origin.agent, order),
                &saved.id,
            );
        }
        if let Some(key) = saved.key {
            state.put(KEYS, key, &());
        }
        match state.view().get(CHECKPOINTS, saved.id)? {
            Some(twin) if twin.origin.order <= order => continue,
            Some(twin) => {
                LISTS.remove(state, twin.saved.task, twin.origin.order, saved.id)?;
                TASKLESS.remove(state, (), (twin.origin.order, saved.id))?;
                guidance::ONGOING.remove(state, (), (twin.origin.order, saved.id))?;
            }
            None => {}
        }
        LISTS.put(state, saved.task, order, saved.id)?;
        if saved.task.is_none() {
            TASKLESS.put(state, (), (order, saved.id), &saved.id)?;
        }
        guidance::file(state, saved.task, (order, saved.id))?;
        state.put(CHECKPOINTS, saved.id, &CheckpointRow { origin: applied.origin.clone(), saved });
    }
    Ok(())
}

pub fn describe(
    context: &Context<'_>,
    entry: &Entry,
    retired: RetiredText,
) -> Result<Option<String>> {
    if let Some(redaction::Redacted { checkpoint, request, .. }) = entry.facts().next() {
        // The request may well repeat what it asks to have taken out.
        if retired == RetiredText::Withheld {
            return Ok(Some(say!(
                context.language,
                "redacted checkpoint {checkpoint:.8}",
                "apagou texto do checkpoint {checkpoint:.8}"
            )));
        }
        return Ok(Some(say!(
            context.language,
            "redacted checkpoint {checkpoint:.8}: {}",
            "apagou texto do checkpoint {checkpoint:.8}: {}",
            context.text(request)?
        )));
    }
    let Some(saved) = entry.facts::<CheckpointSaved>().next() else { return Ok(None) };
    Ok(Some(format!("checkpoint: {}", report(context, &saved)?.summary)))
}

/// The project's revision: how many checkpoints it has.
pub fn revision(view: View<'_>) -> Result<u64> {
    Ok(LISTS.count(view, None)?)
}

pub(crate) fn count(view: View<'_>) -> malote_store::Result<u64> {
    LISTS.count(view, None)
}

/// A task's, or the project's; oldest first.
pub(crate) fn scan(view: View<'_>, task: Option<RecordId>) -> Scan<'_, RecordId, State> {
    LISTS.scan(view, task)
}

/// Saves one that needs no lease.
pub fn save(
    context: &Context<'_>,
    draft: &mut Draft,
    task: Option<&tasks::TaskRow>,
    title: Option<String>,
    summary: String,
    next_step: String,
) -> Result<RecordId> {
    let id = draft.new_id();
    let report = CheckpointReport {
        summary,
        next_step,
        human_summary: title,
        ..CheckpointReport::default()
    };
    let claim =
        task.and_then(|task| tasks::require_lease(context, task).ok()).map(|(_, entry)| entry);
    let task = task.map(|task| task.id);
    let report = draft.text(id, &report);
    work::want_snapshot(context, task, false)?;
    let revision = revision(context.view)? + 1;
    draft.fact(&CheckpointSaved {
        id,
        task,
        claim,
        key: None,
        revision,
        report,
        checks: 0,
        is_compaction: false,
        delivery: None,
    });
    Ok(id)
}

/// Writes an imported one, from its fields as a bundle has them.
pub fn restore(
    draft: &mut Draft,
    (id, task): (RecordId, Option<RecordId>),
    revision: u64,
    fields: &Value,
    has_records: bool,
) -> Result<()> {
    let report = CheckpointReport::deserialize(fields).map_err(OpError::internal)?;
    let checks = if has_records { report.evidence.len() as u32 } else { 0 };
    let is_compaction = report.extras.is_some();
    let report = draft.text(id, &report);
    draft.fact(&CheckpointSaved {
        id,
        task,
        claim: None,
        key: None,
        revision,
        report,
        checks,
        is_compaction,
        delivery: None,
    });
    Ok(())
}

pub fn find(view: View<'_>, id: &Id) -> Result<CheckpointRow> {
    id.find(view, CHECKPOINTS, "checkpointId", OpName::of::<ListCheckpoints>())
}

fn report(context: &Context<'_>, saved: &CheckpointSaved) -> Result<CheckpointReport> {
    let redacted = context.view.scan(redaction::REDACTIONS, saved.id).backwards().first()?;
    context.read_or(redacted.unwrap_or(saved.report), || CheckpointReport {
        summary: ERASED.into(),
        next_step: ERASED.into(),
        ..CheckpointReport::default()
    })
}

/// One of a checkpoint's pieces of evidence; none if it was erased.
pub(crate) fn check(
    context: &Context<'_>,
    id: RecordId,
    position: u32,
) -> Result<Option<ReportedCheck>> {
    let saved = context.view.require(CHECKPOINTS, id)?.saved;
    Ok(report(context, &saved)?.evidence.into_iter().nth(position as usize))
}

pub fn get(context: &Context<'_>, id: RecordId) -> Result<Option<Checkpoint>> {
    context.view.get(CHECKPOINTS, id)?.map(|row| show(context, row)).transpose()
}

pub fn show_id(context: &Context<'_>, id: RecordId) -> Result<Checkpoint> {
    show(context, context.view.require(CHECKPOINTS, id)?)
}

fn show(
    context: &Context<'_>,
    CheckpointRow { origin, saved }: CheckpointRow,
) -> Result<Checkpoint> {
    let report = report(context, &saved)?;
    let rival = saved
        .task
        .zip(saved.claim)
        .map(|(task, claim)| tasks::rival_claim(context.view, task, claim, origin.order));
    Ok(Checkpoint {
        imported: imports::mark(context.view, saved.id)?,
        id: saved.id,
        project_id: context.view.space(),
        task_id: saved.task,
        device: context.device_name(origin.device)?,
        agent: origin.agent,
        summary: report.summary,
        human_summary: report.human_summary,
        next_step: report.next_step,
        blockers: report.blockers,
        decisions: report.decisions,
        evidence: (0..)
            .zip(report.evidence)
            .map(|(position, check)| CheckpointEvidence {
                id: evidence::id_of(saved.id, position),
                check,
                provenance: "agent_report".to_owned(),
            })
            .collect(),
        kind: report.extras.as_ref().map(|_| "compactacao").map(str::to_owned),
        extras: report.extras,
        revision: saved.revision,
        created_at: origin.time,
        late: context.view.is_late(origin.order)?,
        contested: rival.transpose()?.flatten().is_some(),
        delivery: saved.delivery,
        sequel: NextStepValidity::None,
    })
}

/// How many checkpoints a task has, or the project; and all of them.
pub fn newest_first<'a>(
    context: &'a Context<'_>,
    task: Option<RecordId>,
) -> Result<(u64, impl Iterator<Item = Result<Checkpoint>> + 'a)> {
    let ids = LISTS.scan(context.view, task).backwards().values()?;
    Ok((LISTS.count(context.view, task)?, ids.map(|id| show_id(context, id?))))
}

/// How many checkpoints are on no task, and the newest `most`.
pub fn taskless(context: &Context<'_>, most: usize) -> Result<(u64, Vec<Checkpoint>)> {
    let ids = TASKLESS.scan(context.view, ()).backwards().take(most)?;
    let newest = ids.into_iter().map(|id| show_id(context, id));
    Ok((TASKLESS.count(context.view, ())?, newest.collect::<Result<_>>()?))
}

/// What the caller last saved on this device before a compaction.
pub fn own_compaction(context: &Context<'_>) -> Result<Option<Checkpoint>> {
    context
        .view
        .scan(COMPACTIONS, (context.device, context.agent))
        .backwards()
        .first()?
        .map(|id| show_id(context, id))
        .transpose()
}

/// What the project's newest `most` checkpoints are on, newest first and each once.
pub fn recent_subjects(view: View<'_>, most: usize) -> Result<Vec<Option<RecordId>>> {
    let mut subjects = Vec::new();
    for id in LISTS.scan(view, None).backwards().take(most)? {
        let task = view.require(CHECKPOINTS, id)?.saved.task;
        if !subjects.contains(&task) {
            subjects.push(task);
        }
    }
    Ok(subjects)
}

/// Who saved each checkpoint of a task or of the project, and when; newest first.
pub fn origins(
    view: View<'_>,
    task: Option<RecordId>,
) -> Result<impl Iterator<Item = Result<Origin>> + '_> {
    let ids = LISTS.scan(view, task).backwards().values()?;
    Ok(ids.map(move |id| Ok(view.require(CHECKPOINTS, id?)?.origin)))
}

/// The checkpoint that made a revision, counting in total order; none for revision 0.
pub fn at_revision(view: View<'_>, number: u64) -> Result<Option<CheckpointRow>> {
    let later = revision(view)?.saturating_sub(number) as usize;
    let id = if number == 0 {
        None
    } else {
        LISTS.scan(view, None).backwards().values()?.nth(later).transpose()?
    };
    Ok(id.map(|id| view.require(CHECKPOINTS, id)).transpose()?)
}
