//! Reading and writing a work tree's files. No link is ever followed on the way to one.

use std::{
    env,
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::Path,
};

use malote_api::{Code, OpError};
use malote_base::{
    BestEffort,
    platform::{WithMode, files},
};
use malote_worktree::{
    FileKind, FileVersion, Spellings, folders, is_listed_as, last_name, version_of,
};
use walkdir::WalkDir;

use crate::outcome::Result;

pub(super) fn failure(path: &Path, error: &io::Error) -> OpError {
    OpError::new(
        Code::ApplyFailed,
        format!("{}: {error}", path.display()),
        "Nothing was changed. Fix that, and try again.",
    )
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

fn is_reachable(root: &Path, path: &str) -> bool {
    folders(path).all(|folder| is_folder(&root.join(folder)))
}

pub(super) fn has_folder(root: &Path, path: &str) -> bool {
    is_reachable(root, path) && is_folder(&root.join(path))
}

pub(super) fn read(root: &Path, path: &str) -> Result<Option<(FileKind, Vec<u8>)>> {
    let file = root.join(path);
    if is_reachable(root, path) {
        FileKind::read(&file).map_err(|error| failure(&file, &error))
    } else {
        Ok(None)
    }
}

pub(super) fn version(root: &Path, path: &str) -> Result<FileVersion> {
    Ok(read(root, path)?.and_then(|(kind, bytes)| version_of(kind, &bytes)))
}

/// A regular file's permissions.
pub(super) fn mode(root: &Path, path: &str) -> Option<u32> {
    let found = root
        .join(path)
        .symlink_metadata()
        .ok()
        .filter(|found| found.is_file() && is_reachable(root, path));
    found.map(|found| files::mode(&found))
}

/// Empty unless the path is a folder.
pub(super) fn files_under(root: &Path, path: &str) -> Vec<String> {
    if !has_folder(root, path) {
        return Vec::new();
    }
    let files = WalkDir::new(root.join(path))
        .into_iter()
        .flatten()
        .filter(|entry| !entry.file_type().is_dir());
    files
        .filter_map(|entry| {
            Some(entry.path().strip_prefix(root).ok()?.to_string_lossy().into_owned())
        })
        .collect()
}

/// Removes a file or a link, if one is there.
pub(super) fn remove(root: &Path, path: &str) -> Result<()> {
    let file = root.join(path);
    if !is_reachable(root, path) || is_folder(&file) {
        return Ok(());
    }
    match fs::remove_file(&file) {
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(failure(&file, &error)),
        _ => {}
    }
    Ok(())
}

/// Removes the folders that a path has left empty, as git does.
pub(super) fn prune_folders(root: &Path, path: &str) {
    let current = env::current_dir().unwrap_or_default();
    let innermost_first = folders(path)
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
        .filter(|folder| is_reachable(root, folder));
    innermost_first
        .map(|folder| root.join(folder))
        .filter(|folder| *folder != current)
        .for_each(|folder| fs::remove_dir(folder).best_effort());
}

/// Makes the folders that a path leads through.
pub(super) fn make_folders(root: &Path, path: &str) -> io::Result<()> {
    let needed = folders(path).map(|folder| root.join(folder));
    needed.filter(|folder| !is_folder(folder)).try_for_each(fs::create_dir)
}

/// Gives a folder the spelling of `path`, if the disk has it under another. Some disks ignore a
/// rename to what they take for the same name, so it goes by way of another, which holds `number`.
/// A later call with that number ends what an interrupted one began.
pub(super) fn respell_folder(root: &Path, path: &str, number: usize) -> Result<()> {
    let folder = root.join(path);
    let aside = folder.with_file_name(format!(".malote-renaming-{number}"));
    let listed = || has_folder(root, path).then(|| Spellings::at(root).of(path));
    let rename = || {
        if listed().is_some_and(|listed| last_name(&listed) != last_name(path)) {
            fs::rename(&folder, &aside)?;
        }
        if is_reachable(root, path) && is_folder(&aside) {
            fs::rename(&aside, &folder)?;
        }
        match listed().is_none_or(|listed| is_listed_as(last_name(path), last_name(&listed))) {
            true => Ok(()),
            false => Err(io::Error::other("the disk does not keep the spelling of its name")),
        }
    };
    rename().map_err(|error| failure(&folder, &error))
}

/// Makes a file where there is none, or only empty folders. `like` is the mode of the one that it
/// replaces.
pub(super) fn write(
    root: &Path,
    path: &str,
    kind: FileKind,
    bytes: &[u8],
    like: Option<u32>,
) -> Result<()> {
    let file = root.join(path);
    let write = || {
        make_folders(root, path)?;
        if is_folder(&file) {
            WalkDir::new(&file)
                .contents_first(true)
                .into_iter()
                .try_for_each(|entry| fs::remove_dir(entry?.path()))?;
        }
        let is_executable = match kind {
            FileKind::Symlink => return files::symlink(files::os_string(bytes), &file),
            kind => kind == FileKind::Executable,
        };
        let mut made = File::options()
            .write(true)
            .create_new(true)
            .with_mode(if is_executable { 0o777 } else { 0o666 })
            .open(&file)?;
        made.write_all(bytes)?;
        let mode = like.map(|mode| match (is_executable, mode & 0o100 != 0) {
            (true, false) => mode | 0o100 | (mode & 0o044) >> 2,
            (false, true) => mode & 0o666,
            _ => mode,
        });
        mode.map_or(Ok(()), |mode| files::set_mode(&made, mode))
    };
    write().map_err(|error| failure(&file, &error))
}
