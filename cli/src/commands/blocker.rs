use clap::{Args, Subcommand};
use malote_api::{
    Answer,
    governance::blockers::{
        AcceptBlockerRisk, BlockerChange, GetBlocker, GetBlockerTimeline, ListBlockers,
        MitigateBlocker, OpenBlocker, ReopenBlocker, ResolveBlocker,
    },
    input::Id,
};

use super::decision::{summary, with_timeline};
use crate::{
    arguments::prose,
    outcome::{Result, shown},
    render::{self, ago, id, line, optional},
    second_id::RecordKind,
    session::Session,
};

#[derive(Subcommand)]
pub enum BlockerCommand {
    /// Record something that is in the way
    #[command(visible_alias = "open")]
    Add {
        title: String,
        /// What exactly, and what would remove it [default: the title]
        #[arg(allow_hyphen_values = true, value_parser = prose)]
        body: Option<String>,
        /// The task that it holds up
        #[arg(long)]
        task: Option<String>,
        /// Who can remove it
        #[arg(long)]
        assignee: Option<String>,
    },
    /// List those that are open or mitigated
    List {
        /// Also those that are closed
        #[arg(long)]
        all: bool,
    },
    /// Show one, with all that happened to it
    Show { blocker: String },
    /// Say that it is gone
    Resolve(NotedBlocker),
    /// Say that it has a workaround; it stays listed
    Mitigate(NotedBlocker),
    /// Close it by accepting its risk
    AcceptRisk(NotedBlocker),
    /// Open it again
    Reopen(NotedBlocker),
}

#[derive(Args)]
pub struct NotedBlocker {
    blocker: String,
    /// How, or why
    #[arg(allow_hyphen_values = true, value_parser = prose)]
    note: String,
}

impl From<NotedBlocker> for BlockerChange {
    fn from(NotedBlocker { blocker, note }: NotedBlocker) -> Self {
        Self { blocker_id: blocker.into(), note, expected_version: None }
    }
}

async fn list(session: &Session, include_closed: bool) -> Result {
    let found = session.call(&ListBlockers { include_closed, ..Default::default() }).await?;
    let rows = found.iter().map(|it| {
        [
            id(it.id),
            render::status(it.status),
            line(&it.title),
            it.task_id.map(id).unwrap_or_default(),
            optional(&it.assignee),
            ago(it.created_at),
        ]
    });
    let text = render::table_or(
        ["ID", "STATUS", "TITLE", "TASK", "FOR", "OPENED"],
        rows,
        "Nothing is in the way.",
    );
    shown(found.json, text)
}

async fn show(session: &Session, blocker_id: Id) -> Result {
    let Answer { value: found, json } = session.call(&GetBlocker { blocker_id }).await?;
    let timeline = session.call(&GetBlockerTimeline { blocker_id: found.id.into() }).await?;
    with_timeline(json, summary(&found, found.status, &found.body), &timeline)
}

impl BlockerCommand {
    pub async fn run(self, session: &Session) -> Result {
        if let Self::Resolve(it) | Self::Mitigate(it) | Self::AcceptRisk(it) | Self::Reopen(it) =
            &self
        {
            RecordKind::Blocker.refuse_as_words(session, Some(&it.note)).await?;
        }
        match self {
            Self::List { all } => list(session, all).await,
            Self::Show { blocker } => show(session, blocker.into()).await,
            Self::Add { title, body, task, assignee } => {
                let open = OpenBlocker {
                    body: body.unwrap_or_else(|| title.clone()),
                    title,
                    task_id: task.map(Id::from),
                    assignee,
                    source_checkpoint_id: None,
                };
                session.change("Opened", &open).await
            }
            Self::Resolve(it) => session.change("Resolved", &ResolveBlocker(it.into())).await,
            Self::Mitigate(it) => session.change("Mitigated", &MitigateBlocker(it.into())).await,
            Self::AcceptRisk(it) => {
                session.change("Accepted the risk of", &AcceptBlockerRisk(it.into())).await
            }
            Self::Reopen(it) => session.change("Reopened", &ReopenBlocker(it.into())).await,
        }
    }
}
