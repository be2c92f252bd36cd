use clap::{Args, Subcommand};
use malote_api::{
    backlog::{
        ArchiveBacklogItem, BacklogStage, BacklogTarget, BacklogTerms, CreateBacklogItem,
        DeleteBacklogItem, GetBacklog, PromoteBacklogItem, UpdateBacklogItem,
    },
    tasks::contract::Priority,
};

use super::task::PRIORITIES;
use crate::{
    arguments::{Choices, one_of},
    outcome::{Result, shown},
    render::{self, Titled, ago, id, line, word},
    session::Session,
};

const STAGES: Choices<BacklogStage> =
    &[("idea", BacklogStage::Idea), ("ready", BacklogStage::Ready)];

#[derive(Subcommand)]
pub enum BacklogCommand {
    /// Note an idea for later
    Add {
        title: String,
        #[command(flatten)]
        terms: BacklogFlags,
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
        terms: BacklogFlags,
    },
    /// Make a task of an item
    Promote { item: String },
    /// Put away an item that will not be done
    Archive { item: String },
    /// Delete an archived item
    Delete { item: String },
}

#[derive(Args)]
pub struct BacklogFlags {
    #[arg(long, short, allow_hyphen_values = true)]
    description: Option<String>,
    #[arg(long, short, value_parser = one_of(PRIORITIES))]
    priority: Option<Priority>,
    #[arg(long, value_parser = one_of(STAGES))]
    stage: Option<BacklogStage>,
}

impl From<BacklogFlags> for BacklogTerms {
    fn from(BacklogFlags { description, priority, stage }: BacklogFlags) -> Self {
        Self { description, priority, stage }
    }
}

async fn list(session: &Session, include_closed: bool) -> Result {
    let found = session.call(&GetBacklog { include_closed, ..Default::default() }).await?;
    let rows = found.iter().map(|it| {
        let stage = render::status(it.stage);
        [id(it.id), stage, word(it.priority), line(&it.title), ago(it.created_at)]
    });
    let text = render::table_or(
        ["ID", "STAGE", "PRIORITY", "TITLE", "ADDED"],
        rows,
        "The backlog is empty. Note an idea with `malote backlog add`.",
    );
    shown(found.json, text)
}

impl BacklogCommand {
    pub async fn run(self, session: &Session) -> Result {
        let target = |item: String| BacklogTarget { item_id: item.into(), expected_version: None };
        match self {
            Self::Add { title, terms } => {
                session.change("Noted", &CreateBacklogItem { title, terms: terms.into() }).await
            }
            Self::Edit { item, title, terms } => {
                let edit = UpdateBacklogItem { target: target(item), title, terms: terms.into() };
                session.change("Edited", &edit).await
            }
            Self::Archive { item } => {
                session.change("Archived", &ArchiveBacklogItem(target(item))).await
            }
            Self::List { all } => list(session, all).await,
            Self::Promote { item } => {
                let promoted = session.call(&PromoteBacklogItem { item_id: item.into() }).await?;
                let task = promoted.task.as_ref().map(Titled::label).unwrap_or_default();
                shown(promoted.json, format!("Made task {task}"))
            }
            Self::Delete { item } => {
                let deleted = session.call(&DeleteBacklogItem(target(item))).await?;
                let text = format!("Deleted {}", id(deleted.item_id));
                shown(deleted.json, text)
            }
        }
    }
}
