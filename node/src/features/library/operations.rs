use malote_store::RecordId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    ACTIVE, ALL, ARCHIVED, Content, Entry, Format, Item, ItemKind, KIND, Revision, SourceKind,
    Validity, lessons,
    relations::{self, Relation},
    revision, show,
};
use crate::{
    OpError, Operation,
    context::{Context, Writing},
    error::{Result, check_version},
    features::{
        fields::{Editor, TITLE},
        records::{Kind, Touch},
        revisions,
    },
    fit,
    input::{Id, MAX_TITLE},
    page::{self, Window},
};

pub(crate) fn operations() -> Vec<Operation> {
    let own = [
        Operation::write("create_content", create_content, show).naming_caller("createdBy"),
        Operation::write("revise_content", revise_content, show).naming_caller("createdBy"),
        Operation::read("list_content", list_content),
        Operation::read("get_content", get_content),
        Operation::read("get_content_revision", get_content_revision),
        Operation::write("archive_content", archive_content, item),
        Operation::write("restore_content", restore_content, item),
    ];
    own.into_iter().chain(relations::operations()).chain(lessons::operations()).collect()
}

fn item(context: &Context<'_>, id: RecordId) -> Result<Item> {
    Ok(show(context, id)?.item)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Writ {
    #[schemars(extend("x-indented" = true))]
    body: String,
    /// Whose word it is. Defaults to agent_report.
    #[serde(default)]
    source_kind: SourceKind,
    format: Option<Format>,
    #[schemars(length(min = 0, max = 1000))]
    source_label: Option<String>,
    #[schemars(length(min = 0, max = 4096))]
    source_url: Option<String>,
    #[serde(default)]
    declared_validity: Validity,
}

impl Writ {
    fn content(self, format: Format) -> Content {
        let Self { body, source_kind, source_label, source_url, declared_validity, .. } = self;
        let [source_label, source_url] =
            [source_label, source_url].map(|text| text.filter(|text| !text.is_empty()));
        Content {
            body,
            format: self.format.unwrap_or(format),
            source_kind,
            source_label,
            source_url,
            declared_validity,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Target {
    item_id: Id,
    expected_version: Option<u64>,
}

impl Target {
    fn entry(&self, context: &Context<'_>) -> Result<Entry> {
        let entry = show(context, Kind::Content.find(context.view, &self.item_id, "itemId")?.id)?;
        check_version("library item", self.expected_version, entry.item.version).map(|()| entry)
    }

    fn active(&self, context: &Context<'_>) -> Result<Entry> {
        let entry = self.entry(context)?;
        if entry.item.is_archived() {
            return Err(OpError::new(
                "content_archived",
                format!("library item {:.8} is archived", entry.item.id),
                "`restore_content` brings it back.",
            ));
        }
        Ok(entry)
    }
}

/// Add a document to the project's library: a note, a specification, research or a reference.
#[derive(Deserialize, JsonSchema)]
struct CreateContent {
    #[schemars(length(max = MAX_TITLE))]
    title: String,
    #[serde(default)]
    kind: ItemKind,
    #[serde(flatten)]
    writ: Writ,
}

fn create_content(
    context: &Context<'_>,
    writing: &mut Writing,
    input: CreateContent,
) -> Result<RecordId> {
    let (id, first) = (writing.new_id(), writing.new_id());
    let mut editor = Editor::new(context.view, writing, Kind::Content.name(), id)?;
    editor.text(TITLE, Some(input.title))?;
    editor.plain(KIND, Some(input.kind));
    revisions::write(writing, id, first, &[], &input.writ.content(Format::default()));
    Kind::Content.touch(writing, id, Touch::Created);
    Ok(id)
}

/// Give a library document a new revision, with its whole body. Only the title and the format carry
/// over. The old revisions stay.
#[derive(Deserialize, JsonSchema)]
struct ReviseContent {
    #[serde(flatten)]
    target: Target,
    #[schemars(length(max = MAX_TITLE))]
    title: Option<String>,
    #[serde(flatten)]
    writ: Writ,
}

fn revise_content(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ReviseContent,
) -> Result<RecordId> {
    let (Entry { item, revision }, next) = (input.target.active(context)?, writing.new_id());
    if input.title.as_ref().is_some_and(|title| *title != item.title) {
        super::inputs::pin(context.view, writing, item.id)?;
    }
    Editor::new(context.view, writing, Kind::Content.name(), item.id)?.text(TITLE, input.title)?;
    let parent = revisions::get(context.view, revision.id)?.revised;
    revisions::write(
        writing,
        item.id,
        next,
        &[&parent],
        &input.writ.content(revision.content.format),
    );
    Kind::Content.touch(writing, item.id, Touch::Edited);
    Ok(item.id)
}

/// List the library's documents with their current revisions, the last changed first.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ListContent {
    #[serde(default)]
    include_archived: bool,
    #[serde(flatten)]
    window: Window,
}

fn list_content(context: &Context<'_>, input: ListContent) -> Result<Vec<Entry>> {
    let ids = Kind::Content
        .scan(context.view, if input.include_archived { ALL } else { ACTIVE }, ())
        .backwards()
        .values()?;
    let mut entries = input.window.list(context, ids, |id| super::entry(context, id))?;
    Ok(entries.drain(..).flatten().collect())
}

/// Get a library document, with its revisions, oldest first, and its relations.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetContent {
    item_id: Id,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Document {
    #[serde(flatten)]
    entry: Entry,
    revisions: Vec<Revision>,
    /// The older revisions that did not fit, for `get_content_revision`.
    omitted_revision_ids: Vec<RecordId>,
    relations: Vec<Relation>,
}

fn get_content(context: &Context<'_>, input: GetContent) -> Result<Document> {
    let (view, id) = (context.view, Kind::Content.find(context.view, &input.item_id, "itemId")?.id);
    let (entry, relations, mut ids) = (
        show(context, id)?,
        relations::from_item(context, id)?,
        revisions::history(view, id).all()?,
    );
    let room = context.room().saturating_sub(fit::weight_of(&(&entry, &relations, &ids)));
    let newest_first = ids.iter().rev().map(|&id| revision(context, revisions::get(view, id)?));
    let (mut revisions, _) = page::fill(newest_first, usize::MAX, room)?;
    revisions.retain(|revision| fit::weight_of(revision) <= room);
    revisions.reverse();
    ids.truncate(ids.len() - revisions.len());
    Ok(Document { entry, revisions, omitted_revision_ids: ids, relations })
}

/// Get one revision of a library document.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetContentRevision {
    revision_id: Id,
}

fn get_content_revision(context: &Context<'_>, input: GetContentRevision) -> Result<Revision> {
    revision(context, revisions::find(context.view, &input.revision_id, "revisionId")?)
}

/// Archive a library document. It leaves the lists, and stops the tasks that require it.
#[derive(Deserialize, JsonSchema)]
struct ArchiveContent(Target);

fn archive_content(
    context: &Context<'_>,
    writing: &mut Writing,
    ArchiveContent(target): ArchiveContent,
) -> Result<RecordId> {
    let id = target.active(context)?.item.id;
    Editor::new(context.view, writing, Kind::Content.name(), id)?.plain(ARCHIVED, Some(true));
    Kind::Content.touch(writing, id, Touch::Archived);
    Ok(id)
}

/// Bring an archived library document back.
#[derive(Deserialize, JsonSchema)]
struct RestoreContent(Target);

fn restore_content(
    context: &Context<'_>,
    writing: &mut Writing,
    RestoreContent(target): RestoreContent,
) -> Result<RecordId> {
    let item = target.entry(context)?.item;
    if item.is_archived() {
        Editor::new(context.view, writing, Kind::Content.name(), item.id)?
            .plain(ARCHIVED, Some(false));
        Kind::Content.touch(writing, item.id, Touch::Edited);
    }
    Ok(item.id)
}
