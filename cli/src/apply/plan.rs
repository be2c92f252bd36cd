//! What each path is to become, and whether what is there may be replaced.

use std::collections::{BTreeMap, BTreeSet};

use malote_node::{
    Adoption, OpError,
    worktree::{
        ChangedFile, FileKind, Filters, Git, Manifest, Object, Status, Version, check_path,
        differences, fingerprint, version_of,
    },
};

use super::{disk, in_the_way, target::Target};
use crate::outcome::Result;

pub(super) enum Wanted {
    Nothing,
    /// As git checks it out, with this clone's line endings and filters.
    Committed,
    Raw(FileKind, Vec<u8>),
}

pub(super) struct Step {
    pub path: String,
    pub wanted: Wanted,
    /// Whether the file changes, and not its index entry alone.
    pub rewrites: bool,
    /// Its index entry, now and after.
    pub staged: [Option<Object>; 2],
}

pub(super) struct Plan {
    pub steps: Vec<Step>,
    pub kept: Vec<String>,
}

/// By path: its entry, and whether git was told not to look at the file.
fn index(git: &Git) -> Result<BTreeMap<String, (Object, bool)>> {
    let listed = git.feed(&["ls-files", "--stage", "-v", "-z"], b"")?;
    let entry = |record: &str| {
        let (fields, path) = record.split_once('\t')?;
        let [tag, mode, id, _] = fields.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some((path.to_owned(), (Object::new(mode, id)?, tag != "H")))
    };
    Ok(String::from_utf8_lossy(&listed).split('\0').filter_map(entry).collect())
}

/// A committed file as it would be in this work tree.
fn checked_out(git: &Git, path: &str, object: Option<&Object>) -> Result<Version> {
    version_in_git(git, path, object, true)
}

