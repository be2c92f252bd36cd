//! The submodules that an apply leaves behind the work. Updating one fetches from an address that
//! the work itself may name, so that is left to the person.

use malote_worktree::{Git, GitObject, Manifest, read_index};
use serde::Serialize;

use super::plan::LocalClone;
use crate::outcome::Result;

#[derive(Serialize)]
pub struct Behind {
    pub path: String,
    /// Where the work has it.
    pub commit: String,
    /// The shell command that takes it there, from the work tree's root.
    pub update: String,
}

/// `git` sees the work tree after the apply, and `ground` has it as it was before.
pub(super) fn behind(
    git: &Git,
    ground: &LocalClone<'_>,
    manifest: &Manifest,
    is_new: bool,
) -> Result<Vec<Behind>> {
    let mut found = Vec::new();
    for (path, entry) in read_index(git)? {
        if entry.object.mode != GitObject::SUBMODULE || entry.is_skipped {
            continue;
        }
        let bump = manifest.submodules.iter().find(|submodule| submodule.path == path);
        let commit = bump.map_or(entry.object.id, |bump| bump.commit.clone());
        let folder = git.root().join(&path);
        let is_behind = match folder.join(".git").exists() {
            true => {
                Git::at(&folder).text(&["merge-base", "--is-ancestor", &commit, "HEAD"]).is_err()
            }
            false => is_new || bump.is_some() || ground.moving.contains_key(&path),
        };
        if is_behind {
            let name = shell_words::quote(&path);
            let mut update = format!("git submodule update --init --recursive -- {name}");
            if bump.is_some() {
                update += &format!(" && git -C {name} fetch && git -C {name} checkout {commit}");
            }
            found.push(Behind { path, commit, update });
        }
    }
    Ok(found)
}
