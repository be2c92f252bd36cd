//! What changed between two revisions.

use std::collections::BTreeMap;

use malote_api::reports::{Changelog, GetChangelog};
use malote_base::fit;

use super::{checkpoints, prelude::*};

const MOST_CHANGES: usize = 200;

fn action(p: &Page, spelt: &str) -> Markup {
    if let Some(to) = spelt.strip_prefix("to ") {
        return html! { span.chip { "→ " (to) } };
    }
    if let Some(number) = spelt.strip_prefix("revision ") {
        return html! { span.chip { (say!(p.language, "Revision {number}", "Revisão {number}")) } };
    }
    let tone = tone(if spelt == "finished" { "done" } else { spelt });
    html! { span.chip.(tone) { (p.word(spelt)) } }
}

fn changed(p: &Page, log: &Changelog) -> Markup {
    let mut kinds = BTreeMap::new();
    for (at, change) in log.changes.iter().enumerate() {
        let kind = change.kind;
        let end = html! {
            (action(p, &change.action)) (who_on(&change.agent, &change.device)) (when(p, change.at))
        };
        let title = link_to(p, kind, change.id, &fit::clip(&change.title, 160));
        let place = (kind != RecordKind::Task, kind == RecordKind::Checkpoint, kind.name());
        let (_, rows) = kinds.entry(place).or_insert((kind, Vec::new()));
        rows.push(row(at, "", title, html! {}, end));
    }
    let cut = p.t(
        "Older changes are left out. Ask for a shorter span.",
        "Mudanças mais antigas ficaram de fora. Peça um intervalo menor.",
    );
    let none = p.t("Nothing changed in this span", "Nada mudou neste intervalo");
    let next = p.t(
        "Each checkpoint makes a revision. Pick a wider span above.",
        "Cada checkpoint cria uma revisão. Escolha um intervalo maior acima.",
    );
    html! {
        @if let Some(summary) = log.summary.non_empty() {
            .panel {
                p.lede { (excerpt(summary)) }
                (checkpoints::next_step(p, &excerpt(log.next_step.or_empty())))
            }
        }
        @if log.truncated { p.notice { (Icon::Warning) span { (cut) } } }
        @if kinds.is_empty() { (empty(Icon::Changes, none, html! { p { (next) } })) }
        @for (kind, rows) in kinds.into_values() {
            (Section::new(p.plural(kind)).counting(rows.len() as u64).rows(rows))
        }
    }
}

async fn changelog(p: &Page) -> Result<Changelog> {
    let span = p.decode_texts(&[
        (argument!(GetChangelog, from_revision), p.param("from")),
        (argument!(GetChangelog, to_revision), p.param("to")),
    ])?;
    p.get(GetChangelog { limit: Some(MOST_CHANGES), ..span }).await
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let log = changelog(&p).await;
    let usual = log.as_ref().map(|log| log.from_revision.to_string()).unwrap_or_default();
    let latest = p.standing()?.project.revision;
    let note = say!(
        p.language,
        "The project is at revision {latest}. With no end, it is up to now.",
        "O projeto está na revisão {latest}. Sem fim, vai até agora.",
    );
    let body = html! {
        form.inline data-key="span" {
            (FormField::number(FieldName::new("from"), p.t("After revision", "Depois da revisão"))
                .value(p.param("from").unwrap_or(&usual)))
            (FormField::number(FieldName::new("to"), p.t("Up to revision", "Até a revisão"))
                .value(p.param("to").unwrap_or_default()))
            button { (p.t("Compare", "Comparar")) }
            span.dim { (note) }
        }
        @match &log {
            Ok(log) => (changed(&p, log)),
            Err(error) => p.fault role="alert" { (error.message) },
        }
    };
    let copy = html! {
        @if let Ok(log) = &log {
            .opener data-copyable {
                button.primary type="button" data-copy {
                    (Icon::Copy) (p.t("Copy as Markdown", "Copiar como Markdown"))
                }
                pre hidden data-copied { (log.markdown) }
            }
        }
    };
    Ok(Screen::new(p.t("Changes", "Mudanças"), body).with_actions(copy))
}
