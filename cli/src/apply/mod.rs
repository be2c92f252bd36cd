//! Laying a work snapshot on a clone, and undoing that.
//!
//! Invariant: it completes or changes nothing, and replaces no local change but those that the
//! snapshot is, or grew from. All is checked before the first write, and a journal in the git
//! folder can put back whatever was written after it.
//!
//! - `objects` gets the snapshot's commits, with `fetch` and `lfs`; `target` picks the branch.
//! - `filtered` puts its files through this clone's git filters.
//! - `plan` decides each path, within a `sparse` checkout, and `obstacles` finds what is in the
//!   way.
//! - `slots` and `twins` fit the plan to a disk that ignores case or Unicode form.
//! - `journal` makes the change and checks it, and `undo` takes it back; `disk` has their writes.
//! - `beside` makes a work tree for it, and `submodules` tells which are behind afterwards.

mod beside;
mod disk;
mod fetch;
mod filtered;
mod journal;
mod lfs;
mod objects;
mod obstacles;
mod plan;
mod slots;
mod sparse;
mod submodules;
mod target;
mod twins;
mod undo;

use std::{
    collections::BTreeSet,
    fs::File,
    mem::take,
    path::{Path, PathBuf},
};

pub use beside::apply_beside;
use filtered::Filtered;
use journal::Journal;
use malote_api::{Code, OpError, work::adoption::Adoption};
use malote_worktree::{
    Git, GitStatus, HalfApplied, LeftOut, Manifest, OmissionReason, differences, read_index,
};
use objects::Objects;
use plan::LocalClone;
use submodules::Behind;
pub use target::Position;
use undo::Undone;

use crate::outcome::{Result, aside};

const MOST_NAMED: usize = 50;
const UNFINISHED: [&str; 6] =
    ["MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD", "index.lock"];

pub struct AppliedWork {
    pub position: Position,
    /// The paths that were written or removed.
    pub changed: Vec<String>,
    /// Local changes that have nothing to do with the snapshot.
    pub kept: Vec<String>,
    /// What the snapshot lacks, and what could not be laid here.
    pub left_out: Vec<LeftOut>,
    /// Each new file whose folder this disk has under another spelling, and where it is.
    pub elsewhere: Vec<(String, String)>,
    /// Committed changes that are in git, and not on the disk of this sparse checkout.
    pub outside: Vec<String>,
    /// Files that hold a Git LFS pointer, for want of their content.
    pub pointers: Vec<String>,
    pub submodules: Vec<Behind>,
    pub has_moved: bool,
    pub has_fetched: bool,
    /// Whether the branch has commits beyond the snapshot's.
    pub is_ahead: bool,
}

/// A work tree that no other Malote command is changing.
struct LockedCheckout {
    git: Git,
    git_folder: PathBuf,
    _lock: File,
}

