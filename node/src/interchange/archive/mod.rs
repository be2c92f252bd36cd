//! Malote's own export: a ZIP with a project's log, document, files and records, and their hashes.

mod reading;
mod writing;

use std::{
    collections::BTreeMap,
    io::{self, Read, Write},
};

use data_encoding::HEXLOWER;
use malote_store::{SpaceId, Timestamp};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub(super) use reading::Archive;
pub(super) use writing::{Written, write};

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

/// Takes the size and the hash of what passes through it.
struct Measured<T> {
    inner: T,
    size: u64,
    hasher: Sha256,
}

impl<T> Measured<T> {
    fn new(inner: T) -> Self {
        Self { inner, size: 0, hasher: Sha256::new() }
    }

    fn note(&mut self, bytes: &[u8]) -> usize {
        self.size += bytes.len() as u64;
        self.hasher.update(bytes);
        bytes.len()
    }

    fn listed(self) -> Listed {
        Listed { size: self.size, sha256: HEXLOWER.encode(&self.hasher.finalize()) }
    }
}

impl<T: Read> Read for Measured<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).map(|read| self.note(&buffer[..read]))
    }
}

impl<T: Write> Write for Measured<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write(bytes).map(|written| self.note(&bytes[..written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
