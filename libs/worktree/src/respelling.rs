//! Correcting git's status on a disk that takes several spellings for one name. There git misses a
//! rename by case, and takes one file for each of two tracked names that collide.

use std::collections::{BTreeMap, HashMap};

use crate::{
    error::Result,
    git::Git,
    index::{GitIndex, read_index},
    names::{Spellings, folders, is_listed_as, joined},
    status::{GitObject, GitStatus, PathChange},
};

/// Tells a folder that was renamed from one that git could not rename, as when it holds an ignored
/// file.
struct Folders<'a> {
    git: &'a Git,
    index: &'a GitIndex,
    was_tracked: HashMap<String, bool>,
    /// By the disk's spelling: git's, where that is the one that counts.
    aliases: BTreeMap<String, String>,
}

fn has_folder(index: &GitIndex, folder: &str) -> bool {
    let start = format!("{folder}/");
    index.range(start.clone()..).next().is_some_and(|(path, _)| path.starts_with(&start))
}

impl Folders<'_> {
    fn is_from_git(&mut self, folder: String) -> bool {
        *self.was_tracked.entry(folder).or_insert_with_key(|folder| {
            let in_history = ["rev-list", "--max-count=1", "--all", "--", folder];
            has_folder(self.index, folder)
                || self.git.text(&in_history).is_ok_and(|commit| !commit.is_empty())
        })
    }

    /// The name that a tracked file now has, given how the disk spells it.
    fn name(&mut self, tracked: &str, on_disk: &str) -> String {
        let mut name = String::new();
        let mut place = String::new();
        for (ours, listed) in tracked.split('/').zip(on_disk.split('/')) {
            place = joined(&place, listed);
            let is_folder = place.len() < on_disk.len();
            let is_kept = is_listed_as(ours, listed)
                || (is_folder && self.is_from_git(joined(&name, listed)));
            name = joined(&name, if is_kept { ours } else { listed });
            if is_folder && name != place && !has_folder(self.index, &place) {
                self.aliases.insert(place.clone(), name.clone());
            }
        }
        name
    }

    /// The name under which git would add a file, if that is not the disk's.
    fn alias(&self, on_disk: &str) -> Option<String> {
        let aliases = folders(on_disk).filter_map(|folder| self.aliases.get_key_value(folder));
        aliases.last().map(|(folder, ours)| format!("{ours}{}", &on_disk[folder.len()..]))
    }
}

impl GitStatus {
    /// All that has changed, as it would be on a disk that tells all names apart.
    pub fn exact(git: &Git) -> Result<Self> {
        Ok(Self::read_all(git)?.respelled(git, &read_index(git)?))
    }

    pub fn respelled(mut self, git: &Git, index: &GitIndex) -> Self {
        let ignores_case = git.root().join(".GIT").symlink_metadata().is_ok();
        let mut spellings = Spellings::at(git.root());
        let mut known =
            Folders { git, index, was_tracked: HashMap::new(), aliases: BTreeMap::new() };
        let mut renamed = Vec::new();
        for (path, entry) in index {
            if (path.is_ascii() && !ignores_case)
                || entry.is_hidden
                || entry.object.mode == GitObject::SUBMODULE
            {
                continue;
            }
            let on_disk = spellings.of(path);
            if on_disk == *path {
                continue;
            }
            let is_taken = index.contains_key(&on_disk)
                || has_folder(index, &on_disk)
                || folders(&on_disk).any(|folder| index.contains_key(folder));
            if is_taken {
                self.shadow(path);
            } else if self.changes.get(path).is_none_or(|change| change.present) {
                // Git may also have listed the file as untracked.
                self.forget_file(&on_disk);
                let name = known.name(path, &on_disk);
                if index.contains_key(&name) && name != *path {
                    self.shadow(path);
                } else if name != *path {
                    self.note_gone(path, &entry.object);
                    renamed.push(name);
                }
            }
        }
        let is_untracked = |path: &String, change: &PathChange| {
            change.present && !change.nested && !index.contains_key(path)
        };
        let untracked = self.changes.iter().filter(|(path, change)| is_untracked(path, change));
        let moved: Vec<_> =
            untracked.filter_map(|(path, _)| Some((path.clone(), known.alias(path)?))).collect();
        for (on_disk, name) in moved {
            self.forget_file(&on_disk);
            renamed.push(name);
        }
        for name in renamed {
            self.changes.entry(name).or_default().present = true;
        }
        self.note_files_under_links(git, index);
        self
    }

    fn note_gone(&mut self, path: &str, in_index: &GitObject) {
        let committed = Some(in_index.clone());
        let unchanged =
            PathChange { staged: committed.clone(), committed, ..PathChange::default() };
        self.changes.entry(path.to_owned()).or_insert(unchanged).present = false;
    }

    /// If a link that it cannot follow has taken a folder's place, git takes that folder's files
    /// for unchanged.
    fn note_files_under_links(&mut self, git: &Git, index: &GitIndex) {
        let is_link =
            |path: &&String| has_folder(index, path) && git.root().join(path).is_symlink();
        let folders: Vec<_> =
            self.changes.keys().filter(is_link).map(|it| format!("{it}/")).collect();
        for folder in folders {
            let under =
                index.range(folder.clone()..).take_while(|(path, _)| path.starts_with(&folder));
            for (path, entry) in under.filter(|(_, entry)| !entry.is_hidden) {
                self.note_gone(path, &entry.object);
            }
        }
    }

    fn forget_file(&mut self, path: &str) {
        match self.changes.get_mut(path) {
            Some(change) if change.committed.is_some() => change.present = false,
            _ => drop(self.changes.remove(path)),
        }
    }

    fn shadow(&mut self, path: &str) {
        // What was staged for it is in the index alone.
        if self.changes.remove(path).is_some_and(|change| change.staged != change.committed) {
            self.unnamable.push(path.to_owned());
        }
        self.shadowed.insert(path.to_owned());
    }
}
