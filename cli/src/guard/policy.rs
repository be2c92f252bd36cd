//! A project's own rules for the guard. Only the staged copy counts, so that an edit which is not
//! part of the commit cannot let a secret through.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};
use malote_api::{Code, OpError};
use malote_worktree::Git;
use serde::Deserialize;

use crate::{outcome::Result, workflow::documents};

const PLACES: [&str; 2] = [".malote/git-guard.json", ".aioson/git-guard.json"];

/// Each matches a path, or a folder above it. One with no slash does so at any depth.
#[derive(Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Paths(GlobSet);

impl TryFrom<Vec<String>> for Paths {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        let glob = |pattern: &String| {
            let bare = pattern.trim().trim_start_matches("./").trim_end_matches('/');
            let whole = if bare.contains('/') {
                bare.trim_start_matches('/').to_owned()
            } else {
                format!("**/{bare}")
            };
            GlobBuilder::new(&whole).literal_separator(true).build()
        };
        GlobSet::new(patterns.iter().map(glob).collect::<Result<Vec<_>, _>>()?).map(Self)
    }
}

impl Paths {
    pub fn has(&self, path: &str) -> bool {
        Path::new(path)
            .ancestors()
            .any(|path| !path.as_os_str().is_empty() && self.0.is_match(path))
    }
}

#[derive(Deserialize)]
struct Exception {
    path: String,
    rules: Vec<String>,
    reason: String,
    #[serde(skip)]
    paths: Paths,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Policy {
    version: Option<u64>,
    block_paths: Paths,
    block_extensions: Vec<String>,
    allow_paths: Paths,
    allow_extensions: Vec<String>,
    content_allow_paths: Paths,
    content_allow_rules: Vec<Exception>,
}

fn has_ending(path: &str, endings: &[String]) -> bool {
    let ends = |ending: &String| {
        path.to_lowercase()
            .ends_with(&format!(".{}", ending.trim_start_matches(['*', '.']).to_lowercase()))
    };
    endings.iter().any(ends)
}

impl Policy {
    /// A file that is given from outside the repository is read from the disk.
    pub fn read(git: &Git, given: Option<&Path>) -> Result<Self> {
        let staged = |path: &str| {
            git.text(&["cat-file", "blob", &format!(":0:{path}")])
                .ok()
                .map(|text| (path.to_owned(), text))
        };
        let bad = |name: &str, cause: String| {
            OpError::new(
                Code::InvalidPolicy,
                format!("{name} {cause}"),
                "Correct it, and stage it.",
            )
        };
        let found = match given.map(|path| (path, path.strip_prefix(git.root()))) {
            None => PLACES.into_iter().find_map(staged),
            Some((_, Ok(inside))) => {
                let name = inside.to_string_lossy();
                Some(staged(&name).ok_or_else(|| {
                    bad(&name, "is not staged, and only a staged policy counts".into())
                })?)
            }
            Some((path, Err(_))) => {
                let name = path.display().to_string();
                Some((
                    name.clone(),
                    documents::read(path)
                        .map_err(|error| bad(&name, format!("cannot be read: {error}")))?,
                ))
            }
        };
        let Some((name, text)) = found else { return Ok(Self::default()) };
        let mut policy: Self = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| bad(&name, format!("is not valid: {error}")))?;
        if policy.version.is_some_and(|version| version != 1) {
            return Err(bad(&name, "has a version other than 1".into()));
        }
        for exception in &mut policy.content_allow_rules {
            if exception.reason.trim().is_empty() {
                return Err(bad(
                    &name,
                    format!("gives no reason for its rule on {}", exception.path),
                ));
            }
            exception.paths = vec![exception.path.clone()]
                .try_into()
                .map_err(|error| bad(&name, format!("is not valid: {error}")))?;
        }
        Ok(policy)
    }

    pub fn allows_path(&self, path: &str) -> bool {
        self.allow_paths.has(path) || has_ending(path, &self.allow_extensions)
    }

    pub fn blocks_path(&self, path: &str) -> bool {
        self.block_paths.has(path) || has_ending(path, &self.block_extensions)
    }

    pub fn allows_content(&self, path: &str, rule: &str) -> bool {
        let excepts =
            |it: &Exception| it.paths.has(path) && it.rules.iter().any(|name| name == rule);
        self.content_allow_paths.has(path) || self.content_allow_rules.iter().any(excepts)
    }
}
