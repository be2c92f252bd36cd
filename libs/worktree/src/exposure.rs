//! Which files of a work tree may be read for a caller on another machine: no more than a snapshot
//! would carry there.

use std::{io, path::Path};

use crate::{filters::Filters, git::Git, workplace::Workplace};

#[derive(Clone, Copy)]
pub enum Exposure {
    /// To a caller on this machine.
    All,
    Snapshot,
    /// Where snapshots are local or off.
    Committed,
}

impl Exposure {
    pub fn check(self, file: &Path) -> io::Result<()> {
        let (Some(folder), Some(name)) = (file.parent(), file.file_name()) else { return Ok(()) };
        if matches!(self, Self::All) || Workplace::of(folder).worktree.is_none() {
            return Ok(());
        }
        let git = Git::reading(folder);
        let name = name.to_string_lossy().into_owned();
        let arguments =
            ["status", "--porcelain", "--untracked-files=all", "--ignored", "--", name.as_str()];
        let status = git.text(&arguments).map_err(io::Error::other)?;
        let filters = Filters::of(&git, [&name]).map_err(io::Error::other)?;
        let reason = match self {
            _ if status.starts_with("!!") => "git ignores it",
            _ if !filters.travels_raw(&name) => {
                "it is under a git filter, and may be decrypted here"
            }
            Self::Committed if !status.is_empty() => {
                "it is not committed, and that work stays here"
            }
            _ => return Ok(()),
        };
        Err(io::Error::other(format!("{reason}, so it is not for a caller on another machine")))
    }
}
