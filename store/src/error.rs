use std::path::PathBuf;

use crate::{DeviceId, EntryId};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A fault of this device's own storage.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the database failed: {0}")]
    Database(String),
    #[error("stored data is damaged: {0}")]
    Damaged(String),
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

macro_rules! database_errors {
    ($($source:ident),*) => {$(
        impl From<redb::$source> for Error {
            fn from(error: redb::$source) -> Self {
                Self::Database(error.to_string())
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
