//! Where the database's bytes live.

use std::{path::PathBuf, sync::Arc};

use redb::{
    BackendError, Builder, Database, DatabaseError, StorageBackend, backends::InMemoryBackend,
};

/// Opens the database: at start, and again after each I/O error, as redb requires.
pub trait Storage: Send {
    fn open(&self, builder: &Builder) -> Result<Database, DatabaseError>;
}

pub struct FileStorage(pub PathBuf);

impl Storage for FileStorage {
    fn open(&self, builder: &Builder) -> Result<Database, DatabaseError> {
        builder.create(&self.0)
    }
}

/// For a file with no name, such as the scratch file of a check.
impl Storage for std::fs::File {
    fn open(&self, builder: &Builder) -> Result<Database, DatabaseError> {
        builder.create_with_backend(redb::backends::FileBackend::new(self.try_clone()?))
    }
}

/// Bytes in memory. Clones share them, so a store can be dropped and opened again.
#[derive(Clone, Debug, Default)]
pub struct MemoryStorage(Arc<InMemoryBackend>);

impl Storage for MemoryStorage {
    fn open(&self, builder: &Builder) -> Result<Database, DatabaseError> {
        builder.create_with_backend(self.clone())
    }
}

impl StorageBackend for MemoryStorage {
    fn len(&self) -> Result<u64, BackendError> {
        self.0.len()
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        self.0.read(offset, out)
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        self.0.set_len(len)
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        self.0.sync_data()
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.0.write(offset, data)
    }
}
