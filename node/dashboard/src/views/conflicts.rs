//! Changes that could not be merged, side by side.

use super::prelude::*;

/// A value of any record, as a person would read it.
fn readable(p: &Page, value: &Value) -> String {
    let all = |parts: Vec<String>| {
        parts.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n")
    };
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => all(items.iter().map(|item| readable(p, item)).collect()),
        Value::Object(_) if let Some(text) = value.some("description").or(value.some("text")) => {
            let tick = if value.is("completed") || value.is("done") { "☑" } else { "☐" };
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

pub(super) fn title(p: &Page, conflict: &Value) -> String {
    let what = conflict.some("field").or((conflict["kind"] == "status").then_some("status"));
    match (conflict.some("entityTitle"), what) {
        (Some(title), Some(field)) => format!("{} · {title}", p.word(field)),
        (Some(title), None) if conflict["kind"] == "revision" => title.into(),
        _ => conflict.text("summary").into(),
    }
}

fn versions(p: &Page, conflict: &Value) -> Markup {
    let is_word = matches!(conflict.text("field"), "status" | "priority" | "column" | "stage")
        || conflict["kind"] == "status";
    let values = || conflict.list("versions").iter().map(|it| &it["value"]);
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
            @for (at, it) in conflict.list("versions").iter().enumerate() {
                .version {
                    .head {
                        (who(it.text("agent"), it.some("device"))) (when(p, it, "createdAt"))
                        @if it.is("current") { span.chip { (p.t("In effect", "Em vigor")) } }
                    }
                    .text { (diff::against(p, &texts[(at + 1) % texts.len()], &texts[at])) }
                    @if it.is("keepable") {
                        (p.form(
                            "resolve_conflict", p.t("Keep this one", "Manter esta"),
                        ).with("conflictId", conflict.text("id")).with("keep", at)
                            .then_say(p.t(
                                "Resolved, on every device", "Resolvido, em todo dispositivo",
                            )).button())
                    }
                }
            }
        }
    }
}

pub(super) fn in_place(p: &Page, conflict: &Value) -> Markup {
    revealing(p, p.t("Compare", "Comparar"), &title(p, conflict), versions(p, conflict))
}

pub(super) async fn list(p: Arc<Page>) -> Result<View> {
    let all = p.get_page("list_conflicts", json!({ "limit": 10 })).await?;
    let body = html! {
        @if all.items().is_empty() {
            (empty(Icon::Conflict, p.t("No conflicts", "Nenhum conflito"), html! {
                p { (p.t("There is nothing to do. If two devices change the same thing while apart, both versions wait here for your choice.",
                         "Nada a fazer. Se dois dispositivos mudarem a mesma coisa separados, as duas versões esperam aqui pela sua escolha.")) }
            }))
        }
        @for it in all.items() {
            section data-key=(it.text("id")) {
                header {
                    h2.clip {
                        (link_to(&p, it.text("entityKind"), it.text("entityId"), &title(&p, it)))
                    }
                    span.chip { (p.word(it.text("entityKind"))) }
                }
                (versions(&p, it))
            }
        }
        (pager(&p, &all))
    };
    Ok(View::new(p.t("Conflicts", "Conflitos"), body))
}
