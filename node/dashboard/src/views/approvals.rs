//! What an agent asks the person to approve.

use malote_base::comparison::spelled_out;

use super::{charter, prelude::*};

/// The charter as it would be.
fn proposed(approval: &Value, current: &Value) -> Value {
    let mut after = if current.is_null() { json!({}) } else { current.clone() };
    let set =
        approval["charter"].as_object().into_iter().flatten().filter(|(_, text)| text.is_string());
    set.for_each(|(part, text)| after[part] = text.clone());
    approval.some("body").into_iter().for_each(|body| after["body"] = body.into());
    after
}

fn subject(p: &Page, it: &Value, current: &Value) -> Markup {
    // A first charter replaces the project's objective.
    let objective = json!({ "body": p.project()["objective"] });
    let current = current.present().unwrap_or(&objective);
    html! {
        @if let Some(why) = it.some("rationale") { blockquote { (why) } }
        @if it["kind"] == "charter_change" {
            @let before = if it["status"] == "pending" { current } else { &Value::Null };
            (charter::difference(p, before, &proposed(it, before)))
        } @else {
            // Markdown would hide some of what is being approved, such as a link's definition.
            (plain(&spelled_out(it.text("body"))))
        }
    }
}

/// Approving shows what it would do, and holds only for the charter that was shown.
pub(super) async fn verdicts(p: &Page, it: &Value) -> Result<Markup> {
    let current = p.get("get_charter", json!({})).await?;
    let form = |action, english, portuguese| {
        p.form(action, p.t(english, portuguese)).with("approvalId", it.text("id"))
    };
    let fields = html! {
        (subject(p, it, &current))
        (Field::line("decisionNote", p.t("A note, if you like", "Uma nota, se quiser")))
    };
    let approve = match it.text("kind") {
        "charter_change" => form("approve_approval", "Approve", "Aprovar")
            .with("expectedCharterRevision", current.number("revision")),
        _ => form("approve_approval", "Approve", "Aprovar"),
    };
    let why = Field::text("decisionNote", p.t("Why?", "Por quê?"), 3);
    Ok(html! {
        (form("reject_approval", "Reject", "Rejeitar").quiet().dialog(it.text("title"), why))
        (approve.dialog(it.text("title"), fields))
    })
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let it = p.get("get_approval", json!({ "approvalId": p.id() })).await?;
    let main = subject(&p, &it, &p.get("get_charter", json!({})).await?);
    let side = facts([
        (p.word("status"), chip(&p, it.text("status"))),
        (
            p.t("Asked by", "Pedido por"),
            html! { (who(it.text("proposedBy"), it.some("device"))) (when(&p, &it, "createdAt")) },
        ),
        (
            p.t("Decided by", "Decidido por"),
            html! { @if let Some(by) = it.some("decidedBy") { (who(by, None)) (when(&p, &it, "decidedAt")) } },
        ),
        (p.word("note"), html! { (it.text("decisionNote")) }),
        ("Id", short_id(it.text("id"))),
    ]);
    let actions = if it["status"] == "pending" {
        verdicts(&p, &it).await?
    } else {
        html! {}
    };
    Ok(View::of_record(it.text("title"), record(it.text("title"), main, side))
        .with_actions(actions))
}
