//! What undoing cannot read from a file. It holds paths and key names, and none of the settings.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SetupRecord {
    /// By each file's real path.
    pub files: BTreeMap<String, Memo>,
    /// The folders that `setup` made.
    pub folders: BTreeSet<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memo {
    /// What the file was before the first edit; unknown if that was on another machine.
    pub origin: Option<StateBeforeSetup>,
    /// Pointers to what `setup` added.
    pub added: BTreeSet<String>,
    /// Pointers to what the user wrote just as `setup` would have. These outlast an undo, so that
    /// a second one spares them too.
    pub found: BTreeSet<String>,
    /// The objects and lists that were there and empty, as they were spaced.
    pub hollow: BTreeMap<String, String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StateBeforeSetup {
    Absent,
    /// JSON with no value.
    Blank,
    Present,
}

impl SetupRecord {
    /// Gives up the folders that hold no recorded file, nor this record at `own_path`.
    pub fn release_folders(&mut self, own_path: &Path) -> Vec<PathBuf> {
        let own_path = (!self.files.is_empty()).then_some(own_path);
        let is_unneeded = |folder: &String| {
            !self.files.keys().map(Path::new).chain(own_path).any(|file| file.starts_with(folder))
        };
        self.folders.extract_if(.., is_unneeded).map(PathBuf::from).collect()
    }
}
