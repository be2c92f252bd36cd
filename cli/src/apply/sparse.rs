//! Which paths a sparse checkout leaves off the disk.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use malote_worktree::Git;

use crate::outcome::Result;

/// Its patterns read as those of `.gitignore` do, and choose what is in.
pub(super) struct Sparse(Gitignore);

impl Sparse {
    /// None for a whole checkout.
    pub fn of(git: &Git) -> Result<Option<Self>> {
        let is_set = |key| git.text(&["config", "--bool", key]).is_ok_and(|value| value == "true");
        if !is_set("core.sparseCheckout") {
            return Ok(None);
        }
        let arguments =
            ["rev-parse", "--path-format=absolute", "--git-path", "info/sparse-checkout"];
        let mut patterns = GitignoreBuilder::new(".");
        // Without patterns that can be read, every file is written.
        let is_read = patterns.case_insensitive(is_set("core.ignoreCase")).is_ok()
            && patterns.add(git.text(&arguments)?).is_none();
        Ok(patterns.build().ok().filter(|_| is_read).map(Self))
    }

    pub fn leaves_out(&self, path: &str) -> bool {
        !self.0.matched_path_or_any_parents(Path::new(path), false).is_ignore()
    }
}
