use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::task::PRIORITIES;
use crate::{
    outcome::{Result, shown},
    render::{self, ago, id, items, label, line},
    session::Session,
};

#[derive(Subcommand)]
pub enum Backlog {
    /// Note an idea for later
    Add {
        title: String,
        #[command(flatten)]
        terms: Terms,
    },
    /// List what is ready, and then the ideas
    List {
        /// Also what was promoted or archived
        #[arg(long)]
        all: bool,
    },
    /// Change an item
    Edit {
        item: String,
        #[arg(long)]
        title: Option<String>,
        #[command(flatten)]
        terms: Terms,
    },
    /// Make a task of an item
    Promote { item: String },
    /// Put away an item that will not be done
    Archive { item: String },
    /// Delete an archived item
    Delete { item: String },
}

#[derive(Args)]
pub struct Terms {
    #[arg(long, short, allow_hyphen_values = true)]
    description: Option<String>,
    #[arg(long, short, value_parser = PRIORITIES)]
    priority: Option<String>,
    #[arg(long, value_parser = ["idea", "ready"])]
    stage: Option<String>,
}

impl Terms {
    fn arguments(self, item: Option<String>, title: Option<String>) -> Value {
        json!({ "itemId": item, "title": title, "description": self.description, "priority": self.priority, "stage": self.stage })
    }
}

impl Backlog {
    pub async fn run(self, session: &Session) -> Result {
        match self {
            Self::Add { title, terms } => {
                session
                    .change("Noted", "create_backlog_item", terms.arguments(None, Some(title)))
                    .await
            }
            Self::Edit { item, title, terms } => {
                session
                    .change("Edited", "update_backlog_item", terms.arguments(Some(item), title))
                    .await
            }
            Self::Archive { item } => {
                session.change("Archived", "archive_backlog_item", json!({ "itemId": item })).await
            }
            Self::List { all } => {
                let found = session.call("get_backlog", json!({ "includeClosed": all })).await?;
                let rows = items(&found).iter().map(|it| {
                    [
                        id(&it["id"]),
                        render::status(&it["stage"]),
                        line(&it["priority"]),
                        line(&it["title"]),
                        ago(&it["createdAt"]),
                    ]
                });
                let text = render::table_or(
                    ["ID", "STAGE", "PRIORITY", "TITLE", "ADDED"],
                    rows,
                    "The backlog is empty. Note an idea with `malote backlog add`.",
                );
                shown(found, text)
            }
            Self::Promote { item } => {
                let promoted =
                    session.call("promote_backlog_item", json!({ "itemId": item })).await?;
                let text = format!("Made task {}", label(&promoted["task"]));
                shown(promoted, text)
            }
            Self::Delete { item } => {
                let deleted =
                    session.call("delete_backlog_item", json!({ "itemId": item })).await?;
                let text = format!("Deleted {}", id(&deleted["itemId"]));
                shown(deleted, text)
            }
        }
    }
}
