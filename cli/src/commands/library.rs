use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use crate::{
    input,
    outcome::{Result, shown},
    render::{self, BOLD, DIM, ago, id, items, label, line, paint, paragraph, who},
    second_id,
    session::Session,
};

#[derive(Subcommand)]
pub enum Library {
    /// Add a document
    Add {
        title: String,
        #[arg(long, default_value = "note", value_parser = ["note", "specification", "research", "reference", "artifact"])]
        kind: String,
        #[command(flatten)]
        writ: Writ,
    },
    /// Give a document a new revision, with its whole text
    Revise {
        item: String,
        #[arg(long)]
        title: Option<String>,
        #[command(flatten)]
        writ: Writ,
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
        #[arg(value_parser = ["supports", "contradicts", "supersedes", "required_input", "produced_output", "related"])]
        relation: String,
        #[arg(value_parser = ["content", "task", "checkpoint", "decision", "blocker"])]
        kind: String,
        target: String,
    },
    /// Take a relation back
    Unrelate { relation: String },
    /// Find documents that may no longer hold
    Check,
}

#[derive(Args)]
pub struct Writ {
    /// Its text
    #[arg(allow_hyphen_values = true, value_parser = crate::arguments::prose, required_unless_present = "file", conflicts_with = "file")]
    text: Option<String>,
    /// Take its text from this file, or from standard input for -
    #[arg(long, short)]
    file: Option<PathBuf>,
    /// Where it comes from, if it is not your own word
    #[arg(long)]
    url: Option<String>,
    #[arg(long, default_value = "current", value_parser = ["current", "needs_review", "outdated"])]
    validity: String,
}

impl Writ {
    fn arguments(
        self,
        item: Option<String>,
        title: Option<String>,
        kind: Option<String>,
    ) -> Result<Value> {
        let ending = self
            .file
            .as_deref()
            .and_then(Path::extension)
            .map(|ending| ending.to_ascii_lowercase());
        let format =
            ending.filter(|ending| ending == "md" || ending == "markdown").map(|_| "markdown");
        let body = self.file.as_deref().map(input::read_text).transpose()?.or(self.text);
        let source = if self.url.is_some() { "external_reference" } else { "human_directive" };
        Ok(
            json!({ "itemId": item, "title": title, "kind": kind, "body": body, "format": format, "sourceKind": source, "sourceUrl": self.url, "declaredValidity": self.validity }),
        )
    }
}

impl Library {
    pub async fn run(self, session: &Session) -> Result {
        if let Self::Revise { writ, .. } = &self {
            second_id::Kind::Document.refuse_as_words(session, writ.text.as_deref()).await?;
        }
        let get = async |item: String| session.call("get_content", json!({ "itemId": item })).await;
        let (result, text): (_, fn(&Value) -> String) = match self {
            Self::Archive { item } => {
                return session
                    .change("Archived", "archive_content", json!({ "itemId": item }))
                    .await;
            }
            Self::Restore { item } => {
                return session
                    .change("Restored", "restore_content", json!({ "itemId": item }))
                    .await;
            }
            Self::Add { title, kind, writ } => (
                session
                    .call("create_content", writ.arguments(None, Some(title), Some(kind))?)
                    .await?,
                |entry| format!("Added {}", label(&entry["item"])),
            ),
            Self::Revise { item, title, writ } => (
                session.call("revise_content", writ.arguments(Some(item), title, None)?).await?,
                |entry| {
                    format!(
                        "Wrote revision {} of {}",
                        entry["revision"]["revision"],
                        label(&entry["item"])
                    )
                },
            ),
            Self::List { all } => {
                (session.call("list_content", json!({ "includeArchived": all })).await?, table)
            }
            Self::Show { item } => (get(item).await?, describe),
            Self::Print { item, revision } => {
                let document = get(item).await?;
                let arguments = json!({ "revisionId": revision.map_or(document["revision"]["id"].clone(), Value::from) });
                (session.call("get_content_revision", arguments).await?, |revision| {
                    render::keeping_lines(revision["body"].as_str().unwrap_or_default())
                })
            }
            Self::Relate { item, relation, kind, target } => {
                let arguments = json!({ "sourceRevisionId": get(item).await?["revision"]["id"], "kind": relation, "targetType": kind, "targetId": target });
                (session.call("add_content_relation", arguments).await?, |added| {
                    format!("Added {}", relation_line(added))
                })
            }
            Self::Unrelate { relation } => (
                session.call("remove_content_relation", json!({ "relationId": relation })).await?,
                |removed| format!("Removed {}", relation_line(removed)),
            ),
            Self::Check => (session.call("detect_stale_content", json!({})).await?, findings),
        };
        let text = text(&result);
        shown(result, text)
    }
}

fn table(entries: &Value) -> String {
    let row = |entry: &Value| {
        let item = &entry["item"];
        let revision = &entry["revision"];
        let status = if item["status"] == "archived" {
            &item["status"]
        } else {
            &revision["declaredValidity"]
        };
        [
            id(&item["id"]),
            line(&item["kind"]),
            render::status(status),
            line(&item["title"]),
            line(&revision["revision"]),
            ago(&item["updatedAt"]),
        ]
    };
    render::table_or(
        ["ID", "KIND", "STATUS", "TITLE", "REVISION", "CHANGED"],
        items(entries).iter().map(row),
        "The library is empty. Add a document with `malote library add`.",
    )
}

fn relation_line(relation: &Value) -> String {
    format!(
        "{} {} {} {}",
        id(&relation["id"]),
        line(&relation["kind"]),
        line(&relation["targetType"]),
        id(&relation["targetId"])
    )
}

fn describe(document: &Value) -> String {
    let item = &document["item"];
    let current = &document["revision"];
    let revision = |it: &Value| {
        format!(
            "  {} {} by {}, {}\n",
            id(&it["id"]),
            it["revision"],
            who(&it["createdBy"], &it["device"]),
            ago(&it["createdAt"])
        )
    };
    let sections = render::sections([
        ("Source", paragraph(&current["sourceLabel"]) + &paragraph(&current["sourceUrl"])),
        ("Revisions", items(&document["revisions"]).iter().rev().map(revision).collect()),
        (
            "Relations",
            items(&document["relations"])
                .iter()
                .map(|it| format!("  {}\n", relation_line(it)))
                .collect(),
        ),
    ]);
    let facts = format!(
        "{}, {}, {}",
        line(&item["kind"]),
        render::status(&item["status"]),
        render::status(&current["declaredValidity"])
    );
    format!(
        "{} {}\n{facts}\n\n{}{sections}",
        id(&item["id"]),
        paint(BOLD, line(&item["title"])),
        paragraph(&current["body"])
    )
}

fn findings(report: &Value) -> String {
    let finding = |it: &Value| {
        let other = Some(&it["relatedEntity"])
            .filter(|other| !other.is_null())
            .map(|other| format!(" ({})", label(other)))
            .unwrap_or_default();
        format!(
            "{} {} {}\n  {}{other} {}\n",
            render::status(&it["severity"]),
            id(&it["itemId"]),
            line(&it["itemTitle"]),
            line(&it["explanation"]),
            paint(DIM, line(&it["suggestedAction"]))
        )
    };
    render::or(
        items(&report["items"]).iter().map(finding).collect(),
        "Nothing in the library looks stale.",
    )
}
