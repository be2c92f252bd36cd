//! Where the database's bytes live.

use std::path::PathBuf;

use redb::{Builder, Database, DatabaseError};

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
