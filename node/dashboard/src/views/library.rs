//! Documents, with their revisions, what changed in each, and their relations.

use super::prelude::*;

const MOST_LISTED: usize = 30;
const MOST_DIFF_LINES: usize = 1500;

fn writ(p: &Page, item: &Value, revision: &Value) -> Markup {
    let choice = |name, label, options: &[&'static str]| {
        Field::choice(name, label, p.words(options)).value(revision.text(name))
    };
    html! {
        (Field::line("title", p.word("title")).value(item.text("title")).required())
        (Field::text("body", p.t("Text", "Texto"), 14).value(revision.text("body")).required())
        .pair {
            @if item.is_null() {
                (Field::choice(
                    "kind", p.t("Kind", "Tipo"), p.words(&choices(p, "create_content", "kind")),
                ))
            }
            (choice("format", p.t("Format", "Formato"), &["markdown", "plain_text"]))
            (choice("declaredValidity", p.t("Validity", "Validade"), &["current", "needs_review", "outdated"]))
            (choice(
                "sourceKind",
                p.t("Whose word", "Palavra de quem"),
                &["human_directive", "agent_report", "external_reference"],
            ))
        }
        .pair {
            (Field::line("sourceLabel", p.t("Source", "Fonte")).value(revision.text("sourceLabel")))
            (
                Field::line(
                    "sourceUrl", p.t("Its address", "Endereço da fonte"),
                ).value(revision.text("sourceUrl"))
            )
        }
    }
}

fn standing(p: &Page, item: &Value, revision: &Value) -> Markup {
    html! {
        @if item["status"] == "archived" { (chip(p, "archived")) }
        @if revision["declaredValidity"] != "current" { (chip(p, revision.text("declaredValidity"))) }
        (chip(p, item.text("kind")))
    }
}

pub(super) async fn list(p: Arc<Page>) -> Result<View> {
    let all = p
        .get_window("list_content", json!({ "includeArchived": p.param("show").is_some() }))
        .await?;
    let one = |it: &Value| {
        let item = &it["item"];
        let number = it["revision"].number("revision");
        let revision = &it["revision"];
        let below = html! {
            (who(revision.text("createdBy"), revision.some("device")))
            span { (say!(p.language, "revision {number}", "revisão {number}")) }
        };
        let end = html! { (standing(&p, item, revision)) (when(&p, item, "updatedAt")) };
        row(
            item.text("id"),
            Icon::Document,
            link_to(&p, "content", item.text("id"), item.text("title")),
            below,
            end,
        )
    };
    let body = html! {
        (tabs(
            &p,
            "show",
            [
                ("", p.t("In use", "Em uso"), 0),
                ("all", p.t("With the archived", "Com os arquivados"), 0),
            ],
        ))
        @if all.items().is_empty() {
            (empty(Icon::Document, p.t("The library is empty", "A biblioteca está vazia"), html! {
                p { (p.t("Add a specification, some research or a note above. A task can require it, and every revision is kept.",
                         "Adicione acima uma especificação, pesquisa ou nota. Uma tarefa pode exigi-la, e toda revisão fica guardada.")) }
            }))
        } @else { ul.rows { @for it in all.items() { (one(it)) } } }
        (pager(&p, &all))
    };
    let title = p.t("New document", "Novo documento");
    let create = p
        .form("create_content", title)
        .adding()
        .then_open(p.url("/library/{id}"))
        .dialog(title, writ(&p, &Value::Null, &Value::Null));
    Ok(View::new(p.t("Library", "Biblioteca"), body).with_actions(create))
}

async fn relations(p: &Page, document: &Value) -> Markup {
    let mut events = Vec::new();
    for it in document.list("relations").iter().take(MOST_LISTED) {
        let kind = it.text("targetType");
        let id = it.text("targetId");
        let argument = if kind == "content" { "itemId".into() } else { format!("{kind}Id") };
        let target =
            p.get(&format!("get_{kind}"), json!({ argument: id })).await.unwrap_or_default();
        let title =
            target.some("title").or(target["item"].some("title")).unwrap_or(target.text("summary"));
        let head = html! { b { (p.word(it.text("kind"))) } span.dim { (p.word(kind)) } };
        events.push(event(
            it.text("id"),
            head,
            html! { p.clamp { (link_to(p, kind, id, title)) } },
        ));
    }
    let total = document.list("relations").len() as u64;
    Section::new(p.t("Relations", "Relações")).cut_to(p, MOST_LISTED, total).events(events)
}

