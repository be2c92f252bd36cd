//! The folder of backups. Each is a file, and a manifest that is written once the file is whole.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use malote_api::{
    Code, Home, OpError, Result,
    backups::{BackupManifest, BackupStatus, ListBackups},
    hint,
};
use malote_base::platform::files::sync_folder;
use malote_store::DeviceId;

const NEWEST_FORMAT: u32 = 2;
/// The label of what the schedule makes.
pub(super) const SCHEDULED: &str = "scheduled";

pub(super) fn corrupted(file: &Path, problem: impl std::fmt::Display) -> OpError {
    OpError::new(
        Code::BackupCorrupted,
        format!("{} {problem}", file.display()),
        "Nothing was changed. Use another backup, or another copy of this one.",
    )
}

/// `path` is the manifest's, or that of the backup beside it.
pub(super) fn read_manifest(path: &Path) -> Result<BackupManifest> {
    let path = path.with_extension("json");
    let bytes = fs::read(&path).map_err(|error| {
        OpError::new(
            Code::BackupNotFound,
            format!("{} cannot be read: {error}", path.display()),
            "A backup is two files: keep its .json beside it.",
        )
    })?;
    let manifest: BackupManifest = serde_json::from_slice(&bytes)
        .map_err(|error| corrupted(&path, format!("is no manifest: {error}")))?;
    if manifest.format > NEWEST_FORMAT {
        return Err(OpError::new(
            Code::NewerFormat,
            format!("{} is of a newer Malote", path.display()),
            "Upgrade Malote.",
        ));
    }
    let path = path.with_extension(extension(manifest.encrypted));
    let status = if path.exists() { BackupStatus::Ready } else { BackupStatus::Missing };
    Ok(BackupManifest { path, status, ..manifest })
}

pub(super) fn write_manifest(manifest: &BackupManifest) -> io::Result<()> {
    let folder = manifest.path.parent().unwrap_or(&manifest.path);
    Home::at(folder.into())
        .replace(&format!("{}.json", manifest.backup_id), &serde_json::to_vec_pretty(manifest)?)?;
    sync_folder(folder)
}

/// A backup with the device's key has format 1, and one without has 2.
pub(super) fn format(holds_key: bool) -> u32 {
    if holds_key { 1 } else { NEWEST_FORMAT }
}

pub(super) fn extension(is_encrypted: bool) -> &'static str {
    if is_encrypted { "sealed" } else { "tar" }
}

/// Newest first.
pub(super) fn all(folder: &Path) -> Vec<BackupManifest> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
    let manifests = files.filter(|path| path.extension().is_some_and(|it| it == "json"));
    let mut all: Vec<_> = manifests.filter_map(|path| read_manifest(&path).ok()).collect();
    all.sort_by_key(|manifest| std::cmp::Reverse(manifest.created_at));
    all
}

pub(super) fn newest(folder: &Path, device: DeviceId) -> Option<BackupManifest> {
    all(folder).into_iter().find(|it| it.device_id == device && it.is_ready())
}

/// Such as `20260102T030405-1a2b3c4d`. The folder may hold anything else.
fn is_id(name: &str) -> bool {
    name.len() == 24
        && name
            .split(['T', '-'])
            .map(|part| part.bytes().filter(u8::is_ascii_hexdigit).count())
            .eq([8, 6, 8])
}

/// The ids of the backups that have lost their manifest, so that nothing is known of them.
pub(super) fn strays(folder: &Path) -> Vec<String> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
    let strays = files.filter(|path| !path.with_extension("json").exists());
    strays
        .filter_map(|path| Some(path.file_stem()?.to_str().filter(|it| is_id(it))?.into()))
        .collect()
}

/// Those of its files that are there, the manifest last.
pub(super) fn files(folder: &Path, id: &str) -> Result<Vec<PathBuf>> {
    let all =
        [extension(false), extension(true), "json"].map(|it| folder.join(id).with_extension(it));
    let there: Vec<_> = all.into_iter().filter(|path| is_id(id) && path.exists()).collect();
    Some(there).filter(|it| !it.is_empty()).ok_or_else(|| {
        OpError::new(
            Code::BackupNotFound,
            "backupId names no backup",
            hint!("{} shows them.", ListBackups),
        )
    })
}

pub(super) fn find(folder: &Path, id: &str) -> Result<BackupManifest> {
    read_manifest(&files(folder, id)?[0])
}

/// Deletes the oldest of its device's backups, so that `keep` whole ones remain with `newest`, and
/// returns their ids. One with a label of its own is neither counted nor deleted.
pub(super) fn prune(folder: &Path, newest: &BackupManifest, keep: usize) -> Vec<String> {
    let rotates = |it: &BackupManifest| it.label.as_deref().is_none_or(|label| label == SCHEDULED);
    // By its id, since the clock may have been set back.
    let is_older =
        |it: &BackupManifest| it.device_id == newest.device_id && it.backup_id != newest.backup_id;
    let mut kept = usize::from(rotates(newest));
    let mut deleted = Vec::new();
    for old in all(folder).into_iter().filter(|it| is_older(it) && rotates(it)) {
        if kept < keep {
            kept += usize::from(old.is_ready());
            continue;
        }
        let files = [old.path.clone(), old.path.with_extension("json")];
        match files.iter().filter(|path| path.exists()).try_for_each(fs::remove_file) {
            Ok(()) => deleted.push(old.backup_id),
            Err(error) => tracing::warn!(%error, "an old backup could not be deleted"),
        }
    }
    deleted
}
