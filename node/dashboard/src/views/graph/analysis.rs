//! What is said beside the graph: its figures, its findings, and the impact of the chosen record.

use malote_api::graph::{
    AnalyzeGraphImpact, Contradiction, Contradictions, DetectDecisionConflicts, DetectStaleContent,
    GraphNode, GraphStats, ImpactReport, Impacted, ProjectGraph, RiskLevel, Severity, StaleItem,
    StaleReport,
};

use super::super::prelude::*;

pub(super) const MOST_LISTED: usize = 25;

/// Each part is None where it has not been worked out.
#[derive(Default)]
pub(super) struct Analysis {
    stats: Option<GraphStats>,
    contradictions: Option<Contradictions>,
    stale: Option<StaleReport>,
    impact: Option<ImpactReport>,
}

enum GraphFinding<'a> {
    Contradiction(&'a Contradiction),
    Stale(&'a StaleItem),
}

impl GraphFinding<'_> {
    fn severity(&self) -> Severity {
        match self {
            Self::Contradiction(it) => it.severity,
            Self::Stale(it) => it.severity,
        }
    }

    /// `at` is its place in the list.
    fn event(&self, p: &Page, graph: &ProjectGraph, at: usize) -> Markup {
        let head = |code: &str| html! { (chip(p, self.severity())) span { (p.word(code)) } };
        let title = |id| graph.nodes.iter().find(|it| it.id == id).map_or("", |it| &it.label);
        match self {
            Self::Contradiction(it) => {
                let decisions = html! {
                    @for &id in &it.decision_ids {
                        p.clamp { (link_to(p, RecordKind::Decision, id, title(id))) }
                    }
                };
                event(it.id, head(&it.r#type), decisions)
            }
            Self::Stale(it) => {
                let document = link_to(p, RecordKind::Content, it.item_id, &it.item_title);
                event(at, head(&it.reason_code), html! { p.clamp { (document) } })
            }
        }
    }
}

fn impacted_event(p: &Page, Impacted { entity, relation_path, severity, .. }: &Impacted) -> Markup {
    let path: Vec<_> = relation_path.iter().map(|kind| p.word(kind.name())).collect();
    let head = html! {
        (chip(p, severity)) span.dim.clip { (p.word_for(entity.r#type)) " · " (path.join(" → ")) }
    };
    let url = p.with(&[("node", &entity.id.to_string())]);
    event(entity.id, head, html! { p.clamp { a href=(url) data-stays { (entity.label) } } })
}

fn risk(p: &Page, level: RiskLevel) -> Markup {
    let words = match level {
        RiskLevel::High => p.t("High", "Alto"),
        RiskLevel::Medium => p.t("Medium", "Médio"),
        RiskLevel::Low => p.t("Low", "Baixo"),
    };
    html! { span.chip.bad[level == RiskLevel::High].warn[level == RiskLevel::Medium] { (words) } }
}

impl Analysis {
    pub async fn of(p: &Page, graph: &ProjectGraph, chosen: Option<&GraphNode>) -> Result<Self> {
        let contradictions = Some(p.get(DetectDecisionConflicts {}).await?.findings);
        let stale = Some(p.get(DetectStaleContent {}).await?);
        let mut impact = None;
        if let Some(node) = chosen {
            let asked = AnalyzeGraphImpact { entity_type: node.r#type, entity_id: node.id.into() };
            impact = Some(p.get(asked).await?);
        }
        Ok(Self { stats: Some(graph.stats.clone()), contradictions, stale, impact })
    }

    /// What a change to the chosen record reaches, the gravest first.
    pub fn reached(&self) -> &[Impacted] {
        self.impact.as_ref().map_or(&[], |impact| &impact.impacted_entities)
    }

    fn conflict_count(&self) -> Option<usize> {
        self.contradictions.as_ref().map(|it| it.conflict_count)
    }

    fn stale_count(&self) -> Option<usize> {
        self.stale.as_ref().map(|it| it.stale_count)
    }

    pub fn figures(&self, p: &Page) -> Markup {
        let one = |name, number: Option<usize>, alarm| {
            let tone = if number > Some(0) { alarm } else { "" };
            figure(name, number.map_or("…".into(), |it| it.to_string()), tone)
        };
        let stats = self.stats.as_ref();
        let conflicts = p.t("Conflicts among decisions", "Conflitos entre decisões");
        html! {
            dl.figures {
                (one(p.t("Records", "Registros"), stats.map(|it| it.total_nodes), ""))
                (one(p.t("Relations", "Relações"), stats.map(|it| it.total_edges), ""))
                (one(conflicts, self.conflict_count(), "bad"))
                (one(p.t("Stale documents", "Documentos vencidos"), self.stale_count(), "warn"))
            }
        }
    }

    pub fn findings(&self, p: &Page, graph: &ProjectGraph) -> Markup {
        let total = self.conflict_count().unwrap_or(0) + self.stale_count().unwrap_or(0);
        let conflicts = self.contradictions.iter().flat_map(|it| &it.conflicts);
        let stale = self.stale.iter().flat_map(|it| &it.items);
        let mut all: Vec<_> = conflicts
            .map(GraphFinding::Contradiction)
            .chain(stale.map(GraphFinding::Stale))
            .collect();
        all.sort_by_key(|it| it.severity() != Severity::Critical);
        let gravest = all.iter().take(MOST_LISTED).enumerate();
        let findings = Section::new(p.t("Findings", "Achados"))
            .cut_to(p, MOST_LISTED, total as u64)
            .events(gravest.map(|(at, it)| it.event(p, graph, at)));
        let advice = p.t(
            "Pick a record to see what a change to it may reach.",
            "Escolha um registro para ver o que uma mudança nele pode atingir.",
        );
        html! { p.none { (advice) } (findings) }
    }

    pub fn inspector(&self, p: &Page, node: &GraphNode) -> Markup {
        let kind = RecordKind::from(node.r#type);
        let risk = self.impact.as_ref().map(|impact| risk(p, impact.risk_level));
        let about = facts([
            (p.t("Type", "Tipo"), html! { (p.word(kind.name())) }),
            (p.word("status"), chip(p, node.data.status)),
            (p.t("Risk of a change", "Risco de mudar"), risk.unwrap_or_default()),
        ]);
        let none = p.t("A change to it reaches nothing else.", "Mudá-lo não atinge mais nada.");
        let reached = self.reached().iter().take(MOST_LISTED).map(|it| impacted_event(p, it));
        html! {
            section.inspector data-key="inspector" {
                header {
                    h2 { (link_to(p, kind, node.id, &node.label)) }
                    a href=(p.path) data-stays { (p.t("Close", "Fechar")) }
                }
                (about)
            }
            @if let Some(impact) = &self.impact {
                (Section::new(p.t("Impact", "Impacto"))
                    .cut_to(p, MOST_LISTED, impact.impact_summary.total_impacted as u64)
                    .or(none)
                    .events(reached))
            }
        }
    }
}
