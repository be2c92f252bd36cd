//! What an agent asks of the person.

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{GovernedStatus, charter::CharterParts};
use crate::{
    Op,
    input::{Id, MAX_TITLE},
    page::Window,
};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalKind {
    CharterChange,
    Note,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    pub id: RecordId,
    pub project_id: SpaceId,
    pub kind: ApprovalKind,
    pub title: String,
    pub body: String,
    /// The charter's other parts that it would set.
    pub charter: Option<CharterParts>,
    pub rationale: String,
    pub proposed_by: String,
    pub device: String,
    pub status: GovernedStatus,
    pub decided_by: Option<String>,
    pub decided_at: Option<Timestamp>,
    pub decision_note: Option<String>,
    pub created_at: Timestamp,
    pub version: u64,
}

/// Ask the person to approve something. If the kind is charter_change, the body becomes the
/// charter's once they do.
#[derive(Deserialize, JsonSchema)]
pub struct ProposeApproval {
    pub kind: ApprovalKind,
    #[schemars(length(max = MAX_TITLE))]
    pub title: String,
    pub body: String,
    pub rationale: String,
}

impl Op for ProposeApproval {
    const NAME: &str = "propose_approval";
    type Output = Approval;
}

/// List the approvals: those that are pending first, each part oldest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ListApprovals {
    #[schemars(extend("enum" = ["pending", "approved", "rejected", "withdrawn"]))]
    pub status: Option<GovernedStatus>,
    #[serde(flatten)]
    pub window: Window,
}

impl Op for ListApprovals {
    const NAME: &str = "list_approvals";
    type Output = Vec<Approval>;
}

/// Get one approval in full.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetApproval {
    pub approval_id: Id,
}

impl Op for GetApproval {
    const NAME: &str = "get_approval";
    type Output = Approval;
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApprovalVerdict {
    pub approval_id: Id,
    #[schemars(length(min = 0))]
    pub decision_note: Option<String>,
    pub expected_version: Option<u64>,
}

/// Take back an approval that you asked for and that is still pending.
#[derive(Deserialize, JsonSchema)]
pub struct WithdrawApproval(pub ApprovalVerdict);

impl Op for WithdrawApproval {
    const NAME: &str = "withdraw_approval";
    type Output = Approval;
}

/// Grant an approval. A change to the charter then becomes its next revision.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApproveApproval {
    #[serde(flatten)]
    pub verdict: ApprovalVerdict,
    pub expected_charter_revision: Option<u64>,
}

impl Op for ApproveApproval {
    const NAME: &str = "approve_approval";
    type Output = Approval;
}

/// Refuse an approval that is pending.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct RejectApproval(pub ApprovalVerdict);

impl Op for RejectApproval {
    const NAME: &str = "reject_approval";
    type Output = Approval;
}
