//! Checkpoints: what was done and what comes next. They merge as a union, and change only when
//! the owner has words taken out.

mod guidance;
mod operations;
mod redaction;

use crate::features::imports;
use malote_store::{
    Applied, Draft, Entry, Fact, Order, Origin, Projection, Prose, RecordId, Scan, SpaceId, State,
    Table, Timestamp, View,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use guidance::{Sequel, as_it_stands, newest_ongoing};
pub(super) use operations::operations;

use super::{evidence, tasks};
use crate::{
    Language, OpError,
    context::{Context, ERASED},
    error::Result,
    features::retired::RetiredText,
    index::{Index, TaskLists},
    input::Id,
    language::say,
};

/// By id.
const CHECKPOINTS: Table<CheckpointRow> = Table::new("checkpoints");
const LISTS: TaskLists = TaskLists::new("checkpoint.lists", "checkpoint.counts");
/// By order: those that are on no task.
const TASKLESS: Index<RecordId> = Index::new("checkpoint.taskless", "checkpoint.taskless.count");
/// By device, agent and order.
const COMPACTIONS: Table<RecordId> = Table::new("checkpoint.compactions");
/// By the hash of each idempotency key in use.
const KEYS: Table<()> = Table::new("checkpoint.keys");

#[derive(Serialize, Deserialize)]
pub(crate) struct Saved {
    /// With an idempotency key, a hash of that and the content, so that twins collapse.
    pub id: RecordId,
    pub task: Option<RecordId>,
    /// The claim under which it was made.
    claim: Option<Order>,
    key: Option<RecordId>,
    revision: u64,
    report: Prose<Report>,
    /// How many pieces of evidence the report has.
    #[serde(default)]
    pub checks: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_compaction: bool,
    /// What `finalize_work` did besides, for the reply to a repeat.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    delivery: Option<RecordId>,
}

impl Fact for Saved {
    const KIND: &'static str = "checkpoint.saved";
}

#[derive(Serialize, Deserialize)]
pub(crate) struct CheckpointRow {
    pub origin: Origin,
    pub saved: Saved,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Report {
    /// What was done, and what was tried and failed.
    summary: String,
    /// What the next agent should do first.
    next_step: String,
    /// In plain words, for the project's owner.
    #[serde(skip_serializing_if = "Option::is_none")]
    human_summary: Option<String>,
    #[serde(default)]
    blockers: Vec<String>,
    #[serde(default)]
    decisions: Vec<String>,
    /// Checks that you ran.
    #[serde(default)]
    evidence: Vec<Check>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    extras: Option<Extras>,
}

/// What an agent notes before its context is compacted.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Extras {
    /// What the owner asked for; also called ownerRequests.
    #[schemars(extend("x-alias" = "ownerRequests"))]
    pub pedidos_do_dono: Vec<String>,
    /// What is left to do; also called pendingWork.
    #[schemars(extend("x-alias" = "pendingWork"))]
    pub pendencias: Vec<String>,
    /// Also called openQuestions.
    #[serde(default)]
    #[schemars(extend("x-alias" = "openQuestions"))]
    pub perguntas_abertas: Vec<String>,
    /// Also called filesTouched.
    #[serde(default)]
    #[schemars(extend("x-alias" = "filesTouched"))]
    pub arquivos_mexidos: Vec<String>,
}

impl Extras {
    fn lists(&mut self) -> [&mut Vec<String>; 4] {
        [
            &mut self.pedidos_do_dono,
            &mut self.pendencias,
            &mut self.perguntas_abertas,
            &mut self.arquivos_mexidos,
        ]
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Check {
    pub command: String,
    pub outcome: Outcome,
    #[serde(default)]
    #[schemars(length(min = 0))]
    pub details: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Passed,
    Failed,
    NotRun,
}

impl Outcome {
    pub fn word(self, language: Language) -> &'static str {
        match self {
            Self::Passed => language.pick("passed", "passou"),
            Self::Failed => language.pick("FAILED", "FALHOU"),
            Self::NotRun => language.pick("not run", "não executado"),
        }
    }
}

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Evidence {
    id: RecordId,
    #[serde(flatten)]
    pub check: Check,
    /// Always `agent_report`: Malote did not see it run.
    provenance: &'static str,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Checkpoint {
    pub id: RecordId,
    project_id: SpaceId,
    pub task_id: Option<RecordId>,
    pub agent: String,
    pub device: String,
    pub summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub human_summary: Option<String>,
    pub next_step: String,
    pub blockers: Vec<String>,
    pub decisions: Vec<String>,
    pub evidence: Vec<Evidence>,
    /// `compactacao`, for one that was saved before a compaction.
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extras: Option<Extras>,
    pub revision: u64,
    pub created_at: Timestamp,
    /// Whether it was made under a lease that a concurrent claim overrode.
    pub contested: bool,
    /// Whether its device was being revoked when it was written.
    pub late: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<imports::Mark>,
    /// The handoff that was made with it.
    #[serde(skip)]
    pub delivery: Option<RecordId>,
    /// Set by `as_it_stands`.
    #[serde(skip)]
    pub sequel: Sequel,
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let order = applied.origin.order;
    redaction::fold(state, applied);
    guidance::follow_tasks(state, applied.entry)?;
    for saved in applied.entry.facts::<Saved>() {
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

pub(super) fn describe(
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
    let Some(saved) = entry.facts::<Saved>().next() else { return Ok(None) };
    Ok(Some(format!("checkpoint: {}", report(context, &saved)?.summary)))
}

/// The project's revision: how many checkpoints it has.
pub(crate) fn revision(view: View<'_>) -> Result<u64> {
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
pub(crate) fn save(
    context: &Context<'_>,
    draft: &mut Draft,
    task: Option<&tasks::TaskRow>,
    title: Option<String>,
    summary: String,
    next_step: String,
) -> Result<RecordId> {
    let (id, report) =
        (draft.new_id(), Report { summary, next_step, human_summary: title, ..Report::default() });
    let claim =
        task.and_then(|task| tasks::require_lease(context, task).ok()).map(|(_, entry)| entry);
    let (task, report) = (task.map(|task| task.id), draft.text(id, &report));
    super::work::want_snapshot(context, task, false)?;
    let revision = revision(context.view)? + 1;
    draft.fact(&Saved {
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
pub(crate) fn restore(
    draft: &mut Draft,
    (id, task): (RecordId, Option<RecordId>),
    revision: u64,
    fields: &Value,
    has_records: bool,
) -> Result<()> {
    let report = Report::deserialize(fields).map_err(OpError::internal)?;
    let checks = if has_records { report.evidence.len() as u32 } else { 0 };
    let (is_compaction, report) = (report.extras.is_some(), draft.text(id, &report));
    draft.fact(&Saved {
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

pub(crate) fn find(view: View<'_>, id: &Id) -> Result<CheckpointRow> {
    id.find(view, CHECKPOINTS, "checkpointId", "list_checkpoints")
}

fn report(context: &Context<'_>, saved: &Saved) -> Result<Report> {
    let redacted = context.view.scan(redaction::REDACTIONS, saved.id).backwards().first()?;
    context.read_or(redacted.unwrap_or(saved.report), || Report {
        summary: ERASED.into(),
        next_step: ERASED.into(),
        ..Report::default()
    })
}

/// One of a checkpoint's pieces of evidence; none if it was erased.
pub(crate) fn check(context: &Context<'_>, id: RecordId, position: u32) -> Result<Option<Check>> {
    let saved = context.view.require(CHECKPOINTS, id)?.saved;
    Ok(report(context, &saved)?.evidence.into_iter().nth(position as usize))
}

pub(crate) fn get(context: &Context<'_>, id: RecordId) -> Result<Option<Checkpoint>> {
    context.view.get(CHECKPOINTS, id)?.map(|row| show(context, row)).transpose()
}

fn show_id(context: &Context<'_>, id: RecordId) -> Result<Checkpoint> {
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
            .map(|(position, check)| Evidence {
                id: evidence::id_of(saved.id, position),
                check,
                provenance: "agent_report",
            })
            .collect(),
        kind: report.extras.as_ref().map(|_| "compactacao"),
        extras: report.extras,
        revision: saved.revision,
        created_at: origin.time,
        late: context.view.is_late(origin.order)?,
        contested: rival.transpose()?.flatten().is_some(),
        delivery: saved.delivery,
        sequel: Sequel::None,
    })
}

/// How many checkpoints a task has, or the project; and all of them.
pub(crate) fn newest_first<'a>(
    context: &'a Context<'_>,
    task: Option<RecordId>,
) -> Result<(u64, impl Iterator<Item = Result<Checkpoint>> + 'a)> {
    let ids = LISTS.scan(context.view, task).backwards().values()?;
    Ok((LISTS.count(context.view, task)?, ids.map(|id| show_id(context, id?))))
}

/// How many checkpoints are on no task, and the newest `most`.
pub(crate) fn taskless(context: &Context<'_>, most: usize) -> Result<(u64, Vec<Checkpoint>)> {
    let ids = TASKLESS.scan(context.view, ()).backwards().take(most)?;
    let newest = ids.into_iter().map(|id| show_id(context, id));
    Ok((TASKLESS.count(context.view, ())?, newest.collect::<Result<_>>()?))
}

/// What the caller last saved on this device before a compaction.
pub(crate) fn own_compaction(context: &Context<'_>) -> Result<Option<Checkpoint>> {
    context
        .view
        .scan(COMPACTIONS, (context.device, context.agent))
        .backwards()
        .first()?
        .map(|id| show_id(context, id))
        .transpose()
}

/// What the project's newest `most` checkpoints are on, newest first and each once.
pub(crate) fn recent_subjects(view: View<'_>, most: usize) -> Result<Vec<Option<RecordId>>> {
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
pub(crate) fn origins(
    view: View<'_>,
    task: Option<RecordId>,
) -> Result<impl Iterator<Item = Result<Origin>> + '_> {
    let ids = LISTS.scan(view, task).backwards().values()?;
    Ok(ids.map(move |id| Ok(view.require(CHECKPOINTS, id?)?.origin)))
}

/// The checkpoint that made a revision, counting in total order; none for revision 0.
pub(crate) fn at_revision(view: View<'_>, number: u64) -> Result<Option<CheckpointRow>> {
    let later = revision(view)?.saturating_sub(number) as usize;
    let id = if number == 0 {
        None
    } else {
        LISTS.scan(view, None).backwards().values()?.nth(later).transpose()?
    };
    Ok(id.map(|id| view.require(CHECKPOINTS, id)).transpose()?)
}
