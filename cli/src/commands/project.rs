use clap::Subcommand;
use malote_api::projects::{DeleteProject, GetProject, ListTrash, RestoreProject, TrashedProject};

use crate::{
    outcome::{Result, shown},
    render::{self, ago, id, line},
    session::Session,
};

#[derive(Subcommand)]
pub enum ProjectCommand {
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

fn row(it: &TrashedProject) -> [String; 5] {
    [line(&it.name), id(it.id), ago(it.deleted_at), ago(it.purge_at), it.unseen_entries.to_string()]
}

impl ProjectCommand {
    pub async fn run(self, session: &Session) -> Result {
        match self {
            Self::Delete { project } => {
                let session = session.in_project(&project);
                let name = session.call(&GetProject { limit: Some(1) }).await?.value.project.name;
                session.confirm_loss(&format!("Delete {} on every device?", line(&name)))?;
                let deleted = session.call(&DeleteProject { confirmation: name }).await?;
                let text = format!(
                    "Deleted. For 30 days, `malote project restore {}` brings it back.",
                    id(deleted.project_id)
                );
                shown(deleted.json, text)
            }
            Self::Trash => {
                let page = session.list(&ListTrash::default(), usize::MAX).await?;
                let text = render::table_or(
                    ["PROJECT", "ID", "DELETED", "PURGED", "ENTRIES SINCE"],
                    page.items.iter().map(row),
                    "The trash is empty.",
                );
                shown(page.json, text)
            }
            Self::Restore { name } => {
                let project = session.call(&RestoreProject { project_id: name }).await?;
                shown(project.json, format!("Restored {}.", line(&project.value.name)))
            }
        }
    }
}
