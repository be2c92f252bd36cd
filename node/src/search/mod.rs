//! Full-text search over every kind of record, on one tantivy index for the node.
//!
//! A write only marks its record. The index catches up in *rounds*: when the node is quiet, after
//! an erasure, and before any search. It holds terms and ids and no text, so every hit is read
//! from the store as it is now.

mod documents;
mod index;
mod operations;
mod query;
mod rounds;
mod snippet;
mod words;

pub(crate) use operations::operations;
pub(crate) use rounds::{Indexer, chores};
