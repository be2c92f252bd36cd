//! Ideas, and making tasks of them.

use super::{prelude::*, task_forms, tasks};

fn terms(p: &Page, item: &Value) -> Markup {
    html! {
        (Field::line("title", p.word("title")).value(item.text("title")).required())
        (Field::text("description", p.word("description"), 5).value(item.text("description")))
        (task_forms::priority(p, item))
        (Field::choice("stage", p.word("stage"), p.words(&["idea", "ready"])).value(item.text("stage")))
    }
}

fn actions(p: &Page, item: &Value) -> Markup {
    let form = |action, english, portuguese| {
        p.form(action, p.t(english, portuguese)).with("itemId", item.text("id"))
    };
    html! {
        @match item.text("stage") {
            "promoted" => (link_to(p, "task", item.text("promotedTaskId"), p.t("Its task", "Sua tarefa"))),
            "archived" => (form(
                "delete_backlog_item", "Delete", "Excluir",
            ).danger().then_open(p.url("/backlog"))
                .dialog(p.t("Delete this item?", "Excluir este item?"), html! { p { (item.text("title")) } })),
            _ => {
                (form("archive_backlog_item", "Archive", "Arquivar").quiet().button())
                (
                    form(
                        "promote_backlog_item", "Make a task", "Virar tarefa",
                    ).then_say(p.t("It is a task now", "Agora é uma tarefa")).button()
                )
            }
        }
    }
}

pub(super) async fn list(p: Arc<Page>) -> Result<View> {
    let all =
        p.get_window("get_backlog", json!({ "includeClosed": p.param("show").is_some() })).await?;
    let item_row = |it: &Value| {
        let id = it.text("id");
        let below = html! { (who(it.text("createdBy"), None)) span.clip.rest { (excerpt(it.text("description"))) } };
        row(
            id,
            Icon::Backlog,
            link_to(&p, "backlog_item", id, it.text("title")),
            below,
            html! { (tasks::priority(&p, it)) (actions(&p, it)) },
        )
    };
    let body = html! {
        (tabs(&p, "show", [("", p.t("Open", "Abertos"), 0), ("all", p.t("All", "Todos"), 0)]))
        @if all.items().is_empty() {
            (empty(Icon::Backlog, p.t("No ideas are waiting", "Nenhuma ideia esperando"), html! {
                p {
                    (p.t(
                        "Add one above. When its time comes, one click makes it a task.",
                        "Anote uma acima. Na hora certa, um clique a transforma em tarefa.",
                    ))
                }
            }))
        }
        @for alike in all.items().chunk_by(|a, b| a["stage"] == b["stage"]) {
            (Section::new(p.word(alike[0].text("stage"))).rows(alike.iter().map(item_row)))
        }
        (pager(&p, &all))
    };
    let title = p.t("New idea", "Nova ideia");
    Ok(View::new("Backlog", body).with_actions(
        p.form("create_backlog_item", title).adding().dialog(title, terms(&p, &Value::Null)),
    ))
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let item = p.get("get_backlog_item", json!({ "itemId": p.id() })).await?;
    let side = facts([
        (p.word("stage"), chip(&p, item.text("stage"))),
        (p.word("priority"), chip(&p, item.text("priority"))),
        (p.t("By", "Por"), who(item.text("createdBy"), None)),
        (p.word("created"), when(&p, &item, "createdAt")),
        ("Id", short_id(item.text("id"))),
    ]);
    let edit = p.form("update_backlog_item", p.t("Edit", "Editar")).with("itemId", item.text("id"));
    let actions = html! {
        (actions(&p, &item))
        @if matches!(item.text("stage"), "idea" | "ready") {
            (edit.editing("expectedVersion", item.number("version")).dialog(
                p.t("Edit the idea", "Editar a ideia"), terms(&p, &item),
            ))
        }
    };
    Ok(View::of_record(
        item.text("title"),
        record(item.text("title"), markdown(item.text("description")), side),
    )
    .with_actions(actions))
}
