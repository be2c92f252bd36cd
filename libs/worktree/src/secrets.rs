//! The secrets in a work tree's env files.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use malote_secrets::{Detector, EnvFiles, Environment};

use crate::workplace::Workplace;

/// A work tree, and the repository's main one, whose env files its programs often read.
pub fn roots_at(root: &Path) -> Vec<PathBuf> {
    let workplace = Workplace::of(root);
    let main = workplace.repository.filter(|_| workplace.worktree.as_deref() == Some(root));
    [root.to_owned()].into_iter().chain(main.filter(|main| main != root)).collect()
}

pub fn read(roots: &[PathBuf], deadline: Option<Instant>) -> Option<Detector> {
    let mut values = Environment::of_this_process().secrets();
    for root in roots {
        values.extend(EnvFiles::new(root).refresh(deadline)?);
    }
    Some(Detector::knowing(values))
}

/// The same for a work tree, which need be in no project.
pub fn detector_at(root: &Path) -> Detector {
    read(&roots_at(root), None).unwrap_or_default()
}
