//! The charter, its revisions, and what agents have asked to have approved.

use super::prelude::*;

const MOST_REVISIONS: usize = 10;
const MOST_APPROVALS: usize = 20;
const MOST_DIFF_LINES: usize = 1500;

/// Each field, with its heading.
pub(super) fn parts(p: &Page) -> [(&'static str, &'static str); 7] {
    [
        ("body", p.t("Objective", "Objetivo")),
        ("scope", p.t("Scope", "Escopo")),
        ("outOfScope", p.t("Out of scope", "Fora do escopo")),
        ("constraints", p.t("Constraints", "Restrições")),
        ("conventions", p.t("Conventions", "Convenções")),
        ("preferences", p.t("Preferences", "Preferências")),
        ("risks", p.t("Risks", "Riscos")),
    ]
}

/// The parts that differ.
pub(super) fn difference(p: &Page, old: &Value, new: &Value) -> Markup {
    html! {
        @for (field, heading) in parts(p) {
            @if old.text(field) != new.text(field) {
                .file { .head { (heading) } (diff::between(p, old.text(field), new.text(field), MOST_DIFF_LINES)) }
            }
        }
    }
}

fn edit(p: &Page, charter: &Value) -> Markup {
    let label = if charter.is_null() {
        p.t("Write the charter", "Escrever o charter")
    } else {
        p.t("Edit", "Editar")
    };
    let fields = html! {
        @for (field, heading) in parts(p) {
            @let text = Field::text(field, heading, 3).value(charter.text(field));
            @if field == "body" {
                (text.value(charter.some(field).unwrap_or(p.project().text("objective"))).required())
            } @else { (text) }
        }
    };
    let owner = p
        .form("set_charter", label)
        .editing("expectedRevision", charter.number("revision"))
        .dialog("Charter", &fields);
    let proposal = p.t("Propose a change", "Propor uma mudança");
    match p.may("set_charter") {
        true => owner,
        false => p
            .form("save_charter", proposal)
            .editing("expectedRevision", charter.number("revision"))
            .dialog(proposal, fields),
    }
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let charter = p.get("get_charter", json!({})).await?;
    let history = p.get_page("get_charter_history", json!({ "limit": MOST_REVISIONS + 1 })).await?;
    let asked =
        p.get("list_records", json!({ "kind": "approval", "limit": MOST_APPROVALS })).await?;
    let approvals = Section::new(p.t("Approvals", "Aprovações")).cut_to(
        &p,
        MOST_APPROVALS,
        asked.number("total"),
    );
    let asked = asked.items().iter().map(|it| {
        let head = html! {
            (chip(&p, it.text("status"))) (who(it.text("proposedBy"), None)) (when(&p, it, "createdAt"))
        };
        event(it.text("id"), head, html! { p { (link_to(&p, "approval", it.text("id"), it.text("title"))) } })
    });
    let all = history.items();
    // The last revisions of a page follow from those of the next.
    let older = match history.some("nextCursor") {
        Some(next) => {
            p.get("get_charter_history", json!({ "cursor": next, "limit": MOST_REVISIONS })).await?
        }
        None => Value::Null,
    };
    let revisions = all.iter().map(|it| {
        let number = it.number("revision");
        let before = all.iter().chain(older.items()).find(|old| old["id"] == it["supersedesId"]);
        let head = html! {
            b { (say!(p.language, "Revision {number}", "Revisão {number}")) }
            (who(it.text("createdBy"), None)) (when(&p, it, "createdAt"))
        };
        event(
            it.text("id"),
            head,
            html! {
                details {
                    summary {
                        @if before.is_some() || it["supersedesId"].is_null() { (p.t("What changed", "O que mudou")) }
                        @else { (p.t("Its whole text", "O texto inteiro")) }
                    }
                    (difference(&p, before.unwrap_or(&Value::Null), it))
                }
            },
        )
    });
    let body = html! {
        .columns {
            .main {
                @if charter.is_null() {
                    (empty(Icon::Charter, p.t("No charter yet", "Nenhum charter ainda"), html! {
                        p { (p.t("Write down the objective, the scope and the rules. Every brief opens with them, and agents change them only with your approval.",
                                 "Escreva o objetivo, o escopo e as regras. Todo brief começa por eles, e agentes só os mudam com sua aprovação.")) }
                    }))
                }
                @for (field, heading) in parts(&p) {
                    @if let Some(text) = charter.some(field) { (Section::new(heading).around(markdown(text))) }
                }
                (Section::new(p.t("Revisions", "Revisões")).counting(history.number("total")).events(revisions))
                (pager(&p, &history))
            }
            .side {
                (approvals.or(p.t("No agent has asked for one.", "Nenhum agente pediu uma.")).events(asked))
            }
        }
    };
    Ok(View::new("Charter", body).with_actions(edit(&p, &charter)))
}
