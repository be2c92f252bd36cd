//! What governs the work: the charter, approvals, decisions and blockers.

pub mod approvals;
pub mod blockers;
pub mod charter;
pub mod decisions;

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::words::words;

words! {
    #[derive(PartialOrd, Ord)]
    pub enum GovernedStatus {
        Mitigated,
        AcceptedRisk,
        Resolved,
        // As a head beside another, it is a reopening.
        Open,
        Proposed,
        Accepted,
        Revoked,
        Superseded,
        Pending,
        Withdrawn,
        Rejected,
        // What it approved has been done.
        Approved,
    }
}

impl GovernedStatus {
    pub fn is_live(self) -> bool {
        matches!(self, Self::Open | Self::Mitigated | Self::Accepted | Self::Pending)
    }

    /// It agrees with the name of the kind that has this status.
    pub fn in_portuguese(self) -> &'static str {
        match self {
            Self::Mitigated => "mitigado",
            Self::AcceptedRisk => "aceito como risco",
            Self::Resolved => "resolvido",
            Self::Open => "aberto",
            Self::Proposed => "proposta",
            Self::Accepted => "aceita",
            Self::Revoked => "revogada",
            Self::Superseded => "substituída",
            Self::Pending => "pedida",
            Self::Withdrawn => "retirada",
            Self::Rejected => "rejeitada",
            Self::Approved => "concedida",
        }
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GovernedTimeline {
    pub entity_id: RecordId,
    pub project_id: SpaceId,
    pub events: Vec<GovernedEvent>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GovernedEvent {
    pub id: RecordId,
    pub project_id: SpaceId,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocker_id: Option<RecordId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision_id: Option<RecordId>,
    pub transition: String,
    pub from_status: Option<GovernedStatus>,
    pub to_status: GovernedStatus,
    pub actor: String,
    pub device: String,
    pub note: Option<String>,
    pub related_decision_id: Option<RecordId>,
    pub version: u64,
    pub created_at: Timestamp,
}
