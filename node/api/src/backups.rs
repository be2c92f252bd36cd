//! Backups, the drills that prove them, and restoring one.

use std::path::PathBuf;

use malote_store::{DeviceId, EntryId, RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Op, page::Window, words::words};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BackupHealth {
    pub scheduled: bool,
    pub last_backup_at: Option<Timestamp>,
    pub last_drill_at: Option<Timestamp>,
    /// Of the last scheduled backup, or else of the last drill.
    pub fault: Option<String>,
    /// The backups that have something that was erased since.
    pub holding_erased: Vec<String>,
    /// Whether this device was restored as a new one, and its circle has yet to admit it.
    pub must_pair: bool,
}

/// What came back switched off.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct SwitchedOff {
    /// Their names. `enable_auth_token` switches one on, and a session too.
    pub tokens: Vec<String>,
    pub sessions: usize,
    /// Their usernames. `set_account_status` switches one on.
    pub accounts: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct CreatedBackup {
    #[serde(flatten)]
    pub manifest: BackupManifest,
    /// The ids of the oldest backups with no label of their own, which this one took the place of.
    pub deleted: Vec<String>,
}

/// Back up the whole node while it runs: every project, attached file and credential. It has the
/// device's key only if it is encrypted, or stays in the data folder.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct CreateBackup {
    /// A backup with a label stays until it is deleted. Of the others, the newest backup_keep do.
    #[schemars(length(max = 100))]
    pub label: Option<String>,
    /// Encrypts it; at least 8 characters. Defaults to that of backup_passphrase_file. It is not
    /// stored.
    #[schemars(length(max = 1024))]
    pub passphrase: Option<String>,
}

impl Op for CreateBackup {
    const NAME: &str = "create_backup";
    type Output = CreatedBackup;
}

/// List the backups in this node's folder for them, newest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ListBackups {
    #[serde(flatten)]
    pub window: Window,
}

impl Op for ListBackups {
    const NAME: &str = "list_backups";
    type Output = Vec<BackupManifest>;
}

/// Get one backup's manifest.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetBackup {
    pub backup_id: String,
}

impl Op for GetBackup {
    const NAME: &str = "get_backup";
    type Output = BackupManifest;
}

/// Delete a backup from this node's folder.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeleteBackup {
    pub backup_id: String,
}

impl Op for DeleteBackup {
    const NAME: &str = "delete_backup";
    type Output = DeleteBackup;
}

words! {
    pub enum DrillStatus {
        Passed,
        Failed,
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Drill {
    pub drill_id: RecordId,
    pub backup_id: String,
    pub status: DrillStatus,
    pub started_at: Timestamp,
    pub completed_at: Timestamp,
    pub duration_ms: u64,
    /// Either ok or failed, both: of hashes and signatures, and of links and rights.
    pub integrity_check: String,
    pub foreign_key_check: String,
    pub verified_project_count: usize,
    pub details: Option<String>,
    pub error_code: Option<String>,
    pub errors: Vec<String>,
    pub scheduled: bool,
}

/// Prove that a backup can be restored: check its hash, decrypt it, and verify every project on a
/// scratch copy.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunRecoveryDrill {
    /// Defaults to the newest. For the `malote` command, also the path of a backup.
    #[schemars(length(max = 4096))]
    pub backup_id: Option<String>,
    /// Defaults to that of backup_passphrase_file.
    #[schemars(length(max = 1024))]
    pub passphrase: Option<String>,
}

impl Op for RunRecoveryDrill {
    const NAME: &str = "run_recovery_drill";
    type Output = Drill;
}

/// List the reports of the last 100 drills, newest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct GetBackupDrills {
    #[serde(flatten)]
    pub window: Window,
}

impl Op for GetBackupDrills {
    const NAME: &str = "get_backup_drills";
    type Output = Vec<Drill>;
}

/// Take the whole node back to a backup, after a drill and a safety copy, and restart it.
/// Revocations, erasures, credentials and the audit log stay as they are. Paired devices send their
/// newer entries again. On an empty node, the backup's tokens, sessions and accounts come back
/// switched off.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RestoreBackup {
    /// For the `malote` command, also the path of a backup.
    #[schemars(length(max = 4096))]
    pub backup_id: String,
    /// Must be true.
    #[serde(default)]
    pub confirm: bool,
    /// Defaults to that of backup_passphrase_file. The safety copy gets it too.
    #[schemars(length(max = 1024))]
    pub passphrase: Option<String>,
}

impl Op for RestoreBackup {
    const NAME: &str = "restore_backup";
    type Output = RestoredBackup;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RestoredBackup {
    pub backup_id: String,
    pub restored_at: Timestamp,
    pub project_count: usize,
    /// A backup of the node as it was just before.
    pub safety_backup_id: String,
    pub pre_restore_backup_path: PathBuf,
    /// Whether the node is not the device that made the backup, as that has no key. It must pair
    /// again.
    pub new_device: bool,
    /// The device that made the backup.
    pub backup_device_id: DeviceId,
    pub switched_off: SwitchedOff,
}

/// Of each space.
pub type SpaceHeads = Vec<(SpaceId, Vec<EntryId>)>;

words! {
    pub enum BackupStatus {
        Ready,
        // Any word reads, since that in a manifest's file is replaced by a look at the folder.
        #[serde(other)]
        Missing,
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BackupManifest {
    pub backup_id: String,
    pub created_at: Timestamp,
    pub file_name: String,
    pub size_bytes: u64,
    pub sha256: String,
    pub project_count: usize,
    /// Missing if its file is gone.
    pub status: BackupStatus,
    pub encrypted: bool,
    /// Always 3, as Axon Works' clients expect; `format` is the file's.
    pub version: u32,
    pub format: u32,
    pub label: Option<String>,
    pub device_id: DeviceId,
    /// If so, whoever can read the file can act as this device. One that is not encrypted has the
    /// key only in the data folder.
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
    pub heads: SpaceHeads,
}

impl BackupManifest {
    pub fn is_ready(&self) -> bool {
        self.status == BackupStatus::Ready
    }

    pub fn shown(self) -> Self {
        Self { heads: Vec::new(), ..self }
    }
}
