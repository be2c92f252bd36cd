//! The project as a graph of decisions, library items, tasks and blockers, and what it shows.
//! It is built from the records at each call, and nothing of it is stored.

pub mod contradictions;
pub mod impact;
pub mod stale;

use std::collections::{BTreeMap, BTreeSet};

use malote_api::{
    Result,
    governance::decisions::Decision,
    graph::{
        EdgeKind, Flow, GetProjectGraph, GraphEdge, GraphNode, GraphStats, NodeData, NodeType,
        ProjectGraph, RecordStatus,
    },
    library::{
        LibraryEntry,
        relations::{ContentRelation, RelationKind},
    },
};
use malote_records::{
    Context,
    governance::{self, GovernedKind, GovernedShelf},
    items::ItemType,
    library::{self, relations},
    tasks::{self, TaskShelf},
};
use malote_store::{RecordId, Timestamp};
use serde_json::{Value, json};

/// The newest `most`, oldest first.
fn governed<T>(
    context: &Context<'_>,
    kind: GovernedKind,
    most: usize,
    show: fn(&Context<'_>, RecordId) -> Result<T>,
) -> Result<Vec<T>> {
    let mut newest = governance::newest(context, kind, GovernedShelf::All, most, show)?.1;
    newest.reverse();
    Ok(newest)
}

fn decisions(context: &Context<'_>, most: usize) -> Result<Vec<Decision>> {
    governed(context, GovernedKind::Decision, most, governance::decision)
}

/// Of the newest `most` records of each type.
fn build(
    context: &Context<'_>,
    types: &[NodeType],
    with_archived: bool,
    most: usize,
) -> Result<(Vec<GraphNode>, Vec<GraphEdge>)> {
    use Flow::{Backward, Forward};
    let view = context.view;
    let mut nodes = Vec::new();
    let mut links = Vec::new();
    let mut add =
        |id, r#type, label: &str, times: (Timestamp, Option<Timestamp>), mut data: NodeData| {
            data.rest["title"] = label.into();
            nodes.push(GraphNode {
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
        let rest = json!({
            "version": it.version, "supersedesId": it.supersedes_id,
            "supersededById": it.superseded_by_id,
            "proposedBy": it.proposed_by, "acceptedBy": it.accepted_by, "revokedBy": it.revoked_by,
            "sourceKind": it.source.kind,
        });
        let data = NodeData { status: RecordStatus::Governed(it.status), rest };
        add(it.id, NodeType::Decision, &it.title, (it.created_at, Some(it.updated_at)), data);
        links.extend(
            it.supersedes_id.map(|old| {
                (it.id, old, Forward, (EdgeKind::Supersedes, "structural_lineage"), None)
            }),
        );
    }
    if types.contains(&NodeType::Content) {
        let shelf = if with_archived { library::ALL } else { library::ACTIVE };
        for id in ItemType::Content.scan(view, shelf, ()).backwards().take(most)?.into_iter().rev()
        {
            let Some(LibraryEntry { item, revision }) = library::entry(context, id)? else {
                continue;
            };
            let rest = json!({
                "kind": item.kind, "currentRevisionId": revision.id,
                "version": item.version,
                "declaredValidity": revision.content.declared_validity,
                "sourceKind": revision.content.source_kind, "createdBy": revision.created_by,
            });
            let data = NodeData { status: RecordStatus::Content(item.status), rest };
            add(
                item.id,
                NodeType::Content,
                &item.title,
                (item.created_at, Some(item.updated_at)),
                data,
            );
        }
        for ContentRelation { link, .. } in relations::all(view)? {
            let kind = match link.kind {
                RelationKind::Supports => EdgeKind::Supports,
                RelationKind::Contradicts => EdgeKind::Contradicts,
                RelationKind::Supersedes => EdgeKind::Supersedes,
                _ => EdgeKind::References,
            };
            let metadata = json!({
                "relationId": link.id, "relationKind": link.kind,
                "sourceRevisionId": link.source_revision_id,
            });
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
        tasks::newest_on(context, TaskShelf::All, most)?
    } else {
        Vec::new()
    }
    .into_iter()
    .rev()
    {
        let contract = &task.contract;
        let rest = json!({
            "priority": contract.priority, "assignee": task.assignee,
            "dependencyTaskIds": contract.dependency_task_ids,
        });
        let data = NodeData { status: RecordStatus::Task(task.status), rest };
        add(task.id, NodeType::Task, &contract.title, (task.created_at, None), data);
        links.extend(contract.dependency_task_ids.iter().map(|&other| {
            (task.id, other, Backward, (EdgeKind::DependsOn, "task_dependency"), None)
        }));
        let mut inputs: Vec<_> =
            task.required_inputs.iter().filter_map(|input| input.item_id).collect();
        inputs.retain(|&item| !informed.contains(&(item, task.id)));
        links.extend(
            inputs.into_iter().map(|item| {
                (item, task.id, Forward, (EdgeKind::References, "required_input"), None)
            }),
        );
    }
    let blockers = if types.contains(&NodeType::Blocker) { most } else { 0 };
    for it in governed(context, GovernedKind::Blocker, blockers, governance::blocker)? {
        let id = it.id;
        let rest = json!({
            "taskId": it.task_id, "openedBy": it.opened_by,
            "assignee": it.assignee, "resolution": it.resolution,
        });
        let data = NodeData { status: RecordStatus::Governed(it.status), rest };
        add(id, NodeType::Blocker, &it.title, (it.created_at, Some(it.updated_at)), data);
        links.extend(
            it.task_id.map(|task| (id, task, Forward, (EdgeKind::Blocks, "blocker_link"), None)),
        );
    }
    let type_of: BTreeMap<_, _> = nodes.iter().map(|node| (node.id, node.r#type)).collect();
    let edges = links.into_iter().filter_map(
        |(from, to, flow, (kind, provenance), metadata): (_, _, _, _, Option<Value>)| {
            let id = RecordId::derived("edge", &(from, to, kind.name(), &metadata));
            Some(GraphEdge {
                id,
                from_node_id: from,
                from_node_type: *type_of.get(&from)?,
                to_node_id: to,
                to_node_type: *type_of.get(&to)?,
                kind,
                provenance: provenance.to_owned(),
                metadata,
                flow,
            })
        },
    );
    let edges = edges.collect();
    Ok((nodes, edges))
}

pub fn get_project_graph(context: &Context<'_>, input: GetProjectGraph) -> Result<ProjectGraph> {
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
    let stats = GraphStats {
        total_nodes: nodes.len(),
        nodes_by_type: NodeType::ALL
            .map(|wanted| (wanted, nodes.iter().filter(|node| node.r#type == wanted).count()))
            .into(),
        total_edges: edges.len(),
        edges_by_kind: EdgeKind::ALL
            .iter()
            .map(|&wanted| (wanted, edges.iter().filter(|edge| edge.kind == wanted).count()))
            .collect(),
    };
    Ok(ProjectGraph {
        project_id: context.view.space(),
        generated_at: context.now,
        stats,
        nodes,
        edges,
    })
}