fn busy(root: &Path, cause: &str) -> OpError {
    OpError::new(
        Code::WorkTreeBusy,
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
    OpError::new(Code::FilesInTheWay, format!("{what}:{named}{}", more.unwrap_or_default()), hint)
}

/// Git as an apply runs it.
fn git_at(root: &Path) -> Git {
    Git::at(root)
        // `update-index` corrupts a sparse index when it changes an entry of a folder that is left
        // out.
        .setting("index.sparse", "false")
        // A file whose LFS object cannot be had stays a pointer, and the rest is applied.
        .with("GIT_LFS_SKIP_DOWNLOAD_ERRORS", "1")
}

impl LockedCheckout {
    fn open(root: &Path) -> Result<Self> {
        let git = git_at(root);
        let git_folder = PathBuf::from(git.text(&["rev-parse", "--absolute-git-dir"])?);
        let lock = File::open(&git_folder).map_err(|error| disk::failure(&git_folder, &error))?;
        lock.try_lock().map_err(|_| busy(root, "another `malote resume`"))?;
        let unfinished = UNFINISHED.iter().find(|name| git_folder.join(name).exists());
        match (HalfApplied::at(root), unfinished) {
            (Some(half), _) if git_folder.join(HalfApplied::UNFILLED).exists() => {
                Err(half.error(root).into())
            }
            (Some(half), Some(&"index.lock")) => Err(OpError {
                hint: format!(
                    "Git's lock was left too. If no git is running here, remove {}, and try again.",
                    git_folder.join("index.lock").display()
                )
                .into(),
                ..half.error(root).into()
            }),
            (_, Some(name)) => Err(busy(root, &format!("git has {name}"))),
            (_, None) => Ok(Self { git, git_folder, _lock: lock }),
        }
    }
}

/// `may_prompt` lets git ask for a password, if it has to fetch.
pub fn apply(
    root: &Path,
    adoption: &Adoption,
    manifest: &Manifest,
    may_prompt: bool,
) -> Result<AppliedWork> {
    manifest.check()?;
    let checkout = LockedCheckout::open(root)?;
    if let Some(journal) = Journal::read(&checkout)?.filter(|journal| !journal.is_complete)
        && journal.undo(&checkout)?.is_some()
    {
        aside("The interrupted apply was taken back first.");
    }
    let objects = Objects::gather(&checkout.git, manifest, &adoption.blobs, may_prompt)?;
    lfs::store(&checkout.git, manifest, &adoption.blobs)?;
    lay(&checkout, adoption, manifest, objects, false)
}

fn lay(
    checkout: &LockedCheckout,
    adoption: &Adoption,
    manifest: &Manifest,
    objects: Objects,
    is_new: bool,
) -> Result<AppliedWork> {
    let index = read_index(&checkout.git)?;
    let status = GitStatus::read(&checkout.git)?.respelled(&checkout.git, &index);
    if status.unmerged {
        return Err(busy(checkout.git.root(), "git has unmerged files"));
    }
    let git = objects.git();
    let target = target::choose(git, &status, manifest, &adoption.known, is_new)?;
    let before = Position { branch: status.branch.clone(), commit: status.head.clone() };
    let position = target.position.clone();
    let commit = position.commit.as_deref();
    let moving = differences(git, status.head.as_deref(), commit)?;
    let ground = LocalClone { git, status: &status, index: &index, commit, moving };
    let filtered = Filtered::of(checkout, &ground, manifest, &adoption.blobs)?;
    let manifest = &filtered.narrow(manifest);
    let mut plan = plan::make(&ground, manifest, adoption, filtered.smudged)?;

    let paths = |is_wanted: &dyn Fn(&plan::ApplyStep) -> bool| -> Vec<String> {
        plan.steps.iter().filter(|step| is_wanted(step)).map(|step| step.path.clone()).collect()
    };
    let changed = paths(&|step| step.is_changed);
    let outside =
        paths(&|step| step.skipped[1] && !step.is_file() && ground.moving.contains_key(&step.path));
    let mut collided = BTreeSet::from_iter(take(&mut plan.fitted.left_out));
    // In a new work tree, git's own checkout has just written every file.
    collided.extend(status.shadowed.iter().filter(|_| is_new).cloned());
    collided.retain(|path| changed.binary_search(path).is_err());
    let collided =
        collided.into_iter().map(|path| LeftOut { path, reason: OmissionReason::Collision });
    let left_out: Vec<_> = collided.chain(manifest.left_out.iter().cloned()).collect();
    let kept = take(&mut plan.kept);
    let elsewhere = take(&mut plan.fitted.elsewhere);
    let has_moved = position != before;
    if has_moved || !plan.steps.is_empty() {
        objects.keep(&checkout.git)?;
        Journal::carry_out(checkout, adoption.line_id.to_string(), before, target, plan)?;
    }
    let checked_out = index.keys().filter(|_| is_new);
    let named = changed.iter().chain(checked_out).chain(left_out.iter().map(|it| &it.path));
    let pointers = lfs::pointers(checkout.git.root(), named);
    Ok(AppliedWork {
        pointers,
        submodules: submodules::behind(&checkout.git, &ground, manifest, is_new)?,
        is_ahead: manifest.head.is_some() && position.commit != manifest.head,
        position: position.clone(),
        has_fetched: objects.has_fetched,
        changed,
        kept,
        left_out,
        elsewhere,
        outside,
        has_moved,
    })
}

pub fn undo(root: &Path) -> Result<Undone> {
    let checkout = LockedCheckout::open(root)?;
    let journal = Journal::read(&checkout)?.ok_or_else(|| {
        OpError::new(
            Code::NothingToUndo,
            "no snapshot was applied in this work tree, or it was undone",
            "A work tree that --worktree made is taken away by `git worktree remove`.",
        )
    })?;
    journal.undo(&checkout)?.ok_or_else(|| {
        OpError::new(
            Code::BranchDiverged,
            "HEAD has moved since the apply was interrupted",
            "No file was changed. Use git to go back.",
        )
    })
}
