//! What a change to one record may reach.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use malote_api::{
    OpName, Result,
    graph::{
        AnalyzeGraphImpact, Flow, GetProjectGraph, GraphNode, ImpactEntity, ImpactReport,
        ImpactSummary, Impacted, NodeType, RecordStatus, RiskLevel, Severity,
    },
    tasks::TaskStatus,
};
use malote_records::Context;

use super::build;

/// Whole paths along a long chain would take room in proportion to its square.
const LONGEST_PATH: usize = 10;

pub fn analyze_graph_impact(
    context: &Context<'_>,
    input: AnalyzeGraphImpact,
) -> Result<ImpactReport> {
    let (nodes, edges) = build(context, &NodeType::ALL, true, usize::MAX)?;
    let matching = nodes
        .iter()
        .filter(|node| node.r#type == input.entity_type && input.entity_id.matches(&node.id.0));
    let target =
        input.entity_id.only(matching.collect(), "entityId", OpName::of::<GetProjectGraph>())?;
    let by_id = nodes.iter().map(|node| (node.id, node)).collect::<BTreeMap<_, _>>();
    let mut neighbours = BTreeMap::<_, Vec<_>>::new();
    for edge in &edges {
        let (changed, reached) = match edge.flow {
            Flow::Forward => (edge.from_node_id, edge.to_node_id),
            Flow::Backward => (edge.to_node_id, edge.from_node_id),
        };
        neighbours.entry(changed).or_default().push((reached, edge.kind));
    }

    let entity = |node: &GraphNode| ImpactEntity {
        id: node.id,
        r#type: node.r#type,
        label: node.label.clone(),
    };
    let mut seen = BTreeSet::from([target.id]);
    let mut queue = VecDeque::from([(target, 0, Vec::new())]);
    let mut impacted = Vec::new();
    while let Some((from, distance, path)) = queue.pop_front() {
        let path = &path[path.len().saturating_sub(LONGEST_PATH - 1)..];
        for &(id, kind) in
            neighbours.get(&from.id).into_iter().flatten().filter(|(id, _)| seen.insert(*id))
        {
            let node = by_id[&id];
            let relation_path = [path, &[kind]].concat();
            let severity = match (node.r#type, node.data.status) {
                (_, RecordStatus::Task(TaskStatus::InProgress)) => Severity::Critical,
                (NodeType::Blocker, _) => Severity::Info,
                _ => Severity::Warning,
            };
            let reason = format!("It is tied to {:?} by {}.", from.label, kind.name());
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
    Ok(ImpactReport {
        project_id: context.view.space(),
        analyzed_at: context.now,
        target_entity: entity(target),
        risk_level: match impacted.len() {
            0 => RiskLevel::Low,
            1..4 if impacted.iter().all(|it| it.severity != Severity::Critical) => {
                RiskLevel::Medium
            }
            _ => RiskLevel::High,
        },
        impact_summary: ImpactSummary {
            total_impacted: impacted.len(),
            tasks_impacted,
            decisions_impacted,
            content_impacted,
            blockers_impacted,
        },
        impacted_entities: impacted,
    })
}
