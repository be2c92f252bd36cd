//! Documents and their revisions.

pub mod lessons;
pub mod relations;

use malote_store::{RecordId, SpaceId, Timestamp};
use relations::ContentRelation;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::{
    Op,
    imports::ImportMark,
    input::{Id, MAX_TITLE},
    page::Window,
    words::words,
};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema, VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    #[default]
    Note,
    Specification,
    Research,
    Reference,
    Artifact,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema, VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum SourceKind {
    HumanDirective,
    #[default]
    AgentReport,
    ExternalReference,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ContentFormat {
    #[default]
    PlainText,
    Markdown,
}

words! {
    #[derive(Default, VariantArray)]
    pub enum Validity {
        #[default]
        Current,
        NeedsReview,
        Outdated,
    }
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct RevisionContent {
    pub body: String,
    pub format: ContentFormat,
    pub source_kind: SourceKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_url: Option<String>,
    pub declared_validity: Validity,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Revision {
    pub id: RecordId,
    pub item_id: RecordId,
    pub revision: u64,
    #[serde(flatten)]
    pub content: RevisionContent,
    pub created_by: String,
    pub device: String,
    pub created_at: Timestamp,
    pub supersedes_id: Option<RecordId>,
    /// Two for a merge.
    pub parent_ids: Vec<RecordId>,
    /// Whether its text was erased, or has not come yet.
    #[serde(skip)]
    pub is_missing: bool,
}

words! {
    pub enum ItemStatus {
        Active,
        Archived,
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LibraryItem {
    pub id: RecordId,
    pub project_id: SpaceId,
    pub title: String,
    pub kind: ItemKind,
    pub status: ItemStatus,
    pub current_revision_id: RecordId,
    pub version: u64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<ImportMark>,
}

impl LibraryItem {
    pub fn is_archived(&self) -> bool {
        self.status == ItemStatus::Archived
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct LibraryEntry {
    pub item: LibraryItem,
    pub revision: Revision,
}

impl RevisionContent {
    /// A Markdown file of another tool.
    pub fn of_file(body: String, name: String) -> Self {
        let format = ContentFormat::Markdown;
        let source_kind = SourceKind::ExternalReference;
        Self { body, format, source_kind, source_label: Some(name), ..Self::default() }
    }
}

words! {
    pub enum InputStatus {
        Available,
        Archived,
        Missing,
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RequiredInput {
    /// Null while no document has the title.
    pub item_id: Option<RecordId>,
    pub title: String,
    pub status: InputStatus,
    #[serde(skip)]
    pub entry: Option<LibraryEntry>,
}

impl RequiredInput {
    pub fn is_available(&self) -> bool {
        self.status == InputStatus::Available
    }
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RevisionText {
    #[schemars(extend("x-indented" = true))]
    pub body: String,
    /// Whose word it is. Defaults to agent_report.
    #[serde(default)]
    pub source_kind: SourceKind,
    pub format: Option<ContentFormat>,
    #[schemars(length(min = 0, max = 1000))]
    pub source_label: Option<String>,
    #[schemars(length(min = 0, max = 4096))]
    pub source_url: Option<String>,
    #[serde(default)]
    pub declared_validity: Validity,
}

impl RevisionText {
    pub fn content(self, format: ContentFormat) -> RevisionContent {
        let Self { body, source_kind, source_label, source_url, declared_validity, .. } = self;
        let [source_label, source_url] =
            [source_label, source_url].map(|text| text.filter(|text| !text.is_empty()));
        RevisionContent {
            body,
            format: self.format.unwrap_or(format),
            source_kind,
            source_label,
            source_url,
            declared_validity,
        }
    }
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContentTarget {
    pub item_id: Id,
    pub expected_version: Option<u64>,
}

/// Add a document to the project's library: a note, a specification, research or a reference.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct CreateContent {
    #[schemars(length(max = MAX_TITLE))]
    pub title: String,
    #[serde(default)]
    pub kind: ItemKind,
    #[serde(flatten)]
    pub writ: RevisionText,
}

impl Op for CreateContent {
    const NAME: &str = "create_content";
    type Output = LibraryEntry;
}

/// Give a library document a new revision, with its whole body. Only the title and the format carry
/// over. The old revisions stay.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ReviseContent {
    #[serde(flatten)]
    pub target: ContentTarget,
    #[schemars(length(max = MAX_TITLE))]
    pub title: Option<String>,
    #[serde(flatten)]
    pub writ: RevisionText,
}

impl Op for ReviseContent {
    const NAME: &str = "revise_content";
    type Output = LibraryEntry;
}

/// List the library's documents with their current revisions, the last changed first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListContent {
    #[serde(default)]
    pub include_archived: bool,
    #[serde(flatten)]
    pub window: Window,
}

impl Op for ListContent {
    const NAME: &str = "list_content";
    type Output = Vec<LibraryEntry>;
}

/// Get a library document, with its revisions, oldest first, and its relations.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetContent {
    pub item_id: Id,
}

impl Op for GetContent {
    const NAME: &str = "get_content";
    type Output = LibraryDocument;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LibraryDocument {
    #[serde(flatten)]
    pub entry: LibraryEntry,
    pub revisions: Vec<Revision>,
    /// The older revisions that did not fit, for `get_content_revision`.
    pub omitted_revision_ids: Vec<RecordId>,
    pub relations: Vec<ContentRelation>,
}

/// Get one revision of a library document.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetContentRevision {
    pub revision_id: Id,
}

impl Op for GetContentRevision {
    const NAME: &str = "get_content_revision";
    type Output = Revision;
}

/// Archive a library document. It leaves the lists, and stops the tasks that require it.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ArchiveContent(pub ContentTarget);

impl Op for ArchiveContent {
    const NAME: &str = "archive_content";
    type Output = LibraryItem;
}

/// Bring an archived library document back.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct RestoreContent(pub ContentTarget);

impl Op for RestoreContent {
    const NAME: &str = "restore_content";
    type Output = LibraryItem;
}
