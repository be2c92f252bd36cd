//! The projects that were deleted, until they are purged.

use malote_api::projects::{ListTrash, RestoreProject, TrashedProject};

use super::prelude::*;

fn trashed_row(p: &Page, project: &TrashedProject) -> Markup {
    let unseen = project.unseen_entries;
    let warning = say!(
        p.language,
        "Entries that the deletion had not seen: {unseen}",
        "Entradas que a exclusão não viu: {unseen}",
    );
    let below = html! {
        span { (p.t("Deleted ", "Excluído ")) (when(p, project.deleted_at)) }
        span { (p.t("Gone for good ", "Some de vez ")) (when(p, project.purge_at)) }
        @if unseen > 0 { " " span.chip.warn { (warning) } }
    };
    let restore = p
        .form::<RestoreProject>(p.t("Restore", "Restaurar"))
        .with(argument!(RestoreProject, project_id), project.id)
        .then_open("/p/{id}".into());
    let restore = html! { @if project.restorable { (restore.button()) } };
    row(project.id, Icon::Trash, html! { (project.name) }, below, restore)
}

pub(super) async fn list(p: Arc<Page>) -> Result<Screen> {
    let all = p.get(ListTrash { paging: p.paging() }).await?;
    let none = p.t("The trash is empty", "A lixeira está vazia");
    let next = p.t(
        "A project that you delete in its settings waits here for 30 days.",
        "Um projeto excluído nos seus ajustes espera aqui por 30 dias.",
    );
    let body = html! {
        @if all.items.is_empty() { (empty(Icon::Trash, none, html! { p { (next) } })) }
        @else {
            ul.rows { @for project in &all.items { (trashed_row(&p, project)) } }
            (pager(&p, all.next_cursor.as_deref()))
        }
    };
    Ok(Screen::new(p.t("Trash", "Lixeira"), body))
}
