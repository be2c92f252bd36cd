use std::{collections::BTreeMap, fs, path::PathBuf, time::Duration};

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use malote_api::{
    IMPORT_PROGRESS_FILE,
    interchange::{ImportPath, Imported},
};
use malote_import::Format;

use crate::{
    input::as_sent,
    outcome::{Result, shown},
    render::{self, BOLD, WARN, id, joined, line, paint},
    session::Session,
};

const MOST_SHOWN: usize = 20;

#[derive(Args)]
pub struct ImportCommand {
    /// An archive, an Axon Works bundle, beads' issues.jsonl, a Backlog.md or .agent-context
    /// folder, HANDOFF.md, INFRA.md, the memory server's file; or a repository that has some of
    /// these
    path: PathBuf,
    /// The project that it joins [default: a new one for an archive or a bundle, else this
    /// folder's]
    #[arg(long, value_name = "PROJECT")]
    into: Option<String>,
    /// Show the counts, and write nothing
    #[arg(long)]
    dry_run: bool,
}

/// Such as "dependencies: 34, tasks: 35".
pub fn counts(counts: &BTreeMap<String, usize>) -> String {
    joined(counts.iter().map(|(name, count)| format!("{name}: {count}")))
}

fn describe(done: &Imported, is_new: bool) -> String {
    let mut text = format!(
        "{} {} into {}project {}\n  {}\n  {} added, {} updated, {} unchanged\n",
        if done.dry_run { "Would import" } else { "Imported" },
        joined(&done.formats),
        if is_new { "a new " } else { "" },
        paint(BOLD, line(done.project.name())),
        render::or(counts(&done.counts), "no records"),
        done.added,
        done.updated,
        done.unchanged
    );
    let skipped = &done.skipped;
    if !skipped.is_empty() {
        text += &format!("{}\n", paint(WARN, "Skipped, or not read as it was written:"));
    }
    for it in skipped.iter().take(MOST_SHOWN) {
        let at = it.line.map(|number| format!(":{number}")).unwrap_or_default();
        text += &format!("  {}{at}: {}\n", line(&it.file), line(&it.reason));
    }
    if skipped.len() > MOST_SHOWN {
        text += &format!("  and {} more, which --json lists\n", skipped.len() - MOST_SHOWN);
    }
    if let Some(made) = done.project.id().filter(|_| is_new && !done.dry_run) {
        text +=
            &format!("To work on it in a folder, run `malote init --link {}` there.\n", id(made));
    }
    text
}

impl ImportCommand {
    pub async fn run(self, session: &Session) -> Result {
        let into = self.into.or(session.global.project.clone());
        let import = ImportPath { path: as_sent(&self.path), into, dry_run: self.dry_run };
        let style = ProgressStyle::with_template("Importing {wide_bar} {percent}%")
            .expect("the template is constant");
        let bar = ProgressBar::new(100).with_style(style);
        let watch = async {
            loop {
                tokio::time::sleep(Duration::from_millis(100)).await;
                let told = fs::read_to_string(session.home.path().join(IMPORT_PROGRESS_FILE));
                bar.set_position(
                    told.ok().and_then(|told| told.parse().ok()).unwrap_or(bar.position()),
                );
            }
        };
        let done = tokio::select! {
            done = session.call(&import) => done,
            never = watch => never,
        };
        bar.finish_and_clear();
        let done = done?;
        let whole = [Format::AxonBundle, Format::Archive].map(Format::name);
        let is_whole = done.formats.first().is_some_and(|it| whole.contains(&it.as_str()));
        let text = describe(&done, is_whole && import.into.is_none());
        shown(done.json, text)
    }
}

/// What `malote init` says of the files of other tools that it sees.
pub fn mention(session: &Session) -> (Vec<String>, String) {
    let root = session.work_tree().unwrap_or(session.folder.clone());
    let found = malote_import::find(&root).unwrap_or_default();
    let name = |it: &malote_import::Found| {
        it.path
            .strip_prefix(&root)
            .ok()
            .filter(|path| !path.as_os_str().is_empty())
            .map_or(it.format.name().into(), |path| path.display().to_string())
    };
    let names: Vec<_> = found.iter().map(name).collect();
    let place = if root == session.folder { ".".into() } else { root.to_string_lossy() };
    let text = format!(
        "\nFound {}. `malote import {}` brings that in.",
        joined(&names),
        render::lines(&shell_words::quote(&place))
    );
    (names, if found.is_empty() { String::new() } else { text })
}
