//! Making, revising, archiving and reading documents.

use malote_api::{
    Code, OpError, Result,
    error::check_version,
    hint,
    library::{
        ArchiveContent, ContentFormat, ContentTarget, CreateContent, GetContent,
        GetContentRevision, LibraryDocument, LibraryEntry, LibraryItem, ListContent,
        RestoreContent, ReviseContent, Revision,
    },
    page,
};
use malote_base::fit;
use malote_store::RecordId;

use super::{ACTIVE, ALL, ARCHIVED, KIND, inputs, relations, revision, show};
use crate::{
    Context, Writing,
    fields::{Editor, TITLE},
    items::{ItemType, Touch},
    revisions,
};

pub fn item(context: &Context<'_>, id: RecordId) -> Result<LibraryItem> {
    Ok(show(context, id)?.item)
}

fn targeted_entry(context: &Context<'_>, target: &ContentTarget) -> Result<LibraryEntry> {
    let entry = show(context, ItemType::Content.find(context.view, &target.item_id, "itemId")?.id)?;
    check_version("library item", target.expected_version, entry.item.version).map(|()| entry)
}

fn active_entry(context: &Context<'_>, target: &ContentTarget) -> Result<LibraryEntry> {
    let entry = targeted_entry(context, target)?;
    if entry.item.is_archived() {
        return Err(OpError::new(
            Code::ContentArchived,
            format!("library item {:.8} is archived", entry.item.id),
            hint!("{} brings it back.", RestoreContent),
        ));
    }
    Ok(entry)
}

pub fn create_content(
    context: &Context<'_>,
    writing: &mut Writing,
    input: CreateContent,
) -> Result<RecordId> {
    let id = writing.new_id();
    let first = writing.new_id();
    let mut editor = Editor::new(context.view, writing, ItemType::Content.name(), id)?;
    editor.text(TITLE, Some(input.title))?;
    editor.plain(KIND, Some(input.kind));
    revisions::write(writing, id, first, &[], &input.writ.content(ContentFormat::default()));
    ItemType::Content.touch(writing, id, Touch::Created);
    Ok(id)
}

pub fn revise_content(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ReviseContent,
) -> Result<RecordId> {
    let LibraryEntry { item, revision } = active_entry(context, &input.target)?;
    let next = writing.new_id();
    if input.title.as_ref().is_some_and(|title| *title != item.title) {
        inputs::pin(context.view, writing, item.id)?;
    }
    Editor::new(context.view, writing, ItemType::Content.name(), item.id)?
        .text(TITLE, input.title)?;
    let parent = revisions::get(context.view, revision.id)?.revised;
    revisions::write(
        writing,
        item.id,
        next,
        &[&parent],
        &input.writ.content(revision.content.format),
    );
    ItemType::Content.touch(writing, item.id, Touch::Edited);
    Ok(item.id)
}

pub fn list_content(context: &Context<'_>, input: ListContent) -> Result<Vec<LibraryEntry>> {
    let ids = ItemType::Content
        .scan(context.view, if input.include_archived { ALL } else { ACTIVE }, ())
        .backwards()
        .values()?;
    let mut entries = input.window.list(context, ids, |id| super::entry(context, id))?;
    Ok(entries.drain(..).flatten().collect())
}

pub fn get_content(context: &Context<'_>, input: GetContent) -> Result<LibraryDocument> {
    let view = context.view;
    let id = ItemType::Content.find(context.view, &input.item_id, "itemId")?.id;
    let entry = show(context, id)?;
    let relations = relations::from_item(context, id)?;
    let mut ids = revisions::history(view, id).all()?;
    let room = context.room().saturating_sub(fit::weight_of(&(&entry, &relations, &ids)));
    let newest_first = ids.iter().rev().map(|&id| revision(context, revisions::get(view, id)?));
    let (mut revisions, _) = page::fill(newest_first, usize::MAX, room)?;
    revisions.retain(|revision| fit::weight_of(revision) <= room);
    revisions.reverse();
    ids.truncate(ids.len() - revisions.len());
    Ok(LibraryDocument { entry, revisions, omitted_revision_ids: ids, relations })
}

pub fn get_content_revision(context: &Context<'_>, input: GetContentRevision) -> Result<Revision> {
    revision(context, revisions::find(context.view, &input.revision_id, "revisionId")?)
}

pub fn archive_content(
    context: &Context<'_>,
    writing: &mut Writing,
    ArchiveContent(target): ArchiveContent,
) -> Result<RecordId> {
    let id = active_entry(context, &target)?.item.id;
    Editor::new(context.view, writing, ItemType::Content.name(), id)?.plain(ARCHIVED, Some(true));
    ItemType::Content.touch(writing, id, Touch::Archived);
    Ok(id)
}

pub fn restore_content(
    context: &Context<'_>,
    writing: &mut Writing,
    RestoreContent(target): RestoreContent,
) -> Result<RecordId> {
    let item = targeted_entry(context, &target)?.item;
    if item.is_archived() {
        Editor::new(context.view, writing, ItemType::Content.name(), item.id)?
            .plain(ARCHIVED, Some(false));
        ItemType::Content.touch(writing, item.id, Touch::Edited);
    }
    Ok(item.id)
}
