//! The library's documents, as a person reads them.

use malote_api::{
    graph::{StaleItem, StaleReport},
    library::{LibraryDocument, LibraryEntry, Revision, relations::ContentRelation},
};

use crate::render::{
    self, DIM, Titled, ago, id, line, optional_paragraph, paint, paragraph, who, word,
};

pub fn table(entries: &[LibraryEntry]) -> String {
    let row = |LibraryEntry { item, revision }: &LibraryEntry| {
        let status = match item.is_archived() {
            true => render::status(item.status),
            false => render::status(revision.content.declared_validity),
        };
        let number = revision.revision.to_string();
        [id(item.id), word(item.kind), status, line(&item.title), number, ago(item.updated_at)]
    };
    render::table_or(
        ["ID", "KIND", "STATUS", "TITLE", "REVISION", "CHANGED"],
        entries.iter().map(row),
        "The library is empty. Add a document with `malote library add`.",
    )
}

pub fn relation(ContentRelation { link, .. }: &ContentRelation) -> String {
    format!("{} {} {} {}", id(link.id), word(link.kind), word(link.target_type), id(link.target_id))
}

pub fn document(document: &LibraryDocument) -> String {
    let item = &document.entry.item;
    let current = &document.entry.revision.content;
    let revision = |it: &Revision| {
        let author = who(&it.created_by, &it.device);
        format!("  {} {} by {author}, {}\n", id(it.id), it.revision, ago(it.created_at))
    };
    let source =
        optional_paragraph(&current.source_label) + &optional_paragraph(&current.source_url);
    let relations = document.relations.iter().map(|it| format!("  {}\n", relation(it)));
    let sections = render::sections([
        ("Source", source),
        ("Revisions", document.revisions.iter().rev().map(revision).collect()),
        ("Relations", relations.collect()),
    ]);
    let facts = format!(
        "{}, {}, {}",
        word(item.kind),
        render::status(item.status),
        render::status(current.declared_validity)
    );
    format!("{}\n{facts}\n\n{}{sections}", item.heading(), paragraph(&current.body))
}

pub fn findings(report: &StaleReport) -> String {
    let finding = |it: &StaleItem| {
        let other = it.related_entity.as_ref().map(|other| format!(" ({})", other.label()));
        format!(
            "{} {} {}\n  {}{} {}\n",
            render::status(it.severity),
            id(it.item_id),
            line(&it.item_title),
            line(&it.explanation),
            other.unwrap_or_default(),
            paint(DIM, line(&it.suggested_action))
        )
    };
    render::or(report.items.iter().map(finding).collect(), "Nothing in the library looks stale.")
}