/// A committed file, with or without this clone's line endings and filters.
fn version_in_git(
    git: &Git,
    path: &str,
    object: Option<&Object>,
    convert: bool,
) -> Result<Version> {
    let Some(object) = object.filter(|object| object.mode != Object::SUBMODULE) else {
        return Ok(None);
    };
    let kind = match object.mode.as_str() {
        Object::SYMLINK => FileKind::Symlink,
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
fn cleaned(git: &Git, filters: &Filters, path: &str) -> Result<Option<Version>> {
    if filters.travels_raw(path) {
        return Ok(None);
    }
    let file = disk::read(git.root(), path)?.filter(|(kind, _)| *kind != FileKind::Symlink);
    Ok(file.and_then(|(kind, bytes)| Some(version_of(kind, &filters.clean(path, &bytes).ok()?))))
}

/// `smudged` has what to write for the files that travelled as git would commit them.
pub(super) fn make(
    git: &Git,
    status: &Status,
    target: &Target,
    manifest: &Manifest,
    adoption: &Adoption,
    mut smudged: BTreeMap<String, Vec<u8>>,
) -> Result<Plan> {
    let (root, index, commit) = (git.root(), index(git)?, target.position.commit.as_deref());
    let files: BTreeMap<&String, &ChangedFile> =
        manifest.files.iter().map(|file| (&file.path, file)).collect();
    let moving = differences(git, status.head.as_deref(), commit)?;
    let beyond = differences(git, manifest.head.as_deref(), commit)?;
    let is_known =
        |path: &str, version: Version| adoption.known.contains(&fingerprint(path, &version));

    let (mut steps, mut kept, mut blocking) = (Vec::new(), Vec::new(), Vec::new());
    let paths: BTreeSet<_> =
        files.keys().copied().chain(moving.keys()).chain(status.changes.keys()).collect();
    let filters = Filters::of(git, files.keys().copied().chain(status.changes.keys()))?;
    for path in paths {
        let (file, change, entry) = (files.get(path), status.changes.get(path), index.get(path));
        let staged = entry.map(|(object, _)| object.clone());
        let committed = match (moving.get(path), change) {
            (Some([_, new]), _) => new.clone(),
            (None, Some(change)) => change.committed.clone(),
            (None, None) => staged.clone(),
        };
        let is_touched = file.is_some() || moving.contains_key(path);
        let is_apart = change.is_some_and(|change| change.staged_apart) && staged != committed;
        let on_disk = disk::version(root, path);
        if !is_touched
            && (is_apart
                || manifest.may_omit(path)
                // The other clone may have had no filter to lay it with.
                || filters.name(path).is_some()
                || change.is_some_and(|change| change.nested)
                || !on_disk.as_ref().is_ok_and(|version| is_known(path, *version)))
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
        let is_file = |object: &Object| object.mode != Object::SUBMODULE;
        let is_clean = change.is_none()
            && entry.map_or(on_disk.is_none(), |(_, is_hidden)| !is_hidden || on_disk.is_none());
        let wanted = match file.map(|file| file.content) {
            Some(Some(content)) => {
                let bytes =
                    smudged.remove(path).map_or_else(|| content.part.read(&adoption.blobs), Ok);
                Wanted::Raw(content.kind, bytes?)
            }
            None if committed.as_ref().is_some_and(is_file) => Wanted::Committed,
            _ => Wanted::Nothing,
        };
        let cleaned = cleaned(git, &filters, path)?;
        let is_right = match file {
            Some(file) if cleaned == Some(file.version()) => true,
            Some(_) => match &wanted {
                Wanted::Raw(kind, bytes) => on_disk == version_of(*kind, bytes),
                _ => on_disk.is_none(),
            },
            None if is_clean => on_disk.is_none() && !committed.as_ref().is_some_and(is_file),
            None => on_disk == checked_out(git, path, committed.as_ref())?,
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
                let is_raw = filters.travels_raw(path);
                !is_known(path, version_in_git(git, path, local.as_ref(), is_raw)?)
            }
            None => false,
        };
        let is_older = is_known(path, on_disk) || cleaned.is_some_and(|it| is_known(path, it));
        let may_replace = is_clean || is_right || is_older || is_hidden_and_clean()?;
        if !may_replace || (undoes_a_commit && !is_right) || (is_apart && moving.contains_key(path))
        {
            blocking.push(path.clone());
        }
        steps.push(Step {
            path: path.clone(),
            wanted,
            rewrites: !is_right,
            staged: [staged.clone(), if is_apart { staged } else { committed }],
        });
    }

    blocking.extend(obstacles(git, &steps, &files)?);
    if !blocking.is_empty() {
        return Err(in_the_way(
            blocking,
            "local changes that the snapshot did not grow from are in the way",
            "Nothing was changed. Commit or stash them; or add --worktree DIR to get the work in a new work tree.",
        ));
    }
    // What is already right stays staged as it is, unless its commit changes.
    steps.retain(|step| {
        step.rewrites
            || (step.staged[0] != step.staged[1]
                && (moving.contains_key(&step.path) || !files.contains_key(&step.path)))
    });
    Ok(Plan { steps, kept })
}

/// The local files that stand where a folder must be, or inside a folder where a file must be.
/// A path that would lead through a link refuses the whole snapshot.
fn obstacles(
    git: &Git,
    steps: &[Step],
    files: &BTreeMap<&String, &ChangedFile>,
) -> Result<Vec<String>> {
    let (root, mut found) = (git.root(), Vec::new());
    let stays: BTreeMap<&str, bool> = steps
        .iter()
        .map(|step| (step.path.as_str(), !matches!(step.wanted, Wanted::Nothing)))
        .collect();
    for Step { path, .. } in
        steps.iter().filter(|step| stays[step.path.as_str()] || files.contains_key(&step.path))
    {
        let is_written = stays[path.as_str()];
        for folder in disk::folders(path) {
            let on_disk = root.join(folder).symlink_metadata().ok();
            let leads_through = match stays.get(folder) {
                Some(&is_there) => is_there && is_written,
                None => on_disk.as_ref().is_some_and(|found| found.is_symlink()),
            };
            if leads_through {
                let message = format!(
                    "the snapshot is refused: the path {path:?} leads through the symlink or file {folder:?}"
                );
                return Err(OpError::new("snapshot_refused", message, "Nothing was changed."));
            }
            match on_disk {
                Some(found) if found.is_dir() && !root.join(folder).join(".git").exists() => {
                    continue;
                }
                Some(_)
                    if is_written
                        && (!stays.contains_key(folder)
                            || root.join(folder).join(".git").exists()) =>
                {
                    found.push(folder.to_owned())
                }
                _ => {}
            }
            // What lies below is new, but for the folders that other steps make into files.
            if disk::folders(path).all(|deeper| stays.get(deeper) != Some(&true)) {
                break;
            }
        }
        if is_written {
            found.extend(
                disk::files_under(root, path)
                    .into_iter()
                    .filter(|inside| stays.get(inside.as_str()) != Some(&false)),
            );
        }
    }
    Ok(found)
}
