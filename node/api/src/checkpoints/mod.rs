//! Checkpoints: what was done and what comes next.

pub mod redaction;

use malote_base::Language;
use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op,
    imports::ImportMark,
    input::Id,
    mail::{Delivery, DeliveryAddress},
    page::{ListPage, Paging},
    tasks::{Task, claims::Transition},
};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CheckpointReport {
    /// What was done, and what was tried and failed.
    pub summary: String,
    /// What the next agent should do first.
    pub next_step: String,
    /// In plain words, for the project's owner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub human_summary: Option<String>,
    #[serde(default)]
    pub blockers: Vec<String>,
    #[serde(default)]
    pub decisions: Vec<String>,
    /// Checks that you ran.
    #[serde(default)]
    pub evidence: Vec<ReportedCheck>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub extras: Option<CheckpointExtras>,
}

/// What an agent notes before its context is compacted.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CheckpointExtras {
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

impl CheckpointExtras {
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
pub struct ReportedCheck {
    pub command: String,
    pub outcome: CheckOutcome,
    #[serde(default)]
    #[schemars(length(min = 0))]
    pub details: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckOutcome {
    Passed,
    Failed,
    NotRun,
    Unknown,
}

impl CheckOutcome {
    pub fn word(self, language: Language) -> &'static str {
        match self {
            Self::Passed => language.pick("passed", "passou"),
            Self::Failed => language.pick("FAILED", "FALHOU"),
            Self::NotRun => language.pick("not run", "não executado"),
            Self::Unknown => language.pick("result unknown", "resultado desconhecido"),
        }
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct CheckpointEvidence {
    pub id: RecordId,
    #[serde(flatten)]
    pub check: ReportedCheck,
    /// Always `agent_report`: Malote did not see it run.
    pub provenance: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Checkpoint {
    pub id: RecordId,
    pub project_id: SpaceId,
    pub task_id: Option<RecordId>,
    pub agent: String,
    pub device: String,
    pub summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub human_summary: Option<String>,
    pub next_step: String,
    pub blockers: Vec<String>,
    pub decisions: Vec<String>,
    pub evidence: Vec<CheckpointEvidence>,
    /// `compactacao`, for one that was saved before a compaction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extras: Option<CheckpointExtras>,
    pub revision: u64,
    pub created_at: Timestamp,
    /// Whether it was made under a lease that a concurrent claim overrode.
    pub contested: bool,
    /// Whether its device was being revoked when it was written.
    pub late: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<ImportMark>,
    /// The handoff that was made with it.
    #[serde(skip)]
    pub delivery: Option<RecordId>,
    /// Set by `as_it_stands`.
    #[serde(skip)]
    pub sequel: NextStepValidity,
}

/// What has become of a checkpoint's task since.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum NextStepValidity {
    #[default]
    None,
    /// The note of that stands in for the next step.
    Reopened,
    /// It is done or cancelled. A next step that is left is a follow-up, given on finishing it.
    Over,
}

/// Record progress, so that another agent could carry on from here. Do it after each real step:
/// you may be cut off without warning.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SaveCheckpoint {
    /// The task that you hold. Without it, the checkpoint is about the project.
    pub task_id: Option<Id>,
    #[serde(flatten)]
    pub report: CheckpointReport,
    #[schemars(length(max = 1000), extend("x-verbatim" = true))]
    pub idempotency_key: Option<String>,
    pub expected_revision: Option<u64>,
}

impl Op for SaveCheckpoint {
    const NAME: &str = "save_checkpoint";
    type Output = Checkpoint;
}

/// Save what must outlive a compaction of your context: the owner's requests, the pending work,
/// the open questions and the files touched. It is a checkpoint on no task.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SaveCompactionSnapshot {
    pub summary: String,
    pub next_step: String,
    /// In plain words, for the project's owner.
    pub human_summary: String,
    #[serde(default)]
    pub decisions: Vec<String>,
    #[serde(flatten)]
    pub extras: CheckpointExtras,
    #[schemars(length(max = 1000), extend("x-verbatim" = true))]
    pub idempotency_key: Option<String>,
    pub expected_revision: Option<u64>,
}

impl Op for SaveCompactionSnapshot {
    const NAME: &str = "save_compaction_snapshot";
    type Output = Checkpoint;
}

/// Finish your turn on a task in one step: save a checkpoint, mark the task done or blocked or
/// release it, and optionally make a handoff to another agent. All or nothing.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FinalizeWork {
    #[serde(flatten)]
    pub checkpoint: SaveCheckpoint,
    pub task_transition: Transition,
    pub delivery: Option<DeliveryAddress>,
    /// Needs draftId and expectedDraftVersion.
    #[serde(default)]
    pub discard_draft: bool,
    pub draft_id: Option<Id>,
    pub expected_draft_version: Option<u64>,
}

impl Op for FinalizeWork {
    const NAME: &str = "finalize_work";
    type Output = Finalized;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finalized {
    pub checkpoint: Checkpoint,
    pub delivery: Option<Delivery>,
    pub task: Option<Task>,
    pub draft_discarded: bool,
}

/// List the checkpoints of the project or of one task, newest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListCheckpoints {
    pub task_id: Option<Id>,
    /// Only those on no task or on one that is still open, each with its next step as it now
    /// stands.
    #[serde(default)]
    pub ongoing: bool,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for ListCheckpoints {
    const NAME: &str = "list_checkpoints";
    type Output = ListPage<Checkpoint>;
}

/// Get one checkpoint in full.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetCheckpoint {
    pub checkpoint_id: Id,
}

impl Op for GetCheckpoint {
    const NAME: &str = "get_checkpoint";
    type Output = Checkpoint;
}

impl CheckpointReport {
    pub fn texts(&mut self, with_commands: bool) -> impl Iterator<Item = &mut String> {
        let checks = self.evidence.iter_mut().flat_map(move |check| {
            [&mut check.details].into_iter().chain(with_commands.then_some(&mut check.command))
        });
        let extras = self.extras.iter_mut().flat_map(|extras| extras.lists()).flatten();
        [&mut self.summary, &mut self.next_step]
            .into_iter()
            .chain(&mut self.human_summary)
            .chain(&mut self.blockers)
            .chain(&mut self.decisions)
            .chain(checks)
            .chain(extras)
    }
}
