//! Full-text search on tantivy. It knows terms, ids and numbered kinds, and nothing of records.
//!
//! `stored` is the index on disk and `tail` what has changed since. A [`Searcher`] reads both, for
//! `query`, where every word must match, and for `ranking`, where any may be missing.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

mod bm25;
mod clause;
pub mod document;
pub mod failure;
pub mod fields;
mod fresh;
mod language;
mod postings;
pub mod query;
pub mod ranking;
pub mod searcher;
mod segment;
pub mod snippet;
pub mod stored;
pub mod tail;
#[cfg(test)]
mod tests;
pub mod words;

pub use document::Document;
pub use searcher::Searcher;
