//! Axon Works' export file, and its fourth version.

mod fitting;
mod reading;
mod restoring;
mod rules;
mod schema;
mod writing;

use malote_api::{Code, OpError};
pub(super) use reading::{Bundle, parse, read};
pub(super) use restoring::{RestoreOptions, restore};
pub(super) use schema::LATEST;
pub use writing::write;

fn refusal(code: Code, path: &str, problem: impl std::fmt::Display) -> OpError {
    OpError::new(
        code,
        format!("{path} {problem}"),
        "Correct the bundle, or export it again; nothing was written.",
    )
}
