//! The graph: its headline figures, its picture, its findings, and what a record's change reaches.
//!
//! The figures and the impact read every record. So a large project is first shown without them.

mod analysis;
mod picture;

use std::collections::BTreeMap;

use analysis::{Analysis, MOST_LISTED};
use malote_api::graph::{GetProjectGraph, GraphNode, NodeType, ProjectGraph};
use picture::Picture;

use super::prelude::*;

/// Of each type, besides those that the chosen one reaches.
const MOST_DRAWN: usize = 25;

/// The newest of each type, and those in `kept`.
fn drawn<'a>(graph: &'a ProjectGraph, kept: &[RecordId]) -> Vec<&'a GraphNode> {
    let mut drawn = Vec::new();
    for kind in NodeType::ALL {
        let own: Vec<_> = graph.nodes.iter().filter(|node| node.r#type == kind).collect();
        for (at, &node) in own.iter().enumerate() {
            if at + MOST_DRAWN >= own.len() || kept.contains(&node.id) {
                drawn.push(node);
            }
        }
    }
    drawn
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let limit = (!p.is_refresh()).then_some(MOST_DRAWN + 1);
    let graph = p.get(GetProjectGraph { limit, ..Default::default() }).await?;
    let asked = p.param("node").and_then(|id| id.parse().ok());
    let chosen = graph.nodes.iter().find(|node| Some(node.id) == asked);
    let is_large = graph.stats.nodes_by_type.values().any(|&count| count > MOST_DRAWN);
    let is_partial = is_large && limit.is_some();
    let analysis =
        if is_partial { Analysis::default() } else { Analysis::of(&p, &graph, chosen).await? };
    let reached = analysis.reached();
    let reach: BTreeMap<_, _> = reached.iter().map(|it| (it.entity.id, it.severity)).collect();
    let gravest = reached.iter().take(MOST_LISTED).map(|it| it.entity.id);
    let drawn = drawn(&graph, &gravest.chain(asked).collect::<Vec<_>>());
    let none = p.t("Nothing to draw yet", "Nada para desenhar ainda");
    let next = p.t(
        "Add tasks, decisions, documents or blockers. Their dependencies and relations show here.",
        "Crie tarefas, decisões, documentos ou bloqueios. Suas dependências e relações aparecem \
         aqui.",
    );
    let legend = say!(
        p.language,
        "The newest {MOST_DRAWN} of each type are drawn, and the gravest {MOST_LISTED} that the \
         chosen one reaches.",
        "Aparecem os {MOST_DRAWN} mais novos de cada tipo, e os {MOST_LISTED} mais graves que o \
         escolhido atinge.",
    );
    let body = html! {
        @if drawn.is_empty() { (empty(Icon::Graph, none, html! { p { (next) } })) }
        @else {
            (analysis.figures(&p))
            .columns {
                .main {
                    (Picture::of(&drawn, &graph.edges).draw(&p, chosen.map(|it| it.id), &reach))
                    @if is_large { p.legend { (legend) } }
                }
                .side {
                    @if let Some(node) = chosen { (analysis.inspector(&p, node)) }
                    @else { (analysis.findings(&p, &graph)) }
                }
            }
        }
    };
    let view = Screen::new(p.t("Graph", "Grafo"), body);
    Ok(if is_partial { view.refreshed_after(0) } else { view })
}
