//! Which paths this disk takes for the same. Those share a *slot*, which can hold one file.

use std::{collections::HashMap, fs, path::Path};

use malote_worktree::{folded, joined};

use super::disk;
use crate::outcome::Result;

pub(super) struct Slots<'a> {
    root: &'a Path,
    /// By a folder's slot and a folded name: each spelling that was met, with its slot's.
    met: HashMap<(String, String), Vec<(String, String)>>,
}

impl<'a> Slots<'a> {
    pub fn at(root: &'a Path) -> Self {
        Self { root, met: HashMap::new() }
    }

    /// A path's slot, named by the first spelling that was asked about.
    pub fn of(&mut self, path: &str) -> Result<String> {
        let mut slot = String::new();
        for name in path.split('/') {
            let alike = self.met.entry((slot.clone(), folded(name))).or_default();
            let first = match alike.iter().find(|(spelling, _)| spelling == name) {
                Some((_, first)) => first.clone(),
                None => {
                    let first = same_among(self.root, name, alike)?;
                    alike.push((name.to_owned(), first.clone()));
                    first
                }
            };
            slot = joined(&slot, &first);
        }
        Ok(slot)
    }
}

/// Disks differ in what they fold, and git's settings may be another disk's, so this one is tried.
/// It is tried with empty folders, which git would not see if they stayed.
fn same_among(root: &Path, name: &str, alike: &[(String, String)]) -> Result<String> {
    if alike.is_empty() {
        return Ok(name.to_owned());
    }
    let try_it = || {
        let trial = tempfile::Builder::new().prefix(".malote-names").tempdir_in(root)?;
        fs::create_dir(trial.path().join(name))?;
        let same = alike.iter().find(|(other, _)| trial.path().join(other).exists());
        Ok(same.map_or(name, |(_, first)| first.as_str()).to_owned())
    };
    try_it().map_err(|error| disk::failure(root, &error))
}
