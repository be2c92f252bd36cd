use std::collections::BTreeSet;

use clap::Args;
use malote_api::{
    input::Id,
    work::{
        adoption::Adoption,
        snapshots::{SnapshotSurroundings, TakeSnapshot},
    },
};
use malote_base::Language;
use malote_worktree::{LeftOut, OmissionReason};

use crate::{
    outcome::{Result, shown},
    render::{DIM, WARN, count, id, line, paint, word},
    session::Session,
};

const MOST_LISTED: usize = 30;

#[derive(Args)]
pub struct SnapshotCommand {
    /// The task that the work is for [default: the one you hold]
    task: Option<String>,
}

fn more(total: usize) -> Option<String> {
    (total > MOST_LISTED).then(|| paint(DIM, format_args!("  and {} more\n", total - MOST_LISTED)))
}

fn entry(what: &str, why: &str) -> String {
    format!("  {}: {}\n", line(what), paint(DIM, why))
}

/// All of `written` is shown, and the first of `others`.
fn listing(
    written: String,
    commits: Option<OmissionReason>,
    others: Vec<String>,
    unlisted: u64,
) -> String {
    let commits = commits.map(|why| entry("the unpushed commits", why.words(Language::English)));
    let rest = more(others.len().saturating_add(unlisted as usize));
    let others = commits.into_iter().chain(others.into_iter().take(MOST_LISTED)).chain(rest);
    match written + &others.collect::<String>() {
        list if list.is_empty() => list,
        list => format!("{}\n{list}", paint(WARN, "Left out:")),
    }
}

fn entries<'a>(left_out: impl IntoIterator<Item = &'a LeftOut>) -> impl Iterator<Item = String> {
    left_out.into_iter().map(|left| entry(&left.path, left.reason.words(Language::English)))
}

/// What a snapshot does not carry.
fn left_out(around: &SnapshotSurroundings) -> String {
    let others = entries(&around.left_out).collect();
    listing(String::new(), around.commits_left_out, others, around.unlisted)
}

/// What taking up some work has not brought. `unlaid` is what the apply itself lacked.
pub fn left_behind(adoption: &Adoption, unlaid: &[LeftOut]) -> String {
    let manifest = adoption.snapshot.as_ref().map(|(_, manifest)| manifest);
    let mut written = String::new();
    let mut others = Vec::new();
    let mut named = BTreeSet::new();
    for left in &adoption.left_behind {
        let entry = entry(&left.path, &left.why(Language::English));
        if left.written {
            written += &entry
        } else {
            others.push(entry)
        }
        named.insert(&left.path);
    }
    let (own, rest): (Vec<_>, Vec<_>) = unlaid
        .iter()
        .filter(|left| !named.contains(&left.path))
        .partition(|left| manifest.is_some_and(|it| it.written.contains_key(&left.path)));
    written.extend(entries(own));
    others.extend(entries(rest));
    let (commits, unlisted) = manifest.map_or((None, 0), |it| (it.commits_left_out, it.unlisted));
    listing(written, commits, others, unlisted)
}

impl SnapshotCommand {
    pub async fn run(self, session: &Session) -> Result {
        let snapshot = session.call(&TakeSnapshot { task_id: self.task.map(Id::from) }).await?;
        let files = &snapshot.files;
        let commits = &snapshot.around.commits;
        let holds = format!(
            "{} and {}",
            count(files.len() as u64, "changed file", "changed files"),
            count(commits.len() as u64, "unpushed commit", "unpushed commits")
        );
        let mut text = match (snapshot.id, snapshot.created) {
            (None, _) => {
                "There is nothing to save: no changed files, and no unpushed commits.\n".to_owned()
            }
            (Some(taken), true) => format!("Took snapshot {}: {holds}.\n", id(taken)),
            (Some(last), false) => {
                format!("Nothing has changed since snapshot {}: {holds}.\n", id(last))
            }
        };
        text.extend(files.iter().take(MOST_LISTED).map(|file| {
            format!(
                "  {}{}\n",
                paint(DIM, format_args!("{:10}", word(file.change))),
                line(&file.path)
            )
        }));
        text.extend(more(files.len()));
        text += &left_out(&snapshot.around);
        shown(snapshot.json, text)
    }
}
