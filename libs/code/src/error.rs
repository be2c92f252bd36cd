use std::{
    io,
    path::{Path, PathBuf},
};

/// A failure of the whole graph. Trouble with one file is a [`crate::Warning`].
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("the code graph in {} is damaged; index the repository again", .0.display())]
    Damaged(PathBuf),
    #[error(
        "the code graph in {} is from another version of Malote; index the repository again",
        .0.display()
    )]
    OtherVersion(PathBuf),
    #[error("cannot start the indexing threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

impl Error {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { path: path.to_owned(), source }
    }
}
