use clap::Args;
use malote_api::{
    Answer,
    erasure::{EraseMatching, EraseRecord, Erased},
    input::Id,
};
use malote_base::SpaceId;
use serde_json::json;

use crate::{
    outcome::{Result, extend, shown},
    render::{self, id, joined},
    session::Session,
};

const MOST_NAMED: usize = 8;

#[derive(Args)]
pub struct EraseCommand {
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

fn records(erased: &Erased) -> String {
    let records = &erased.records;
    if let [project] = &records[..]
        && SpaceId::from(project.id) == project.project_id
    {
        let part = match project.everything {
            true => "all the texts and files",
            false => "only the name and objective",
        };
        return format!("project {}: {part}", id(project.id));
    }
    let ids = render::facts(records.iter().take(MOST_NAMED).map(|record| id(record.id)), ", ");
    let more = if records.len() > MOST_NAMED { ", …" } else { "" };
    format!("{} ({ids}{more})", render::count(records.len() as u64, "record", "records"))
}

fn backups(erased: &Erased) -> String {
    let kinds = [
        ("These backups still hold it, until `malote backup delete`", joined(&erased.backups)),
        (
            "These files that a repair set aside may hold it, until you delete them",
            joined(erased.set_aside.iter().map(|path| path.display())),
        ),
    ];
    kinds
        .iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(lead, names)| format!("\n{lead}: {names}."))
        .collect()
}

impl EraseCommand {
    pub async fn run(self, session: &Session) -> Result {
        let secret =
            if self.id.is_none() { session.secret("Text to erase")? } else { String::new() };
        let erase = async |dry_run| match &self.id {
            Some(id) => session.call(&EraseRecord { id: Id::new(id), dry_run }).await,
            None => session.call(&EraseMatching { text: secret.clone(), dry_run }).await,
        };
        session.catch_up().await;
        let Answer { value: planned, mut json } = erase(true).await?;
        if self.dry_run || planned.records.is_empty() {
            let text = match planned.records.is_empty() {
                true => "Nothing holds that text.".to_owned(),
                false => format!("Would erase from {}.{}", records(&planned), backups(&planned)),
            };
            extend(&mut json, json!(Erased { dry_run: self.dry_run, ..planned }));
            return shown(json, text);
        }
        session.confirm_loss(&format!(
            "Erase from {}, on every device and for good?",
            records(&planned)
        ))?;
        let erased = erase(false).await?;
        let mut text = format!("Erased from {}.{}", records(&erased), backups(&erased));
        if !erased.waiting_for.is_empty() {
            text +=
                &format!("\nThese still have it until they sync: {}.", joined(&erased.waiting_for));
        }
        let others = match self.matching {
            true => {
                "\nEach text went whole: for a trail, that is a batch of steps. Copies of a data \
                 folder keep it."
            }
            false => {
                "\nOther records with the same content keep it, and so do copies of a data folder."
            }
        };
        shown(erased.json, text + others + " If it was a credential, replace that too.")
    }
}
