//! Where the database's bytes live.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use malote_base::platform::private::{private_file, replace_file, sync_folder_of};
use redb::{StorageBackend, backends::FileBackend};

pub trait Storage: Send {
    /// Opens the database's file: at start, and again after each I/O error, as redb requires.
    fn file(&self) -> io::Result<Box<dyn StorageBackend>>;

    /// Opens the file that takes small commits. With none, each commit goes to the database.
    fn journal(&self) -> io::Result<Option<Box<dyn StorageBackend>>> {
        Ok(None)
    }

    /// The copy of what a repair needs most, if one was kept and can be read.
    fn spare(&self) -> Option<Vec<u8>> {
        None
    }

    /// Replaces that copy, all at once.
    fn keep_spare(&self, _bytes: &[u8]) -> io::Result<()> {
        Ok(())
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

/// The extension of the database that is made beside another, and has no spare.
const ASIDE: &str = "new";

pub struct FileStorage(pub PathBuf);

fn open_or_make(path: &Path) -> io::Result<File> {
    private_file(&mut File::options()).read(true).write(true).create(true).open(path)
}

impl Storage for FileStorage {
    fn file(&self) -> io::Result<Box<dyn StorageBackend>> {
        Ok(Box::new(FileBackend::new(open_or_make(&self.0)?)))
    }

    fn spare(&self) -> Option<Vec<u8>> {
        fs::read(self.0.with_extension("spare"))
            .ok()
            .filter(|_| self.0.extension().is_some_and(|it| it != ASIDE))
    }

    fn keep_spare(&self, bytes: &[u8]) -> io::Result<()> {
        replace_file(&self.0.with_extension("spare"), bytes)
    }

    fn journal(&self) -> io::Result<Option<Box<dyn StorageBackend>>> {
        let path = self.0.with_extension("journal");
        let file = open_or_make(&path)?;
        // Its name must be as durable as its first record.
        if file.metadata()?.len() == 0 {
            sync_folder_of(&path)?;
        }
        Ok(Some(Box::new(FileBackend::new(file))))
    }

    fn aside(&self) -> io::Result<Box<dyn Storage>> {
        let path = self.0.with_extension(ASIDE);
        File::create(&path)?;
        Ok(Box::new(Self(path)))
    }

    fn settle_aside(&self, adopt: bool) -> io::Result<()> {
        let aside = self.0.with_extension(ASIDE);
        if adopt {
            fs::rename(aside, &self.0).and_then(|()| sync_folder_of(&self.0))
        } else {
            fs::remove_file(aside)
        }
    }
}

/// For a file with no name, such as the scratch file of a check.
impl Storage for File {
    fn file(&self) -> io::Result<Box<dyn StorageBackend>> {
        Ok(Box::new(FileBackend::new(self.try_clone()?)))
    }
}
