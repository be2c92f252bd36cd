//! What each path is to become, and whether what is there may be replaced.

use std::{
    cell::LazyCell,
    collections::{BTreeMap, BTreeSet, HashMap},
};

use malote_api::{OpError, work::adoption::Adoption};
use malote_worktree::{
    ChangedFile, FileKind, FileVersion, Filters, Git, GitIndex, GitObject, GitStatus, Manifest,
    check_path, differences, fingerprint, version_of,
};

use super::{
    disk, in_the_way, obstacles,
    slots::Slots,
    sparse::Sparse,
    twins::{self, Crowding, Fitted},
};
use crate::outcome::Result;

/// The clone that a snapshot is to be laid on.
pub(super) struct LocalClone<'a> {
    pub git: &'a Git,
    pub status: &'a GitStatus,
    pub index: &'a GitIndex,
    /// The one that the files will lie on.
    pub commit: Option<&'a str>,
    /// What differs in that commit from the one that is checked out.
    pub moving: BTreeMap<String, [Option<GitObject>; 2]>,
}

impl LocalClone<'_> {
    /// Whether git sees a file of exactly this name.
    pub fn is_present(&self, path: &str) -> bool {
        match self.status.changes.get(path) {
            Some(change) => change.present,
            None => {
                self.index.get(path).is_some_and(|entry| !entry.is_skipped)
                    && !self.status.shadowed.contains(path)
            }
        }
    }

    pub fn present(&self) -> impl Iterator<Item = &String> {
        let untracked = self.status.changes.keys().filter(|path| !self.index.contains_key(*path));
        self.index.keys().chain(untracked).filter(|path| self.is_present(path))
    }
}

pub(super) enum Wanted {
    Nothing,
    /// As git checks it out, with this clone's line endings and filters.
    Committed,
    Raw(FileKind, Vec<u8>),
}

pub(super) struct ApplyStep {
    pub path: String,
    pub slot: String,
    pub wanted: Wanted,
    /// What is there now.
    pub found: FileVersion,
    /// Whether the snapshot deletes it.
    pub is_deletion: bool,
    /// Whether the file changes, and not its index entry alone.
    pub is_changed: bool,
    /// The same, unless another step does that by writing to its slot.
    pub rewrites: bool,
    /// Its index entry, now and after.
    pub staged: [Option<GitObject>; 2],
    /// Whether that entry is marked `skip-worktree`, now and after.
    pub skipped: [bool; 2],
}

impl ApplyStep {
    pub fn is_file(&self) -> bool {
        !matches!(self.wanted, Wanted::Nothing)
    }
}

pub(super) struct ApplyPlan {
    pub steps: Vec<ApplyStep>,
    /// The snapshot's files that are already right, with what they hold.
    pub right: Vec<(String, FileVersion)>,
    pub kept: Vec<String>,
    pub fitted: Fitted,
}

/// A committed file as it would be in this work tree.
fn checked_out(git: &Git, path: &str, object: Option<&GitObject>) -> Result<FileVersion> {
    version_in_git(git, path, object, true)
}

/// A committed file, with or without this clone's line endings and filters.
fn version_in_git(
    git: &Git,
    path: &str,
    object: Option<&GitObject>,
    convert: bool,
) -> Result<FileVersion> {
    let Some(object) = object.filter(|object| object.mode != GitObject::SUBMODULE) else {
        return Ok(None);
    };
    let kind = match object.mode.as_str() {
        GitObject::SYMLINK => FileKind::Symlink,
        "100755" => FileKind::Executable,
        _ => FileKind::File,
    };
    let bytes = match convert && kind != FileKind::Symlink {
        true => git.feed(&["cat-file", "--filters", &format!("--path={path}"), &object.id], b"")?,
        false => git.feed(&["cat-file", "blob", &object.id], b"")?,
    };
    Ok(version_of(kind, &bytes))
}

