//! Where the database's bytes live.

use std::{
    fs::{self, File},
    io,
    path::PathBuf,
};

use redb::{Builder, Database, DatabaseError, StorageBackend, backends::FileBackend};

use crate::platform::{private_file, sync_folder_of};

pub trait Storage: Send {
    /// Opens the database: at start, and again after each I/O error, as redb requires.
    fn open(&self, builder: &Builder) -> Result<Database, DatabaseError>;

    /// Opens the file that takes small commits. With none, each commit goes to the database.
    fn journal(&self) -> io::Result<Option<Box<dyn StorageBackend>>> {
        Ok(None)
    }

    /// Empty storage beside this one, in place of any earlier.
    fn aside(&self) -> io::Result<Box<dyn Storage>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Replaces this storage's bytes by those aside, all at once; or else drops those.
    fn settle_aside(&self, _adopt: bool) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

pub struct FileStorage(pub PathBuf);

impl Storage for FileStorage {
    fn open(&self, builder: &Builder) -> Result<Database, DatabaseError> {
        builder.create(&self.0)
    }

    fn journal(&self) -> io::Result<Option<Box<dyn StorageBackend>>> {
        let path = self.0.with_extension("journal");
        let mut options = File::options();
        let file = private_file(&mut options).read(true).write(true).create(true).open(&path)?;
        // Its name must be as durable as its first record.
        if file.metadata()?.len() == 0 {
            sync_folder_of(&path)?;
        }
        Ok(Some(Box::new(FileBackend::new(file))))
    }

    fn aside(&self) -> io::Result<Box<dyn Storage>> {
        let path = self.0.with_extension("new");
        File::create(&path)?;
        Ok(Box::new(Self(path)))
    }

    fn settle_aside(&self, adopt: bool) -> io::Result<()> {
        let aside = self.0.with_extension("new");
        if adopt {
            fs::rename(aside, &self.0).and_then(|()| sync_folder_of(&self.0))
        } else {
            fs::remove_file(aside)
        }
    }
}

/// For a file with no name, such as the scratch file of a check.
impl Storage for File {
    fn open(&self, builder: &Builder) -> Result<Database, DatabaseError> {
        builder.create_with_backend(FileBackend::new(self.try_clone()?))
    }
}
