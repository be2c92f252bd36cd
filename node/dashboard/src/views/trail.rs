//! The steps of a line of work.

use malote_api::{
    tasks::TaskStatus,
    work::{
        lines::GetTrail,
        trail::{PlanItem, StepKind, TrailStep},
    },
};

use super::prelude::*;

const MOST_BATCHES: usize = 10;
const MOST_STEPS: usize = 80;

fn plan_item(p: &Page, item: &PlanItem) -> Markup {
    let status = match item.status.or_empty() {
        "completed" => TaskStatus::Done.name(),
        "pending" | "" => TaskStatus::Todo.name(),
        other => other,
    };
    html! { p.head { (status_icon(p, status)) span { (excerpt(item.text.or_empty())) } } }
}

fn step(p: &Page, it: &TrailStep) -> Markup {
    let text = excerpt(&it.text);
    let has_failed = it.failed == Some(true);
    let (icon, name, body) = match it.kind {
        StepKind::Request => (Icon::Person, p.t("Request", "Pedido"), html! { p.lede { (text) } }),
        StepKind::Edit => (Icon::Edit, p.t("Edit", "Edição"), html! { code { (text) } }),
        StepKind::Command => {
            let body = html! {
                code { (text) }
                @if has_failed { " " (chip(p, "failed")) }
                @if let Some(output) = it.output.non_empty() { pre.output { (excerpt(output)) } }
            };
            (Icon::Terminal, p.t("Command", "Comando"), body)
        }
        StepKind::Plan => {
            let body = html! { @for item in &it.plan { (plan_item(p, item)) } };
            (Icon::Backlog, p.t("Plan", "Plano"), body)
        }
        StepKind::CutOff => {
            let name = p.word("cut_off");
            (Icon::Cut, name, html! { p.bad { b { (name) } " " (text) } })
        }
        StepKind::Gap => {
            let name = p.t("Dropped steps", "Passos descartados");
            (Icon::Cut, name, html! { p { (name) ": " (it.dropped.unwrap_or(0)) } })
        }
        StepKind::Answer => {
            let body = html! { p { (excerpt(&it.question)) } p.lede { (text) } };
            (Icon::Person, p.t("Answer", "Resposta da pessoa"), body)
        }
        StepKind::Delegation => {
            let name = p.t("Sub-agent", "Subagente");
            (
                Icon::Said,
                name,
                html! { p { b { (name) } " " (excerpt(&it.question)) } p { (text) } },
            )
        }
        StepKind::Summary => {
            let name = p.t("Summary", "Resumo");
            (Icon::Said, name, html! { p { b { (name) } " " (text) } })
        }
        StepKind::Abort => {
            let name = p.t("Stopped by the person", "Interrompido pela pessoa");
            (Icon::Cut, name, html! { p { (name) } })
        }
        StepKind::Reply | StepKind::Remark | StepKind::Other => {
            (Icon::Said, p.t("Reply", "Resposta"), html! { p { (text) } })
        }
    };
    let is_bad = has_failed || it.kind == StepKind::CutOff;
    html! {
        li {
            span.sign.bad[is_bad] role="img" aria-label=(name) title=(name) { (icon) }
            .main { (body) }
            (when(p, it.at))
        }
    }
}

/// Its newest steps, in the order of their time.
pub(super) async fn section(p: &Page, line: RecordId) -> Result<Markup> {
    let asked = GetTrail { line_id: line.to_string(), paging: p.paging_by(MOST_BATCHES) };
    let batches = p.get(asked).await?;
    let steps: Vec<_> = batches.items.iter().rev().flat_map(|batch| &batch.steps).collect();
    let (earlier, newest) = steps.split_at(steps.len().saturating_sub(MOST_STEPS));
    let whole = p.with(&[("steps", "all"), ("cursor", p.param("cursor").unwrap_or_default())]);
    let list = html! {
        @if !steps.is_empty() {
            ol.trail {
                @if p.param("steps").is_some() { @for it in earlier { (step(p, it)) } }
                @else if !earlier.is_empty() {
                    li { a href=(whole) { (p.t("Earlier steps", "Passos anteriores")) } }
                }
                @for it in newest { (step(p, it)) }
            }
        }
    };
    Ok(html! {
        (Section::new(p.t("Trail", "Trilha")).around(list))
        (pager(p, batches.next_cursor.as_deref()))
    })
}
