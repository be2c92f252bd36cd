//! The audit log of what bears on security, and the trail of every call.

use malote_api::{
    Op,
    audit::{AuditEvent, ListAudit, ListAuditLogs},
};

use super::prelude::*;
use crate::calls::PAGE_SIZE;

/// A table, and the cursor of its next page.
type PagedTable = (Markup, Option<String>);

fn details(event: &AuditEvent) -> String {
    let all = event.details.iter().map(|(name, value)| match value.as_str() {
        Some(text) => format!("{name}: {text}"),
        None => format!("{name}: {value}"),
    });
    excerpt(&all.collect::<Vec<_>>().join(", "))
}

async fn events(p: &Page) -> Result<PagedTable> {
    // One who may not read the log is told that, whatever the address holds.
    p.caller().may(p.visitor.operation(ListAuditLogs::NAME)?)?;
    let asked = p.decode_texts(&[(argument!(ListAuditLogs, before), p.param("cursor"))])?;
    let all = p.get(ListAuditLogs { limit: Some(PAGE_SIZE), ..asked }).await?;
    let rows = all.iter().map(|event| {
        let cells = [
            when(p, event.timestamp),
            html! { code { (event.action) } },
            html! { (event.actor_id) },
            html! { span.dim { (details(event)) } },
            html! { span.dim { (event.ip_address.or_empty()) } },
            chip(p, &event.status),
        ];
        (event.id.to_string(), cells)
    });
    let headings = [
        p.t("When", "Quando"),
        p.t("What", "O quê"),
        p.t("Who", "Quem"),
        p.t("Details", "Detalhes"),
        p.t("From", "De onde"),
        p.t("Result", "Resultado"),
    ];
    let next = all.get(PAGE_SIZE - 1).map(|last| last.id.to_string());
    Ok((table(p, headings, rows), next))
}

async fn calls(p: &Page) -> Result<PagedTable> {
    let all = p.get(ListAudit { paging: p.paging() }).await?;
    let rows = all.items.iter().map(|call| {
        let cells = [
            when(p, call.created_at),
            html! { code { (call.tool) } },
            html! { (call.agent.or_empty()) },
            html! { span.dim { (call.door) } },
            html! { span.dim { (format!("{:.1} ms", call.duration_ms)) } },
            html! { (chip(p, &call.status)) " " span.dim { (call.error_code.or_empty()) } },
        ];
        (call.id.to_string(), cells)
    });
    let headings = [
        p.t("When", "Quando"),
        p.t("Operation", "Operação"),
        p.t("Who", "Quem"),
        p.t("Door", "Porta"),
        p.t("Took", "Levou"),
        p.t("Result", "Resultado"),
    ];
    Ok((table(p, headings, rows), all.next_cursor))
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let (rows, next) =
        if p.param("show").is_some() { calls(&p).await? } else { events(&p).await? };
    let filters = [
        ("", p.t("Security", "Segurança"), 0),
        ("calls", p.t("Every call", "Todas as chamadas"), 0),
    ];
    let none = p.t(
        "Nothing older. Sign-ins, tokens, pairings and backups come here as they happen.",
        "Nada mais antigo. Entradas, tokens, pareamentos e backups aparecem aqui ao acontecer.",
    );
    let body = html! {
        (tabs(&p, "show", filters))
        @if rows.0.is_empty() { p.none { (none) } }
        (rows) (pager(&p, next.as_deref()))
    };
    Ok(Screen::new(p.t("Audit", "Auditoria"), body))
}
