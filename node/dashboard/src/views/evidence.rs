//! Evidence, with how it is known and whether it still covers the code.
//!
//! Invariant: only a pass that Malote saw, on the code as it is here now, is green or has the shield.

use super::prelude::*;

pub(super) fn section(p: &Page) -> Section<'static> {
    Section::new(p.t("Evidence", "Evidências")).or(p.t(
        "None yet. `malote run -- COMMAND` records a result that goes stale when the code changes.",
        "Nenhuma ainda. `malote run -- COMANDO` registra um resultado que vence quando o código muda.",
    ))
}

/// Its sign, its class and its words.
fn verdict(p: &Page, it: &Value) -> (Icon, &'static str, &'static str) {
    let is_observed = it.texts("assertions").contains(&"observed") && !it.is("late");
    match (it.text("outcome"), is_observed, it.text("freshness")) {
        ("passed", true, "covers_current") => {
            (Icon::Verified, "good", p.t("Verified pass", "Passou, verificado"))
        }
        ("passed", true, "stale" | "missing") => {
            (Icon::Warning, "warn", p.t("Passed on older code", "Passou em código antigo"))
        }
        ("passed", true, _) => {
            (Icon::Terminal, "", p.t("Passed, code unchecked", "Passou, código não conferido"))
        }
        ("passed", false, _) => {
            (Icon::Said, "hearsay", p.t("Reported as passed", "Relato: passou"))
        }
        ("failed", true, _) => (Icon::Cancelled, "bad", p.t("Seen to fail", "Falhou, observado")),
        ("failed", false, _) => {
            (Icon::Said, "hearsay bad", p.t("Reported as failed", "Relato: falhou"))
        }
        _ => (Icon::Said, "hearsay", p.t("Not run", "Não rodou")),
    }
}

fn level(p: &Page, it: &Value) -> String {
    let words = it.texts("assertions").into_iter().filter_map(|level| match level {
        "observed" => Some(p.t("observed by Malote", "observado pelo Malote")),
        "artifact_bound" => Some(p.t("tied to files", "ligado a arquivos")),
        "cross_checked" => Some(p.t("cross-checked", "conferido por outro")),
        _ => None,
    });
    Some(words.collect::<Vec<_>>().join(", "))
        .filter(|words| !words.is_empty())
        .unwrap_or_else(|| p.t("only the agent's word", "só a palavra do agente").into())
}

fn freshness(it: &Value) -> Markup {
    html! { span.(tone(it.text("freshness"))) { (it.text("explanation")) } }
}

pub(super) fn evidence_row(p: &Page, it: &Value) -> Markup {
    let (icon, class, words) = verdict(p, it);
    let id = it.text("id");
    let below = html! {
        (who(it.text("reportedBy"), it.some("device"))) (when(p, it, "createdAt"))
        span { (level(p, it)) " · " (freshness(it)) }
    };
    let title = html! { code { (link_to(p, "evidence", id, it.text("command"))) } };
    row(
        id,
        html! { span.sign.(class) { (icon) } },
        title,
        below,
        html! { span.chip.(class) { (words) } },
    )
}

pub(super) async fn list(p: Arc<Page>) -> Result<View> {
    let all = p
        .get_page("list_records", json!({ "kind": "evidence", "taskId": p.param("task") }))
        .await?;
    let rows = section(&p)
        .counting(all.number("total"))
        .rows(all.items().iter().map(|it| evidence_row(&p, it)));
    Ok(View::new(p.t("Evidence", "Evidências"), html! { (rows) (pager(&p, &all)) }))
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let it = p.get("get_evidence", json!({ "evidenceId": p.id() })).await?;
    let (_, class, words) = verdict(&p, &it);
    let files = it.list("artifacts").iter().map(|file| {
        let state = html! {
            @if file["freshness"] != "covers_current" {
                span.(tone(file.text("freshness"))) { (file.text("reason")) }
            }
        };
        row(
            file.text("id"),
            Icon::Document,
            html! { code { (file.text("path")) } },
            html! {},
            state,
        )
    });
    let checks = it.list("verifications").iter().map(|check| {
        event(
            check.text("id"),
            html! { (who(check.text("verifiedBy"), None)) (when(&p, check, "createdAt")) },
            plain(check.text("note")),
        )
    });
    let main = html! {
        @if let Some(details) = it.some("details") { pre.output { (details) } }
        (bullets(p.t("Changed since", "Mudou desde então"), &it.texts("changedFiles")))
        (Section::new(p.t("Files", "Arquivos")).rows(files))
        (Section::new(p.t("Cross-checks", "Conferências")).events(checks))
    };
    let side = facts([
        (p.t("Result", "Resultado"), html! { span.chip.(class) { (words) } }),
        (p.t("Level", "Nível"), html! { (level(&p, &it)) }),
        (p.t("Freshness", "Validade"), freshness(&it)),
        (
            p.t("Exit code", "Código de saída"),
            html! { @if let Some(code) = it["exitCode"].as_u64() { (code) } },
        ),
        (p.t("By", "Por"), who(it.text("reportedBy"), it.some("device"))),
        (p.t("When", "Quando"), when(&p, &it, "createdAt")),
        (p.word("task"), super::task_link(&p, &it).await),
    ]);
    let title = excerpt(it.text("command"));
    Ok(View::of_record(&title, record(&title, main, side)))
}
