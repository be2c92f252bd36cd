//! The folder of backups. Each is a file, and a manifest that is written once the file is whole.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use malote_store::{DeviceId, EntryId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Home, OpError, error::Result};

pub(super) const FORMAT: u32 = 1;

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
    /// Always ready.
    pub status: String,
    pub encrypted: bool,
    /// Always 3, as Axon Works' clients expect; `format` is the file's.
    pub version: u32,
    pub format: u32,
    pub label: Option<String>,
    pub device_id: DeviceId,
    /// Always true: whoever can read the file can act as this device.
    pub holds_device_key: bool,
    /// Attached files that had not reached the device.
    pub missing_files: usize,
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
        if manifest.format > FORMAT {
            return Err(OpError::new(
                "newer_format",
                format!("{} is of a newer Malote", path.display()),
                "Upgrade Malote.",
            ));
        }
        Ok(Self { path: path.with_extension(extension(manifest.encrypted)), ..manifest })
    }

    pub fn write(&self) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(&self.path);
        Home::at(folder.into())
            .replace(&format!("{}.json", self.backup_id), &serde_json::to_vec_pretty(self)?)?;
        fs::File::open(folder)?.sync_all()
    }

    pub fn shown(self) -> Self {
        Self { heads: Vec::new(), ..self }
    }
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

pub(super) fn find(folder: &Path, id: &str) -> Result<Manifest> {
    let is_plain = id.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
    let path =
        Some(folder.join(id).with_extension("json")).filter(|path| is_plain && path.exists());
    Manifest::read(&path.ok_or_else(|| {
        OpError::new("backup_not_found", "backupId names no backup", "`list_backups` shows them.")
    })?)
}

/// Deletes a device's oldest, beyond `keep`. Another's may share the folder.
pub(super) fn prune(folder: &Path, device: DeviceId, keep: usize) -> io::Result<()> {
    for old in all(folder).into_iter().filter(|it| it.device_id == device).skip(keep) {
        if old.path.exists() {
            fs::remove_file(&old.path)?;
        }
        fs::remove_file(old.path.with_extension("json"))?;
    }
    Ok(())
}
