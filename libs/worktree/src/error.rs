//! What can go wrong in reading a checkout.

use std::{io, path::PathBuf, sync::Arc};

use malote_base::DamagedBlob;

pub type Result<T, E = WorktreeError> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum WorktreeError {
    /// With the command, the folder and what git said.
    #[error("{0}")]
    Git(String),
    /// The same, when git was asked what identifies a repository.
    #[error("{0}")]
    Unidentified(String),
    /// `problem` continues a sentence that begins with `subject`.
    #[error("{subject} {problem}")]
    Unusable { subject: String, problem: String },
    #[error("{} is half applied: a `malote resume` has not finished", root.display())]
    HalfApplied { root: PathBuf, advice: String },
    #[error("the snapshot is refused: {0}")]
    SnapshotRefused(String),
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: Arc<io::Error> },
    #[error(transparent)]
    Damaged(#[from] DamagedBlob),
}

impl WorktreeError {
    pub(crate) fn unusable(subject: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::Unusable { subject: subject.into(), problem: problem.into() }
    }

    pub fn file(path: impl Into<PathBuf>, source: io::Error) -> Self {
        Self::File { path: path.into(), source: source.into() }
    }
}
