//! Full-text search.

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op,
    kinds::RecordKind,
    memory::shapes::RecordedError,
    page::{ListPage, Paging},
};

pub const LONGEST_QUERY: usize = 1000;

/// Search every kind of record, best first: tasks, checkpoints, decisions, documents, lessons, mail
/// and more. A record needs all the words, in any inflection, case or accent.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchRecords {
    #[schemars(length(max = LONGEST_QUERY))]
    pub query: String,
    /// Such as task, checkpoint, decision, content or lesson.
    #[serde(default)]
    pub kinds: Vec<String>,
    #[serde(default)]
    pub all_projects: bool,
    #[schemars(extend("x-alias" = "project"))]
    pub project_id: Option<String>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for SearchRecords {
    const NAME: &str = "search_records";
    type Output = ListPage<RecordHit>;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RecordHit {
    pub id: RecordId,
    pub kind: RecordKind,
    /// Null for a lesson that holds in every project.
    pub project_id: Option<SpaceId>,
    pub project_name: Option<String>,
    pub title: String,
    pub snippet: String,
    pub status: Option<String>,
    /// Its revision or its version.
    pub revision: Option<u64>,
    pub at: Timestamp,
    pub score: f32,
}

/// Get the solved errors whose messages are in some output, such as a failed command's.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct FindSolutions {
    pub output: String,
}

impl Op for FindSolutions {
    const NAME: &str = "find_solutions";
    type Output = Vec<RecordedError>;
}
