//! Decisions, from their proposal to their end.

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{GovernedStatus, GovernedTimeline};
use crate::{
    Op,
    imports::ImportMark,
    input::{Id, MAX_TITLE},
    page::Window,
};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    pub id: RecordId,
    pub project_id: SpaceId,
    pub title: String,
    pub body: String,
    pub status: GovernedStatus,
    pub proposed_by: String,
    pub device: String,
    pub accepted_by: Option<String>,
    pub revoked_by: Option<String>,
    pub supersedes_id: Option<RecordId>,
    pub superseded_by_id: Option<RecordId>,
    pub version: u64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub source: DecisionSource,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<ImportMark>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct DecisionSource {
    /// `agent_proposal`, or `human_directive` for one that supersedes another.
    pub kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct DecisionWording {
    #[schemars(length(max = MAX_TITLE))]
    pub title: String,
    /// What was decided, and why.
    pub body: String,
    #[schemars(length(min = 0))]
    pub note: Option<String>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DecisionTarget {
    pub decision_id: Id,
    pub expected_version: Option<u64>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct DecisionChange {
    #[serde(flatten)]
    pub target: DecisionTarget,
    /// Why, for its timeline.
    #[schemars(length(min = 0))]
    pub note: Option<String>,
}

/// Propose a decision that should bind later work. It enters the briefs once it is accepted.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ProposeDecision(pub DecisionWording);

impl Op for ProposeDecision {
    const NAME: &str = "propose_decision";
    type Output = Decision;
}

/// Accept a proposed decision. Do it when the person has said so.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct AcceptDecision(pub DecisionChange);

impl Op for AcceptDecision {
    const NAME: &str = "accept_decision";
    type Output = Decision;
}

/// Revoke an accepted decision, with none in its place.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct RevokeDecision(pub DecisionChange);

impl Op for RevokeDecision {
    const NAME: &str = "revoke_decision";
    type Output = Decision;
}

/// Turn down a proposed decision, which then counts as revoked.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct RejectDecision(pub DecisionChange);

impl Op for RejectDecision {
    const NAME: &str = "reject_decision";
    type Output = Decision;
}

/// Replace an accepted decision by a new one, which is accepted at once and is the result.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct SupersedeDecision {
    #[serde(flatten)]
    pub target: DecisionTarget,
    #[serde(flatten)]
    pub wording: DecisionWording,
}

impl Op for SupersedeDecision {
    const NAME: &str = "supersede_decision";
    type Output = Decision;
}

/// List the decisions in force, oldest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetDecisions {
    /// Also those that are proposed, revoked or superseded.
    #[serde(default)]
    pub include_history: bool,
    #[serde(flatten)]
    pub window: Window,
}

impl Op for GetDecisions {
    const NAME: &str = "get_decisions";
    type Output = Vec<Decision>;
}

/// Get one decision in full.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetDecision {
    pub decision_id: Id,
}

impl Op for GetDecision {
    const NAME: &str = "get_decision";
    type Output = Decision;
}

/// List everything that happened to a decision, oldest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetDecisionTimeline {
    pub decision_id: Id,
}

impl Op for GetDecisionTimeline {
    const NAME: &str = "get_decision_timeline";
    type Output = GovernedTimeline;
}
