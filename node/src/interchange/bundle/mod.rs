//! Axon Works' export file, and its fourth version.

mod fitting;
mod reading;
mod restoring;
mod rules;
mod schema;
mod writing;

use serde_json::Value;

pub(super) use reading::{Bundle, parse, read};
pub(super) use restoring::{Terms, restore};
pub(super) use schema::LATEST;
pub(super) use writing::write;

use crate::OpError;

/// Empty for a collection that is absent.
pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn refusal(code: &str, path: &str, problem: impl std::fmt::Display) -> OpError {
    OpError::new(
        code,
        format!("{path} {problem}"),
        "Correct the bundle, or export it again; nothing was written.",
    )
}
