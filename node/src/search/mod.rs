//! Full-text search over every kind of record, on one tantivy index for the node.
//!
//! A write only marks its record. The index catches up in *rounds*: when the node is quiet, after
//! an erasure, and when many records wait. A search finds the few that wait in a *tail* in memory.
//! The index holds terms and ids and no text, so every hit is read from the store as it is now.

mod bearing;
mod bm25;
mod clause;
mod documents;
mod failure;
mod fields;
mod fresh;
mod index;
mod language;
mod meaning;
mod operations;
mod postings;
mod query;
mod ranking;
mod recall;
mod rounds;
mod searcher;
mod segment;
mod snippet;
mod tail;
#[cfg(test)]
mod tests;
mod words;

use serde_json::Value;

pub(crate) use bearing::{bearing_on, solved_before};
pub(crate) use meaning::Meaning;
pub(crate) use recall::{Question, Recalled, recall, recency};
pub(crate) use rounds::Indexer;
pub(crate) use searcher::Searcher;

use crate::{Operation, core::Machine, error::Result, operation::Later};

pub(crate) fn operations() -> Vec<Operation> {
    operations::operations().into_iter().chain(meaning::operations()).collect()
}

/// The jobs that are due.
pub(crate) fn chores(machine: &mut Machine) -> Result<Vec<Later<Value>>> {
    Ok(rounds::chores(machine)?.into_iter().chain(meaning::chores(machine)?).collect())
}
