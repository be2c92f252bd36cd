//! The project as a graph of decisions, library items, tasks and blockers, and what it shows.
//! It is built from the records at each call, and nothing of it is stored.

mod contradictions;
mod impact;
mod stale;

use std::collections::{BTreeMap, BTreeSet};

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    governance::{self, Shelf},
    library::{self, relations},
    records, tasks,
};
use crate::{Operation, context::Context, error::Result};

const EDGE_KINDS: [&str; 7] =
    ["supersedes", "depends_on", "blocks", "supports", "contradicts", "references", "implements"];

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::read("get_project_graph", get_project_graph),
        Operation::read("detect_decision_conflicts", contradictions::detect_decision_conflicts),
        Operation::read("detect_stale_content", stale::detect_stale_content),
        Operation::read("analyze_graph_impact", impact::analyze_graph_impact),
    ]
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum NodeType {
    Decision,
    Content,
    Task,
    Blocker,
}

impl NodeType {
    const ALL: [Self; 4] = [Self::Decision, Self::Content, Self::Task, Self::Blocker];
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Severity {
    Critical,
    Warning,
    Info,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Node {
    id: RecordId,
    r#type: NodeType,
    label: String,
    created_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    updated_at: Option<Timestamp>,
    data: Value,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Edge {
    id: RecordId,
    from_node_id: RecordId,
    from_node_type: NodeType,
    to_node_id: RecordId,
    to_node_type: NodeType,
    kind: &'static str,
    provenance: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Value>,
    #[serde(skip)]
    flow: Flow,
}

/// Which way a change travels along an edge.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    /// From its start to its end, as from a blocker to its task.
    Forward,
    /// From its end to its start, as from a dependency to the task that depends on it.
    Backward,
}

impl Flow {
    /// For an edge from a document to what it is related to.
    fn of(link: &relations::Related) -> Self {
        use relations::{Kind, TargetType};
        match (link.kind, link.target_type) {
            (Kind::RequiredInput | Kind::Supersedes, _) => Self::Forward,
            (Kind::ProducedOutput, _) => Self::Backward,
            // A document rests on these, and goes stale with them.
            (_, TargetType::Decision | TargetType::Content | TargetType::Checkpoint) => {
                Self::Backward
            }
            // It informs the work on these.
            (_, TargetType::Task | TargetType::Blocker) => Self::Forward,
        }
    }
}

/// The newest `most`, oldest first.
fn governed<T>(
    context: &Context<'_>,
    kind: governance::Kind,
    most: usize,
    show: fn(&Context<'_>, RecordId) -> Result<T>,
) -> Result<Vec<T>> {
    let mut newest = governance::newest(context, kind, Shelf::All, most, show)?.1;
    newest.reverse();
    Ok(newest)
}

fn decisions(context: &Context<'_>, most: usize) -> Result<Vec<governance::Decision>> {
    governed(context, governance::Kind::Decision, most, governance::decision)
}

/// Of the newest `most` records of each type.
fn build(
    context: &Context<'_>,
    types: &[NodeType],
    with_archived: bool,
    most: usize,
) -> Result<(Vec<Node>, Vec<Edge>)> {
    use Flow::{Backward, Forward};
    let (view, mut nodes, mut links) = (context.view, Vec::new(), Vec::new());
    let mut add =
        |id, r#type, label: &str, times: (Timestamp, Option<Timestamp>), mut data: Value| {
            data["title"] = label.into();
            nodes.push(Node {
                id,
                r#type,
                label: label.to_owned(),
                created_at: times.0,
                updated_at: times.1,
                data,
            });
        };
    for it in
        if types.contains(&NodeType::Decision) { decisions(context, most)? } else { Vec::new() }
    {
        let data = json!({
            "status": it.status, "version": it.version, "supersedesId": it.supersedes_id, "supersededById": it.superseded_by_id,
            "proposedBy": it.proposed_by, "acceptedBy": it.accepted_by, "revokedBy": it.revoked_by, "sourceKind": it.source.kind,
        });
        add(it.id, NodeType::Decision, &it.title, (it.created_at, Some(it.updated_at)), data);
        links.extend(
            it.supersedes_id
                .map(|old| (it.id, old, Forward, ("supersedes", "structural_lineage"), None)),
        );
    }
    if types.contains(&NodeType::Content) {
        let shelf = if with_archived { library::ALL } else { library::ACTIVE };
        for id in
            records::Kind::Content.scan(view, shelf, ()).backwards().take(most)?.into_iter().rev()
        {
            let Some(library::Entry { item, revision }) = library::entry(context, id)? else {
                continue;
            };
            let data = json!({
                "status": item.status, "kind": item.kind, "currentRevisionId": revision.id, "version": item.version,
                "declaredValidity": revision.content.declared_validity, "sourceKind": revision.content.source_kind, "createdBy": revision.created_by,
            });
            add(
                item.id,
                NodeType::Content,
                &item.title,
                (item.created_at, Some(item.updated_at)),
                data,
            );
        }
        for relations::Relation { link, .. } in relations::all(view)? {
            let kind = match link.kind {
                relations::Kind::Supports => "supports",
                relations::Kind::Contradicts => "contradicts",
                relations::Kind::Supersedes => "supersedes",
                _ => "references",
            };
            let metadata = json!({ "relationId": link.id, "relationKind": link.kind, "sourceRevisionId": link.source_revision_id });
            links.push((
                link.source_item_id,
                link.target_id,
                Flow::of(&link),
                (kind, "explicit_relation"),
                Some(metadata),
            ));
        }
    }
    let informed: BTreeSet<_> =
        links.iter().filter(|link| link.2 == Forward).map(|link| (link.0, link.1)).collect();
    for task in if types.contains(&NodeType::Task) {
        tasks::newest_on(context, tasks::Shelf::All, most)?
    } else {
        Vec::new()
    }
    .into_iter()
    .rev()
    {
        let contract = &task.contract;
        let data = json!({ "status": task.status, "priority": contract.priority, "assignee": task.assignee, "dependencyTaskIds": contract.dependency_task_ids });
        add(task.id, NodeType::Task, &contract.title, (task.created_at, None), data);
        links.extend(
            contract
                .dependency_task_ids
                .iter()
                .map(|&other| (task.id, other, Backward, ("depends_on", "task_dependency"), None)),
        );
        let mut inputs: Vec<_> =
            task.required_inputs.iter().filter_map(|input| input.item_id).collect();
        inputs.retain(|&item| !informed.contains(&(item, task.id)));
        links.extend(
            inputs
                .into_iter()
                .map(|item| (item, task.id, Forward, ("references", "required_input"), None)),
        );
    }
    let blockers = if types.contains(&NodeType::Blocker) { most } else { 0 };
    for it in governed(context, governance::Kind::Blocker, blockers, governance::blocker)? {
        let id = it.id;
        let data = json!({ "status": it.status, "taskId": it.task_id, "openedBy": it.opened_by, "assignee": it.assignee, "resolution": it.resolution });
        add(id, NodeType::Blocker, &it.title, (it.created_at, Some(it.updated_at)), data);
        links.extend(it.task_id.map(|task| (id, task, Forward, ("blocks", "blocker_link"), None)));
    }
    let type_of: BTreeMap<_, _> = nodes.iter().map(|node| (node.id, node.r#type)).collect();
    let edges = links.into_iter().filter_map(
        |(from, to, flow, (kind, provenance), metadata): (_, _, _, _, Option<Value>)| {
            let id = RecordId::derived("edge", &(from, to, kind, &metadata));
            Some(Edge {
                id,
                from_node_id: from,
                from_node_type: *type_of.get(&from)?,
                to_node_id: to,
                to_node_type: *type_of.get(&to)?,
                kind,
                provenance,
                metadata,
                flow,
            })
        },
    );
    let edges = edges.collect();
    Ok((nodes, edges))
}

/// Get the graph of the project's decisions, library items, tasks and blockers.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetProjectGraph {
    node_types: Option<BTreeSet<NodeType>>,
    /// Archived library items too. Defaults to true.
    include_archived: Option<bool>,
    /// Only the newest so many of each type, and the edges between those.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Graph {
    project_id: SpaceId,
    generated_at: Timestamp,
    stats: Stats,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Stats {
    total_nodes: usize,
    nodes_by_type: BTreeMap<NodeType, usize>,
    total_edges: usize,
    edges_by_kind: BTreeMap<&'static str, usize>,
}

fn get_project_graph(context: &Context<'_>, input: GetProjectGraph) -> Result<Graph> {
    let types = input
        .node_types
        .filter(|types| !types.is_empty())
        .map_or(NodeType::ALL.into(), Vec::from_iter);
    let (nodes, edges) = build(
        context,
        &types,
        input.include_archived.unwrap_or(true),
        input.limit.unwrap_or(usize::MAX),
    )?;
    let stats = Stats {
        total_nodes: nodes.len(),
        nodes_by_type: NodeType::ALL
            .map(|wanted| (wanted, nodes.iter().filter(|node| node.r#type == wanted).count()))
            .into(),
        total_edges: edges.len(),
        edges_by_kind: EDGE_KINDS
            .map(|wanted| (wanted, edges.iter().filter(|edge| edge.kind == wanted).count()))
            .into(),
    };
    Ok(Graph { project_id: context.view.space(), generated_at: context.now, stats, nodes, edges })
}
