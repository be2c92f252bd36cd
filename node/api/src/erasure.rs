//! Erasing texts and files on every device.

use malote_store::{RecordId, SpaceId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Op, input::Id};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Erased {
    /// The records that lose a text or a file.
    pub records: Vec<ErasedRecord>,
    pub dry_run: bool,
    /// Devices that are not connected. They erase when they next sync.
    pub waiting_for: Vec<String>,
    /// The backups in this node's folder that still hold some of it.
    pub backups: Vec<String>,
    /// The folders that `malote repair` set aside, which may still hold it.
    pub set_aside: Vec<std::path::PathBuf>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ErasedRecord {
    pub id: RecordId,
    pub project_id: SpaceId,
    /// Whether it is a project in the trash, and loses all that it holds.
    pub everything: bool,
}

/// Erase a record's texts and files, in all its revisions and on every device. It cannot be
/// undone. The id of a project in the trash erases all that it holds.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EraseRecord {
    /// Of any record, in any project.
    pub id: Id,
    /// Only say what would be erased.
    #[serde(default)]
    pub dry_run: bool,
}

impl Op for EraseRecord {
    const NAME: &str = "erase_record";
    type Output = Erased;
}

/// Erase every text and attached file that contains a given text, exactly, in all projects and on
/// every device. It cannot be undone. What has not reached this device yet is not covered.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EraseMatching {
    /// It is not stored.
    pub text: String,
    /// Only say what would be erased.
    #[serde(default)]
    pub dry_run: bool,
}

impl Op for EraseMatching {
    const NAME: &str = "erase_matching";
    type Output = Erased;
}
