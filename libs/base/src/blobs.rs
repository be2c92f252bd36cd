//! Files too large for an entry, each under the BLAKE3 hash of its bytes.
//!
//! A blob gets its name only once it is whole, right and on disk.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read, Write},
    path::{Path, PathBuf},
};

use crate::{BlobId, platform::private::sync_folder_of};

pub const MAX_BLOB_BYTES: u64 = 256 << 20;
/// A large unsynced file would slow the log's own syncs, which share the disk's journal.
const SYNC_EVERY: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct Blobs(PathBuf);

/// Says which file is changed or cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct DamagedBlob(pub String);

/// A blob that is being written.
pub struct Partial {
    file: File,
    path: PathBuf,
    hasher: blake3::Hasher,
}

impl Blobs {
    /// The folder is made when first needed.
    pub fn at(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn path(&self, blob: BlobId) -> PathBuf {
        self.0.join(blob.to_string())
    }

    pub fn has(&self, blob: BlobId) -> bool {
        self.path(blob).exists()
    }

    /// Whether the file's bytes still have its hash.
    pub fn is_intact(&self, blob: BlobId) -> io::Result<bool> {
        Ok(blake3::Hasher::new().update_reader(File::open(self.path(blob))?)?.finalize() == blob.0)
    }

    /// Fails if the file is there, and is changed or cannot be read.
    pub fn check(&self, blob: BlobId) -> Result<(), DamagedBlob> {
        let fault = match self.is_intact(blob) {
            Ok(true) => return Ok(()),
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            Ok(false) => "does not have its hash".to_owned(),
            Err(error) => format!("cannot be read: {error}"),
        };
        Err(DamagedBlob(format!("{} {fault}", self.path(blob).display())))
    }

    /// Goes on from what an earlier transfer left.
    pub fn resume(&self, blob: BlobId) -> io::Result<Partial> {
        self.partial(self.path(blob).with_extension("part"))
    }

    /// Copies in all of `source`. `scratch` is a name that no other copy has.
    pub fn add(&self, scratch: &str, source: impl Read) -> io::Result<(BlobId, u64)> {
        let mut partial = self.partial(self.0.join(scratch).with_extension("new"))?;
        let size = io::copy(
            &mut io::BufReader::with_capacity(1 << 16, source.take(MAX_BLOB_BYTES + 1)),
            &mut partial,
        )?;
        if size > MAX_BLOB_BYTES {
            return Err(ErrorKind::FileTooLarge.into());
        }
        let blob = BlobId(partial.hasher.finalize().into());
        partial.finish(blob).map(|()| (blob, size))
    }

    /// Like `add`, but writes nothing if the blob is here already, and sound.
    pub fn add_bytes(&self, scratch: &str, bytes: &[u8]) -> io::Result<BlobId> {
        let blob = BlobId(blake3::hash(bytes).into());
        if self.is_intact(blob).unwrap_or(false) {
            Ok(blob)
        } else {
            self.add(scratch, bytes).map(|(blob, _)| blob)
        }
    }

    fn partial(&self, path: PathBuf) -> io::Result<Partial> {
        if !self.0.exists() {
            fs::create_dir_all(&self.0)?;
            sync_folder_of(&self.0)?;
        }
        let file = File::options().read(true).append(true).create(true).open(&path)?;
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(&file)?;
        Ok(Partial { file, path, hasher })
    }

    /// Deletes every file, whole or partial, but those of the blobs to keep. No `add` may be
    /// under way.
    pub fn retain(&self, keep: impl Fn(BlobId) -> bool) -> io::Result<()> {
        if !self.0.exists() {
            return Ok(());
        }
        for file in fs::read_dir(&self.0)? {
            let path = file?.path();
            if !path.file_stem().and_then(|stem| stem.to_str()?.parse().ok()).is_some_and(&keep) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

impl Partial {
    pub fn size(&self) -> u64 {
        self.hasher.count()
    }

    /// Bytes with another hash are deleted, and give `InvalidData`.
    pub fn finish(self, blob: BlobId) -> io::Result<()> {
        if self.hasher.finalize() != blob.0 {
            fs::remove_file(&self.path)?;
            return Err(io::Error::new(ErrorKind::InvalidData, "its bytes do not have its hash"));
        }
        self.file.sync_all()?;
        fs::rename(&self.path, self.path.with_file_name(blob.to_string()))?;
        sync_folder_of(&self.path)
    }
}

impl Write for Partial {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let before = self.size();
        let written = self.file.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        if before / SYNC_EVERY != self.size() / SYNC_EVERY {
            self.file.sync_data()?;
        }
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
