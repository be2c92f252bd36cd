//! A workflow's steps, and where it stands.

use std::{collections::BTreeMap, path::PathBuf};

use malote_store::{RecordId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op,
    page::{ListPage, Paging},
    pipeline::Pipeline,
};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WorkflowMove {
    Activated,
    Completed,
    Skipped,
    Forced,
    Passed,
    Failed,
    Healed,
    Approved,
    ReviewPrepared,
    Reviewed,
    #[default]
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HashedFile {
    pub path: String,
    pub sha256: String,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StepDetails {
    /// Of a failure: technical, contract or committer. Of a review: its verdict.
    pub kind: Option<String>,
    /// A failure's message.
    pub text: Option<String>,
    /// What was approved or reviewed, and then what the review relied on.
    pub files: Vec<HashedFile>,
    /// The hash of the work tree.
    pub tree: Option<String>,
    pub commands: Vec<String>,
}

/// Record a step of a workflow. `malote workflow`, `gate` and `review` call this.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RecordWorkflowStep {
    pub feature: Option<String>,
    pub r#move: WorkflowMove,
    pub stage: Option<String>,
    /// For an activation: the stages that count as open again.
    pub reopens: Vec<String>,
    pub particulars: StepDetails,
}

impl Op for RecordWorkflowStep {
    const NAME: &str = "record_workflow_step";
    type Output = WorkflowProgress;
}

/// Tell whether these commands have passed as a gate on this very tree, on any device, and have
/// not failed on it since.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct HasGatePassed {
    pub tree: String,
    pub commands: Vec<String>,
}

impl Op for HasGatePassed {
    const NAME: &str = "has_gate_passed";
    type Output = bool;
}

/// Get where the workflow stands, and each stage's contract. Only the `malote workflow` command
/// moves it.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct GetWorkflow {
    /// Defaults to the one that moved last; none is the project's own.
    pub feature: Option<String>,
    /// Defaults to true.
    pub contracts: Option<bool>,
}

impl Op for GetWorkflow {
    const NAME: &str = "get_workflow";
    type Output = Workflow;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Workflow {
    #[serde(flatten)]
    pub progress: WorkflowProgress,
    /// Whether its feature is the one that a call gets by default.
    pub moved_last: bool,
    /// The checkout on this device.
    pub root: Option<PathBuf>,
    /// The commands that must have passed on the present code before a task is done.
    pub required_evidence: Vec<String>,
    /// From that checkout's files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pipeline: Option<Pipeline>,
}

/// List the failures of gates, in all features, newest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ListGateFailures {
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for ListGateFailures {
    const NAME: &str = "list_gate_failures";
    type Output = ListPage<GateFailure>;
}

/// Who took a step, and when.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct StepStamp {
    pub id: RecordId,
    pub stage: String,
    pub agent: String,
    pub device: String,
    pub at: Timestamp,
    #[serde(flatten)]
    pub particulars: StepDetails,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GateFailure {
    pub id: RecordId,
    pub ts: Timestamp,
    pub feature: Option<String>,
    pub stage: Option<String>,
    pub gate_type: String,
    pub error: String,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkflowProgress {
    pub feature: Option<String>,
    /// The stage that was activated, and has not been completed since.
    pub current: Option<String>,
    pub completed: Vec<String>,
    pub skipped: Vec<String>,
    /// The stages whose technical gate was forced, and has not passed since.
    pub forced: Vec<StepStamp>,
    /// By stage, since it was last completed: its last failure, and its tries at healing.
    pub failures: BTreeMap<String, GateFailure>,
    pub heals: BTreeMap<String, u32>,
    /// By stage.
    pub approvals: BTreeMap<String, StepStamp>,
    /// By reviewer: the review that it began last, and its last verdict.
    pub prepared: BTreeMap<String, StepStamp>,
    pub reviews: BTreeMap<String, StepStamp>,
    pub updated_at: Option<Timestamp>,
}

impl WorkflowProgress {
    pub fn is_over(&self, stage: &str) -> bool {
        self.completed.iter().chain(&self.skipped).any(|over| over == stage)
    }
}

/// Require that these commands were seen to pass on the present code before any task is done. An
/// empty list lifts that. The node never runs them.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RequireEvidence {
    pub commands: Vec<String>,
    /// Whether `malote gate run` runs them.
    #[serde(default)]
    pub is_gate: bool,
}

impl Op for RequireEvidence {
    const NAME: &str = "require_evidence";
    type Output = Vec<String>;
}
