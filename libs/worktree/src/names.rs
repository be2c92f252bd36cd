//! Names on a disk that takes several spellings for one: `Readme.md` and `README.md`, or an `é` of
//! one code point and of two. Any of them opens the file, so only a listing tells which it has.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use unicase::UniCase;
use unicode_normalization::UnicodeNormalization;

/// A name or a path as the most forgiving file system would take it.
pub fn folded(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    let is_ignored = |letter: &char| {
        matches!(
            letter,
            '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}'
                | '\u{feff}'
        )
    };
    let letters: String = name.nfd().filter(|letter| !is_ignored(letter)).collect();
    UniCase::new(letters).to_folded_case().nfd().collect()
}

/// Whether a disk has kept a name's spelling. Some disks and programs of macOS take each accent
/// apart, which renames nothing.
pub fn is_listed_as(name: &str, listed: &str) -> bool {
    name == listed || name.nfd().eq(listed.chars())
}

/// The folders that a path leads through, outermost first.
pub fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

pub fn last_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// An empty `folder` is the root.
pub fn joined(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// How a work tree's disk spells its paths. Each folder is listed once, so a change needs a new
/// one.
pub struct Spellings {
    root: PathBuf,
    /// By folder, and then by folded name.
    listings: HashMap<String, HashMap<String, Vec<String>>>,
}

impl Spellings {
    pub fn at(root: &Path) -> Self {
        Self { root: root.to_owned(), listings: HashMap::new() }
    }

    /// The part of the path that does not exist stays as it was given.
    pub fn of(&mut self, path: &str) -> String {
        path.split('/').fold(String::new(), |folder, name| {
            joined(&folder, self.other_spelling(&folder, name).as_deref().unwrap_or(name))
        })
    }

    fn other_spelling(&mut self, folder: &str, name: &str) -> Option<String> {
        let place = self.root.join(folder);
        let listing = self.listings.entry(folder.to_owned()).or_insert_with(|| list(&place));
        let alike = listing.get(&folded(name))?;
        if alike.iter().any(|listed| listed == name) || place.join(name).symlink_metadata().is_err()
        {
            return None;
        }
        // A disk may tell cases apart, and still not the forms of an accent.
        alike.iter().find(|listed| listed.nfd().eq(name.nfd())).or(alike.first()).cloned()
    }
}

fn list(folder: &Path) -> HashMap<String, Vec<String>> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut listing: HashMap<_, Vec<_>> = HashMap::new();
    for name in entries.filter_map(|entry| entry.file_name().into_string().ok()) {
        listing.entry(folded(&name)).or_default().push(name);
    }
    listing
}
