//! Keeping the index and the vectors up to date, and the operations that search them.

pub mod finding;
pub mod meaning;
pub mod memories;
pub mod operations;
mod recall;
mod rounds;

use std::{fs, io, path::Path};

use malote_api::Result;
use malote_base::ignore_missing;
pub(crate) use meaning::Meaning;
pub use recall::{RecallQuestion, Recalled, recall, recency};
pub(crate) use rounds::Indexer;
use serde_json::Value;

use crate::{Later, Machine};

/// The jobs that are due.
pub fn chores(machine: &mut Machine) -> Result<Vec<Later<Value>>> {
    Ok(rounds::chores(machine)?.into_iter().chain(meaning::chores(machine)?).collect())
}

/// For when the store in this data folder is about to be replaced.
pub(crate) fn remove_index_and_vectors(home: &Path) -> io::Result<()> {
    let index = home.join("search");
    if index.is_dir() {
        fs::remove_dir_all(index)?;
    }
    ignore_missing(fs::remove_file(home.join("vectors")))
}
