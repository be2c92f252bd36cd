//! Where a caller is working. This runs for each connection, so it reads files and not git.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::git::Git;

#[derive(Clone, Debug, Default)]
pub struct Workplace {
    pub folder: PathBuf,
    /// The root of the git work tree that holds the folder.
    pub worktree: Option<PathBuf>,
    /// The root of that repository's main work tree, or the repository itself if it is bare.
    pub repository: Option<PathBuf>,
}

impl Workplace {
    pub fn of(folder: &Path) -> Self {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let is_root = |root: &&Path| root.join(".git").is_file() || root.join(".git/HEAD").exists();
        let worktree = folder.ancestors().find(is_root).map(Path::to_owned);
        let repository =
            worktree.as_deref().map(|root| main_worktree(root).unwrap_or_else(|| root.to_owned()));
        Self { folder, worktree, repository }
    }

    pub fn branch(&self) -> Option<String> {
        branch(self.worktree.as_deref()?)
    }

    /// The folder that `init` links.
    pub fn root(&self) -> &Path {
        self.repository.as_deref().unwrap_or(&self.folder)
    }

    /// The folders whose link applies here, the most specific first.
    pub fn candidates(&self) -> impl Iterator<Item = &Path> {
        self.repository.as_deref().into_iter().chain(self.folder.ancestors())
    }
}

/// Where a `.git` that is a file leads.
fn pointed_at(root: &Path) -> Option<PathBuf> {
    let pointer = fs::read_to_string(root.join(".git")).ok()?;
    Some(root.join(pointer.strip_prefix("gitdir:")?.trim()))
}

/// Where git keeps what is this work tree's own.
pub(crate) fn git_folder(root: &Path) -> PathBuf {
    pointed_at(root).unwrap_or_else(|| root.join(".git"))
}

/// The branch that a work tree is on; none if it is detached, or is no work tree.
pub fn branch(root: &Path) -> Option<String> {
    let head = fs::read_to_string(git_folder(root).join("HEAD"));
    match head.ok()?.strip_prefix("ref: refs/heads/")?.trim() {
        // The file is a stand-in where refs are kept in tables.
        ".invalid" => Git::reading(root).branch(),
        name => Some(name.to_owned()),
    }
}

/// A linked work tree leads, through `commondir`, to its repository.
fn main_worktree(root: &Path) -> Option<PathBuf> {
    let private = pointed_at(root)?;
    let common = private
        .join(fs::read_to_string(private.join("commondir")).ok()?.trim())
        .canonicalize()
        .ok()?;
    if common.ends_with(".git") { common.parent().map(Path::to_owned) } else { Some(common) }
}
