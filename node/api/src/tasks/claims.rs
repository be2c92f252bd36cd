//! Taking a task, and the ways of letting it go.

use malote_store::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Task,
    overlap::{TaskOverlap, WorkIntent},
};
use crate::{
    Op,
    input::{Id, MAX_NAME, nullable},
};

/// Take a task so that others leave it to you. The lease renews while you keep calling Malote.
/// It is "provisional" if a paired device did not answer, and you are told if you then lose it.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClaimTask {
    pub task_id: Id,
    /// Defaults to 900.
    #[schemars(range(min = SHORTEST_SECONDS, max = LONGEST_SECONDS))]
    pub lease_seconds: Option<u32>,
    /// What you mean to touch, to be warned of overlaps.
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    #[schemars(extend("x-null" = true))]
    pub intent: Option<Option<WorkIntent>>,
    /// Take it from its holder. Needs a reason.
    #[serde(default)]
    pub takeover: bool,
    pub reason: Option<String>,
    pub expected_version: Option<u64>,
}

impl Op for ClaimTask {
    const NAME: &str = "claim_task";
    type Output = ClaimedTask;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ClaimedTask {
    #[serde(flatten)]
    pub task: Task,
    pub overlaps: Vec<TaskOverlap>,
}

/// Give up a task that you hold. To leave notes for the next agent, use finalize_work instead.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReleaseTask {
    pub task_id: Id,
    pub expected_version: Option<u64>,
}

impl Op for ReleaseTask {
    const NAME: &str = "release_task";
    type Output = Task;
}

/// Reopen a task that is blocked, in review, done or cancelled. Who did and why is kept.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReopenTask {
    pub task_id: Id,
    /// Why.
    pub note: String,
    pub expected_version: Option<u64>,
}

impl Op for ReopenTask {
    const NAME: &str = "reopen_task";
    type Output = Task;
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Transition {
    pub kind: TransitionKind,
    /// Required for declare_blocked and request_review.
    pub reason: Option<String>,
    /// Keep the lease of a blocked task.
    #[serde(default)]
    pub retain_lease: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TransitionKind {
    KeepClaimed,
    Release,
    DeclareBlocked,
    DeclareDone,
    RequestReview,
}

pub const SHORTEST_SECONDS: u32 = 30;
pub const LONGEST_SECONDS: u32 = 3600;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LeaseStatus {
    Confirmed,
    Provisional,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ShownLease {
    pub agent: String,
    pub device: String,
    pub until: Timestamp,
    pub status: LeaseStatus,
    pub unconfirmed_by: Vec<String>,
}

/// Send a task that you hold to review. Your lease ends, and nobody can claim it until it is
/// reopened. To leave a checkpoint too, use finalize_work with request_review.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RequestReview {
    pub task_id: Id,
    /// What is to be looked at.
    pub reason: String,
    /// Who should. By default, anyone else.
    #[schemars(length(max = MAX_NAME))]
    pub reviewer: Option<String>,
    pub expected_version: Option<u64>,
}

impl Op for RequestReview {
    const NAME: &str = "request_review";
    type Output = Task;
}

/// Approve a task that is in review, which finishes it. To ask for changes, use reopen_task.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApproveTask {
    pub task_id: Id,
    /// What you checked.
    pub note: String,
    pub expected_version: Option<u64>,
}

impl Op for ApproveTask {
    const NAME: &str = "approve_task";
    type Output = Task;
}

/// Cancel a task that will not be done. It needs no lease; a holder loses its own, and is told.
/// Tasks that depend on it go on waiting.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CancelTask {
    pub task_id: Id,
    pub reason: String,
    pub expected_version: Option<u64>,
}

impl Op for CancelTask {
    const NAME: &str = "cancel_task";
    type Output = Task;
}
