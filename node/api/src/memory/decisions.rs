//! A decision that is recorded as already made.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{reach::MemoryLinks, shapes::MemoryDecision};
use crate::{Op, input::MAX_NAME};

/// Record a decision. By default it is accepted at once, and so enters the briefs.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct RecordDecision {
    pub title: String,
    pub decision: String,
    pub reason: Option<String>,
    pub consequences: Option<String>,
    /// Defaults to accepted. A word that Malote does not know is kept, and counts as proposed.
    #[schemars(length(max = MAX_NAME))]
    pub status: Option<String>,
    #[serde(default)]
    pub files: Vec<String>,
    #[serde(flatten)]
    pub linking: MemoryLinks,
}

impl Op for RecordDecision {
    const NAME: &str = "record_decision";
    type Output = MemoryDecision;
}
