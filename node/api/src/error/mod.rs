//! Why an operation failed, and what to do next.

mod code;
mod hint;

use std::fmt::Display;

use axum::response::{IntoResponse, Response};
pub use code::Code;
pub use hint::{Hint, HintPart, Phrase};
use malote_base::language::UnknownLanguage;
use malote_store::Refusal;
use malote_worktree::WorktreeError;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::http::replies;

pub type Result<T, E = OpError> = std::result::Result<T, E>;

/// Why an operation failed. Callers match on `code`; the wording may change.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct OpError {
    pub code: Code,
    pub message: String,
    /// What to do next.
    pub hint: Hint,
}

impl OpError {
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<Hint>) -> Self {
        Self { code, message: message.into(), hint: hint.into() }
    }

    pub fn with_hint(self, hint: impl Into<Hint>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    /// `problem` continues a sentence that begins with the field's name.
    pub fn invalid(field: impl Display, problem: impl Display) -> Self {
        Self::new(
            Code::InvalidInput,
            format!("{field} {problem}"),
            "Correct it and try again; nothing was written.",
        )
    }

    pub fn internal(cause: impl Display) -> Self {
        Self::new(
            Code::InternalError,
            format!("Malote failed: {cause}"),
            "This is a bug. node.log in the data folder has more.",
        )
    }

    /// The same, as a check gives it.
    pub fn found_by_check(self) -> Self {
        match self.code {
            Code::DamagedData => Self { code: Code::VerifyFailed, ..self },
            _ => self,
        }
    }

    pub fn of_file(path: &std::path::Path, source: std::io::Error) -> Self {
        malote_store::Error::File { path: path.to_owned(), source }.into()
    }

    pub fn to_json(&self) -> Value {
        json!({ "error": self })
    }
}

impl From<malote_store::Error> for OpError {
    fn from(error: malote_store::Error) -> Self {
        use malote_store::Error;
        let (code, hint) = match &error {
            Error::Refused(Refusal::NoRight(_)) => {
                (Code::Forbidden, "Do it on a device with a higher role; see `malote devices`.")
            }
            Error::Refused(_) => (Code::InvalidInput, "Send less at once; nothing was written."),
            Error::ReadOnly(_) => {
                (Code::ReadOnly, "Make the folder writable, or point MALOTE_HOME at one that is.")
            }
            Error::NewerFormat { .. } => {
                (Code::NewerFormat, "Upgrade Malote. The folder was left untouched.")
            }
            Error::Damaged(_) => (
                Code::DamagedData,
                "Run `malote repair`. It keeps what is sound, and fetches the rest from peers or a \
                 backup.",
            ),
            Error::BadFile(_) => {
                (Code::DamagedData, "Put that file back from a backup's tar, or from a copy.")
            }
            Error::Database(_) | Error::File { .. } => {
                (Code::StorageError, "Check that the disk has room, then try again.")
            }
        };
        let refused = "this device is revoked, or its role in the circle does not allow that";
        let message = if code == Code::Forbidden { refused.to_owned() } else { error.to_string() };
        Self::new(code, message, hint)
    }
}

impl From<malote_base::DamagedBlob> for OpError {
    fn from(damage: malote_base::DamagedBlob) -> Self {
        malote_store::Error::from(damage).into()
    }
}

impl From<UnknownLanguage> for OpError {
    fn from(error: UnknownLanguage) -> Self {
        Self::new(Code::InvalidConfig, error.to_string(), "Correct it, or leave it out.")
    }
}

impl From<WorktreeError> for OpError {
    fn from(error: WorktreeError) -> Self {
        let message = error.to_string();
        match error {
            WorktreeError::Git(_) => {
                Self::new(Code::GitFailed, message, "Fix that, and try again.")
            }
            WorktreeError::Unidentified(_) => Self::new(
                Code::GitFailed,
                message,
                "Fix that, or run `malote init --new`, which needs no git.",
            ),
            WorktreeError::Unusable { subject, problem } => Self::invalid(subject, problem),
            WorktreeError::HalfApplied { advice, .. } => {
                Self::new(Code::HalfApplied, message, advice)
            }
            WorktreeError::SnapshotRefused(_) => Self::new(
                Code::SnapshotRefused,
                message,
                "Nothing was changed. Run `malote verify`, and look at the device that took it.",
            ),
            WorktreeError::File { path, source } => {
                let source = std::io::Error::new(source.kind(), source);
                malote_store::Error::File { path, source }.into()
            }
            WorktreeError::Damaged(damage) => damage.into(),
        }
    }
}

/// Refuses a write that was based on another version than the one here.
pub fn check_version(what: &str, expected: Option<u64>, actual: u64) -> Result<()> {
    match expected {
        Some(expected) if expected != actual => Err(OpError::new(
            Code::VersionConflict,
            format!("expectedVersion is {expected}, but the {what} is at version {actual}"),
            "Read it again, or leave expectedVersion out.",
        )),
        _ => Ok(()),
    }
}

impl IntoResponse for OpError {
    fn into_response(self) -> Response {
        replies::error(&self)
    }
}
