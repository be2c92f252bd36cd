//! Checks that were run, and whether they still cover the code.

use malote_store::{RecordId, SpaceId, Timestamp};
use malote_worktree::Tree;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Op, checkpoints::ReportedCheck, input::Id, page::Window};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeclaredArtifact {
    /// From the project's folder.
    #[schemars(length(max = 1000))]
    pub path: String,
    pub sha256: String,
    pub size_bytes: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EvidenceLevel {
    AgentReported,
    CrossChecked,
    ArtifactBound,
    Observed,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    pub id: RecordId,
    pub project_id: SpaceId,
    /// Null for what `malote run` saw.
    pub checkpoint_id: Option<RecordId>,
    pub task_id: Option<RecordId>,
    pub position: u32,
    #[serde(flatten)]
    pub check: ReportedCheck,
    pub exit_code: Option<u32>,
    pub duration_ms: Option<u64>,
    pub tree_hash: Option<String>,
    pub reported_by: String,
    pub device: String,
    /// `agent_report` or `observed`.
    pub provenance: String,
    pub created_at: Timestamp,
    pub artifacts: Vec<Artifact>,
    pub verifications: Vec<EvidenceVerification>,
    pub assertions: Vec<EvidenceLevel>,
    pub freshness: Freshness,
    /// The first of the files that differ from those that it covers.
    pub changed_files: Vec<String>,
    pub explanation: String,
    /// Whether its device was being revoked when it was written.
    pub late: bool,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Artifact {
    pub id: RecordId,
    pub evidence_id: RecordId,
    #[serde(flatten)]
    pub declared: DeclaredArtifact,
    pub observed_at: Timestamp,
    pub checked_at: Timestamp,
    #[serde(flatten)]
    pub finding: ArtifactFinding,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EvidenceVerification {
    pub id: RecordId,
    pub evidence_id: RecordId,
    pub verified_by: String,
    pub note: String,
    pub created_at: Timestamp,
}

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Freshness {
    NoArtifacts,
    CoversCurrent,
    Unverifiable,
    Missing,
    Stale,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactFinding {
    pub freshness: Freshness,
    pub current_sha256: Option<String>,
    pub reason: Option<String>,
}

/// List the checks and tests that were run, oldest first, each with how that is known and whether
/// it still covers the code here.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListEvidence {
    pub task_id: Option<Id>,
    pub checkpoint_id: Option<Id>,
    #[serde(default)]
    pub stale_only: bool,
    #[serde(flatten)]
    pub window: Window,
}

impl Op for ListEvidence {
    const NAME: &str = "list_evidence";
    type Output = Vec<Evidence>;
}

/// Get one piece of evidence, with its freshness against the code here.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetEvidence {
    pub evidence_id: Id,
}

impl Op for GetEvidence {
    const NAME: &str = "get_evidence";
    type Output = Evidence;
}

/// Tie evidence to the files that it covers, by their SHA-256, so that it goes stale when they
/// change.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RegisterEvidenceArtifacts {
    pub evidence_id: Id,
    pub artifacts: Vec<DeclaredArtifact>,
}

impl Op for RegisterEvidenceArtifacts {
    const NAME: &str = "register_evidence_artifacts";
    type Output = Evidence;
}

/// Say that you checked another agent's evidence yourself.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CrossCheckEvidence {
    pub evidence_id: Id,
    /// What you did and saw.
    pub note: String,
}

impl Op for CrossCheckEvidence {
    const NAME: &str = "cross_check_evidence";
    type Output = Evidence;
}

/// Record a command that `malote run` saw, with its exit code and the work tree that it ran on.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RecordRun {
    /// The same when one run is delivered twice.
    #[schemars(extend("x-verbatim" = true))]
    pub key: String,
    pub command: String,
    pub exit_code: u32,
    pub duration_ms: u64,
    /// The end of what it printed.
    #[schemars(length(min = 0))]
    pub output: String,
    /// Whether some of that went to a terminal, and was not read.
    #[serde(default)]
    pub is_partly_unread: bool,
    /// Defaults to the task that the caller holds.
    pub task_id: Option<String>,
    /// What differed from the last commit, and the hash of the whole.
    #[schemars(with = "Option<Vec<serde_json::Value>>", extend("x-opaque" = true))]
    pub tree: Option<(Tree, String)>,
}

impl Op for RecordRun {
    const NAME: &str = "record_run";
    type Output = Evidence;
}
