//! The graph: its headline figures, its picture, its findings, and what one record's change reaches.
//!
//! The figures and the impact read every record. So a large project is first shown without them.

mod picture;

use std::collections::BTreeMap;

use picture::{Picture, TYPES};

use super::prelude::*;

/// Of each type, besides those that the chosen one reaches.
const MOST_DRAWN: usize = 25;
const MOST_LISTED: usize = 25;

/// Null where it has not been worked out.
#[derive(Default)]
struct Analysis {
    stats: Value,
    contradictions: Value,
    stale: Value,
    impact: Value,
}

impl Analysis {
    async fn of(p: &Page, graph: &Value) -> Result<Self> {
        let chosen = graph.list("nodes").iter().find(|node| node.some("id") == p.param("node"));
        Ok(Self {
            stats: graph["stats"].clone(),
            contradictions: p.get("detect_decision_conflicts", json!({})).await?,
            stale: p.get("detect_stale_content", json!({})).await?,
            impact: match chosen {
                Some(node) => {
                    p.get(
                        "analyze_graph_impact",
                        json!({ "entityType": node["type"], "entityId": node["id"] }),
                    )
                    .await?
                }
                None => Value::Null,
            },
        })
    }

    fn figures(&self, p: &Page) -> Markup {
        let one = |name, value: &Value, alarm| {
            let number = value.as_u64();
            figure(
                name,
                number.map_or("…".into(), |it| it.to_string()),
                if number > Some(0) { alarm } else { "" },
            )
        };
        html! {
            dl.figures {
                (one(p.t("Records", "Registros"), &self.stats["totalNodes"], ""))
                (one(p.t("Relations", "Relações"), &self.stats["totalEdges"], ""))
                (one(
                    p.t("Conflicts among decisions", "Conflitos entre decisões"),
                    &self.contradictions["conflictCount"],
                    "bad",
                ))
                (one(p.t("Stale documents", "Documentos vencidos"), &self.stale["staleCount"], "warn"))
            }
        }
    }

    fn findings(&self, p: &Page, graph: &Value) -> Markup {
        let title = |id: &str| {
            graph
                .list("nodes")
                .iter()
                .find(|node| node["id"] == id)
                .map_or("", |node| node.text("label"))
        };
        let head = |it: &Value, code| html! { (chip(p, it.text("severity"))) span { (p.word(it.text(code))) } };
        let contradiction = |it: &Value| {
            let decisions = html! {
                @for id in it.texts("decisionIds") {
                    p.clamp { (link_to(p, "decision", id, title(id))) }
                }
            };
            event(it.text("id"), head(it, "type"), decisions)
        };
        let stale = |at: usize, it: &Value| {
            let document = link_to(p, "content", it.text("itemId"), it.text("itemTitle"));
            event(&at.to_string(), head(it, "reasonCode"), html! { p.clamp { (document) } })
        };
        let total = self.contradictions.number("conflictCount") + self.stale.number("staleCount");
        let mut all: Vec<_> =
            self.contradictions.list("conflicts").iter().chain(self.stale.items()).collect();
        all.sort_by_key(|it| it["severity"] != "critical");
        let gravest =
            all.into_iter().take(MOST_LISTED).enumerate().map(|(at, it)| {
                if it["itemId"].is_null() { contradiction(it) } else { stale(at, it) }
            });
        html! {
            p.none {
                (p.t(
                    "Pick a record to see what a change to it may reach.",
                    "Escolha um registro para ver o que uma mudança nele pode atingir.",
                ))
            }
            (Section::new(p.t("Findings", "Achados")).cut_to(p, MOST_LISTED, total).events(gravest))
        }
    }

