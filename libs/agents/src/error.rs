use std::{io, path::PathBuf};

/// Why settings could not be changed. Only after `PartlyWritten` is any file not as it was.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("there is no home folder: {0}")]
    NoHome(String),
    #[error("this program's path cannot be given to a client: {0}")]
    UnusableProgram(String),
    #[error("this is your home folder, where a project's settings would be your own")]
    ProjectIsHome,
    #[error("{} is not a record of what setup added: {cause}", path.display())]
    DamagedRecord { path: PathBuf, cause: serde_json::Error },
    #[error("{} {fault}", path.display())]
    InvalidFile { path: PathBuf, fault: String },
    #[error("another program wrote {} meanwhile", .0.display())]
    ChangedMeanwhile(PathBuf),
    #[error("{} cannot be written: {cause}", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    /// The file at `changed` could not be put back after the failure.
    #[error("{cause}")]
    PartlyWritten { cause: Box<SetupError>, changed: PathBuf },
}

pub(crate) type Result<T, E = SetupError> = std::result::Result<T, E>;
