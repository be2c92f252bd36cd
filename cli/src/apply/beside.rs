//! Laying a snapshot in a new work tree of a repository, which stays as it is.

use std::{
    fs,
    fs::File,
    path::{Path, PathBuf},
};

use malote_api::{OpError, work::adoption::Adoption};
use malote_base::platform::files::symlink;
use malote_worktree::{Git, HalfApplied, Manifest};

use super::{
    AppliedWork, LockedCheckout, disk, git_at, journal::Journal, lay, lfs, objects::Objects,
};
use crate::{
    outcome::Result,
    output::aside,
    render::{WARN, line, paint},
};

/// Git-crypt looks for its keys in each work tree's own git folder. A link copies none of them, and
/// locking the first work tree takes them from both.
fn share_keys(from: &Git, git_folder: &Path) -> Result<()> {
    let keys = PathBuf::from(from.text(&["rev-parse", "--absolute-git-dir"])?).join("git-crypt");
    let Ok(keys) = keys.canonicalize() else { return Ok(()) };
    let link = git_folder.join("git-crypt");
    symlink(keys, &link).map_err(|error| disk::failure(&link, &error))
}

/// Checks out the commit of a work tree that was made without files.
fn fill(from: &Git, folder: &Path) -> Result<()> {
    let git = git_at(folder);
    let git_folder = PathBuf::from(git.text(&["rev-parse", "--absolute-git-dir"])?);
    let mark = git_folder.join(HalfApplied::UNFILLED);
    File::create(&mark).map_err(|error| disk::failure(&mark, &error))?;
    share_keys(from, &git_folder)?;
    git.text(&["reset", "--hard", "--quiet", "--no-recurse-submodules"])?;
    fs::remove_file(&mark).map_err(|error| disk::failure(&mark, &error))
}

pub fn apply_beside(
    root: &Path,
    folder: &Path,
    adoption: &Adoption,
    manifest: &Manifest,
    may_prompt: bool,
) -> Result<AppliedWork> {
    manifest.check()?;
    let git = git_at(root);
    let head = manifest
        .head
        .as_deref()
        .ok_or_else(|| OpError::invalid("--worktree", "needs a snapshot that lies on a commit"))?;
    let name = folder.to_str().ok_or_else(|| OpError::invalid("--worktree", "is not UTF-8"))?;
    let objects = Objects::gather(&git, manifest, &adoption.blobs, may_prompt)?;
    objects.keep(&git)?;
    lfs::store(&git, manifest, &adoption.blobs)?;
    git.text(&["worktree", "add", "--quiet", "--no-checkout", "--detach", "--", name, head])?;
    let laid = fill(&git, folder).and_then(|()| {
        let checkout = LockedCheckout::open(folder)?;
        let applied = lay(&checkout, adoption, manifest, Objects::held(&checkout.git), true)?;
        // There is nothing to go back to, and a half-emptied copy would pass for newer work.
        Journal::discard(&checkout).map(|()| applied)
    });
    if laid.is_err()
        && let Err(error) = git.text(&["worktree", "remove", "--force", "--", name])
    {
        let warning = format!("the unfinished work tree {name} could not be removed: {error}");
        aside(format_args!("{} {}", paint(WARN, "warning:"), line(&warning)));
    }
    laid.map(|applied| AppliedWork { has_fetched: objects.has_fetched, has_moved: true, ..applied })
}
