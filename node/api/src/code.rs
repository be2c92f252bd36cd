//! The code graph of a work tree.

use malote_store::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Op, OpError, Result};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum CodeGraphState {
    #[default]
    Missing,
    Indexing,
    Ready,
    Stale,
    Error,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CodeGraphStatus {
    pub status: CodeGraphState,
    pub git_commit: Option<String>,
    pub files_count: usize,
    pub nodes_count: usize,
    pub edges_count: usize,
    pub generated_at: Option<Timestamp>,
    pub error_code: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub warnings_count: usize,
    /// The first 20 files that were skipped, or read only in part.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<CodeWarning>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct CodeWarning {
    pub code: String,
    pub file: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct CodeNode {
    pub id: String,
    pub label: String,
    pub r#type: String,
    pub file: String,
    pub line: u32,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct CodeEdge {
    pub source: String,
    pub target: String,
    pub relation: String,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CodeExcerpt {
    #[serde(flatten)]
    pub status: CodeGraphStatus,
    pub nodes: Vec<CodeNode>,
    pub edges: Vec<CodeEdge>,
    pub depth: usize,
    /// Whether a limit left something out.
    pub limited: bool,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CodeTarget {
    /// Defaults to your own checkout.
    pub repository_id: Option<String>,
}

/// Build the code graph of files, definitions, imports and calls, or bring it up to date. It reads
/// Rust, TypeScript, JavaScript, Python, Go and Java, as they are in the work tree.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct GraphIndex(pub CodeTarget);

impl Op for GraphIndex {
    const NAME: &str = "graph_index";
    type Output = CodeGraphStatus;
}

/// Tell whether the code graph is MISSING, INDEXING, READY, STALE or in ERROR.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct GraphStatus(pub CodeTarget);

impl Op for GraphStatus {
    const NAME: &str = "graph_status";
    type Output = CodeGraphStatus;
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct CodeQuery {
    /// A node's id, a name such as `Type::method`, or a file's path.
    pub entity: Option<String>,
    /// Any words, if there is no entity.
    pub query: Option<String>,
    #[schemars(range(min = 1, max = 4))]
    pub depth: Option<usize>,
    /// Defaults to 20.
    #[schemars(range(min = 1, max = 1000))]
    pub max_nodes: Option<usize>,
    /// Defaults to 30.
    #[schemars(range(min = 1, max = 2000))]
    pub max_edges: Option<usize>,
    #[serde(flatten)]
    pub target: CodeTarget,
}

impl CodeQuery {
    pub fn about_one(self) -> Result<Self> {
        self.entity.as_ref().ok_or_else(|| OpError::invalid("entity", "is required"))?;
        Ok(self)
    }
}

/// Get the part of the code graph around some words or an entity.
#[derive(Deserialize, JsonSchema)]
pub struct GraphQuery(pub CodeQuery);

impl Op for GraphQuery {
    const NAME: &str = "graph_query";
    type Output = CodeExcerpt;
}

/// Get what an entity of the code graph uses, and what uses it.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct GraphNeighbors(pub CodeQuery);

impl Op for GraphNeighbors {
    const NAME: &str = "graph_neighbors";
    type Output = CodeExcerpt;
}

/// Get what depends on an entity of the code graph: its callers first, and then its importers.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct GraphImpact(pub CodeQuery);

impl Op for GraphImpact {
    const NAME: &str = "graph_impact";
    type Output = CodeExcerpt;
}
