//! Keeping the index and the vectors up to date, and the operations that search them.

pub mod finding;
pub mod meaning;
pub mod memories;
pub mod operations;
mod recall;
mod rounds;

use malote_api::Result;
pub(crate) use meaning::Meaning;
pub use recall::{RecallQuestion, Recalled, recall, recency};
pub(crate) use rounds::Indexer;
use serde_json::Value;

use crate::{Later, Machine};

/// The jobs that are due.
pub fn chores(machine: &mut Machine) -> Result<Vec<Later<Value>>> {
    Ok(rounds::chores(machine)?.into_iter().chain(meaning::chores(machine)?).collect())
}
