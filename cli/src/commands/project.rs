use clap::Subcommand;
use serde_json::{Value, json};

use crate::{
    outcome::{Result, shown},
    render::{self, ago, id, items, line},
    session::Session,
};

#[derive(Subcommand)]
pub enum Project {
    /// Move a project to the trash, on every device, for 30 days
    Delete {
        /// Its name or id
        project: String,
    },
    /// List the projects in the trash
    Trash,
    /// Bring a project back from the trash
    Restore {
        /// Its name or id
        name: String,
    },
}

impl Project {
    pub async fn run(self, session: &Session) -> Result {
        match self {
            Self::Delete { project } => {
                let name = session
                    .call("get_project", json!({ "projectId": project, "limit": 1 }))
                    .await?["project"]["name"]
                    .take();
                session.confirm_loss(&format!("Delete {} on every device?", line(&name)))?;
                let deleted = session
                    .call("delete_project", json!({ "projectId": project, "confirmation": name }))
                    .await?;
                let text = format!(
                    "Deleted. For 30 days, `malote project restore {}` brings it back.",
                    id(&deleted["projectId"])
                );
                shown(deleted, text)
            }
            Self::Trash => {
                let page = session.list("list_trash", json!({}), usize::MAX).await?;
                let row = |it: &Value| {
                    [
                        line(&it["name"]),
                        id(&it["id"]),
                        ago(&it["deletedAt"]),
                        ago(&it["purgeAt"]),
                        line(&it["unseenEntries"]),
                    ]
                };
                let text = match items(&page["items"]) {
                    [] => "The trash is empty.".to_owned(),
                    all => render::table(
                        ["PROJECT", "ID", "DELETED", "PURGED", "ENTRIES SINCE"],
                        all.iter().map(row),
                    ),
                };
                shown(page, text)
            }
            Self::Restore { name } => {
                let project = session.call("restore_project", json!({ "projectId": name })).await?;
                let text = format!("Restored {}.", line(&project["name"]));
                shown(project, text)
            }
        }
    }
}
