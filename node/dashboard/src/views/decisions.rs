use super::{
    governed::{self, GovernedList},
    prelude::*,
};

const SHELF: GovernedList = GovernedList {
    kind: "decision",
    statuses: &["proposed", "accepted", "superseded", "revoked"],
    icon: Icon::Decision,
    author: "proposedBy",
};

pub(super) fn verdicts(p: &Page, id: &str) -> Markup {
    html! {
        (p.form("reject_decision", p.t("Reject", "Rejeitar")).with("decisionId", id).quiet().button())
        (p.form("accept_decision", p.t("Accept", "Aceitar")).with("decisionId", id).button())
    }
}

fn words(p: &Page, of: &Value) -> Markup {
    governed::words(p, of, p.t("What is decided, and why", "O que fica decidido, e por quê"))
}

pub(super) async fn list(p: Arc<Page>) -> Result<View> {
    let vacant = [
        p.t("No decisions here", "Nenhuma decisão aqui"),
        p.t(
            "Record one above. Every agent's brief then has those that bear on its task.",
            "Registre uma acima. O brief de cada agente traz as que afetam sua tarefa.",
        ),
    ];
    let body = SHELF
        .list(
            &p,
            vacant,
            |it| html! { @if it["status"] == "proposed" { (verdicts(&p, it.text("id"))) } },
        )
        .await?;
    let title = p.t("New decision", "Nova decisão");
    let create = p
        .form("decide", title)
        .adding()
        .then_open(p.url("/decisions/{id}"))
        .dialog(title, words(&p, &Value::Null));
    Ok(View::new(p.t("Decisions", "Decisões"), body).with_actions(create))
}

async fn other(p: &Page, id: Option<&str>) -> Markup {
    let Some(id) = id else { return html! {} };
    link_to(
        p,
        "decision",
        id,
        p.get("get_decision", json!({ "decisionId": id })).await.unwrap_or_default().text("title"),
    )
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let it = p.get("get_decision", json!({ "decisionId": p.id() })).await?;
    let id = it.text("id");
    let timeline = p.get("get_decision_timeline", json!({ "decisionId": it["id"] })).await?;
    let before = other(&p, it.some("supersedesId")).await;
    let after = other(&p, it.some("supersededById")).await;
    let side = facts([
        (p.word("status"), chip(&p, it.text("status"))),
        (p.t("Proposed by", "Proposta por"), who(it.text("proposedBy"), it.some("device"))),
        (p.word("supersedes"), before),
        (p.t("Superseded by", "Substituída por"), after),
        ("Id", short_id(id)),
    ]);
    let form = |action, english, portuguese| {
        p.form(action, p.t(english, portuguese)).with("decisionId", id)
    };
    let actions = html! {
        @if it["status"] == "proposed" { (verdicts(&p, id)) }
        @if it["status"] == "accepted" {
            (form("revoke_decision", "Revoke", "Revogar").danger()
                .dialog(
                    p.t("Revoke the decision", "Revogar a decisão"),
                    Field::text("note", p.t("Why?", "Por quê?"), 3),
                ))
            (form("supersede_decision", "Supersede", "Substituir").then_open(p.url("/decisions/{id}"))
                .dialog(
                    p.t("Put a new decision in its place", "Pôr uma nova decisão no lugar"),
                    words(&p, &it),
                ))
        }
    };
    let main = html! { (markdown(it.text("body"))) (governed::timeline(&p, &timeline)) };
    Ok(View::of_record(it.text("title"), record(it.text("title"), main, side))
        .with_actions(actions))
}
