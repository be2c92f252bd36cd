//! The names and shapes of the tools that Malote replaces, over its own records and views. Only the
//! table of operations imports this crate.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

pub mod axon;
pub mod jatoba;
