//! What changed between two revisions.

use std::collections::BTreeMap;

use malote_base::fit;

use super::{checkpoints, prelude::*};

const MOST_CHANGES: usize = 200;

fn action(p: &Page, change: &Value) -> Markup {
    let spelt = change.text("action");
    match (spelt.strip_prefix("to "), spelt.strip_prefix("revision ")) {
        (Some(to), _) => html! { span.chip { "→ " (to) } },
        (_, Some(number)) => {
            html! { span.chip { (say!(p.language, "Revision {number}", "Revisão {number}")) } }
        }
        _ => {
            html! { span.chip.(tone(if spelt == "finished" { "done" } else { spelt })) { (p.word(spelt)) } }
        }
    }
}

fn changed(p: &Page, log: &Value) -> Markup {
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for (at, change) in log.list("changes").iter().enumerate() {
        let kind = change.text("kind");
        let id = change.text("id");
        let end = html! {
            (action(p, change)) (who(change.text("agent"), change.some("device")))
            (when(p, change, "at"))
        };
        let title = link_to(p, kind, id, &fit::clip(change.text("title"), 160));
        kinds.entry((kind != "task", kind == "checkpoint", kind)).or_default().push(row(
            &at.to_string(),
            "",
            title,
            html! {},
            end,
        ));
    }
    html! {
        @if let Some(summary) = log.some("summary") {
            .panel { p.lede { (excerpt(summary)) } (checkpoints::next_step(p, &excerpt(log.text("nextStep")))) }
        }
        @if log.is("truncated") {
            p.notice {
                (Icon::Warning)
                span {
                    (p.t(
                        "Older changes are left out. Ask for a shorter span.",
                        "Mudanças mais antigas ficaram de fora. Peça um intervalo menor.",
                    ))
                }
            }
        }
        @if kinds.is_empty() {
            (empty(Icon::Changes, p.t("Nothing changed in this span", "Nada mudou neste intervalo"), html! {
                p {
                    (p.t(
                        "Each checkpoint makes a revision. Pick a wider span above.",
                        "Cada checkpoint cria uma revisão. Escolha um intervalo maior acima.",
                    ))
                }
            }))
        }
        @for ((.., kind), rows) in kinds {
            (Section::new(p.plural(kind)).counting(rows.len() as u64).rows(rows))
        }
    }
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let asked = json!({ "fromRevision": p.param("from"), "toRevision": p.param("to"), "limit": MOST_CHANGES });
    let log = p.get("get_changelog", asked).await;
    let from = p
        .param("from")
        .map(str::to_owned)
        .or(log.as_ref().ok().map(|log| log.number("fromRevision").to_string()));
    let latest = p.project().number("revision");
    let body = html! {
        form.inline data-key="span" {
            (Field::number("from", p.t("After revision", "Depois da revisão")).value(&from.unwrap_or_default()))
            (Field::number("to", p.t("Up to revision", "Até a revisão")).value(
                p.param("to").unwrap_or_default()
            ))
            button { (p.t("Compare", "Comparar")) }
            span.dim {
                (say!(
                    p.language,
                    "The project is at revision {latest}. With no end, it is up to now.",
                    "O projeto está na revisão {latest}. Sem fim, vai até agora.",
                ))
            }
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
                pre hidden data-copied { (log.text("markdown")) }
            }
        }
    };
    Ok(View::new(p.t("Changes", "Mudanças"), body).with_actions(copy))
}
