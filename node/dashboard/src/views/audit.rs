//! The audit log of what bears on security, and the trail of every call.

use super::{super::page::PAGE_SIZE, prelude::*};

async fn events(p: &Page) -> Result<(Markup, Value)> {
    let all = p
        .get("list_audit_logs", json!({ "limit": PAGE_SIZE, "before": p.param("cursor") }))
        .await?;
    let rows = all.items().iter().map(|it| {
        let details = it["details"].as_object().into_iter().flatten();
        let details: Vec<_> = details
            .map(|(name, value)| {
                format!("{name}: {}", value.as_str().map_or(value.to_string(), Into::into))
            })
            .collect();
        (
            it.number("id").to_string(),
            [
                when(p, it, "timestamp"),
                html! { code { (it.text("action")) } },
                html! { (it.text("actorId")) },
                html! { span.dim { (excerpt(&details.join(", "))) } },
                html! { span.dim { (it.text("ipAddress")) } },
                chip(p, it.text("status")),
            ],
        )
    });
    let headings = [
        p.t("When", "Quando"),
        p.t("What", "O quê"),
        p.t("Who", "Quem"),
        p.t("Details", "Detalhes"),
        p.t("From", "De onde"),
        p.t("Result", "Resultado"),
    ];
    let next = all.items().get(PAGE_SIZE - 1).map(|last| last.number("id").to_string());
    Ok((table(p, headings, rows), json!({ "nextCursor": next })))
}

async fn calls(p: &Page) -> Result<(Markup, Value)> {
    let all = p.get_page("list_audit", json!({})).await?;
    let rows = all.items().iter().map(|it| {
        (it.number("id").to_string(), [
            when(p, it, "created_at"),
            html! { code { (it.text("tool")) } },
            html! { (it.text("agent")) },
            html! { span.dim { (it.text("door")) } },
            html! { span.dim { (format!("{:.1} ms", it["duration_ms"].as_f64().unwrap_or_default())) } },
            html! { (chip(p, it.text("status"))) " " span.dim { (it.text("error_code")) } },
        ])
    });
    let headings = [
        p.t("When", "Quando"),
        p.t("Operation", "Operação"),
        p.t("Who", "Quem"),
        p.t("Door", "Porta"),
        p.t("Took", "Levou"),
        p.t("Result", "Resultado"),
    ];
    Ok((table(p, headings, rows), all))
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let (rows, list) =
        if p.param("show").is_some() { calls(&p).await? } else { events(&p).await? };
    let body = html! {
        (tabs(
            &p,
            "show",
            [
                ("", p.t("Security", "Segurança"), 0),
                ("calls", p.t("Every call", "Todas as chamadas"), 0),
            ],
        ))
        @if rows.0.is_empty() {
            p.none {
                (p.t(
                    "Nothing older. Sign-ins, tokens, pairings and backups come here as they happen.",
                    "Nada mais antigo. Entradas, tokens, pareamentos e backups aparecem aqui ao acontecer.",
                ))
            }
        }
        (rows) (pager(&p, &list))
    };
    Ok(View::new(p.t("Audit", "Auditoria"), body))
}
