//! The paths in git's index. Most snapshots have no question for it, so it is read at the first.

use std::{cell::OnceCell, collections::BTreeMap};

use super::Git;

pub(super) struct Tracked<'a> {
    git: &'a Git,
    /// Each with whether git was told not to look at the file.
    entries: OnceCell<BTreeMap<String, bool>>,
}

impl<'a> Tracked<'a> {
    pub fn new(git: &'a Git) -> Self {
        Self { git, entries: OnceCell::new() }
    }

    fn entries(&self) -> &BTreeMap<String, bool> {
        self.entries.get_or_init(|| {
            // `git status` has just read the same index.
            let listed = self.git.text(&["ls-files", "-v", "-z"]).unwrap_or_default();
            let records = listed.split('\0').filter_map(|record| record.split_once(' '));
            records.map(|(tag, path)| (path.to_owned(), !matches!(tag, "H" | "M"))).collect()
        })
    }

    pub fn has(&self, path: &str) -> bool {
        self.entries().contains_key(path)
    }

    /// Whether it is marked `assume-unchanged` or `skip-worktree`.
    pub fn hides(&self, path: &str) -> bool {
        self.entries().get(path) == Some(&true)
    }

    /// `folder` ends in a slash.
    pub fn under(&self, folder: &str) -> impl Iterator<Item = &String> {
        let from = self.entries().range(folder.to_owned()..).map(|(path, _)| path);
        from.take_while(move |path| path.starts_with(folder))
    }
}
