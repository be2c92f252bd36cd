//! Changes that could not be merged, side by side.

use super::prelude::*;

const LONGEST_SHOWN: usize = 6000;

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
            format!("{} {text}", if value.is("completed") || value.is("done") { "☑" } else { "☐" })
        }
        Value::Object(fields) => all(fields
            .iter()
            .map(|(name, value)| match (name.as_str(), readable(p, value)) {
                ("body", text) => text,
                ("id" | "format", _) => String::new(),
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
    let whole: Vec<_> =
        conflict.list("versions").iter().map(|it| readable(p, &it["value"])).collect();
    // Long texts are shown from the line where they part.
    let shared = whole
        .iter()
        .map(|text| text.bytes().zip(whole[0].bytes()).take_while(|(a, b)| a == b).count())
        .min()
        .unwrap_or(0);
    let texts: Vec<_> = whole
        .iter()
        .map(|text| {
            let start =
                if shared > LONGEST_SHOWN / 2 { text.floor_char_boundary(shared - 200) } else { 0 };
            let text = if is_word { p.word(text) } else { &text[start..] };
            format!("{}{}", if start > 0 { "…" } else { "" }, crate::fit::clip(text, LONGEST_SHOWN))
        })
        .collect();
    html! {
        .versions {
            @for (at, it) in conflict.list("versions").iter().enumerate() {
                .version {
                    .head { (who(it.text("agent"), it.some("device"))) (when(p, it, "createdAt")) @if it.is("current") { span.chip { (p.t("In effect", "Em vigor")) } } }
                    pre { (diff::against(&texts[(at + 1) % texts.len()], &texts[at])) }
                    @if it.is("keepable") {
                        (p.form("resolve_conflict", p.t("Keep this one", "Manter esta")).with("conflictId", conflict.text("id")).with("keep", at)
                            .then_say(p.t("Resolved, on every device", "Resolvido, em todo dispositivo")).button())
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
                header { h2.clip { (link_to(&p, it.text("entityKind"), it.text("entityId"), &title(&p, it))) } span.chip { (p.word(it.text("entityKind"))) } }
                (versions(&p, it))
            }
        }
        (pager(&p, &all))
    };
    Ok(View::new(p.t("Conflicts", "Conflitos"), body))
}