    fn inspector(&self, p: &Page, node: &Value) -> Markup {
        let kind = node.text("type");
        let id = node.text("id");
        let risk = self.impact.text("riskLevel");
        let reached = self.impact.list("impactedEntities").iter().take(MOST_LISTED).map(|it| {
            let path = it.texts("relationPath").into_iter().map(|kind| p.word(kind)).collect::<Vec<_>>().join(" → ");
            let head = html! {
                (chip(p, it.text("severity"))) span.dim.clip { (p.word(it.text("type"))) " · " (path) }
            };
            event(
                it.text("id"),
                head,
                html! {
                    p.clamp {
                        a href=(p.with(&[("node", it.text("id"))])) data-stays { (it.text("label")) }
                    }
                },
            )
        });
        html! {
            section.inspector data-key="inspector" {
                header {
                    h2 { (link_to(p, kind, id, node.text("label"))) }
                    a href=(p.path) data-stays { (p.t("Close", "Fechar")) }
                }
                (facts([
                    (p.t("Type", "Tipo"), html! { (p.word(kind)) }),
                    (p.word("status"), chip(p, node["data"].text("status"))),
                    (p.t("Risk of a change", "Risco de mudar"), html! { @if !risk.is_empty() {
                        span.chip.bad[risk == "high"].warn[risk == "medium"] {
                            (
                                match risk {
                                    "high" => p.t("High", "Alto"),
                                    "medium" => p.t("Medium", "Médio"),
                                    _ => p.t("Low", "Baixo"),
                                }
                            )
                        }
                    } }),
                ]))
            }
            @if !self.impact.is_null() {
                @let total = self.impact["impactSummary"].number("totalImpacted");
                (Section::new(p.t("Impact", "Impacto")).cut_to(p, MOST_LISTED, total)
                    .or(p.t("A change to it reaches nothing else.", "Mudá-lo não atinge mais nada."))
                    .events(reached))
            }
        }
    }
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let limit = (!p.is_refresh()).then_some(MOST_DRAWN + 1);
    let graph = p.get("get_project_graph", json!({ "limit": limit })).await?;
    let is_large =
        TYPES.iter().any(|kind| graph["stats"]["nodesByType"].number(kind) > MOST_DRAWN as u64);
    let is_partial = is_large && limit.is_some();
    let analysis = if is_partial { Analysis::default() } else { Analysis::of(&p, &graph).await? };
    let reach: BTreeMap<_, _> = analysis
        .impact
        .list("impactedEntities")
        .iter()
        .map(|it| (it.text("id"), it.text("severity")))
        .collect();
    let gravest: Vec<_> = analysis
        .impact
        .list("impactedEntities")
        .iter()
        .take(MOST_LISTED)
        .map(|it| it.text("id"))
        .chain(p.param("node"))
        .collect();
    let mut drawn = Vec::new();
    for kind in TYPES {
        let own: Vec<_> = graph.list("nodes").iter().filter(|node| node["type"] == kind).collect();
        let is_drawn = |&(at, node): &(usize, &&Value)| {
            at + MOST_DRAWN >= own.len() || gravest.contains(&node.text("id"))
        };
        drawn.extend(own.iter().enumerate().filter(is_drawn).map(|(_, node)| *node));
    }
    let chosen = drawn.iter().find(|node| node.some("id") == p.param("node"));
    let body = html! {
        @if drawn.is_empty() {
            (empty(Icon::Graph, p.t("Nothing to draw yet", "Nada para desenhar ainda"), html! {
                p { (p.t("Add tasks, decisions, documents or blockers. Their dependencies and relations show here.",
                         "Crie tarefas, decisões, documentos ou bloqueios. Suas dependências e relações aparecem aqui.")) }
            }))
        } @else {
            (analysis.figures(&p))
            .columns {
                .main {
                    (Picture::of(&drawn, graph.list("edges")).draw(
                        &p, chosen.map(|node| node.text("id")), &reach,
                    ))
                    @if is_large {
                        p.legend {
                            (say!(
                                p.language,
                                "The newest {MOST_DRAWN} of each type are drawn, and the gravest {MOST_LISTED} that the chosen one reaches.",
                                "Aparecem os {MOST_DRAWN} mais novos de cada tipo, e os {MOST_LISTED} mais graves que o escolhido atinge.",
                            ))
                        }
                    }
                }
                .side {
                    @if let Some(node) = chosen { (analysis.inspector(&p, node)) } @else {
                        (analysis.findings(&p, &graph))
                    }
                }
            }
        }
    };
    let view = View::new(p.t("Graph", "Grafo"), body);
    Ok(if is_partial { view.refreshed_after(0) } else { view })
}
