use std::fmt::Display;

use malote_store::Refusal;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub type Result<T, E = OpError> = std::result::Result<T, E>;

/// Why an operation failed. Callers match on `code`; the wording may change.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct OpError {
    pub code: String,
    pub message: String,
    /// What to do next.
    pub hint: String,
}

impl OpError {
    pub fn new(code: &str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into(), hint: hint.into() }
    }

    /// `problem` continues a sentence that begins with the field's name.
    pub fn invalid(field: impl Display, problem: impl Display) -> Self {
        Self::new(
            "invalid_input",
            format!("{field} {problem}"),
            "Correct it and try again; nothing was written.",
        )
    }

    pub fn internal(cause: impl Display) -> Self {
        Self::new(
            "internal_error",
            format!("Malote failed: {cause}"),
            "This is a bug. node.log in the data folder has more.",
        )
    }

    /// The same, as a check gives it.
    pub(crate) fn found_by_check(self) -> Self {
        match self.code.as_str() {
            "damaged_data" => Self { code: "verify_failed".into(), ..self },
            _ => self,
        }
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
                ("forbidden", "Do it on a device with a higher role; see `malote devices`.")
            }
            Error::Refused(_) => ("invalid_input", "Send less at once; nothing was written."),
            Error::ReadOnly(_) => {
                ("read_only", "Make the folder writable, or point MALOTE_HOME at one that is.")
            }
            Error::NewerFormat { .. } => {
                ("newer_format", "Upgrade Malote. The folder was left untouched.")
            }
            Error::Damaged(_) => (
                "damaged_data",
                "Run `malote repair`. It keeps what is sound, and fetches the rest from peers or a backup.",
            ),
            Error::BadFile(_) => {
                ("damaged_data", "Put that file back from a backup's tar, or from a copy.")
            }
            Error::Database(_) | Error::File { .. } => {
                ("storage_error", "Check that the disk has room, then try again.")
            }
        };
        let refused = "this device is revoked, or its role in the circle does not allow that";
        Self::new(
            code,
            if code == "forbidden" { refused.to_owned() } else { error.to_string() },
            hint,
        )
    }
}

/// Refuses a write that was based on another version than the one here.
pub(crate) fn check_version(what: &str, expected: Option<u64>, actual: u64) -> Result<()> {
    match expected {
        Some(expected) if expected != actual => Err(OpError::new(
            "version_conflict",
            format!("expectedVersion is {expected}, but the {what} is at version {actual}"),
            "Read it again, or leave expectedVersion out.",
        )),
        _ => Ok(()),
    }
}
