use clap::{Args, Subcommand};
use serde_json::json;

use super::decision::with_timeline;
use crate::{
    arguments::prose,
    outcome::{Result, shown},
    render::{self, ago, id, items, line},
    second_id,
    session::Session,
};

#[derive(Subcommand)]
pub enum Blocker {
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
    Resolve(Noted),
    /// Say that it has a workaround; it stays listed
    Mitigate(Noted),
    /// Close it by accepting its risk
    AcceptRisk(Noted),
    /// Open it again
    Reopen(Noted),
}

#[derive(Args)]
pub struct Noted {
    blocker: String,
    /// How, or why
    #[arg(allow_hyphen_values = true, value_parser = prose)]
    note: String,
}

impl Blocker {
    pub async fn run(self, session: &Session) -> Result {
        if let Self::Resolve(it) | Self::Mitigate(it) | Self::AcceptRisk(it) | Self::Reopen(it) =
            &self
        {
            second_id::Kind::Blocker.refuse_as_words(session, Some(&it.note)).await?;
        }
        let noted = |Noted { blocker, note }| json!({ "blockerId": blocker, "note": note });
        let (verb, operation, arguments) = match self {
            Self::List { all } => {
                let found = session.call("list_blockers", json!({ "includeClosed": all })).await?;
                let rows = items(&found).iter().map(|it| {
                    [
                        id(&it["id"]),
                        render::status(&it["status"]),
                        line(&it["title"]),
                        id(&it["taskId"]),
                        line(&it["assignee"]),
                        ago(&it["createdAt"]),
                    ]
                });
                let text = render::table_or(
                    ["ID", "STATUS", "TITLE", "TASK", "FOR", "OPENED"],
                    rows,
                    "Nothing is in the way.",
                );
                return shown(found, text);
            }
            Self::Show { blocker } => {
                let found = session.call("get_blocker", json!({ "blockerId": blocker })).await?;
                let timeline = session
                    .call("get_blocker_timeline", json!({ "blockerId": found["id"] }))
                    .await?;
                return with_timeline(found, timeline);
            }
            Self::Add { title, body, task, assignee } => (
                "Opened",
                "open_blocker",
                json!({ "title": title, "body": body.as_ref().unwrap_or(&title), "taskId": task, "assignee": assignee }),
            ),
            Self::Resolve(target) => ("Resolved", "resolve_blocker", noted(target)),
            Self::Mitigate(target) => ("Mitigated", "mitigate_blocker", noted(target)),
            Self::AcceptRisk(target) => {
                ("Accepted the risk of", "accept_blocker_risk", noted(target))
            }
            Self::Reopen(target) => ("Reopened", "reopen_blocker", noted(target)),
        };
        session.change(verb, operation, arguments).await
    }
}
