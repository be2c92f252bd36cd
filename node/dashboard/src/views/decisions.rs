//! What was decided, and what agents propose.

use malote_api::governance::{
    GovernedStatus::{Accepted, Proposed, Revoked, Superseded},
    decisions::{
        AcceptDecision, Decision, DecisionChange, DecisionTarget, DecisionWording, GetDecision,
        GetDecisionTimeline, RejectDecision, RevokeDecision, SupersedeDecision,
    },
};

use super::{
    governed::{self, GovernedList, GovernedRow},
    prelude::*,
};
use crate::deeds::Deed;

const LIST: GovernedList = GovernedList {
    kind: RecordKind::Decision,
    statuses: &[Proposed, Accepted, Superseded, Revoked],
    icon: Icon::Decision,
};
const DECISION: FieldName = argument!(DecisionTarget, decision_id);

pub(super) fn verdicts(p: &Page, id: RecordId) -> Markup {
    html! {
        (p.form::<RejectDecision>(p.t("Reject", "Rejeitar")).with(DECISION, id).quiet().button())
        (p.form::<AcceptDecision>(p.t("Accept", "Aceitar")).with(DECISION, id).button())
    }
}

fn wording(p: &Page, title: &str, body: &str) -> Markup {
    let question = p.t("What is decided, and why", "O que fica decidido, e por quê");
    html! {
        (
            FormField::line(
                argument!(DecisionWording, title),
                p.word("title"),
            ).value(title).required()
        )
        (FormField::text(argument!(DecisionWording, body), question, 5).value(body).required())
    }
}

pub(super) async fn list(p: Arc<Page>) -> Result<Screen> {
    let all = p.list::<Decision>(p.param("status"), p.paging()).await?;
    let vacant = [
        p.t("No decisions here", "Nenhuma decisão aqui"),
        p.t(
            "Record one above. Every agent's brief then has those that bear on its task.",
            "Registre uma acima. O brief de cada agente traz as que afetam sua tarefa.",
        ),
    ];
    let rows = all.items.iter().map(|it| GovernedRow {
        id: it.id,
        title: &it.title,
        body: &it.body,
        status: it.status,
        author: who_on(&it.proposed_by, &it.device),
        updated_at: it.updated_at,
        actions: html! { @if it.status == Proposed { (verdicts(&p, it.id)) } },
    });
    let body = LIST.show(&p, rows, all.next_cursor.as_deref(), vacant);
    let title = p.t("New decision", "Nova decisão");
    let create = p
        .deed_form(Deed::Decide, title)
        .adding()
        .then_open(p.url("/decisions/{id}"))
        .dialog(title, wording(&p, "", ""));
    Ok(Screen::new(p.t("Decisions", "Decisões"), body).with_actions(create))
}

async fn decision_link(p: &Page, id: Option<RecordId>) -> Markup {
    let Some(id) = id else { return html! {} };
    let found = p.get(GetDecision { decision_id: id.into() }).await;
    link_to(p, RecordKind::Decision, id, &found.map(|it| it.title).unwrap_or_default())
}

/// The ways to end one that is in force.
fn endings(p: &Page, it: &Decision) -> Markup {
    let why = FormField::text(argument!(DecisionChange, note), p.t("Why?", "Por quê?"), 3);
    let revoke = p
        .form::<RevokeDecision>(p.t("Revoke", "Revogar"))
        .with(DECISION, it.id)
        .danger()
        .dialog(p.t("Revoke the decision", "Revogar a decisão"), why);
    let supersede = p
        .form::<SupersedeDecision>(p.t("Supersede", "Substituir"))
        .with(DECISION, it.id)
        .then_open(p.url("/decisions/{id}"))
        .dialog(
            p.t("Put a new decision in its place", "Pôr uma nova decisão no lugar"),
            wording(p, &it.title, &it.body),
        );
    html! { (revoke) (supersede) }
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let it = p.get(GetDecision { decision_id: p.id().into() }).await?;
    let timeline = p.get(GetDecisionTimeline { decision_id: it.id.into() }).await?;
    let before = decision_link(&p, it.supersedes_id).await;
    let after = decision_link(&p, it.superseded_by_id).await;
    let side = facts([
        (p.word("status"), chip(&p, it.status)),
        (p.t("Proposed by", "Proposta por"), who_on(&it.proposed_by, &it.device)),
        (p.word("supersedes"), before),
        (p.t("Superseded by", "Substituída por"), after),
        ("Id", short_id(it.id)),
    ]);
    let actions = match it.status {
        Proposed => verdicts(&p, it.id),
        Accepted => endings(&p, &it),
        _ => html! {},
    };
    let main = html! { (markdown(&it.body)) (governed::timeline(&p, &timeline)) };
    Ok(Screen::of_record(&it.title, record(&it.title, main, side)).with_actions(actions))
}
