use clap::Args;
use malote_node::{Language, worktree::Reason};
use serde_json::{Value, json};

use crate::{
    outcome::{Result, shown},
    render::{DIM, WARN, count, id, items, line, paint},
    session::Session,
};

const MOST_LISTED: usize = 30;

#[derive(Args)]
pub struct Snapshot {
    /// The task that the work is for [default: the one you hold]
    task: Option<String>,
}

fn more(total: usize) -> Option<String> {
    (total > MOST_LISTED).then(|| paint(DIM, format_args!("  and {} more\n", total - MOST_LISTED)))
}

/// What a snapshot or its manifest does not carry.
pub fn left_out(snapshot: &Value) -> String {
    let why = |reason: &Value| {
        serde_json::from_value::<Reason>(reason.clone())
            .ok()
            .map(|reason| paint(DIM, reason.words(Language::English)))
    };
    let commits =
        why(&snapshot["commitsLeftOut"]).map(|why| format!("  the unpushed commits: {why}\n"));
    let all = items(&snapshot["leftOut"]);
    let files = all.iter().take(MOST_LISTED).map(|left| {
        format!("  {}: {}\n", line(&left["path"]), why(&left["reason"]).unwrap_or_default())
    });
    let total = all.len().saturating_add(snapshot["unlisted"].as_u64().unwrap_or(0) as usize);
    match commits.into_iter().chain(files).chain(more(total)).collect::<String>() {
        list if list.is_empty() => list,
        list => format!("{}\n{list}", paint(WARN, "Left out:")),
    }
}

impl Snapshot {
    pub async fn run(self, session: &Session) -> Result {
        let snapshot = session.call("take_snapshot", json!({ "taskId": self.task })).await?;
        let (files, commits) = (items(&snapshot["files"]), items(&snapshot["commits"]));
        let holds = format!(
            "{} and {}",
            count(files.len() as u64, "changed file", "changed files"),
            count(commits.len() as u64, "unpushed commit", "unpushed commits")
        );
        let mut text = match (&snapshot["id"], snapshot["created"] == true) {
            (Value::Null, _) => {
                "There is nothing to save: no changed files, and no unpushed commits.\n".to_owned()
            }
            (taken, true) => format!("Took snapshot {}: {holds}.\n", id(taken)),
            (last, false) => format!("Nothing has changed since snapshot {}: {holds}.\n", id(last)),
        };
        text.extend(files.iter().take(MOST_LISTED).map(|file| {
            format!(
                "  {}{}\n",
                paint(DIM, format_args!("{:10}", line(&file["change"]))),
                line(&file["path"])
            )
        }));
        text.extend(more(files.len()));
        text += &left_out(&snapshot);
        shown(snapshot, text)
    }
}
