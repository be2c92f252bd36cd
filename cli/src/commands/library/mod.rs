mod show;

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use malote_api::{
    graph::DetectStaleContent,
    input::Id,
    library::{
        ArchiveContent, ContentFormat, ContentTarget, CreateContent, GetContent,
        GetContentRevision, ItemKind, ListContent, RestoreContent, ReviseContent, RevisionText,
        SourceKind, Validity,
        relations::{AddContentRelation, RelationKind, RemoveContentRelation, TargetType},
    },
};

use crate::{
    arguments::{Choices, one_of, prose},
    input,
    outcome::{Result, shown},
    render::{self, Titled},
    second_id::RecordKind,
    session::Session,
};

const KINDS: Choices<ItemKind> = &[
    ("note", ItemKind::Note),
    ("specification", ItemKind::Specification),
    ("research", ItemKind::Research),
    ("reference", ItemKind::Reference),
    ("artifact", ItemKind::Artifact),
];
const RELATIONS: Choices<RelationKind> = &[
    ("supports", RelationKind::Supports),
    ("contradicts", RelationKind::Contradicts),
    ("supersedes", RelationKind::Supersedes),
    ("required_input", RelationKind::RequiredInput),
    ("produced_output", RelationKind::ProducedOutput),
    ("related", RelationKind::Related),
];
const TARGETS: Choices<TargetType> = &[
    ("content", TargetType::Content),
    ("task", TargetType::Task),
    ("checkpoint", TargetType::Checkpoint),
    ("decision", TargetType::Decision),
    ("blocker", TargetType::Blocker),
];
const VALIDITIES: Choices<Validity> = &[
    ("current", Validity::Current),
    ("needs_review", Validity::NeedsReview),
    ("outdated", Validity::Outdated),
];

#[derive(Subcommand)]
pub enum LibraryCommand {
    /// Add a document
    Add {
        title: String,
        #[arg(long, default_value = "note", value_parser = one_of(KINDS))]
        kind: ItemKind,
        #[command(flatten)]
        revision: RevisionFlags,
    },
    /// Give a document a new revision, with its whole text
    Revise {
        item: String,
        #[arg(long)]
        title: Option<String>,
        #[command(flatten)]
        revision: RevisionFlags,
    },
    /// List the documents, the last changed first
    List {
        /// Also those that are archived
        #[arg(long)]
        all: bool,
    },
    /// Show a document, with its revisions and relations
    Show { item: String },
    /// Print only a document's text
    Print {
        item: String,
        /// The id of an earlier revision
        #[arg(long)]
        revision: Option<String>,
    },
    /// Put a document away; tasks that require it then wait
    Archive { item: String },
    /// Bring an archived document back
    Restore { item: String },
    /// Relate a document to another record, as in `relate ITEM supports decision ID`
    Relate {
        item: String,
        #[arg(value_parser = one_of(RELATIONS))]
        relation: RelationKind,
        #[arg(value_parser = one_of(TARGETS))]
        kind: TargetType,
        target: String,
    },
    /// Take a relation back
    Unrelate { relation: String },
    /// Find documents that may no longer hold
    Check,
}

#[derive(Args)]
pub struct RevisionFlags {
    /// Its text
    #[arg(allow_hyphen_values = true, value_parser = prose)]
    #[arg(required_unless_present = "file", conflicts_with = "file")]
    text: Option<String>,
    /// Take its text from this file, or from standard input for -
    #[arg(long, short)]
    file: Option<PathBuf>,
    /// Where it comes from, if it is not your own word
    #[arg(long)]
    url: Option<String>,
    #[arg(long, default_value = "current", value_parser = one_of(VALIDITIES))]
    validity: Validity,
}

impl RevisionFlags {
    fn read(self) -> Result<RevisionText> {
        let ending =
            self.file.as_deref().and_then(Path::extension).map(|it| it.to_ascii_lowercase());
        let is_markdown = ending.is_some_and(|ending| ending == "md" || ending == "markdown");
        let body = self.file.as_deref().map(input::read_text).transpose()?.or(self.text);
        Ok(RevisionText {
            body: body.unwrap_or_default(),
            source_kind: match self.url {
                Some(_) => SourceKind::ExternalReference,
                None => SourceKind::HumanDirective,
            },
            format: is_markdown.then_some(ContentFormat::Markdown),
            source_label: None,
            source_url: self.url,
            declared_validity: self.validity,
        })
    }
}

impl LibraryCommand {
    pub async fn run(self, session: &Session) -> Result {
        let get = async |item: String| session.call(&GetContent { item_id: item.into() }).await;
        let target = |item: String| ContentTarget { item_id: item.into(), expected_version: None };
        match self {
            Self::Archive { item } => {
                session.change("Archived", &ArchiveContent(target(item))).await
            }
            Self::Restore { item } => {
                session.change("Restored", &RestoreContent(target(item))).await
            }
            Self::Add { title, kind, revision } => {
                let added =
                    session.call(&CreateContent { title, kind, writ: revision.read()? }).await?;
                shown(added.json, format!("Added {}", added.value.item.label()))
            }
            Self::Revise { item, title, revision } => {
                RecordKind::Document.refuse_as_words(session, revision.text.as_deref()).await?;
                let revise = ReviseContent { target: target(item), title, writ: revision.read()? };
                let entry = session.call(&revise).await?;
                let number = entry.revision.revision;
                let text = format!("Wrote revision {number} of {}", entry.item.label());
                shown(entry.json, text)
            }
            Self::List { all } => {
                let list = ListContent { include_archived: all, ..Default::default() };
                let entries = session.call(&list).await?;
                shown(entries.json, show::table(&entries.value))
            }
            Self::Show { item } => {
                let document = get(item).await?;
                shown(document.json, show::document(&document.value))
            }
            Self::Print { item, revision } => {
                let current = get(item).await?.entry.revision.id;
                let revision_id = revision.map_or(current.into(), Id::from);
                let revision = session.call(&GetContentRevision { revision_id }).await?;
                shown(revision.json, render::keeping_lines(&revision.value.content.body))
            }
            Self::Relate { item, relation, kind, target } => {
                let relate = AddContentRelation {
                    source_revision_id: get(item).await?.entry.revision.id.into(),
                    target_type: kind,
                    target_id: target.into(),
                    kind: relation,
                };
                let added = session.call(&relate).await?;
                shown(added.json, format!("Added {}", show::relation(&added.value)))
            }
            Self::Unrelate { relation } => {
                let remove = RemoveContentRelation { relation_id: relation.into() };
                let removed = session.call(&remove).await?;
                shown(removed.json, format!("Removed {}", show::relation(&removed.value)))
            }
            Self::Check => {
                let report = session.call(&DetectStaleContent {}).await?;
                shown(report.json, show::findings(&report.value))
            }
        }
    }
}
