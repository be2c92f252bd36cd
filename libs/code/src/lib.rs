//! Malote's code graph: files, definitions, imports and calls, read with tree-sitter.
//!
//! [`Graph::build`] has three steps. `scan` lists the source files. `read` turns each changed
//! file into an outline, which depends on that file alone. `link` resolves the names in all
//! outlines into edges. So an incremental build gives the same graph as one from scratch.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

mod error;
mod graph;
mod language;
mod link;
mod outline;
mod query;
mod read;
mod scan;
mod snapshot;
mod source;
#[cfg(test)]
mod tests;
mod warning;
mod words;

pub use error::Error;
pub use graph::{Graph, Summary};
pub use outline::{Kind, Relation};
pub use query::{Direction, Edge, Node, Query, Subgraph};
pub use warning::{Problem, Warning};
