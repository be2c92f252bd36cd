//! Files under a git filter, such as git-crypt's. What lies in the work tree may be the very thing
//! that the filter keeps out of the repository, so such a file travels as git would commit it.

use std::{collections::BTreeMap, sync::OnceLock};

use tempfile::TempDir;

use crate::{
    error::{Result, WorktreeError},
    git::Git,
};

/// Whether bytes are git-crypt's, and so hold no credential, whatever their file is called.
pub(crate) fn is_encrypted(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\0GITCRYPT\0")
}

/// The filters that a clone is set up to run, by name: each one's command.
pub(crate) fn drivers(git: &Git) -> BTreeMap<String, String> {
    let settings = settings(git, r"^filter\..*\.(clean|process)$");
    let driver = |(key, command): (String, String)| {
        let (name, _) = key.strip_prefix("filter.")?.rsplit_once('.')?;
        (!command.is_empty()).then(|| (name.to_owned(), command))
    };
    settings.into_iter().filter_map(driver).collect()
}

/// The last value of each setting whose key matches.
fn settings(git: &Git, pattern: &str) -> BTreeMap<String, String> {
    // Git fails if there is none.
    let listed = git.text(&["config", "-z", "--get-regexp", pattern]).unwrap_or_default();
    let pairs = listed.split('\0').filter_map(|record| record.split_once('\n'));
    pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}

/// The filters of some paths in one work tree.
pub struct Filters {
    git: Git,
    /// By path: the filter that its attributes name.
    named: BTreeMap<String, String>,
    drivers: BTreeMap<String, String>,
    /// Whether Git LFS stores a file's bytes as they are, with no extension to encrypt them.
    has_plain_lfs: bool,
    /// Keeps what the filters give out of the repository.
    scratch: OnceLock<Result<(Git, TempDir)>>,
}

impl Filters {
    pub fn of<'a>(git: &Git, paths: impl IntoIterator<Item = &'a String>) -> Result<Self> {
        let asked: String = paths.into_iter().map(|path| format!("{path}\0")).collect();
        let listed = match asked.is_empty() {
            true => Vec::new(),
            false => git.feed(&["check-attr", "-z", "--stdin", "filter"], asked.as_bytes())?,
        };
        let listed = String::from_utf8_lossy(&listed);
        let fields: Vec<_> = listed.split('\0').collect();
        let named: BTreeMap<_, _> = fields
            .chunks_exact(3)
            .filter(|record| !["unspecified", "unset", "set"].contains(&record[2]))
            .map(|record| (record[0].to_owned(), record[2].to_owned()))
            .collect();
        let drivers = if named.is_empty() { BTreeMap::new() } else { drivers(git) };
        let is_lfs = |command: &String| command.contains("git-lfs") || command.contains("git lfs");
        let has_plain_lfs = drivers.get("lfs").is_some_and(is_lfs)
            && settings(git, r"^lfs\.extension\.").is_empty();
        Ok(Self { git: git.clone(), named, drivers, has_plain_lfs, scratch: OnceLock::new() })
    }

    pub fn name(&self, path: &str) -> Option<&str> {
        self.named.get(path).map(String::as_str)
    }

    /// Whether a path's attributes name a filter that this clone does not run, as in a locked one.
    pub fn is_missing(&self, path: &str) -> bool {
        self.name(path).is_some_and(|name| !self.drivers.contains_key(name))
    }

    /// Whether a file's own bytes are what git would push: it has no filter, or they are its LFS
    /// object.
    pub fn travels_raw(&self, path: &str) -> bool {
        self.name(path).is_none_or(|name| name == "lfs" && self.has_plain_lfs)
    }

    /// A file's bytes as git would commit them. Text that a locked clone would commit in the clear
    /// is refused.
    pub fn clean(&self, path: &str, bytes: &[u8]) -> Result<Vec<u8>> {
        if self.is_locked(path) && str::from_utf8(bytes).is_ok() {
            return Err(WorktreeError::unusable(
                path,
                "is meant to be encrypted, and this clone is locked",
            ));
        }
        let git = self.strict(path)?;
        let id = store(&git, &format!("--path={path}"), bytes)?;
        git.feed(&["cat-file", "blob", &id], b"")
    }

    /// Committed bytes as git would check them out.
    pub fn smudge(&self, path: &str, bytes: &[u8]) -> Result<Vec<u8>> {
        let git = self.strict(path)?;
        let id = store(&git, "--no-filters", bytes)?;
        git.feed(&["cat-file", "--filters", &format!("--path={path}"), &id], b"")
    }

    /// Git-crypt, transcrypt and their like all have the word in their filter's name.
    fn is_locked(&self, path: &str) -> bool {
        self.is_missing(path) && self.name(path).is_some_and(|name| name.contains("crypt"))
    }

    /// One that fails when the path's filter does, where git would pass the bytes through.
    fn strict(&self, path: &str) -> Result<Git> {
        let scratch = self.scratch.get_or_init(|| self.git.with_scratch_objects());
        let (git, _) = scratch.as_ref().map_err(WorktreeError::clone)?;
        let git = git.clone().with("GIT_LFS_SKIP_DOWNLOAD_ERRORS", "0");
        Ok(match self.name(path).filter(|name| self.drivers.contains_key(*name)) {
            Some(name) => git.setting(&format!("filter.{name}.required"), "true"),
            None => git,
        })
    }
}

fn store(git: &Git, filtering: &str, bytes: &[u8]) -> Result<String> {
    let id = git.feed(&["hash-object", "-w", filtering, "--stdin"], bytes)?;
    Ok(String::from_utf8_lossy(&id).trim().to_owned())
}
