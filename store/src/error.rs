use std::{io::ErrorKind, path::PathBuf};

use crate::{DeviceId, EntryId};

pub type Result<T, E = Error> = std::result::Result<T, E>;

const DAMAGED: &str = "the store is damaged: ";

/// A fault of this device's own storage.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the database failed: {0}")]
    Database(String),
    #[error("{DAMAGED}{0}")]
    Damaged(String),
    /// The key or the format's number, which no repair can make again.
    #[error("the data folder is damaged: {0}")]
    BadFile(String),
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: std::io::Error },
    #[error("the data folder {} is read-only", .0.display())]
    ReadOnly(PathBuf),
    #[error(
        "{} holds data of format {found}, and this version of Malote reads format {supported}",
        path.display()
    )]
    NewerFormat { path: PathBuf, found: u32, supported: u32 },
    /// A local write that a peer would refuse. Nothing was written.
    #[error(transparent)]
    Refused(#[from] Refusal),
}

impl Error {
    /// A fault that was kept as its message.
    pub(crate) fn from_message(message: &str) -> Self {
        match message.strip_prefix(DAMAGED) {
            Some(what) => Self::Damaged(what.into()),
            None => Self::Database(message.into()),
        }
    }

    fn of_redb(error: redb::Error) -> Self {
        use redb::Error::{Corrupted, Io, TableDoesNotExist, UpgradeRequired};
        match error {
            Io(cause) if cause.kind() == ErrorKind::InvalidData => Self::Damaged(cause.to_string()),
            Corrupted(cause) => Self::Damaged(format!("malote.redb: {cause}")),
            UpgradeRequired(_) | TableDoesNotExist(_) => {
                Self::Damaged(format!("malote.redb: {error}"))
            }
            _ => Self::Database(error.to_string()),
        }
    }
}

macro_rules! database_errors {
    ($($source:ident),*) => {$(
        impl From<redb::$source> for Error {
            fn from(error: redb::$source) -> Self {
                Self::of_redb(error.into())
            }
        }
    )*};
}
database_errors!(
    BackendError,
    CursorError,
    DatabaseError,
    TransactionError,
    TableError,
    StorageError,
    CommitError
);

/// The rule that an entry breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the entry is malformed: {0}")]
    Malformed(String),
    #[error("the entry takes {size} bytes, and the limit is {limit}")]
    TooLarge { size: usize, limit: usize },
    #[error("the entry's signature is wrong")]
    BadSignature,
    #[error("the entry came with a text that it does not name")]
    ForeignText,

    #[error("the entry belongs to another space")]
    WrongSpace,
    #[error("the entry follows {0}, which this device does not hold")]
    MissingParent(EntryId),
    #[error("the entry's depth is not one more than its deepest parent's")]
    WrongDepth,
    #[error("device {0:.8} had no right to write the entry")]
    NoRight(DeviceId),
    #[error("its author sent it, and has no right to write it now")]
    RightLost,
    #[error("the project is outside the sender's or the receiver's scope")]
    OutOfScope,
    #[error("the entry founds another circle")]
    OtherCircle,
    #[error("the project is local to this device")]
    LocalSpace,
}

impl From<malote_base::DamagedBlob> for Error {
    fn from(damage: malote_base::DamagedBlob) -> Self {
        Self::Damaged(damage.0)
    }
}
