//! A folder's files, in one order on any machine and whatever the case of their names.
//!
//! Invariant: no symbolic link is followed out of the folder, since what is read gets synced.

use std::{
    fs,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use crate::{
    Error, Reading,
    words::{composed, key, plain},
};

pub(crate) const LEADS_OUT: &str =
    "not read: it is a symbolic link that leads out of the folder; import its target by name";

pub(crate) fn name(path: &Path) -> String {
    composed(&path.file_name().unwrap_or_default().to_string_lossy())
}

/// The words of its name, without the extension.
pub(crate) fn stem(path: &Path) -> String {
    plain(&path.file_stem().unwrap_or_default().to_string_lossy())
}

pub(crate) fn is_markdown(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("md") || extension.eq_ignore_ascii_case("markdown")
}

pub(crate) fn leads_out(path: &Path, folder: &Path) -> bool {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    path.is_symlink()
        && path.canonicalize().is_ok_and(|target| {
            !folder.canonicalize().is_ok_and(|folder| target.starts_with(folder))
        })
}

/// What is directly in a folder.
pub(crate) struct Listing(pub Vec<PathBuf>);

impl Listing {
    pub fn of(folder: &Path) -> Self {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.sort();
        Self(paths)
    }

    /// The first of these lower-case names that is there.
    pub fn get(&self, names: &[&str]) -> Option<&PathBuf> {
        names.iter().find_map(|wanted| {
            self.0
                .iter()
                .find(|it| it.file_name().is_some_and(|it| it.eq_ignore_ascii_case(wanted)))
        })
    }
}

pub(crate) struct Entry {
    pub path: PathBuf,
    /// As it is reported: from the folder's own name on.
    pub file: String,
    /// From inside the folder, in lower case.
    pub key: String,
}

/// Every regular file. Anything else is reported.
pub(crate) fn walk(folder: &Path, reading: &mut Reading) -> Result<Vec<Entry>, Error> {
    fs::read_dir(folder).map_err(|error| Error::new(folder, error))?;
    let inside = |path: &Path| {
        let parts = path.strip_prefix(folder).unwrap_or(path).iter();
        composed(&parts.map(|it| it.to_string_lossy()).collect::<Vec<_>>().join("/"))
    };
    let shown = |path: &Path| format!("{}/{}", name(folder), inside(path));
    // Such as `.git`, `.DS_Store` and editors' locks.
    let is_visible = |it: &walkdir::DirEntry| it.depth() == 0 || !name(it.path()).starts_with('.');
    let mut entries = Vec::new();
    for entry in WalkDir::new(folder).into_iter().filter_entry(is_visible) {
        let path = match entry {
            Ok(entry) if entry.depth() == 0 || entry.file_type().is_dir() => continue,
            Ok(entry) => entry.into_path(),
            Err(error) => {
                let cause = error.io_error().map(|it| it.kind().to_string()).unwrap_or_default();
                let file = shown(error.path().unwrap_or(folder));
                reading.skip(&file, None, format!("not read: {cause}"));
                continue;
            }
        };
        let file = shown(&path);
        if leads_out(&path, folder) {
            reading.skip(&file, None, LEADS_OUT);
        } else if let Err(error) = crate::file::size(&path) {
            reading.skip(&file, None, format!("not read: it {}", error.cause));
        } else {
            entries.push(Entry { key: key(&inside(&path)), path, file });
        }
    }
    entries.sort_by(|a, b| (&a.key, &a.file).cmp(&(&b.key, &b.file)));
    Ok(entries)
}