/// A filtered file of the work tree as a snapshot would hold it; none for any other.
fn cleaned(git: &Git, filters: &Filters, path: &str) -> Result<Option<FileVersion>> {
    if filters.travels_raw(path) {
        return Ok(None);
    }
    let file = disk::read(git.root(), path)?.filter(|(kind, _)| *kind != FileKind::Symlink);
    Ok(file.and_then(|(kind, bytes)| Some(version_of(kind, &filters.clean(path, &bytes).ok()?))))
}

/// By slot: the paths that have it, where those are several.
fn shared_slots<'a>(
    paths: impl Iterator<Item = &'a String>,
    slots: &mut Slots<'_>,
) -> Result<HashMap<String, BTreeSet<&'a String>>> {
    let mut shared: HashMap<_, BTreeSet<_>> = HashMap::new();
    for path in paths {
        shared.entry(slots.of(path)?).or_default().insert(path);
    }
    shared.retain(|_, paths| paths.len() > 1);
    Ok(shared)
}

/// `smudged` has what to write for the files that travelled as git would commit them.
pub(super) fn make(
    ground: &LocalClone<'_>,
    manifest: &Manifest,
    adoption: &Adoption,
    mut smudged: BTreeMap<String, Vec<u8>>,
) -> Result<ApplyPlan> {
    let &LocalClone { git, status, index, commit, ref moving } = ground;
    let root = git.root();
    let files: BTreeMap<&String, &ChangedFile> =
        manifest.files.iter().map(|file| (&file.path, file)).collect();
    let beyond = differences(git, manifest.head.as_deref(), commit)?;
    let filters = Filters::of(git, files.keys().copied().chain(status.changes.keys()))?;
    let sparse = Sparse::of(git)?;
    let crowding = LazyCell::new(|| Crowding::of(ground));
    let mut paths: BTreeSet<_> =
        files.keys().copied().chain(moving.keys()).chain(status.changes.keys()).collect();
    paths.extend(&status.shadowed);
    let mut slots = Slots::at(root);
    let shared = shared_slots(ground.present().chain(paths.iter().copied()), &mut slots)?;

    let mut steps = Vec::new();
    let mut kept = Vec::new();
    let mut blocking = Vec::new();
    for path in paths {
        let file = files.get(path);
        let change = status.changes.get(path);
        let entry = index.get(path);
        let slot = slots.of(path)?;
        let spellings = || shared.get(&slot).into_iter().flatten().copied().chain([path]);
        let is_known = |version: FileVersion| {
            let mut names = spellings().filter(|name| version.is_some() || *name == path);
            names.any(|name| adoption.known.contains(&fingerprint(name, &version)))
        };
        let staged = entry.map(|entry| entry.object.clone());
        let committed = match (moving.get(path), change) {
            (Some([_, new]), _) => new.clone(),
            (None, Some(change)) => change.committed.clone(),
            (None, None) => staged.clone(),
        };
        // A shadowed file comes out if the one in its place goes.
        let is_touched = file.is_some() || moving.contains_key(path) || change.is_none();
        let is_apart = change.is_some_and(|change| change.staged_apart) && staged != committed;
        let is_displaced = !ground.is_present(path) && spellings().any(|it| ground.is_present(it));
        let on_disk = if is_displaced { Ok(None) } else { disk::version(root, path) };
        if !is_touched
            && (is_apart
                || manifest.may_omit(path)
                // The other clone may have had no filter to lay it with.
                || filters.name(path).is_some()
                || change.is_some_and(|change| change.nested)
                || !on_disk.as_ref().is_ok_and(|version| is_known(*version))
                // Or its disk no room for it.
                || (ground.is_present(path) && crowding.has_twin(path)))
        {
            kept.push(path.clone());
            continue;
        }
        check_path(path)?;
        if path.contains(char::REPLACEMENT_CHARACTER) {
            return Err(OpError::invalid(
                format!("the committed path {path:?}"),
                "is not UTF-8; check out the snapshot's branch with git first",
            ));
        }

        let on_disk = on_disk?;
        let is_clean = change.is_none()
            && entry.map_or(on_disk.is_none(), |entry| !entry.is_hidden || on_disk.is_none());
        // One that was laid outside a sparse checkout leaves the disk when its change is taken
        // back.
        let is_outside = file.is_none()
            && (on_disk.is_none() || !moving.contains_key(path))
            && sparse.as_ref().is_some_and(|sparse| sparse.leaves_out(path));
        let is_file = committed.as_ref().is_some_and(|object| object.mode != GitObject::SUBMODULE);
        let wanted = match file.map(|file| file.content) {
            Some(Some(content)) => {
                let bytes =
                    smudged.remove(path).map_or_else(|| content.part.read(&adoption.blobs), Ok);
                Wanted::Raw(content.kind, bytes?)
            }
            None if is_file && !is_outside => Wanted::Committed,
            _ => Wanted::Nothing,
        };
        let cleaned = if on_disk.is_some() { cleaned(git, &filters, path)? } else { None };
        let is_right = match &wanted {
            Wanted::Nothing => on_disk.is_none(),
            Wanted::Raw(kind, bytes) => {
                on_disk == version_of(*kind, bytes) || cleaned == file.map(|file| file.version())
            }
            Wanted::Committed => {
                !is_clean
                    && on_disk.is_some()
                    && on_disk == checked_out(git, path, committed.as_ref())?
            }
        };
        let is_hidden_and_clean = || {
            Ok::<_, OpError>(
                change.is_none()
                    && entry.is_some()
                    && on_disk == checked_out(git, path, staged.as_ref())?,
            )
        };
        // A commit beyond the snapshot's is a local change too.
        let undoes_a_commit = match beyond.get(path).filter(|_| file.is_some()) {
            Some([_, local]) => {
                !is_known(version_in_git(git, path, local.as_ref(), filters.travels_raw(path))?)
            }
            None => false,
        };
        let is_older = is_known(on_disk) || cleaned.is_some_and(is_known);
        let may_replace = is_clean || is_right || is_older || is_hidden_and_clean()?;
        if !may_replace || (undoes_a_commit && !is_right) || (is_apart && moving.contains_key(path))
        {
            blocking.push(path.clone());
        }
        let was_skipped = entry.is_some_and(|entry| entry.is_skipped);
        // Git would hide a change to a file that is marked.
        let is_skipped = is_outside || (was_skipped && file.is_none() && sparse.is_none());
        // What is already right stays staged as it is, unless its commit changes.
        let keeps_entry = is_apart || (is_right && file.is_some() && !moving.contains_key(path));
        steps.push(ApplyStep {
            path: path.clone(),
            slot,
            wanted,
            found: on_disk,
            is_deletion: file.is_some_and(|file| file.content.is_none()),
            is_changed: !is_right || (was_skipped && file.is_some()),
            rewrites: !is_right,
            skipped: [was_skipped, is_skipped && committed.is_some()],
            staged: [staged.clone(), if keeps_entry { staged } else { committed }],
        });
    }

    let mut fitted = twins::fit(ground, &mut steps, &mut slots)?;
    blocking.append(&mut fitted.blocking);
    blocking.extend(obstacles::find(root, &steps, &mut slots)?);
    if !blocking.is_empty() {
        return Err(in_the_way(
            blocking,
            "local changes that the snapshot did not grow from are in the way",
            "Nothing was changed. Commit or stash them; or add --worktree DIR to get the work in a \
             new work tree.",
        ));
    }
    let right = steps.iter().filter(|step| step.is_file() && !step.rewrites);
    let right = right.map(|step| (step.path.clone(), step.found)).collect();
    steps.retain(|step| {
        step.is_changed || step.staged[0] != step.staged[1] || step.skipped[0] != step.skipped[1]
    });
    Ok(ApplyPlan { steps, right, kept, fitted })
}
