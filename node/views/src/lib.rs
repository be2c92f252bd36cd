//! What reads many kinds of record at once, and stores nothing: where the work stands, the brief,
//! the reports, the graph, the history, the lab, and the text that is searched.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

pub mod brief;
pub mod conflicts;
pub mod export;
pub mod graph;
pub mod history;
pub mod lab;
pub mod listing;
pub mod overview;
pub mod reports;
pub mod search;
pub mod standing;
