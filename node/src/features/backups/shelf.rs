//! The folder of backups. Each is a file, and a manifest that is written once the file is whole.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use malote_store::{DeviceId, EntryId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Home, OpError, error::Result, platform::files::sync_folder};

const NEWEST_FORMAT: u32 = 2;
pub(super) const READY: &str = "ready";
/// The label of what the schedule makes.
pub(super) const SCHEDULED: &str = "scheduled";

/// Of each space.
pub(super) type Heads = Vec<(SpaceId, Vec<EntryId>)>;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Manifest {
    pub backup_id: String,
    pub created_at: Timestamp,
    pub file_name: String,
    pub size_bytes: u64,
    pub sha256: String,
    pub project_count: usize,
    /// Either ready, or missing if its file is gone.
    pub status: String,
    pub encrypted: bool,
    /// Always 3, as Axon Works' clients expect; `format` is the file's.
    pub version: u32,
    pub format: u32,
    pub label: Option<String>,
    pub device_id: DeviceId,
    /// If so, whoever can read the file can act as this device. One that is not encrypted has the key
    /// only in the data folder.
    pub holds_device_key: bool,
    /// Attached files that had not reached the device.
    pub missing_files: usize,
    /// In a list: whether it has something that was erased since.
    #[serde(default)]
    pub holds_erased: bool,
    /// Where the file is now.
    #[serde(default)]
    pub path: PathBuf,
    /// Only in the manifest's file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub heads: Heads,
}

pub(super) fn corrupted(file: &Path, problem: impl std::fmt::Display) -> OpError {
    OpError::new(
        "backup_corrupted",
        format!("{} {problem}", file.display()),
        "Nothing was changed. Use another backup, or another copy of this one.",
    )
}

impl Manifest {
    /// `path` is the manifest's, or that of the backup beside it.
    pub fn read(path: &Path) -> Result<Self> {
        let path = path.with_extension("json");
        let bytes = fs::read(&path).map_err(|error| {
            OpError::new(
                "backup_not_found",
                format!("{} cannot be read: {error}", path.display()),
                "A backup is two files: keep its .json beside it.",
            )
        })?;
        let manifest: Self = serde_json::from_slice(&bytes)
            .map_err(|error| corrupted(&path, format!("is no manifest: {error}")))?;
        if manifest.format > NEWEST_FORMAT {
            return Err(OpError::new(
                "newer_format",
                format!("{} is of a newer Malote", path.display()),
                "Upgrade Malote.",
            ));
        }
        let path = path.with_extension(extension(manifest.encrypted));
        let status = if path.exists() { READY } else { "missing" }.into();
        Ok(Self { path, status, ..manifest })
    }

    pub fn write(&self) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(&self.path);
        Home::at(folder.into())
            .replace(&format!("{}.json", self.backup_id), &serde_json::to_vec_pretty(self)?)?;
        sync_folder(folder)
    }

    pub fn shown(self) -> Self {
        Self { heads: Vec::new(), ..self }
    }
}

/// A backup with the device's key has format 1, and one without has 2.
pub(super) fn format(holds_key: bool) -> u32 {
    if holds_key { 1 } else { NEWEST_FORMAT }
}

pub(super) fn extension(is_encrypted: bool) -> &'static str {
    if is_encrypted { "sealed" } else { "tar" }
}

/// Newest first.
pub(super) fn all(folder: &Path) -> Vec<Manifest> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
    let manifests = files.filter(|path| path.extension().is_some_and(|it| it == "json"));
    let mut all: Vec<_> = manifests.filter_map(|path| Manifest::read(&path).ok()).collect();
    all.sort_by_key(|manifest| std::cmp::Reverse(manifest.created_at));
    all
}

pub(super) fn newest(folder: &Path, device: DeviceId) -> Option<Manifest> {
    all(folder).into_iter().find(|it| it.device_id == device && it.status == READY)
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
        OpError::new("backup_not_found", "backupId names no backup", "`list_backups` shows them.")
    })
}

pub(super) fn find(folder: &Path, id: &str) -> Result<Manifest> {
    Manifest::read(&files(folder, id)?[0])
}

/// Deletes the oldest of its device's backups, so that `keep` whole ones remain with `newest`, and
/// returns their ids. One with a label of its own is neither counted nor deleted.
pub(super) fn prune(folder: &Path, newest: &Manifest, keep: usize) -> Vec<String> {
    let rotates = |it: &Manifest| it.label.as_deref().is_none_or(|label| label == SCHEDULED);
    // By its id, since the clock may have been set back.
    let is_older =
        |it: &Manifest| it.device_id == newest.device_id && it.backup_id != newest.backup_id;
    let (mut kept, mut deleted) = (usize::from(rotates(newest)), Vec::new());
    for old in all(folder).into_iter().filter(|it| is_older(it) && rotates(it)) {
        if kept < keep {
            kept += usize::from(old.status == READY);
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
