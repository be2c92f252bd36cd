//! Malote's own export: a ZIP with a project's log, document, files and records, and their hashes.

mod reading;
mod writing;

use std::collections::BTreeMap;

use malote_base::measured::Hashing;
use malote_store::{SpaceId, Timestamp};
pub(super) use reading::Archive;
use serde::{Deserialize, Serialize};
pub use writing::write;

const FORMAT: &str = "malote-archive";
const VERSION: u32 = 1;
const MANIFEST: &str = "manifest.json";
const LOG: &str = "log.bin";
const BUNDLE: &str = "bundle.json";
const BLOBS: &str = "blobs/";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ArchiveManifest {
    format: String,
    version: u32,
    exported_at: Timestamp,
    pub project_id: SpaceId,
    pub name: String,
    /// Of its entries, and of each kind of record.
    pub counts: BTreeMap<String, usize>,
    /// Every file but this one.
    files: BTreeMap<String, ArchivedFile>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct ArchivedFile {
    size: u64,
    sha256: String,
}

impl<T> From<Hashing<T>> for ArchivedFile {
    fn from(measured: Hashing<T>) -> Self {
        let (size, sha256) = measured.size_and_sha256();
        Self { size, sha256 }
    }
}
