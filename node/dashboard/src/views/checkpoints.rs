//! Checkpoints, in a list and whole.

use super::{evidence, prelude::*};

pub(super) fn section(p: &Page) -> Section<'static> {
    Section::new("Checkpoints").or(p.t(
        "None yet. An agent saves one as it makes progress; you can with `malote checkpoint`.",
        "Nenhum ainda. Um agente salva um conforme avança; você pode usar `malote checkpoint`.",
    ))
}

pub(super) fn next_step(p: &Page, text: &str) -> Markup {
    html! {
        @if !text.is_empty() {
            .labelled.next { span { (p.t("Next step", "Próximo passo")) } p { (text) } }
        }
    }
}

fn flags(p: &Page, it: &Value) -> Markup {
    html! { @for flag in ["contested", "late"] { @if it.is(flag) { (chip(p, flag)) } } }
}

pub(super) fn checkpoint_event(p: &Page, it: &Value) -> Markup {
    let id = it.text("id");
    let revision = it.number("revision");
    let head = html! {
        (who(it.text("agent"), it.some("device"))) (when(p, it, "createdAt")) (flags(p, it))
        (link_to(p, "checkpoint", id, &say!(p.language, "Revision {revision}", "Revisão {revision}")))
    };
    event(
        id,
        head,
        html! { p { (excerpt(it.text("summary"))) } (next_step(p, &excerpt(it.text("nextStep")))) },
    )
}

pub(super) async fn list(p: Arc<Page>) -> Result<View> {
    let all = p.get_page("list_checkpoints", json!({ "taskId": p.param("task") })).await?;
    let events = section(&p)
        .counting(all.number("total"))
        .events(all.items().iter().map(|it| checkpoint_event(&p, it)));
    Ok(View::new("Checkpoints", html! { (events) (pager(&p, &all)) }))
}

/// All that it says.
pub(super) fn whole(p: &Page, it: &Value) -> Markup {
    html! {
        @if let Some(plainly) = it.some("humanSummary") { p.lede { (plainly) } }
        (markdown(it.text("summary")))
        (next_step(p, it.text("nextStep")))
        (bullets(p.t("Decisions", "Decisões"), &it.texts("decisions")))
        (bullets(p.t("Blockers", "Bloqueios"), &it.texts("blockers")))
        (bullets(p.t("Your requests", "Seus pedidos"), &it["extras"].texts("pedidosDoDono")))
        (bullets(p.t("Still to do", "Pendências"), &it["extras"].texts("pendencias")))
        (bullets(p.t("Open questions", "Perguntas abertas"), &it["extras"].texts("perguntasAbertas")))
    }
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let it = p.get("get_checkpoint", json!({ "checkpointId": p.id() })).await?;
    let checks = p.get("list_evidence", json!({ "checkpointId": it["id"] })).await?;
    let revision = it.number("revision");
    let rows = checks.items().iter().map(|it| evidence::evidence_row(&p, it));
    let title =
        say!(p.language, "Checkpoint, revision {revision}", "Checkpoint, revisão {revision}");
    let main = html! { (whole(&p, &it)) (Section::new(p.t("Evidence", "Evidências")).rows(rows)) };
    let side = facts([
        (p.t("By", "Por"), who(it.text("agent"), it.some("device"))),
        (p.t("Saved", "Salvo"), html! { (when(&p, &it, "createdAt")) (flags(&p, &it)) }),
        (p.word("task"), super::task_link(&p, &it).await),
        ("Id", short_id(it.text("id"))),
    ]);
    Ok(View::of_record(&title, record(&title, main, side)))
}
