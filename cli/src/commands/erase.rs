use clap::Args;
use serde_json::{Value, json};

use crate::{
    outcome::{Result, shown},
    render::{self, id, items},
    session::Session,
};

const MOST_NAMED: usize = 8;

#[derive(Args)]
pub struct Erase {
    /// Any record, such as a task, a checkpoint or a line of work; or a project in the trash
    #[arg(required_unless_present = "matching", conflicts_with = "matching")]
    id: Option<String>,
    /// Erase every text and file that contains the text given on standard input
    #[arg(long)]
    matching: bool,
    /// Only say what would be erased
    #[arg(long)]
    dry_run: bool,
}

fn records(erased: &Value) -> String {
    let records = items(&erased["records"]);
    if let [project] = records
        && project["id"] == project["projectId"]
    {
        let part = if project["everything"] == true {
            "all the texts and files"
        } else {
            "only the name and objective"
        };
        return format!("project {}: {part}", id(&project["id"]));
    }
    let ids: Vec<_> = records.iter().take(MOST_NAMED).map(|record| id(&record["id"])).collect();
    let more = if records.len() > MOST_NAMED { ", …" } else { "" };
    format!(
        "{} ({}{more})",
        render::count(records.len() as u64, "record", "records"),
        ids.join(", ")
    )
}

fn backups(erased: &Value) -> String {
    let kinds = [
        ("backups", "These backups still hold it, until `malote backup delete`"),
        ("setAside", "These files that a repair set aside may hold it, until you delete them"),
    ];
    let named = kinds.map(|(field, lead)| (lead, render::joined(&erased[field])));
    named
        .iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(lead, names)| format!("\n{lead}: {names}."))
        .collect()
}

impl Erase {
    pub async fn run(self, session: &Session) -> Result {
        let (operation, mut arguments) = match self.id {
            Some(id) => ("erase_record", json!({ "id": id })),
            None => ("erase_matching", json!({ "text": session.secret("Text to erase")? })),
        };
        session.catch_up().await;
        arguments["dryRun"] = true.into();
        let mut planned = session.call(operation, arguments.clone()).await?;
        planned["dryRun"] = self.dry_run.into();
        if self.dry_run || items(&planned["records"]).is_empty() {
            let text = if items(&planned["records"]).is_empty() {
                "Nothing holds that text.".to_owned()
            } else {
                format!("Would erase from {}.{}", records(&planned), backups(&planned))
            };
            return shown(planned, text);
        }
        session.confirm_loss(&format!(
            "Erase from {}, on every device and for good?",
            records(&planned)
        ))?;
        arguments["dryRun"] = false.into();
        let erased = session.call(operation, arguments).await?;
        let mut text = format!("Erased from {}.{}", records(&erased), backups(&erased));
        if !items(&erased["waitingFor"]).is_empty() {
            text += &format!(
                "\nThese still have it until they sync: {}.",
                render::joined(&erased["waitingFor"])
            );
        }
        let others = match self.matching {
            true => {
                "\nEach text went whole: for a trail, that is a batch of steps. Copies of a data folder keep it."
            }
            false => {
                "\nOther records with the same content keep it, and so do copies of a data folder."
            }
        };
        shown(erased, text + others + " If it was a credential, replace that too.")
    }
}
