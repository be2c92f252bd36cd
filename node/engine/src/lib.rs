//! The table of operations, and the core that runs them.
//!
//! [`Core`] takes calls and network events, commits once, and only then gives out replies. It has
//! no threads, clock or I/O of its own.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

pub mod core;
mod export;
mod reference;
pub mod table;
#[cfg(test)]
mod tests;
mod tools;

pub use core::{Call, Core, Input, Output};

pub use malote_services::machine::Host;
pub use reference::reference;
pub use table::{groups, is_listed, operation, operations, routes};