/// What a revision has besides its text, a line for each.
fn particulars(p: &Page, revision: &Value) -> String {
    let word = |field| p.word(revision.text(field));
    let lines = [
        (p.t("Format", "Formato"), word("format")),
        (p.t("Validity", "Validade"), word("declaredValidity")),
        (p.t("Whose word", "Palavra de quem"), word("sourceKind")),
        (p.t("Source", "Fonte"), revision.text("sourceLabel")),
        (p.t("Its address", "Endereço da fonte"), revision.text("sourceUrl")),
    ];
    lines.map(|(name, value)| format!("{name}: {value}\n")).concat()
}

async fn text_or_change(p: &Page, shown: &Value) -> Result<Markup> {
    let Some(against) = p.param("against") else {
        return Ok(if shown["format"] == "markdown" {
            markdown(shown.text("body"))
        } else {
            plain(shown.text("body"))
        });
    };
    let old = p.get("get_content_revision", json!({ "revisionId": against })).await?;
    let from = old.number("revision");
    let to = shown.number("revision");
    let [was, is] = [&old, shown].map(|revision| particulars(p, revision));
    Ok(html! {
        @if was != is { .file { (diff::between(p, &was, &is, MOST_DIFF_LINES)) } }
        .file {
            .head { (say!(p.language, "From revision {from} to {to}", "Da revisão {from} à {to}")) }
            (diff::between(p, old.text("body"), shown.text("body"), MOST_DIFF_LINES))
        }
    })
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let document = p.get("get_content", json!({ "itemId": p.id() })).await?;
    let item = &document["item"];
    let current = &document["revision"];
    let all = document.list("revisions");
    let shown = all.iter().find(|it| it.some("id") == p.param("revision")).unwrap_or(current);
    let newest = all
        .iter()
        .rposition(|it| it["id"] == shown["id"])
        .map_or(all.len(), |at| all.len().min(at + MOST_LISTED / 2));
    let revisions = all[..newest].iter().rev().take(MOST_LISTED).map(|it| {
        let id = it.text("id");
        let number = it.number("revision");
        let head = html! {
            a href=(p.with(
                &[("revision", id), ("against", "")]
            )) aria-current=[(it == shown).then_some("true")] {
                (say!(p.language, "Revision {number}", "Revisão {number}"))
            }
            @if let Some(old) = it.some("supersedesId") {
                a href=(p.with(
                    &[("revision", id), ("against", old)]
                )) { (p.t("what changed", "o que mudou")) }
            }
        };
        event(
            id,
            head,
            html! {
                .head { (who(it.text("createdBy"), it.some("device"))) (when(&p, it, "createdAt")) }
            },
        )
    });
    let text = text_or_change(&p, shown).await?;
    let relations = relations(&p, &document).await;
    let main = html! {
        @if shown != current {
            p.notice {
                (Icon::Warning)
                span {
                    (p.t("This is an older revision. ", "Esta é uma revisão antiga. "))
                    a href=(p.path) { (p.t("See the current one", "Ver a atual")) }
                }
            }
        }
        (text)
    };
    let side = html! {
        (facts([
            (p.t("Kind", "Tipo"), standing(&p, item, shown)),
            (p.t("Whose word", "Palavra de quem"), html! { (p.word(shown.text("sourceKind"))) }),
            (
                p.t("Source", "Fonte"),
                html! {
                    @if let Some(label) = shown.some("sourceLabel") { span { (label) } }
                    (link(shown.text("sourceUrl")))
                },
            ),
            ("Id", short_id(item.text("id"))),
        ]))
        (Section::new(p.t("Revisions", "Revisões")).cut_to(&p, newest.min(MOST_LISTED), all.len() as u64)
            .events(revisions))
        (relations)
    };
    let form = |action, english, portuguese| {
        p.form(action, p.t(english, portuguese)).with("itemId", item.text("id"))
    };
    let actions = html! {
        @if item["status"] == "archived" { (form("restore_content", "Restore", "Restaurar").button()) }
        @else {
            (form("archive_content", "Archive", "Arquivar").quiet().button())
            (form("revise_content", "Edit", "Editar").icon(Icon::Edit).replacing(
                "expectedVersion", item.number("version"),
            )
                .then_open(p.url("/library/{id}")).dialog(
                    p.t("Revise the document", "Revisar o documento"), writ(&p, item, current),
                ))
        }
    };
    Ok(View::of_record(item.text("title"), record(item.text("title"), main, side))
        .with_actions(actions))
}
