//! The files of one run: read once, edited in memory, and saved together with the record.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use serde_json::json;

use super::record::{Memo, SetupRecord, StateBeforeSetup};
use crate::{
    SettingsScope, SetupError,
    editing::{
        Fault, FileText,
        replace::{
            PRIVATE, Replacement, SHARED, missing_folders, read, real_path, remove_if_empty,
            replace_all,
        },
    },
    error::Result,
};

const RECORD: &str = "setup.json";

#[derive(Default)]
pub struct Files {
    /// With none, every file reads as absent.
    record_path: Option<PathBuf>,
    record_before: Option<String>,
    record: SetupRecord,
    open: Vec<OpenFile>,
    _turn: Option<File>,
}

struct OpenFile {
    path: PathBuf,
    real: PathBuf,
    before: Option<String>,
    text: FileText,
    memo: Memo,
    is_forgotten: bool,
}

pub struct SettingsChange {
    pub path: PathBuf,
    pub existed: bool,
    /// None if the file goes.
    pub content: Option<String>,
}

impl Files {
    /// Waits for any other run of this user's. The data folder may not exist yet, so the lock is
    /// on the home folder, where a file system allows it.
    pub fn on_disk(data: &Path, home: &Path) -> Result<Self> {
        let turn = File::open(home).ok().filter(|home| home.lock().is_ok());
        let path = real_path(&data.join(RECORD));
        let record_before = read(&path).map_err(|fault| refusal(&path, fault))?;
        let record = record_before.as_deref().map(serde_json::from_str).transpose();
        let record =
            record.map_err(|cause| SetupError::DamagedRecord { path: path.clone(), cause })?;
        Ok(Self {
            record_path: Some(path),
            record_before,
            record: record.unwrap_or_default(),
            open: Vec::new(),
            _turn: turn,
        })
    }

    /// Whether Malote may have something in a file, which need not parse.
    pub(super) fn may_hold_malote(&self, path: &Path) -> bool {
        self.record.files.contains_key(&key(&real_path(path)))
            || matches!(read(path), Ok(Some(content)) if content.contains("malote"))
    }

    /// Names that lead to one file share its text.
    pub(super) fn edit<T>(
        &mut self,
        path: &Path,
        change: impl FnOnce(&mut FileText, &mut Memo) -> Result<T, Fault>,
    ) -> Result<T> {
        let real = real_path(path);
        let index = match self.open.iter().position(|file| file.real == real) {
            Some(index) => index,
            None => {
                let file = self.load(path, real).map_err(|fault| refusal(path, fault))?;
                self.open.push(file);
                self.open.len() - 1
            }
        };
        let file = &mut self.open[index];
        change(&mut file.text, &mut file.memo).map_err(|fault| refusal(path, fault))
    }

    fn load(&self, path: &Path, real: PathBuf) -> Result<OpenFile, Fault> {
        let before = if self.record_path.is_some() { read(&real)? } else { None };
        let mut memo = self.record.files.get(&key(&real)).cloned().unwrap_or_default();
        if before.is_none() {
            memo = Memo { origin: Some(StateBeforeSetup::Absent), ..Memo::default() };
        } else if path.is_symlink() {
            // Deleting it would leave the link dangling.
            memo.origin.get_or_insert(StateBeforeSetup::Present);
        }
        let text = FileText::new(before.as_deref().unwrap_or_default());
        Ok(OpenFile { path: path.to_owned(), real, before, text, memo, is_forgotten: false })
    }

    pub fn changes(&self) -> Vec<SettingsChange> {
        let change = |file: &OpenFile| SettingsChange {
            path: file.path.clone(),
            existed: file.before.is_some(),
            content: file.after(),
        };
        self.open.iter().filter(|file| file.is_changed()).map(change).collect()
    }

    /// Drops what is known of a file from which Malote has been taken out.
    pub(super) fn forget(&mut self, path: &Path) {
        let real = real_path(path);
        for file in self.open.iter_mut().filter(|file| file.real == real) {
            file.is_forgotten = true;
        }
    }

    /// Writes every change or none.
    pub fn save(self, scope: SettingsScope) -> Result<()> {
        let Self { record_path: Some(path), record_before: before, mut record, open, _turn } = self
        else {
            return Ok(());
        };
        let mode = if scope == SettingsScope::User { PRIVATE } else { SHARED };
        let is_undoing = open.iter().any(|file| file.is_forgotten);
        let mut replacements = Vec::new();
        let mut unneeded = Vec::new();
        for file in open {
            record.files.remove(&key(&file.real));
            record.files.extend(file.memo_to_keep().map(|memo| (key(&file.real), memo)));
            if file.is_changed() {
                record.folders.extend(missing_folders(&file.real).map(key));
                unneeded.extend(file.cloned_folder().filter(|_| scope == SettingsScope::Project));
                let after = file.after();
                replacements.push(Replacement {
                    path: file.real,
                    before: file.before,
                    after,
                    mode,
                });
            }
        }
        record.folders.extend(missing_folders(&path).filter(|_| !record.files.is_empty()).map(key));
        unneeded.extend(record.release_folders(&path));

        let after = (!record.files.is_empty()).then(|| format!("{:#}\n", json!(record)));
        if after != before {
            // After a crash, the record may name more than is in the files, but never less.
            let place = if is_undoing { replacements.len() } else { 0 };
            replacements.insert(place, Replacement { path, before, after, mode: PRIVATE });
        }
        replace_all(&replacements)?;
        remove_if_empty(unneeded);
        Ok(())
    }
}

impl OpenFile {
    fn after(&self) -> Option<String> {
        let content = self.text.content();
        let was_there =
            matches!(self.memo.origin, Some(StateBeforeSetup::Blank | StateBeforeSetup::Present));
        let is_untouched = self.before.as_ref() == Some(&content);
        (!content.is_empty() || was_there || is_untouched).then_some(content)
    }

    fn is_changed(&self) -> bool {
        self.after() != self.before
    }

    /// A clone has no record, and has a folder such as `.codex` only for the files in it.
    fn cloned_folder(&self) -> Option<PathBuf> {
        let folder = self.real.parent()?;
        let is_hidden = folder.file_name()?.as_encoded_bytes().starts_with(b".");
        let goes = self.memo.origin.is_none() && self.after().is_none();
        (is_hidden && goes).then(|| folder.to_owned())
    }

    fn memo_to_keep(&self) -> Option<Memo> {
        let mut memo = self.memo.clone();
        if self.is_forgotten || self.after().is_none() {
            memo = Memo { found: memo.found, ..Memo::default() };
        } else if self.is_changed() {
            memo.origin.get_or_insert(StateBeforeSetup::Present);
        }
        (memo != Memo::default()).then_some(memo)
    }
}

fn key(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn refusal(path: &Path, fault: Fault) -> SetupError {
    SetupError::InvalidFile { path: path.to_owned(), fault }
}
