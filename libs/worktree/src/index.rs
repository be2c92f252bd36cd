//! The entries of git's index.

use std::collections::BTreeMap;

use crate::{error::Result, git::Git, status::GitObject};

/// By path.
pub type GitIndex = BTreeMap<String, IndexEntry>;

pub struct IndexEntry {
    pub object: GitObject,
    /// Whether git was told not to look at the file.
    pub is_hidden: bool,
    /// Whether that is by `skip-worktree`, as outside a sparse checkout.
    pub is_skipped: bool,
}

pub fn read_index(git: &Git) -> Result<GitIndex> {
    let listed = git.feed(&["ls-files", "--stage", "-v", "-z"], b"")?;
    let entry = |record: &str| {
        let (fields, path) = record.split_once('\t')?;
        let [tag, mode, id, _] = fields.split(' ').collect::<Vec<_>>()[..] else { return None };
        let entry = IndexEntry {
            object: GitObject::new(mode, id)?,
            is_hidden: !matches!(tag, "H" | "M"),
            is_skipped: tag.eq_ignore_ascii_case("S"),
        };
        Some((path.to_owned(), entry))
    };
    Ok(String::from_utf8_lossy(&listed).split('\0').filter_map(entry).collect())
}
