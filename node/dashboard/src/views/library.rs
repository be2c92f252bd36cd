//! The library's list of documents, and the fields of one.

use malote_api::library::{
    ContentFormat, CreateContent, ItemKind, LibraryEntry, LibraryItem, ListContent, ReviseContent,
    Revision, RevisionText, SourceKind, Validity,
};
use strum::VariantArray;

use super::prelude::*;

/// The first is the one that a new document gets.
const FORMATS: [ContentFormat; 2] = [ContentFormat::Markdown, ContentFormat::PlainText];

/// Of a new document, or of a new revision of `current`.
pub(super) fn fields(p: &Page, current: Option<&LibraryEntry>) -> Markup {
    let title = match current {
        Some(_) => argument!(ReviseContent, title),
        None => argument!(CreateContent, title),
    };
    let content = current.map(|entry| &entry.revision.content);
    let kinds = p.choices(ItemKind::VARIANTS);
    let formats = p.choices(&FORMATS);
    let validities = p.choices(Validity::VARIANTS);
    let sources = p.choices(SourceKind::VARIANTS);
    let validity = p.t("Validity", "Validade");
    let whose = p.t("Whose word", "Palavra de quem");
    let address = p.t("Its address", "Endereço da fonte");
    html! {
        (FormField::line(title, p.word("title"))
            .value(current.map_or("", |entry| &entry.item.title))
            .required())
        (FormField::text(argument!(RevisionText, body), p.t("Text", "Texto"), 14)
            .value(content.map_or("", |it| &it.body))
            .required())
        .pair {
            @if current.is_none() {
                (FormField::choice(argument!(CreateContent, kind), p.t("Kind", "Tipo"), kinds))
            }
            (FormField::choice(argument!(RevisionText, format), p.t("Format", "Formato"), formats)
                .chosen(content.map(|it| it.format)))
            (FormField::choice(argument!(RevisionText, declared_validity), validity, validities)
                .chosen(content.map(|it| it.declared_validity)))
            (FormField::choice(argument!(RevisionText, source_kind), whose, sources)
                .chosen(content.map(|it| it.source_kind)))
        }
        .pair {
            (FormField::line(argument!(RevisionText, source_label), p.t("Source", "Fonte"))
                .value(content.map_or("", |it| it.source_label.or_empty())))
            (FormField::line(argument!(RevisionText, source_url), address)
                .value(content.map_or("", |it| it.source_url.or_empty())))
        }
    }
}

pub(super) fn marks(p: &Page, item: &LibraryItem, revision: &Revision) -> Markup {
    let validity = revision.content.declared_validity;
    html! {
        @if item.is_archived() { (chip(p, item.status)) }
        @if validity != Validity::Current { (chip(p, validity)) }
        (chip(p, item.kind))
    }
}

fn document_row(p: &Page, LibraryEntry { item, revision }: &LibraryEntry) -> Markup {
    let number = revision.revision;
    let below = html! {
        (who_on(&revision.created_by, &revision.device))
        span { (say!(p.language, "revision {number}", "revisão {number}")) }
    };
    let end = html! { (marks(p, item, revision)) (when(p, item.updated_at)) };
    row(item.id, Icon::Document, link_to(p, RecordKind::Content, item.id, &item.title), below, end)
}

pub(super) async fn list(p: Arc<Page>) -> Result<Screen> {
    let include_archived = p.param("show").is_some();
    let all = p.get_window(|window| ListContent { include_archived, window }).await?;
    let filters = [
        ("", p.t("In use", "Em uso"), 0),
        ("all", p.t("With the archived", "Com os arquivados"), 0),
    ];
    let none = p.t("The library is empty", "A biblioteca está vazia");
    let next = p.t(
        "Add a specification, some research or a note above. A task can require it, and every \
         revision is kept.",
        "Adicione acima uma especificação, pesquisa ou nota. Uma tarefa pode exigi-la, e toda \
         revisão fica guardada.",
    );
    let body = html! {
        (tabs(&p, "show", filters))
        @if all.items.is_empty() { (empty(Icon::Document, none, html! { p { (next) } })) }
        @else { ul.rows { @for entry in &all.items { (document_row(&p, entry)) } } }
        (pager(&p, all.next_cursor.as_deref()))
    };
    let title = p.t("New document", "Novo documento");
    let create = p
        .form::<CreateContent>(title)
        .adding()
        .then_open(p.url("/library/{id}"))
        .dialog(title, fields(&p, None));
    Ok(Screen::new(p.t("Library", "Biblioteca"), body).with_actions(create))
}
