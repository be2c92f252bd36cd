use super::{
    governed::{self, GovernedList},
    prelude::*,
};

const SHELF: GovernedList = GovernedList {
    kind: "blocker",
    statuses: &["open", "mitigated", "resolved", "accepted_risk"],
    icon: Icon::Blocker,
    author: "openedBy",
};

fn step(p: &Page, action: &str, id: &str, label: &str) -> Markup {
    p.form(action, label)
        .with("blockerId", id)
        .dialog(label, Field::text("note", p.t("How, or why?", "Como, ou por quê?"), 3).required())
}

pub(super) fn resolve(p: &Page, id: &str) -> Markup {
    step(p, "resolve_blocker", id, p.t("Resolve", "Resolver"))
}

fn is_live(blocker: &Value) -> bool {
    matches!(blocker.text("status"), "open" | "mitigated")
}

pub(super) async fn list(p: Arc<Page>) -> Result<View> {
    let vacant = [
        p.t("No blockers here", "Nenhum bloqueio aqui"),
        p.t(
            "When something is in the way, record it above. Agents see it until it is resolved.",
            "Quando algo atrapalhar, registre acima. Os agentes o veem até ser resolvido.",
        ),
    ];
    let body = SHELF
        .list(&p, vacant, |it| html! { @if is_live(it) { (resolve(&p, it.text("id"))) } })
        .await?;
    let title = p.t("New blocker", "Novo bloqueio");
    let fields = governed::words(&p, &Value::Null, p.t("What is in the way?", "O que atrapalha?"));
    let create = p
        .form("open_blocker", title)
        .adding()
        .then_open(p.url("/blockers/{id}"))
        .dialog(title, fields);
    Ok(View::new(p.t("Blockers", "Bloqueios"), body).with_actions(create))
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let it = p.get("get_blocker", json!({ "blockerId": p.id() })).await?;
    let id = it.text("id");
    let timeline = p.get("get_blocker_timeline", json!({ "blockerId": it["id"] })).await?;
    let task = super::task_link(&p, &it).await;
    let side = facts([
        (p.word("status"), chip(&p, it.text("status"))),
        (p.t("Opened by", "Aberto por"), who(it.text("openedBy"), it.some("device"))),
        (p.t("Assigned to", "Responsável"), html! { (it.text("assignee")) }),
        (p.word("blocks"), task),
        ("Id", short_id(id)),
    ]);
    let actions = html! {
        @if is_live(&it) {
            (step(&p, "accept_blocker_risk", id, p.t("Accept the risk", "Aceitar o risco")))
            @if it["status"] == "open" { (step(&p, "mitigate_blocker", id, p.t("Mitigate", "Mitigar"))) }
            (resolve(&p, id))
        } @else {
            (step(&p, "reopen_blocker", id, p.t("Reopen", "Reabrir")))
        }
    };
    let main = html! { (markdown(it.text("body"))) (governed::timeline(&p, &timeline)) };
    Ok(View::of_record(it.text("title"), record(it.text("title"), main, side))
        .with_actions(actions))
}
