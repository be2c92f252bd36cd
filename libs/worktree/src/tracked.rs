//! The paths in git's index. Most snapshots have no question for it, so it is read at the first.

use std::cell::OnceCell;

use crate::{
    git::Git,
    index::{GitIndex, read_index},
};

pub(crate) struct Tracked<'a> {
    git: &'a Git,
    entries: OnceCell<GitIndex>,
}

impl<'a> Tracked<'a> {
    pub fn new(git: &'a Git) -> Self {
        Self { git, entries: OnceCell::new() }
    }

    fn entries(&self) -> &GitIndex {
        // `git status` has just read the same index.
        self.entries.get_or_init(|| read_index(self.git).unwrap_or_default())
    }

    pub fn has(&self, path: &str) -> bool {
        self.entries().contains_key(path)
    }

    /// Whether it is marked `assume-unchanged` or `skip-worktree`.
    pub fn hides(&self, path: &str) -> bool {
        self.entries().get(path).is_some_and(|entry| entry.is_hidden)
    }

    /// `folder` ends in a slash.
    pub fn under(&self, folder: &str) -> impl Iterator<Item = &String> {
        let from = self.entries().range(folder.to_owned()..).map(|(path, _)| path);
        from.take_while(move |path| path.starts_with(folder))
    }
}
