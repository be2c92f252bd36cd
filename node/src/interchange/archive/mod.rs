//! Malote's own export: a ZIP with a project's log, document, files and records, and their hashes.

mod reading;
mod writing;

use std::collections::BTreeMap;

use malote_store::{SpaceId, Timestamp};
use serde::{Deserialize, Serialize};

pub(super) use reading::Archive;
pub(super) use writing::{Written, write};

use crate::measured::Measured;

const FORMAT: &str = "malote-archive";
const VERSION: u32 = 1;
const MANIFEST: &str = "manifest.json";
const LOG: &str = "log.bin";
const BUNDLE: &str = "bundle.json";
const BLOBS: &str = "blobs/";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Manifest {
    format: String,
    version: u32,
    exported_at: Timestamp,
    pub project_id: SpaceId,
    pub name: String,
    /// Of its entries, and of each kind of record.
    pub counts: BTreeMap<String, usize>,
    /// Every file but this one.
    files: BTreeMap<String, Listed>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Listed {
    size: u64,
    sha256: String,
}

impl<T> From<Measured<T>> for Listed {
    fn from(measured: Measured<T>) -> Self {
        let (size, sha256) = measured.size_and_sha256();
        Self { size, sha256 }
    }
}
