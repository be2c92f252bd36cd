//! Changes that could not be merged, side by side.

use malote_api::conflicts::{Conflict, ConflictKind, ListConflicts, ResolveConflict};
use serde_json::Value;

use super::prelude::*;

const CONFLICTS_A_PAGE: usize = 10;

/// The text of a value that is a criterion or an item of a checklist.
fn item_text(value: &Value) -> Option<&str> {
    ["description", "text"].into_iter().find_map(|name| value[name].as_str()?.non_empty())
}

/// A value of any record, as a person would read it.
fn readable(p: &Page, value: &Value) -> String {
    let all = |parts: Vec<String>| {
        parts.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n")
    };
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => all(items.iter().map(|item| readable(p, item)).collect()),
        Value::Object(_) if let Some(text) = item_text(value) => {
            let is_ticked = value["completed"] == true || value["done"] == true;
            let tick = if is_ticked { "☑" } else { "☐" };
            let mut others = value.as_object().cloned().unwrap_or_default();
            others.retain(|name, _| {
                !["description", "text", "completed", "done"].contains(&name.as_str())
            });
            all(vec![format!("{tick} {text}"), readable(p, &others.into())])
        }
        Value::Object(fields) => all(fields
            .iter()
            .map(|(name, value)| match (name.as_str(), readable(p, value)) {
                ("body", text) => text,
                ("id", _) => String::new(),
                ("format", text) if text == "markdown" => String::new(),
                (_, text) if text.is_empty() => text,
                (name, text) => format!("{}: {}", p.word(name), p.word(&text)),
            })
            .collect()),
        other => other.to_string(),
    }
}

pub(super) fn title(p: &Page, conflict: &Conflict) -> String {
    let is_of_status = conflict.kind == ConflictKind::Status;
    let what = conflict.field.non_empty().or(is_of_status.then_some("status"));
    match (conflict.entity_title.non_empty(), what) {
        (Some(title), Some(field)) => format!("{} · {title}", p.word(field)),
        (Some(title), None) if conflict.kind == ConflictKind::Revision => title.into(),
        _ => conflict.summary.clone(),
    }
}

/// A record that has no page, such as a resource, leads to its project.
fn link(p: &Page, conflict: &Conflict) -> Markup {
    let kind = conflict.entity_kind.parse().unwrap_or(RecordKind::Project);
    link_to(p, kind, conflict.entity_id, &title(p, conflict))
}

fn keep(p: &Page, conflict: &Conflict, version: usize) -> Markup {
    p.form::<ResolveConflict>(p.t("Keep this one", "Manter esta"))
        .with(argument!(ResolveConflict, conflict_id), conflict.id)
        .with(argument!(ResolveConflict, keep), version)
        .then_say(p.t("Resolved, on every device", "Resolvido, em todo dispositivo"))
        .button()
}

fn versions(p: &Page, conflict: &Conflict) -> Markup {
    let is_word = matches!(conflict.field.or_empty(), "status" | "priority" | "column" | "stage")
        || conflict.kind == ConflictKind::Status;
    let values = || conflict.versions.iter().map(|version| &version.value);
    let mut texts: Vec<_> = values().map(|value| readable(p, value)).collect();
    if is_word {
        texts = texts.iter().map(|text| p.word(text).to_owned()).collect();
    }
    // They may differ only in what `readable` leaves out.
    let hides = |(value, text): (&Value, &String)| {
        values().zip(&texts).any(|other| other.1 == text && other.0 != value)
    };
    if values().zip(&texts).any(hides) {
        texts = values().map(|value| format!("{value:#}")).collect();
    }
    html! {
        .versions {
            @for (at, it) in conflict.versions.iter().enumerate() {
                .version {
                    .head {
                        (who_on(&it.agent, &it.device)) (when(p, it.created_at))
                        @if it.current { span.chip { (p.t("In effect", "Em vigor")) } }
                    }
                    .text { (diff::against(p, &texts[(at + 1) % texts.len()], &texts[at])) }
                    @if it.keepable { (keep(p, conflict, at)) }
                }
            }
        }
    }
}

pub(super) fn in_place(p: &Page, conflict: &Conflict) -> Markup {
    revealing(p, p.t("Compare", "Comparar"), &title(p, conflict), versions(p, conflict))
}

pub(super) async fn list(p: Arc<Page>) -> Result<Screen> {
    let all = p.get(ListConflicts { paging: p.paging_by(CONFLICTS_A_PAGE) }).await?;
    let none = p.t("No conflicts", "Nenhum conflito");
    let next = p.t(
        "There is nothing to do. If two devices change the same thing while apart, both versions \
         wait here for your choice.",
        "Nada a fazer. Se dois dispositivos mudarem a mesma coisa separados, as duas versões \
         esperam aqui pela sua escolha.",
    );
    let body = html! {
        @if all.items.is_empty() { (empty(Icon::Conflict, none, html! { p { (next) } })) }
        @for it in &all.items {
            section data-key=(it.id) {
                header {
                    h2.clip { (link(&p, it)) }
                    span.chip { (p.word(&it.entity_kind)) }
                }
                (versions(&p, it))
            }
        }
        (pager(&p, all.next_cursor.as_deref()))
    };
    Ok(Screen::new(p.t("Conflicts", "Conflitos"), body))
}
