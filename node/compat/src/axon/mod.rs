//! Axon Works' names and shapes.

pub mod profile;
