//! The names and shapes of the tools that Malote replaces, over its own records and views. Only the
//! table of operations and the exports import this crate.
//!
//! An operation that exists only for a replaced tool has its types and its handler here. One that
//! the CLI or the dashboard calls has its types in `malote-api`.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

pub mod axon;
pub mod jatoba;
