//! Telling, without running git, whether anything has happened in a repository.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

use malote_base::RecordId;

use crate::workplace;

const REF_FILES: [&str; 5] =
    ["HEAD", "logs/HEAD", "packed-refs", "logs/refs/stash", "reftable/tables.list"];

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
pub struct RepositoryStamp {
    /// Changes with any branch, stash or HEAD.
    pub refs: RecordId,
    /// Changes with any work tree's index.
    pub indexes: RecordId,
}

fn written(path: &Path) -> Option<(Duration, u64)> {
    let found = fs::metadata(path).ok()?;
    Some((found.modified().ok()?.duration_since(UNIX_EPOCH).ok()?, found.len()))
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.map(|entry| entry.path()).collect()
}

/// Of a repository's main work tree, or of a bare repository.
fn common_folder(repository: &Path) -> PathBuf {
    Some(workplace::git_folder(repository)).filter(|it| it.exists()).unwrap_or(repository.into())
}

pub fn is_repository(folder: &Path) -> bool {
    common_folder(folder).join("HEAD").is_file()
}

/// When a repository was made, which tells it from a later clone in the same place.
pub fn made_at(repository: &Path) -> Option<Duration> {
    let folder = common_folder(repository);
    let created = fs::metadata(&folder).and_then(|found| found.created()).ok();
    let created = created.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    created.or_else(|| Some(written(&folder.join("description"))?.0))
}

impl RepositoryStamp {
    pub fn of(repositories: &[PathBuf]) -> Self {
        let mut refs = Vec::new();
        let mut indexes = Vec::new();
        for common in repositories.iter().map(|repository| common_folder(repository)) {
            // Git writes a ref by renaming a file, which changes the time of its folder.
            let mut folders = vec![common.join("refs/heads"), common.join("refs/remotes")];
            while let Some(folder) = folders.pop() {
                refs.push(written(&folder));
                folders.extend(subfolders(&folder));
            }
            for folder in subfolders(&common.join("worktrees")).into_iter().chain([common]) {
                refs.extend(REF_FILES.map(|name| written(&folder.join(name))));
                indexes.push(written(&folder.join("index")));
            }
        }
        Self {
            refs: RecordId::derived("refs", &refs),
            indexes: RecordId::derived("indexes", &indexes),
        }
    }
}
