//! `malote init --scan`: the project of every repository under a folder.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use malote_api::{
    Answer, OpError,
    projects::{LinkFolder, LinkedFolder},
};
use malote_worktree::{Repository, Workplace};
use serde_json::json;
use walkdir::WalkDir;

use crate::{
    outcome::{self, Outcome, Result, shown},
    render::{self, BAD, id, line, paint, word},
    session::Session,
};

/// Folders that hold other people's repositories, besides the hidden ones.
const PASSED_OVER: [&str; 4] = ["node_modules", "target", "vendor", "site-packages"];

/// Each repository once, however many work trees it has. None is looked for inside another.
fn repositories(top: &Path) -> Vec<PathBuf> {
    let mut walk = WalkDir::new(top).sort_by_file_name().into_iter();
    let mut found = Vec::<Workplace>::new();
    while let Some(entry) = walk.next() {
        let Some(entry) = entry.ok().filter(|entry| entry.file_type().is_dir()) else { continue };
        let name = entry.file_name().to_string_lossy();
        if entry.depth() > 0 && (name.starts_with('.') || PASSED_OVER.contains(&&*name)) {
            walk.skip_current_dir();
        } else if entry.path().join(".git").exists() {
            let workplace = Workplace::of(entry.path());
            if workplace.worktree.as_deref() == Some(entry.path())
                && found.iter().all(|known| known.root() != workplace.root())
            {
                found.push(workplace);
            }
            // A folder of dotfiles is a repository too, and the projects are below it.
            if entry.depth() > 0 {
                walk.skip_current_dir();
            }
        }
    }
    found.into_iter().map(|workplace| workplace.folder).collect()
}

async fn link(session: &Session, folder: &Path, local: bool) -> Result<Answer<LinkedFolder>> {
    let repository =
        if local { Repository::default() } else { Repository::at(&Workplace::of(folder))? };
    let link = LinkFolder { edits: Default::default(), new: false, local, link: None, repository };
    session.in_folder(folder).call(&link).await
}

pub async fn run(session: &Session, given: &Path, local: bool) -> Result {
    let top = given.canonicalize().ok().filter(|top| top.is_dir());
    let top = top.ok_or_else(|| {
        OpError::invalid("--scan", format!("names {}, which is not a folder", given.display()))
    })?;
    let mut linked = Vec::new();
    let mut projects = Vec::new();
    let mut failed = Vec::new();
    let mut rows = Vec::new();
    for folder in repositories(&top) {
        let path = folder.to_string_lossy();
        match link(session, &folder, local).await {
            Ok(Answer { value: LinkedFolder { project, outcome, .. }, mut json }) => {
                let what = word(outcome).replace('_', " ");
                rows.push([line(&project.name), id(project.id), line(&path), what]);
                json["folder"] = path.into();
                linked.push(json);
                projects.push(project);
            }
            Err(error) => {
                rows.push([
                    String::new(),
                    String::new(),
                    line(&path),
                    paint(BAD, render::lines(&error.message)),
                ]);
                failed.push(json!({ "folder": path, "error": error }));
            }
        }
    }
    let text = match rows.is_empty() {
        true => format!(
            "There is no git repository under {}.",
            render::lines(&top.display().to_string())
        ),
        false => render::table(["PROJECT", "ID", "FOLDER", ""], rows),
    };
    let report = json!({
        "project": projects.first(),
        "projects": projects,
        "linked": linked,
        "failed": failed,
    });
    outcome::print(shown(report, text), session.global.json);
    Ok(Outcome::Printed(if failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }))
}
