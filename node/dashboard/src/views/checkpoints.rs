//! Checkpoints, in a list and whole.

use malote_api::{
    checkpoints::{Checkpoint, GetCheckpoint, ListCheckpoints},
    evidence::ListEvidence,
    input::Id,
};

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

fn flags(p: &Page, it: &Checkpoint) -> Markup {
    html! { @if it.contested { (chip(p, "contested")) } @if it.late { (chip(p, "late")) } }
}

pub(super) fn checkpoint_event(p: &Page, it: &Checkpoint) -> Markup {
    let revision = it.revision;
    let words = say!(p.language, "Revision {revision}", "Revisão {revision}");
    let head = html! {
        (who_on(&it.agent, &it.device)) (when(p, it.created_at)) (flags(p, it))
        (link_to(p, RecordKind::Checkpoint, it.id, &words))
    };
    let body = html! { p { (excerpt(&it.summary)) } (next_step(p, &excerpt(&it.next_step))) };
    event(it.id, head, body)
}

pub(super) async fn list(p: Arc<Page>) -> Result<Screen> {
    let task_id = p.param("task").map(Id::from);
    let all = p.get(ListCheckpoints { task_id, ongoing: false, paging: p.paging() }).await?;
    let events = all.items.iter().map(|it| checkpoint_event(&p, it));
    let body = html! {
        (section(&p).counting(all.total).events(events))
        (pager(&p, all.next_cursor.as_deref()))
    };
    Ok(Screen::new("Checkpoints", body))
}

/// All that it says.
pub(super) fn whole(p: &Page, it: &Checkpoint) -> Markup {
    html! {
        @if let Some(plainly) = it.human_summary.non_empty() { p.lede { (plainly) } }
        (markdown(&it.summary))
        (next_step(p, &it.next_step))
        (bullets(p.t("Decisions", "Decisões"), &it.decisions))
        (bullets(p.t("Blockers", "Bloqueios"), &it.blockers))
        @if let Some(extras) = &it.extras {
            (bullets(p.t("Your requests", "Seus pedidos"), &extras.pedidos_do_dono))
            (bullets(p.t("Still to do", "Pendências"), &extras.pendencias))
            (bullets(p.t("Open questions", "Perguntas abertas"), &extras.perguntas_abertas))
        }
    }
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let it = p.get(GetCheckpoint { checkpoint_id: p.id().into() }).await?;
    let checks =
        p.get(ListEvidence { checkpoint_id: Some(it.id.into()), ..Default::default() }).await?;
    let task = task_link(&p, it.task_id).await;
    let revision = it.revision;
    let rows = checks.iter().map(|check| evidence::evidence_row(&p, check));
    let title =
        say!(p.language, "Checkpoint, revision {revision}", "Checkpoint, revisão {revision}");
    let main = html! { (whole(&p, &it)) (Section::new(p.t("Evidence", "Evidências")).rows(rows)) };
    let side = facts([
        (p.t("By", "Por"), who_on(&it.agent, &it.device)),
        (p.t("Saved", "Salvo"), html! { (when(&p, it.created_at)) (flags(&p, &it)) }),
        (p.word("task"), task),
        ("Id", short_id(it.id)),
    ]);
    Ok(Screen::of_record(&title, record(&title, main, side)))
}
