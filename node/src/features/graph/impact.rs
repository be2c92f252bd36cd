//! What a change to one record may reach.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Flow, Node, NodeType, Severity, build};
use crate::{context::Context, error::Result, input::Id};

/// Whole paths along a long chain would take room in proportion to its square.
const LONGEST_PATH: usize = 10;

/// Find what a change to a decision, a library item, a task or a blocker may affect, through any
/// chain of relations. Each is followed only the way that a change travels: to the tasks that depend
/// on a task, for one, and not to those that it depends on.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct AnalyzeGraphImpact {
    entity_type: NodeType,
    entity_id: Id,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Report {
    project_id: SpaceId,
    analyzed_at: Timestamp,
    target_entity: Entity,
    /// One of: low, medium, high.
    risk_level: &'static str,
    impact_summary: Summary,
    /// The gravest first, and then the nearest.
    impacted_entities: Vec<Impacted>,
}

#[derive(Serialize, JsonSchema)]
struct Entity {
    id: RecordId,
    r#type: NodeType,
    label: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Summary {
    total_impacted: usize,
    tasks_impacted: usize,
    decisions_impacted: usize,
    content_impacted: usize,
    blockers_impacted: usize,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Impacted {
    #[serde(flatten)]
    entity: Entity,
    distance: usize,
    /// The kinds of the edges that lead to it: the last 10, if its distance is greater.
    relation_path: Vec<&'static str>,
    severity: Severity,
    reason: String,
}

pub(super) fn analyze_graph_impact(
    context: &Context<'_>,
    input: AnalyzeGraphImpact,
) -> Result<Report> {
    let (nodes, edges) = build(context, &NodeType::ALL, true, usize::MAX)?;
    let matching = nodes
        .iter()
        .filter(|node| node.r#type == input.entity_type && input.entity_id.matches(&node.id.0));
    let target = input.entity_id.only(matching.collect(), "entityId", "get_project_graph")?;
    let (by_id, mut neighbours) = (
        nodes.iter().map(|node| (node.id, node)).collect::<BTreeMap<_, _>>(),
        BTreeMap::<_, Vec<_>>::new(),
    );
    for edge in &edges {
        let (changed, reached) = match edge.flow {
            Flow::Forward => (edge.from_node_id, edge.to_node_id),
            Flow::Backward => (edge.to_node_id, edge.from_node_id),
        };
        neighbours.entry(changed).or_default().push((reached, edge.kind));
    }

    let entity =
        |node: &Node| Entity { id: node.id, r#type: node.r#type, label: node.label.clone() };
    let (mut seen, mut queue, mut impacted) =
        (BTreeSet::from([target.id]), VecDeque::from([(target, 0, Vec::new())]), Vec::new());
    while let Some((from, distance, path)) = queue.pop_front() {
        let path = &path[path.len().saturating_sub(LONGEST_PATH - 1)..];
        for &(id, kind) in
            neighbours.get(&from.id).into_iter().flatten().filter(|(id, _)| seen.insert(*id))
        {
            let (node, relation_path) = (by_id[&id], [path, &[kind]].concat());
            let severity = match node.r#type {
                NodeType::Task if node.data["status"] == "in_progress" => Severity::Critical,
                NodeType::Blocker => Severity::Info,
                _ => Severity::Warning,
            };
            let reason = format!("It is tied to {:?} by {kind}.", from.label);
            impacted.push(Impacted {
                entity: entity(node),
                distance: distance + 1,
                relation_path: relation_path.clone(),
                severity,
                reason,
            });
            queue.push_back((node, distance + 1, relation_path));
        }
    }
    impacted.sort_by_key(|it| (it.severity, it.distance));
    let [decisions_impacted, content_impacted, tasks_impacted, blockers_impacted] =
        NodeType::ALL.map(|wanted| impacted.iter().filter(|it| it.entity.r#type == wanted).count());
    Ok(Report {
        project_id: context.view.space(),
        analyzed_at: context.now,
        target_entity: entity(target),
        risk_level: match impacted.len() {
            0 => "low",
            1..4 if impacted.iter().all(|it| it.severity != Severity::Critical) => "medium",
            _ => "high",
        },
        impact_summary: Summary {
            total_impacted: impacted.len(),
            tasks_impacted,
            decisions_impacted,
            content_impacted,
            blockers_impacted,
        },
        impacted_entities: impacted,
    })
}
