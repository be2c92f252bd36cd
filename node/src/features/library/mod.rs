//! The library: documents with immutable revisions, their relations to other records, the inputs
//! that tasks require, and lessons.

pub(crate) mod inputs;
pub(crate) mod lessons;
mod operations;
pub(crate) mod relations;

use crate::features::imports;
use malote_store::{
    Applied, Draft, Entry as LogEntry, Key, Projection, Record, RecordId, SpaceId, Timestamp, View,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(super) use operations::operations;

use super::{
    fields,
    records::{Kind, Row},
    revisions,
};
use crate::{
    OpError,
    context::{Context, ERASED},
    error::Result,
    features::retired::RetiredText,
};

const KIND: &str = "kind";
const ARCHIVED: &str = "archived";
/// The shelves, each by when its items last changed.
pub(crate) const ALL: u8 = 0;
pub(crate) const ACTIVE: u8 = 1;

pub(super) fn places(record: &Record, row: &Row) -> Vec<(u8, Vec<u8>)> {
    let shelves = [ALL].into_iter().chain((!is_archived(record)).then_some(ACTIVE));
    shelves.map(|shelf| (shelf, row.updated.order.to_bytes())).collect()
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    relations::fold(state, applied)?;
    inputs::fold(state, applied);
    lessons::fold(state, applied)
}

pub(super) fn is_archived(record: &Record) -> bool {
    record.get(ARCHIVED) == Some(true)
}

pub(super) fn describe(
    context: &Context<'_>,
    entry: &LogEntry,
    retired: RetiredText,
) -> Result<Option<String>> {
    Ok(lessons::describe(context, entry, retired)?
        .or_else(|| relations::describe(context.language, entry)))
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ItemKind {
    #[default]
    Note,
    Specification,
    Research,
    Reference,
    Artifact,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SourceKind {
    HumanDirective,
    #[default]
    AgentReport,
    ExternalReference,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Format {
    #[default]
    PlainText,
    Markdown,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Validity {
    #[default]
    Current,
    NeedsReview,
    Outdated,
}

impl Validity {
    pub fn name(self) -> &'static str {
        ["current", "needs_review", "outdated"][self as usize]
    }
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Content {
    pub body: String,
    format: Format,
    pub source_kind: SourceKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_url: Option<String>,
    pub declared_validity: Validity,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Revision {
    pub id: RecordId,
    pub item_id: RecordId,
    pub revision: u64,
    #[serde(flatten)]
    pub content: Content,
    pub created_by: String,
    pub device: String,
    pub created_at: Timestamp,
    supersedes_id: Option<RecordId>,
    /// Two for a merge.
    parent_ids: Vec<RecordId>,
    /// Whether its text was erased, or has not come yet.
    #[serde(skip)]
    pub is_missing: bool,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Item {
    pub id: RecordId,
    project_id: SpaceId,
    pub title: String,
    pub kind: ItemKind,
    /// `active` or `archived`.
    pub status: &'static str,
    pub current_revision_id: RecordId,
    pub version: u64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<imports::Mark>,
}

impl Item {
    pub fn is_archived(&self) -> bool {
        self.status == ARCHIVED
    }
}

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Entry {
    pub item: Item,
    pub revision: Revision,
}

/// Sets an item's fields.
pub(crate) fn set_item(
    view: View<'_>,
    draft: &mut Draft,
    id: RecordId,
    title: Option<String>,
    kind: Option<ItemKind>,
    is_archived: bool,
) -> Result<()> {
    let mut editor = fields::Editor::new(view, draft, Kind::Content.name(), id)?;
    editor.plain(KIND, kind);
    editor.plain(ARCHIVED, Some(is_archived));
    editor.text(fields::TITLE, title)
}

impl Content {
    /// A Markdown file of another tool.
    pub fn of_file(body: String, name: String) -> Self {
        let (format, source_kind) = (Format::Markdown, SourceKind::ExternalReference);
        Self { body, format, source_kind, source_label: Some(name), ..Self::default() }
    }
}

pub(crate) fn revision(
    context: &Context<'_>,
    revisions::Revision { origin, revised }: revisions::Revision,
) -> Result<Revision> {
    let content = context.view.read(revised.content.cast())?;
    Ok(Revision {
        id: revised.id,
        item_id: revised.document,
        revision: revised.number,
        is_missing: content.is_none(),
        content: content.unwrap_or_else(|| Content { body: ERASED.into(), ..Content::default() }),
        device: context.device_name(origin.device)?,
        created_by: origin.agent,
        created_at: origin.time,
        supersedes_id: revised.parents.first().copied(),
        parent_ids: revised.parents,
    })
}

/// None if there is no such item, or a faulty device made one with no revision.
pub(crate) fn entry(context: &Context<'_>, id: RecordId) -> Result<Option<Entry>> {
    let view = context.view;
    let Some((row, current)) = Kind::Content.row(view, id)?.zip(revisions::current(view, id)?)
    else {
        return Ok(None);
    };
    let record = view.record(id)?;
    let item = Item {
        imported: imports::mark(view, id)?,
        id,
        project_id: view.space(),
        title: fields::title(view, &record)?,
        kind: record.get(KIND).unwrap_or_default(),
        status: if is_archived(&record) { ARCHIVED } else { "active" },
        current_revision_id: current.revised.id,
        version: row.version(),
        created_at: row.created.time,
        updated_at: row.updated.time,
    };
    Ok(Some(Entry { item, revision: revision(context, current)? }))
}

fn show(context: &Context<'_>, id: RecordId) -> Result<Entry> {
    entry(context, id)?.ok_or_else(|| {
        OpError::new("not_found", format!("library item {id:.8} has no revision"), "Make it again.")
    })
}

/// Those of a shelf, the last changed first.
pub(crate) fn entries(context: &Context<'_>, shelf: u8) -> Result<Vec<Entry>> {
    let ids = Kind::Content.scan(context.view, shelf, ()).backwards().all()?;
    ids.into_iter().filter_map(|id| entry(context, id).transpose()).collect()
}
