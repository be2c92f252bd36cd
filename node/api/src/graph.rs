//! The project as a graph of its records, and what that shows.

use std::collections::{BTreeMap, BTreeSet};

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::VariantArray;

use crate::{
    Op,
    governance::GovernedStatus,
    input::Id,
    library::{ItemStatus, Validity, relations::RelationLink},
    memory::JsonObject,
    tasks::TaskStatus,
    words::words,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NodeType {
    Decision,
    Content,
    Task,
    Blocker,
}

impl NodeType {
    pub const ALL: [Self; 4] = [Self::Decision, Self::Content, Self::Task, Self::Blocker];
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Critical,
    Warning,
    Info,
}

/// A record's status, in the words of its type. No two types share a word.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum RecordStatus {
    Governed(GovernedStatus),
    Content(ItemStatus),
    Task(TaskStatus),
}

impl RecordStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Governed(status) => status.name(),
            Self::Content(status) => status.name(),
            Self::Task(status) => status.name(),
        }
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct NodeData {
    pub status: RecordStatus,
    /// An object, whose fields differ with the node's type.
    #[serde(flatten)]
    #[schemars(with = "JsonObject")]
    pub rest: Value,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GraphNode {
    pub id: RecordId,
    pub r#type: NodeType,
    pub label: String,
    pub created_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<Timestamp>,
    pub data: NodeData,
}

words! {
    // In the order of the alphabet, as the counts are listed.
    #[derive(PartialOrd, Ord, VariantArray)]
    pub enum EdgeKind {
        Blocks,
        Contradicts,
        DependsOn,
        Implements,
        References,
        Supersedes,
        Supports,
    }
}

impl EdgeKind {
    pub const ALL: &[Self] = Self::VARIANTS;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GraphEdge {
    pub id: RecordId,
    pub from_node_id: RecordId,
    pub from_node_type: NodeType,
    pub to_node_id: RecordId,
    pub to_node_type: NodeType,
    pub kind: EdgeKind,
    pub provenance: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Value>,
    #[serde(skip)]
    pub flow: Flow,
}

/// Which way a change travels along an edge.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Flow {
    /// From its start to its end, as from a blocker to its task.
    #[default]
    Forward,
    /// From its end to its start, as from a dependency to the task that depends on it.
    Backward,
}

impl Flow {
    /// For an edge from a document to what it is related to.
    pub fn of(link: &RelationLink) -> Self {
        use crate::library::relations::{RelationKind, TargetType};
        match (link.kind, link.target_type) {
            (RelationKind::RequiredInput | RelationKind::Supersedes, _) => Self::Forward,
            (RelationKind::ProducedOutput, _) => Self::Backward,
            // A document rests on these, and goes stale with them.
            (_, TargetType::Decision | TargetType::Content | TargetType::Checkpoint) => {
                Self::Backward
            }
            // It informs the work on these.
            (_, TargetType::Task | TargetType::Blocker) => Self::Forward,
        }
    }
}

/// Get the graph of the project's decisions, library items, tasks and blockers.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetProjectGraph {
    pub node_types: Option<BTreeSet<NodeType>>,
    /// Archived library items too. Defaults to true.
    pub include_archived: Option<bool>,
    /// Only the newest so many of each type, and the edges between those.
    #[schemars(range(min = 1))]
    pub limit: Option<usize>,
}

impl Op for GetProjectGraph {
    const NAME: &str = "get_project_graph";
    type Output = ProjectGraph;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProjectGraph {
    pub project_id: SpaceId,
    pub generated_at: Timestamp,
    pub stats: GraphStats,
    pub nodes: Vec<GraphNode>,
    pub edges: Vec<GraphEdge>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GraphStats {
    pub total_nodes: usize,
    pub nodes_by_type: BTreeMap<NodeType, usize>,
    pub total_edges: usize,
    pub edges_by_kind: BTreeMap<EdgeKind, usize>,
}

/// Find decisions that conflict: one that a document contradicts, one that is superseded and still
/// accepted, and accepted ones that cover the same ground.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DetectDecisionConflicts {}

impl Op for DetectDecisionConflicts {
    const NAME: &str = "detect_decision_conflicts";
    type Output = ContradictionReport;
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Contradictions {
    pub conflict_count: usize,
    pub critical_count: usize,
    pub warning_count: usize,
    /// The first 1,000.
    pub conflicts: Vec<Contradiction>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContradictionReport {
    pub project_id: SpaceId,
    pub analyzed_at: Timestamp,
    pub total_decisions: usize,
    pub accepted_decisions: usize,
    #[serde(flatten)]
    pub findings: Contradictions,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Contradiction {
    pub id: RecordId,
    pub r#type: String,
    pub severity: Severity,
    pub decision_ids: Vec<RecordId>,
    pub summary: String,
    pub explanation: String,
    pub recommendation: String,
}

/// Find what a change to a decision, a library item, a task or a blocker may affect, through any
/// chain of relations. Each is followed only the way that a change travels: to the tasks that
/// depend on a task, for one, and not to those that it depends on.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AnalyzeGraphImpact {
    pub entity_type: NodeType,
    pub entity_id: Id,
}

impl Op for AnalyzeGraphImpact {
    const NAME: &str = "analyze_graph_impact";
    type Output = ImpactReport;
}

words! {
    pub enum RiskLevel {
        Low,
        Medium,
        High,
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImpactReport {
    pub project_id: SpaceId,
    pub analyzed_at: Timestamp,
    pub target_entity: ImpactEntity,
    pub risk_level: RiskLevel,
    pub impact_summary: ImpactSummary,
    /// The gravest first, and then the nearest.
    pub impacted_entities: Vec<Impacted>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ImpactEntity {
    pub id: RecordId,
    pub r#type: NodeType,
    pub label: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImpactSummary {
    pub total_impacted: usize,
    pub tasks_impacted: usize,
    pub decisions_impacted: usize,
    pub content_impacted: usize,
    pub blockers_impacted: usize,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Impacted {
    #[serde(flatten)]
    pub entity: ImpactEntity,
    pub distance: usize,
    /// The kinds of the edges that lead to it: the last 10, if its distance is greater.
    pub relation_path: Vec<EdgeKind>,
    pub severity: Severity,
    pub reason: String,
}

/// Find the library's documents that are outdated, or rest on a decision or a document that no
/// longer holds.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DetectStaleContent {}

impl Op for DetectStaleContent {
    const NAME: &str = "detect_stale_content";
    type Output = StaleReport;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StaleReport {
    pub project_id: SpaceId,
    pub analyzed_at: Timestamp,
    pub total_content_items: u64,
    pub active_content_items: u64,
    pub stale_count: usize,
    pub critical_count: usize,
    pub warning_count: usize,
    pub items: Vec<StaleItem>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StaleItem {
    pub item_id: RecordId,
    pub item_title: String,
    pub current_revision_id: RecordId,
    pub status: ItemStatus,
    pub declared_validity: Validity,
    pub reason_code: String,
    pub severity: Severity,
    pub explanation: String,
    pub related_entity: Option<StaleCause>,
    pub suggested_action: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct StaleCause {
    pub r#type: NodeType,
    pub id: RecordId,
    pub title: String,
}
