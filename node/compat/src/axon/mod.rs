//! Axon Works' names and shapes.

mod actions;
pub mod arguments;
pub mod brief;
pub mod bundle;
pub mod envelope;
pub mod handoff;
pub mod insights;
pub mod letter;
pub mod profile;
pub mod routes;
pub mod search;
