//! Laying a work snapshot on a clone, and undoing that.
//!
//! Invariant: it completes or changes nothing, and replaces no local change but those that the
//! snapshot is, or grew from. All is checked before the first write, and a journal in the git
//! folder can put back whatever was written after it.
//!
//! - `objects` gets the snapshot's commits, and `target` picks the branch to go to.
//! - `filtered` puts its files through this clone's git filters.
//! - `plan` decides each path, and finds what is in the way.
//! - `journal` makes the change, and takes it back; `disk` is all that touches the work tree.

mod disk;
mod filtered;
mod journal;
mod objects;
mod plan;
mod target;

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use malote_node::{
    Adoption, OpError,
    worktree::{Git, LeftOut, Manifest, Status},
};

use crate::outcome::Result;
use filtered::Filtered;
use journal::Journal;
use objects::Objects;
pub use target::Position;

const MOST_NAMED: usize = 50;
const UNFINISHED: [&str; 6] =
    ["MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD", "index.lock"];

pub struct Applied {
    pub position: Position,
    /// The paths that were written or removed.
    pub changed: Vec<String>,
    /// Local changes that have nothing to do with the snapshot.
    pub kept: Vec<String>,
    /// What the snapshot lacks, and what could not be laid here.
    pub left_out: Vec<LeftOut>,
    pub has_moved: bool,
    pub has_fetched: bool,
    /// Whether the branch has commits beyond the snapshot's.
    pub is_ahead: bool,
}

pub struct Undone {
    pub line_id: String,
    pub position: Position,
    pub changed: Vec<String>,
}

/// A work tree that no other Malote command is changing.
struct Checkout {
    git: Git,
    git_folder: PathBuf,
    _lock: File,
}

fn busy(root: &Path, cause: &str) -> OpError {
    OpError::new(
        "work_tree_busy",
        format!("{} is in the middle of something: {cause}", root.display()),
        "Nothing was changed. Finish or abort that first, or add --worktree DIR.",
    )
}

fn in_the_way(mut paths: Vec<String>, what: &str, hint: &str) -> OpError {
    paths.sort();
    paths.dedup();
    let more =
        (paths.len() > MOST_NAMED).then(|| format!("\n  and {} more", paths.len() - MOST_NAMED));
    let named: String = paths
        .iter()
        .take(MOST_NAMED)
        .map(|path| format!("\n  {}", path.replace(char::is_control, "?")))
        .collect();
    OpError::new("files_in_the_way", format!("{what}:{named}{}", more.unwrap_or_default()), hint)
}

impl Checkout {
    fn open(root: &Path) -> Result<Self> {
        let git = Git::at(root);
        let git_folder = PathBuf::from(git.text(&["rev-parse", "--absolute-git-dir"])?);
        let lock = File::open(&git_folder).map_err(|error| disk::failure(&git_folder, &error))?;
        lock.try_lock().map_err(|_| busy(root, "another `malote resume`"))?;
        match UNFINISHED.iter().find(|name| git_folder.join(name).exists()) {
            Some(name) => Err(busy(root, &format!("git has {name}"))),
            None => Ok(Self { git, git_folder, _lock: lock }),
        }
    }
}

/// `may_prompt` lets git ask for a password, if it has to fetch.
pub fn apply(
    root: &Path,
    adoption: &Adoption,
    manifest: &Manifest,
    may_prompt: bool,
) -> Result<Applied> {
    manifest.check()?;
    let checkout = Checkout::open(root)?;
    if let Some(journal) = Journal::read(&checkout)?.filter(|journal| !journal.is_complete) {
        journal.undo(&checkout)?;
    }
    let objects = Objects::gather(&checkout.git, manifest, &adoption.blobs, may_prompt)?;
    lay(&checkout, adoption, manifest, objects, false)
}

fn lay(
    checkout: &Checkout,
    adoption: &Adoption,
    manifest: &Manifest,
    objects: Objects,
    is_new: bool,
) -> Result<Applied> {
    let status = Status::read(&checkout.git)?;
    if status.unmerged {
        return Err(busy(checkout.git.root(), "git has unmerged files"));
    }
    let target = target::choose(objects.git(), &status, manifest, &adoption.known, is_new)?;
    let commit = target.position.commit.as_deref();
    let filtered =
        Filtered::of(checkout, objects.git(), &status, commit, manifest, &adoption.blobs)?;
    let manifest = &filtered.narrow(manifest);
    let plan = plan::make(objects.git(), &status, &target, manifest, adoption, filtered.smudged)?;
    let before = Position { branch: status.branch, commit: status.head };
    let applied = Applied {
        position: target.position.clone(),
        changed: plan
            .steps
            .iter()
            .filter(|step| step.rewrites)
            .map(|step| step.path.clone())
            .collect(),
        kept: plan.kept,
        left_out: manifest.left_out.clone(),
        has_moved: target.position != before,
        has_fetched: objects.has_fetched,
        is_ahead: manifest.head.is_some() && target.position.commit != manifest.head,
    };
    if applied.has_moved || !plan.steps.is_empty() {
        objects.keep(&checkout.git)?;
        Journal::carry_out(checkout, adoption.line_id.to_string(), before, target, plan.steps)?;
    }
    Ok(applied)
}

/// Lays it in a new work tree of the repository at `root`, which stays as it is.
pub fn apply_beside(
    root: &Path,
    folder: &Path,
    adoption: &Adoption,
    manifest: &Manifest,
    may_prompt: bool,
) -> Result<Applied> {
    manifest.check()?;
    let git = Git::at(root);
    let head = manifest
        .head
        .as_deref()
        .ok_or_else(|| OpError::invalid("--worktree", "needs a snapshot that lies on a commit"))?;
    let name = folder.to_str().ok_or_else(|| OpError::invalid("--worktree", "is not UTF-8"))?;
    let objects = Objects::gather(&git, manifest, &adoption.blobs, may_prompt)?;
    objects.keep(&git)?;
    git.text(&["worktree", "add", "--quiet", "--detach", "--", name, head])?;
    let laid = Checkout::open(folder).and_then(|checkout| {
        let applied = lay(&checkout, adoption, manifest, Objects::held(&checkout.git), true)?;
        // There is nothing to go back to, and a half-emptied copy would pass for newer work.
        Journal::discard(&checkout).map(|()| applied)
    });
    if laid.is_err() {
        let _ = git.text(&["worktree", "remove", "--force", "--", name]);
    }
    laid.map(|applied| Applied { has_fetched: objects.has_fetched, has_moved: true, ..applied })
}

pub fn undo(root: &Path) -> Result<Undone> {
    let checkout = Checkout::open(root)?;
    let journal = Journal::read(&checkout)?.ok_or_else(|| {
        OpError::new(
            "nothing_to_undo",
            "no snapshot was applied in this work tree, or it was undone",
            "A work tree that --worktree made is taken away by `git worktree remove`.",
        )
    })?;
    journal.undo(&checkout)
}
