//! The library: documents with immutable revisions, their relations to other records, the inputs
//! that tasks require, and lessons.

pub(crate) mod inputs;
pub mod lessons;
pub mod operations;
pub mod relations;

use malote_api::{
    Code, OpError, Result,
    library::{ItemKind, ItemStatus, LibraryEntry, LibraryItem, Revision, RevisionContent},
};
use malote_store::{Applied, Draft, Entry as LogEntry, Key, Projection, Record, RecordId, View};

use crate::{
    Context,
    context::ERASED,
    fields, imports,
    items::{ItemRow, ItemType},
    retired::RetiredText,
    revisions::{self, RevisionRow},
};

const KIND: &str = "kind";
const ARCHIVED: &str = "archived";
/// The shelves, each by when its items last changed.
pub const ALL: u8 = 0;
pub const ACTIVE: u8 = 1;

pub(crate) fn places(record: &Record, row: &ItemRow) -> Vec<(u8, Vec<u8>)> {
    let shelves = [ALL].into_iter().chain((!is_archived(record)).then_some(ACTIVE));
    shelves.map(|shelf| (shelf, row.updated.order.to_bytes())).collect()
}

pub(crate) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    relations::fold(state, applied)?;
    inputs::fold(state, applied);
    lessons::fold(state, applied)
}

pub(crate) fn is_archived(record: &Record) -> bool {
    record.get(ARCHIVED) == Some(true)
}

pub fn describe(
    context: &Context<'_>,
    entry: &LogEntry,
    retired: RetiredText,
) -> Result<Option<String>> {
    Ok(lessons::describe(context, entry, retired)?
        .or_else(|| relations::describe(context.language, entry)))
}

/// Sets an item's fields.
pub fn set_item(
    view: View<'_>,
    draft: &mut Draft,
    id: RecordId,
    title: Option<String>,
    kind: Option<ItemKind>,
    is_archived: bool,
) -> Result<()> {
    let mut editor = fields::Editor::new(view, draft, ItemType::Content.name(), id)?;
    editor.plain(KIND, kind);
    editor.plain(ARCHIVED, Some(is_archived));
    editor.text(fields::TITLE, title)
}

pub fn revision(
    context: &Context<'_>,
    RevisionRow { origin, revised }: RevisionRow,
) -> Result<Revision> {
    let content = context.view.read(revised.content.cast())?;
    Ok(Revision {
        id: revised.id,
        item_id: revised.document,
        revision: revised.number,
        is_missing: content.is_none(),
        content: content.unwrap_or_else(|| RevisionContent {
            body: ERASED.into(),
            ..RevisionContent::default()
        }),
        device: context.device_name(origin.device)?,
        created_by: origin.agent,
        created_at: origin.time,
        supersedes_id: revised.parents.first().copied(),
        parent_ids: revised.parents,
    })
}

/// None if there is no such item, or a faulty device made one with no revision.
pub fn entry(context: &Context<'_>, id: RecordId) -> Result<Option<LibraryEntry>> {
    let view = context.view;
    let Some((row, current)) = ItemType::Content.row(view, id)?.zip(revisions::current(view, id)?)
    else {
        return Ok(None);
    };
    let record = view.record(id)?;
    let item = LibraryItem {
        imported: imports::mark(view, id)?,
        id,
        project_id: view.space(),
        title: fields::title(view, &record)?,
        kind: record.get(KIND).unwrap_or_default(),
        status: if is_archived(&record) { ItemStatus::Archived } else { ItemStatus::Active },
        current_revision_id: current.revised.id,
        version: row.version(),
        created_at: row.created.time,
        updated_at: row.updated.time,
    };
    Ok(Some(LibraryEntry { item, revision: revision(context, current)? }))
}

pub fn show(context: &Context<'_>, id: RecordId) -> Result<LibraryEntry> {
    entry(context, id)?.ok_or_else(|| {
        OpError::new(
            Code::NotFound,
            format!("library item {id:.8} has no revision"),
            "Make it again.",
        )
    })
}

/// Those of a shelf, the last changed first.
pub fn entries(context: &Context<'_>, shelf: u8) -> Result<Vec<LibraryEntry>> {
    let ids = ItemType::Content.scan(context.view, shelf, ()).backwards().all()?;
    ids.into_iter().filter_map(|id| entry(context, id).transpose()).collect()
}
