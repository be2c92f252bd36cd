//! Ideas, and making tasks of them.

use malote_api::backlog::{
    ArchiveBacklogItem, BacklogItem, BacklogStage, BacklogTarget, BacklogTerms, CreateBacklogItem,
    DeleteBacklogItem, GetBacklog, GetBacklogItem, PromoteBacklogItem, UpdateBacklogItem,
};

use super::{prelude::*, task_forms, tasks};

const OPEN_STAGES: [BacklogStage; 2] = [BacklogStage::Idea, BacklogStage::Ready];

fn terms(p: &Page, title: FieldName, item: Option<&BacklogItem>) -> Markup {
    html! {
        (FormField::line(title, p.word("title")).value(item.map_or("", |it| &it.title)).required())
        (FormField::text(argument!(BacklogTerms, description), p.word("description"), 5)
            .value(item.map_or("", |it| &it.description)))
        (task_forms::priority(p, argument!(BacklogTerms, priority), item.map(|it| it.priority)))
        (FormField::choice(argument!(BacklogTerms, stage), p.word("stage"), p.choices(&OPEN_STAGES))
            .chosen(item.map(|it| it.stage)))
    }
}

fn actions(p: &Page, item: &BacklogItem) -> Markup {
    let id = argument!(BacklogTarget, item_id);
    match item.stage {
        BacklogStage::Promoted => html! {
            @if let Some(task) = item.promoted_task_id {
                (link_to(p, RecordKind::Task, task, p.t("Its task", "Sua tarefa")))
            }
        },
        BacklogStage::Archived => p
            .form::<DeleteBacklogItem>(p.t("Delete", "Excluir"))
            .with(id, item.id)
            .danger()
            .then_open(p.url("/backlog"))
            .dialog(p.t("Delete this item?", "Excluir este item?"), html! { p { (item.title) } }),
        BacklogStage::Idea | BacklogStage::Ready => {
            let archive =
                p.form::<ArchiveBacklogItem>(p.t("Archive", "Arquivar")).with(id, item.id).quiet();
            let promote = p
                .form::<PromoteBacklogItem>(p.t("Make a task", "Virar tarefa"))
                .with(argument!(PromoteBacklogItem, item_id), item.id)
                .then_say(p.t("It is a task now", "Agora é uma tarefa"));
            html! { (archive.button()) (promote.button()) }
        }
    }
}

fn item_row(p: &Page, item: &BacklogItem) -> Markup {
    let title = link_to(p, RecordKind::BacklogItem, item.id, &item.title);
    let below = html! { (who(&item.created_by)) span.clip.rest { (excerpt(&item.description)) } };
    let end = html! { (tasks::priority(p, item.priority)) (actions(p, item)) };
    row(item.id, Icon::Backlog, title, below, end)
}

pub(super) async fn list(p: Arc<Page>) -> Result<Screen> {
    let include_closed = p.param("show").is_some();
    let all = p.get_window(|window| GetBacklog { include_closed, window }).await?;
    let none = p.t("No ideas are waiting", "Nenhuma ideia esperando");
    let next = p.t(
        "Add one above. When its time comes, one click makes it a task.",
        "Anote uma acima. Na hora certa, um clique a transforma em tarefa.",
    );
    let body = html! {
        (tabs(&p, "show", [("", p.t("Open", "Abertos"), 0), ("all", p.t("All", "Todos"), 0)]))
        @if all.items.is_empty() { (empty(Icon::Backlog, none, html! { p { (next) } })) }
        @for alike in all.items.chunk_by(|a, b| a.stage == b.stage) {
            (Section::new(&p.word_for(alike[0].stage))
                .rows(alike.iter().map(|item| item_row(&p, item))))
        }
        (pager(&p, all.next_cursor.as_deref()))
    };
    let title = p.t("New idea", "Nova ideia");
    let fields = terms(&p, argument!(CreateBacklogItem, title), None);
    let create = p.form::<CreateBacklogItem>(title).adding().dialog(title, fields);
    Ok(Screen::new("Backlog", body).with_actions(create))
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let item = p.get(GetBacklogItem { item_id: p.id().into() }).await?;
    let side = facts([
        (p.word("stage"), chip(&p, item.stage)),
        (p.word("priority"), chip(&p, item.priority)),
        (p.t("By", "Por"), who(&item.created_by)),
        (p.word("created"), when(&p, item.created_at)),
        ("Id", short_id(item.id)),
    ]);
    let fields = terms(&p, argument!(UpdateBacklogItem, title), Some(&item));
    let edit = p
        .form::<UpdateBacklogItem>(p.t("Edit", "Editar"))
        .with(argument!(BacklogTarget, item_id), item.id)
        .editing(argument!(BacklogTarget, expected_version), item.version)
        .dialog(p.t("Edit the idea", "Editar a ideia"), fields);
    let actions = html! { (actions(&p, &item)) @if OPEN_STAGES.contains(&item.stage) { (edit) } };
    let body = record(&item.title, markdown(&item.description), side);
    Ok(Screen::of_record(&item.title, body).with_actions(actions))
}
