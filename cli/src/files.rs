//! Files that a command writes in a project. None is written through a link that leads out of it.

use std::path::{Path, PathBuf};

use malote_agents::editing::replace::{self, Replacement, SHARED, real_path};
use malote_api::{Code, OpError};

use crate::outcome::Result;

fn refused(path: &str, cause: impl std::fmt::Display) -> OpError {
    OpError::new(Code::FileUnusable, format!("{path} {cause}"), "No file was changed.")
}

fn inside(root: &Path, path: &str) -> Result<PathBuf> {
    let real = real_path(&root.join(path));
    let within = real.strip_prefix(real_path(root)).is_ok_and(|rest| !rest.starts_with(".git"));
    within.then_some(real).ok_or_else(|| refused(path, "leads out of the project's folder"))
}

/// As it is, line endings and all; none if it does not exist.
pub fn read(root: &Path, path: &str) -> Result<Option<String>> {
    replace::read(&inside(root, path)?).map_err(|cause| refused(path, cause))
}

/// All of them or none. Returns those that were not so already.
pub fn write<'a>(
    root: &Path,
    files: impl IntoIterator<Item = (&'a str, String)>,
) -> Result<Vec<&'a str>> {
    let mut changed = Vec::new();
    let mut replacements = Vec::new();
    for (name, text) in files {
        let path = inside(root, name)?;
        let before = read(root, name)?;
        let after = Some(text);
        if before != after {
            changed.push(name);
            replacements.push(Replacement { path, before, after, mode: SHARED });
        }
    }
    replace::replace_all(&replacements).map_err(|error| refused("a file:", error))?;
    Ok(changed)
}
