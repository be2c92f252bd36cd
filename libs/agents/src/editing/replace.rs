//! Replacing several files, each atomically, and all of them or none.

use std::{
    fs, io,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use malote_base::{
    BestEffort,
    platform::{WithMode, files},
};
use tempfile::NamedTempFile;

use super::Fault;
use crate::{SetupError, error::Result};

/// The modes of new files, before the umask. A user's settings come to hold credentials.
pub(crate) const PRIVATE: u32 = 0o600;
pub const SHARED: u32 = 0o666;
const MOST_LINKS: usize = 40;

/// `None` stands for no file.
pub struct Replacement {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
    pub mode: u32,
}

pub fn read(path: &Path) -> Result<Option<String>, Fault> {
    let bytes = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Ok(found) if !found.is_file() => return Err("is not a regular file".to_owned()),
        _ => fs::read(path).map_err(|error| format!("cannot be read: {error}"))?,
    };
    String::from_utf8(bytes).map(Some).map_err(|_| "is not UTF-8 text".to_owned())
}

/// The file that a path leads to, through links, even if it does not exist yet.
pub fn real_path(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if !folder.is_symlink() || folder.exists() => {
            real_path(folder).join(name)
        }
        _ => path.clone(),
    })
}

pub(crate) fn missing_folders(file: &Path) -> impl Iterator<Item = &Path> {
    file.ancestors().skip(1).take_while(|folder| !folder.exists())
}

pub(crate) fn remove_if_empty(mut folders: Vec<PathBuf>) {
    folders.sort();
    for folder in folders.iter().rev() {
        fs::remove_dir(folder).best_effort();
    }
}

pub fn replace_all(replacements: &[Replacement]) -> Result<()> {
    let new_folders = replacements.iter().flat_map(|file| missing_folders(&file.path));
    let new_folders = new_folders.map(Path::to_owned).collect();
    stage_and_settle(replacements).inspect_err(|_| remove_if_empty(new_folders))
}

fn stage_and_settle(replacements: &[Replacement]) -> Result<()> {
    let stage = |file: &Replacement| file.stage(&file.after).map_err(|error| file.failed(error));
    let staged = replacements.iter().map(stage).collect::<Result<Vec<_>>>()?;
    for (done, (file, staged)) in replacements.iter().zip(staged).enumerate() {
        let settled = file
            .check_unchanged()
            .and_then(|()| file.settle(staged).map_err(|error| file.failed(error)));
        let Err(error) = settled else { continue };
        let mut changed = None;
        for file in &replacements[..done] {
            if file.stage(&file.before).and_then(|old| file.settle(old)).is_err() {
                changed = Some(file.path.clone());
            }
        }
        return Err(match changed {
            Some(changed) => SetupError::PartlyWritten { cause: Box::new(error), changed },
            None => error,
        });
    }
    Ok(())
}

impl Replacement {
    fn stage(&self, content: &Option<String>) -> io::Result<Option<NamedTempFile>> {
        let old = fs::metadata(&self.path).ok();
        // A rename would get around the file's own mode.
        if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
            return Err(io::Error::other("it is read-only"));
        }
        let (Some(content), Some(folder)) = (content, self.path.parent()) else { return Ok(None) };
        let folder_mode = if self.mode == PRIVATE { 0o700 } else { 0o777 };
        fs::DirBuilder::new().recursive(true).with_mode(folder_mode).create(folder)?;
        let mode = if old.is_some() { PRIVATE } else { self.mode };
        let mut file =
            tempfile::Builder::new().prefix(".malote-").with_mode(mode).tempfile_in(folder)?;
        file.write_all(content.as_bytes())?;
        if let Some(old) = old {
            // Only root may give a file away, and only root has to.
            files::give_to_owner_of(file.as_file(), &old).best_effort();
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file().sync_all()?;
        Ok(Some(file))
    }

    fn settle(&self, staged: Option<NamedTempFile>) -> io::Result<()> {
        match staged {
            Some(file) => Ok(file.persist(&self.path).map(drop)?),
            None => fs::remove_file(&self.path),
        }
    }

    /// A running client rewrites its settings at any time.
    fn check_unchanged(&self) -> Result<()> {
        if read(&self.path).is_ok_and(|now| now == self.before) {
            return Ok(());
        }
        Err(SetupError::ChangedMeanwhile(self.path.clone()))
    }

    fn failed(&self, cause: io::Error) -> SetupError {
        SetupError::Unwritable { path: self.path.clone(), cause }
    }
}
