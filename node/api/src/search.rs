//! Full-text search.

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op,
    library::{LibraryEntry, SourceKind, Validity},
    memory::shapes::RecordedError,
    page::{ListPage, Paging, Window},
};

const LONGEST_QUERY: usize = 1000;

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
    pub kind: String,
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

/// Search all projects for some words, or for a part of a word. Gives the best 100 hits, grouped by
/// kind: projects, tasks, checkpoints, messages, and then the others.
#[derive(Deserialize, JsonSchema)]
pub struct SearchProjects {
    #[schemars(length(max = LONGEST_QUERY))]
    pub query: String,
    #[serde(flatten)]
    pub window: Window,
}

impl Op for SearchProjects {
    const NAME: &str = "search_projects";
    type Output = Vec<ProjectHit>;
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProjectHit {
    pub project_id: SpaceId,
    pub project_name: String,
    pub kind: &'static str,
    pub record_id: RecordId,
    pub excerpt: String,
}

/// Search the titles and current bodies of the library's active documents, best first.
#[derive(Deserialize, JsonSchema)]
pub struct SearchContent {
    #[schemars(length(max = LONGEST_QUERY))]
    pub query: String,
    #[serde(flatten)]
    pub window: Window,
}

impl Op for SearchContent {
    const NAME: &str = "search_content";
    type Output = Vec<ContentHit>;
}

#[derive(Serialize, JsonSchema)]
pub struct ContentHit {
    #[serde(flatten)]
    pub entry: LibraryEntry,
    pub snippet: String,
    pub source: ContentHitSource,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContentHitSource {
    pub kind: SourceKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    pub declared_validity: Validity,
    pub created_by: String,
    pub created_at: Timestamp,
}

/// Search all that the project remembers, best first. Lessons, decisions and the charter weigh most,
/// and what was revoked or archived least.
#[derive(Deserialize, JsonSchema)]
pub struct SearchMemory {
    #[schemars(length(min = 0, max = LONGEST_QUERY))]
    pub query: String,
    /// Defaults to 10.
    #[schemars(range(min = 1, max = 100))]
    pub limit: Option<usize>,
    /// Such as licao, decisao, diretriz, cartao, backlog, bloqueio, biblioteca, checkpoint, mensagem
    /// or tarefa, or their English names; also called kinds.
    #[serde(default)]
    #[schemars(extend("x-alias" = "kinds"))]
    pub tipos: Vec<String>,
}

impl Op for SearchMemory {
    const NAME: &str = "search_memory";
    type Output = Vec<MemoryHit>;
}

#[derive(Serialize, JsonSchema)]
pub struct MemoryHit {
    pub tipo: &'static str,
    pub id: RecordId,
    pub titulo: String,
    pub data: Timestamp,
    pub trecho: String,
    pub pontuacao: f32,
}
