//! What waits for the person.

use std::collections::BTreeMap;

use malote_store::{RecordId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{kinds::RecordKind, words::words};

words! {
    // In the order of the alphabet, as the counts are listed.
    #[derive(PartialOrd, Ord)]
    pub enum NeedKind {
        Approval,
        BlockedTask,
        Blocker,
        Card,
        Conflict,
        Decision,
        Handoff,
        Question,
        Review,
        TaskInReview,
    }
}

impl NeedKind {
    /// The kind of the record that waits.
    pub fn record(self) -> RecordKind {
        match self {
            Self::Approval => RecordKind::Approval,
            Self::BlockedTask | Self::TaskInReview => RecordKind::Task,
            Self::Blocker => RecordKind::Blocker,
            Self::Card => RecordKind::BoardCard,
            Self::Conflict => RecordKind::Conflict,
            Self::Decision => RecordKind::Decision,
            Self::Handoff => RecordKind::Handoff,
            Self::Question | Self::Review => RecordKind::Message,
        }
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Need {
    pub kind: NeedKind,
    pub id: RecordId,
    /// All of it, in a line.
    pub text: String,
    pub title: String,
    pub detail: String,
    /// Who raised it, and when.
    pub by: Option<String>,
    pub at: Option<Timestamp>,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Needs {
    /// The newest 20 of each kind.
    pub needs_you: Vec<Need>,
    /// How many there are of each kind that has any, listed or not.
    pub need_counts: BTreeMap<NeedKind, u64>,
}

impl Needs {
    pub fn is_empty(&self) -> bool {
        self.needs_you.is_empty()
    }
}
