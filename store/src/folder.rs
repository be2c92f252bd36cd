//! The store's files in a data folder: `FORMAT`, `device.key`, `malote.redb`, `malote.journal`,
//! `malote.spare` and `blobs`.

use std::{
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use data_encoding::HEXLOWER;
use malote_base::platform::private::{private_folder, replace_file, sync_folder_of};

use crate::{
    Blobs, DeviceKey, Error, FileStorage, Result, Storage,
    rows::{Database, NO_DATABASE},
};

/// The layout of the folder, of the log and of the local tables. Format 1 has no journal.
const FORMAT: u32 = 2;

/// The key, until the database has been made.
const FIRST_KEY: &str = "device.first";

/// A data folder that this version can read and write.
pub struct Folder(PathBuf);

impl Folder {
    /// Makes the folder if it is absent. One of a newer format is refused untouched.
    pub fn open(path: &Path) -> Result<Self> {
        let folder = Self(path.to_owned());
        if let Some(found) = folder.format()?.filter(|&found| found > FORMAT) {
            return Err(Error::NewerFormat { path: folder.0, found, supported: FORMAT });
        }
        let made = private_folder(&mut fs::DirBuilder::new()).recursive(true).create(path);
        let metadata = made.and_then(|()| fs::metadata(path)).map_err(|e| folder.fault(path, e))?;
        if metadata.permissions().readonly() {
            return Err(Error::ReadOnly(folder.0));
        }
        Ok(folder)
    }

    /// The device's key, made from `fresh` the first time. The caller holds the folder's lock.
    pub fn device_key(&self, fresh: [u8; 32]) -> Result<DeviceKey> {
        let Some(text) = self.read("device.key")? else {
            return self.begin(fresh).map(|()| DeviceKey::from_secret(fresh));
        };
        let secret =
            HEXLOWER.decode(text.trim().as_bytes()).ok().and_then(|key| key.try_into().ok());
        secret.map(DeviceKey::from_secret).ok_or_else(|| self.damaged("device.key", "a key"))
    }

    /// Makes the database and the key. The key gets its name last, so one with no database beside
    /// it has lost that.
    fn begin(&self, secret: [u8; 32]) -> Result<()> {
        let storage = FileStorage(self.database());
        let first = self.0.join(FIRST_KEY);
        if storage.0.exists() && !first.exists() {
            let folder = self.0.display();
            return Err(Error::BadFile(format!("{folder} has a database and no device.key")));
        }
        self.write(FIRST_KEY, &HEXLOWER.encode(&secret))?;
        let failed = |error| self.fault(&storage.0, error);
        if !storage.0.exists() {
            // Made aside, so that a kill never leaves half a header under the real name.
            Database::open(&*storage.aside().map_err(failed)?, Default::default())?;
            storage.settle_aside(true).map_err(failed)?;
        }
        let key = self.0.join("device.key");
        fs::rename(first, &key).and_then(|()| sync_folder_of(&key)).map_err(|e| self.fault(&key, e))
    }

    /// The database's file. The caller holds the folder's lock.
    pub fn storage(&self) -> Result<FileStorage> {
        // A version that knows no journal would miss its writes, and then write over them.
        if self.format()? != Some(FORMAT) {
            self.write("FORMAT", &FORMAT.to_string())?;
        }
        let path = self.database();
        match fs::metadata(&path) {
            Ok(file) if file.len() > 0 => Ok(FileStorage(path)),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(self.fault(&path, error)),
            _ => Err(Error::Damaged(NO_DATABASE.into())),
        }
    }

    pub fn blobs(&self) -> Blobs {
        Blobs::at(self.0.join("blobs"))
    }

    /// The error for a failed access to `path`, which names a read-only folder as such.
    pub fn fault(&self, path: &Path, source: io::Error) -> Error {
        match source.kind() {
            ErrorKind::ReadOnlyFilesystem | ErrorKind::PermissionDenied => {
                Error::ReadOnly(self.0.clone())
            }
            _ => Error::File { path: path.to_owned(), source },
        }
    }

    fn format(&self) -> Result<Option<u32>> {
        let parse =
            |text: String| text.trim().parse().map_err(|_| self.damaged("FORMAT", "a number"));
        self.read("FORMAT")?.map(parse).transpose()
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("malote.redb")
    }

    fn read(&self, name: &str) -> Result<Option<String>> {
        let path = self.0.join(name);
        match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(|source| Error::File { path, source }),
        }
    }

    fn write(&self, name: &str, line: &str) -> Result<()> {
        let path = self.0.join(name);
        replace_file(&path, format!("{line}\n").as_bytes()).map_err(|e| self.fault(&path, e))
    }

    fn damaged(&self, name: &str, expected: &str) -> Error {
        Error::BadFile(format!("{} does not hold {expected}", self.0.join(name).display()))
    }
}
