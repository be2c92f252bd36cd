//! Looking through a client's folders for sessions.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use malote_base::Timestamp;
use walkdir::WalkDir;

use super::{FoundSessions, open_file};
use crate::hooks::clean_json;

impl FoundSessions {
    /// What lies in a folder, at most so deep. A folder that is not there holds nothing.
    pub(crate) fn paths_in(&mut self, folder: &Path, depth: usize) -> Vec<PathBuf> {
        let walk = WalkDir::new(folder).min_depth(1).max_depth(depth).follow_links(true);
        let read = |entry: walkdir::Result<walkdir::DirEntry>| match entry {
            Ok(entry) => Some(entry.into_path()),
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                self.or_named(&path, Err(error.into()))
            }
        };
        walk.into_iter().filter_map(read).collect()
    }

    /// Names the path as unreadable if this failed, unless it is not there.
    pub(crate) fn or_named<T>(&mut self, path: &Path, result: io::Result<T>) -> Option<T> {
        use io::ErrorKind::{NotADirectory, NotFound};
        match result {
            Ok(value) => return Some(value),
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => {}
            Err(error) => self.unreadable.push((path.to_owned(), error)),
        }
        None
    }
}

pub(crate) fn last_written(path: &Path) -> io::Result<Timestamp> {
    let age = fs::metadata(path)?.modified()?.duration_since(UNIX_EPOCH);
    Ok(Timestamp(0) + age.unwrap_or_default())
}

/// All of a file that is one JSON document, which its client also holds in memory.
pub(crate) fn read_document(path: &Path) -> io::Result<String> {
    let mut raw = Vec::new();
    open_file(path)?.read_to_end(&mut raw)?;
    Ok(clean_json(raw))
}
