//! The content of a work tree, as git would commit it. Line endings, filters, times and whether
//! a change is committed yet make no difference, so one tree is the same in every clone.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    time::UNIX_EPOCH,
};

use malote_base::platform::files;
use serde::{Deserialize, Serialize};

use crate::{
    dependencies,
    error::{Result, WorktreeError},
    git::Git,
    manifest::MOST_FILES,
    status::{GitObject, GitStatus, differences},
    tracked::Tracked,
    written::WrittenFiles,
};

/// A larger file is known by its size and time, as hashing it would slow every brief.
const LARGEST_HASHED: u64 = 8 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tree {
    head: Option<String>,
    /// What differs from that commit; none for a deleted file.
    changes: BTreeMap<String, Option<GitObject>>,
    #[serde(skip)]
    untracked: BTreeSet<String>,
}

/// A path as `git hash-object --stdin-paths` reads it.
fn quoted(path: &str) -> String {
    format!("\"{}\"\n", path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

impl Tree {
    pub fn read(root: &Path) -> Result<Self> {
        let git = Git::reading(root);
        let mut status = GitStatus::read(&git)?;
        // They do not travel, so another clone would never have the same tree.
        dependencies::take_out(
            root,
            &mut status.changes,
            &WrittenFiles::new(),
            &Tracked::new(&git),
        );
        if status.changes.len() > MOST_FILES {
            return Err(WorktreeError::unusable(
                "the work tree",
                format!("has over {MOST_FILES} changed files"),
            ));
        }
        let mut changes = BTreeMap::new();
        let mut plain = Vec::new();
        for (path, change) in &status.changes {
            let file = root.join(path);
            let object = match file.symlink_metadata().ok().filter(|_| change.present) {
                None => None,
                Some(_) if change.nested => {
                    GitObject::new(GitObject::SUBMODULE, &Self::read(&file)?.identity(&file)?)
                }
                Some(found) if found.is_symlink() => {
                    let target = fs::read_link(&file).unwrap_or_default();
                    let id = git
                        .feed(&["hash-object", "--stdin"], target.as_os_str().as_encoded_bytes())?;
                    GitObject::new(GitObject::SYMLINK, String::from_utf8_lossy(&id).trim())
                }
                Some(found) => {
                    if found.is_file() && found.len() <= LARGEST_HASHED {
                        plain.push(path);
                    }
                    let mode = if files::mode(&found) & 0o100 == 0 { "100644" } else { "100755" };
                    let age =
                        found.modified().ok().and_then(|at| at.duration_since(UNIX_EPOCH).ok());
                    let age = age.unwrap_or_default();
                    GitObject::new(
                        mode,
                        &format!("{} {}.{}", found.len(), age.as_secs(), age.subsec_nanos()),
                    )
                }
            };
            changes.insert(path.clone(), object);
        }
        if !plain.is_empty() {
            let ids = git.feed(
                &["hash-object", "--stdin-paths"],
                plain.iter().map(|path| quoted(path)).collect::<String>().as_bytes(),
            )?;
            for (path, id) in plain.into_iter().zip(String::from_utf8_lossy(&ids).lines()) {
                changes
                    .get_mut(path)
                    .into_iter()
                    .flatten()
                    .for_each(|object| object.id = id.to_owned());
            }
        }
        changes.retain(|path, object| *object != status.changes[path].committed);
        let untracked = status
            .changes
            .into_iter()
            .filter(|(_, change)| change.committed.is_none())
            .map(|(path, _)| path)
            .collect();
        Ok(Self { head: status.head, changes, untracked })
    }

    /// Of a submodule: its commit, as git records it, unless it has changes too.
    fn identity(&self, root: &Path) -> Result<String> {
        match &self.head {
            Some(head) if self.changes.is_empty() => Ok(head.clone()),
            _ => self.hash(root),
        }
    }

    /// A hash of every path with its content.
    pub fn hash(&self, root: &Path) -> Result<String> {
        let committed = differences(&Git::reading(root), None, self.head.as_deref())?;
        let mut files: BTreeMap<_, _> =
            committed.into_iter().map(|(path, [_, object])| (path, object)).collect();
        files.extend(self.changes.clone());
        let mut hasher = blake3::Hasher::new_derive_key("malote work tree");
        for (path, object) in files {
            object.inspect(|GitObject { mode, id }| {
                hasher.update(format!("{mode} {id} {path}\0").as_bytes());
            });
        }
        Ok(hasher.finalize().to_string())
    }

    /// What a command ran on, given the trees before and after it. Files that git does not track
    /// may be its output, and count as they are after; a tracked one that changed was not tested
    /// so.
    pub fn with_output(mut self, after: Self) -> Self {
        if self.head == after.head {
            self.changes.retain(|path, _| !self.untracked.contains(path));
            self.changes.extend(
                after.changes.into_iter().filter(|(path, _)| after.untracked.contains(path)),
            );
        }
        self
    }

    /// The same, where only files that the command made count as its output.
    pub fn with_new_files(mut self, after: Self) -> Self {
        let is_new =
            |path: &String| after.untracked.contains(path) && !self.untracked.contains(path);
        let made: Vec<_> =
            after.changes.clone().into_iter().filter(|(path, _)| is_new(path)).collect();
        self.changes.extend(made.into_iter().filter(|_| self.head == after.head));
        self
    }

    /// The paths that differ in `now`; none if this clone lacks the commit that would tell.
    pub fn changed_in(&self, now: &Self, root: &Path) -> Option<Vec<String>> {
        let committed =
            differences(&Git::reading(root), self.head.as_deref(), now.head.as_deref()).ok()?;
        let paths: BTreeSet<_> =
            committed.keys().chain(self.changes.keys()).chain(now.changes.keys()).collect();
        let differs = |path: &&String| {
            let version = |tree: &'_ Self, side: usize| {
                tree.changes.get(*path).or(committed.get(*path).map(|both| &both[side])).cloned()
            };
            version(self, 0) != version(now, 1)
        };
        Some(paths.into_iter().filter(differs).cloned().collect())
    }
}
