//! Evidence, with how it is known and whether it still covers the code.
//!
//! Invariant: only a pass that Malote saw, on the code as it is here now, is green or has the
//! shield.

use malote_api::{
    checkpoints::CheckOutcome::{Failed, NotRun, Passed, Unknown},
    evidence::{Artifact, Evidence, EvidenceLevel, Freshness, GetEvidence},
    input::Id,
};

use super::prelude::*;

pub(super) fn section(p: &Page) -> Section<'static> {
    Section::new(p.t("Evidence", "Evidências")).or(p.t(
        "None yet. `malote run -- COMMAND` records a result that goes stale when the code changes.",
        "Nenhuma ainda. `malote run -- COMANDO` registra um resultado que vence quando o código \
         muda.",
    ))
}

/// Its sign, its class and its words.
fn verdict(p: &Page, it: &Evidence) -> (Icon, &'static str, &'static str) {
    let is_observed = it.assertions.contains(&EvidenceLevel::Observed) && !it.late;
    match (it.check.outcome, is_observed, it.freshness) {
        (Passed, true, Freshness::CoversCurrent) => {
            (Icon::Verified, "good", p.t("Verified pass", "Passou, verificado"))
        }
        (Passed, true, Freshness::Stale | Freshness::Missing) => {
            (Icon::Warning, "warn", p.t("Passed on older code", "Passou em código antigo"))
        }
        (Passed, true, _) => {
            (Icon::Terminal, "", p.t("Passed, code unchecked", "Passou, código não conferido"))
        }
        (Passed, false, _) => (Icon::Said, "hearsay", p.t("Reported as passed", "Relato: passou")),
        (Failed, true, _) => (Icon::Cancelled, "bad", p.t("Seen to fail", "Falhou, observado")),
        (Failed, false, _) => {
            (Icon::Said, "hearsay bad", p.t("Reported as failed", "Relato: falhou"))
        }
        (NotRun, ..) => (Icon::Said, "hearsay", p.t("Not run", "Não rodou")),
        (Unknown, ..) => (Icon::Warning, "warn", p.t("Result unknown", "Resultado desconhecido")),
    }
}

fn level(p: &Page, it: &Evidence) -> String {
    let words = it.assertions.iter().filter_map(|level| match level {
        EvidenceLevel::Observed => Some(p.t("observed by Malote", "observado pelo Malote")),
        EvidenceLevel::ArtifactBound => Some(p.t("tied to files", "ligado a arquivos")),
        EvidenceLevel::CrossChecked => Some(p.t("cross-checked", "conferido por outro")),
        EvidenceLevel::AgentReported => None,
    });
    let words = words.collect::<Vec<_>>().join(", ");
    words.non_empty().unwrap_or(p.t("only the agent's word", "só a palavra do agente")).to_owned()
}

fn freshness(freshness: Freshness, words: &str) -> Markup {
    html! { span.(tone(&spelling(freshness))) { (words) } }
}

pub(super) fn evidence_row(p: &Page, it: &Evidence) -> Markup {
    let (icon, class, words) = verdict(p, it);
    let below = html! {
        (who_on(&it.reported_by, &it.device)) (when(p, it.created_at))
        span { (level(p, it)) " · " (freshness(it.freshness, &it.explanation)) }
    };
    let sign = html! { span.sign.(class) { (icon) } };
    let title = html! { code { (link_to(p, RecordKind::Evidence, it.id, &it.check.command)) } };
    row(it.id, sign, title, below, html! { span.chip.(class) { (words) } })
}

pub(super) async fn list(p: Arc<Page>) -> Result<Screen> {
    let all = p.list_of_task::<Evidence>(p.param("task").map(Id::from), p.paging()).await?;
    let body = html! {
        (section(&p).counting(all.total).rows(all.items.iter().map(|it| evidence_row(&p, it))))
        (pager(&p, all.next_cursor.as_deref()))
    };
    Ok(Screen::new(p.t("Evidence", "Evidências"), body))
}

fn artifact_row(Artifact { id, declared, finding, .. }: &Artifact) -> Markup {
    let state = match finding.freshness {
        Freshness::CoversCurrent => html! {},
        other => freshness(other, finding.reason.or_empty()),
    };
    row(id, Icon::Document, html! { code { (declared.path) } }, html! {}, state)
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let it = p.get(GetEvidence { evidence_id: p.id().into() }).await?;
    let task = task_link(&p, it.task_id).await;
    let (_, class, words) = verdict(&p, &it);
    let checks = it.verifications.iter().map(|check| {
        let head = html! { (who(&check.verified_by)) (when(&p, check.created_at)) };
        event(check.id, head, plain(&check.note))
    });
    let main = html! {
        @if let Some(details) = it.check.details.non_empty() { pre.output { (details) } }
        (bullets(p.t("Changed since", "Mudou desde então"), &it.changed_files))
        (Section::new(p.t("Files", "Arquivos")).rows(it.artifacts.iter().map(artifact_row)))
        (Section::new(p.t("Cross-checks", "Conferências")).events(checks))
    };
    let exit_code = html! { @if let Some(code) = it.exit_code { (code) } };
    let side = facts([
        (p.t("Result", "Resultado"), html! { span.chip.(class) { (words) } }),
        (p.t("Level", "Nível"), html! { (level(&p, &it)) }),
        (p.t("Freshness", "Validade"), freshness(it.freshness, &it.explanation)),
        (p.t("Exit code", "Código de saída"), exit_code),
        (p.t("By", "Por"), who_on(&it.reported_by, &it.device)),
        (p.t("When", "Quando"), when(&p, it.created_at)),
        (p.word("task"), task),
    ]);
    let title = excerpt(&it.check.command);
    Ok(Screen::of_record(&title, record(&title, main, side)))
}
