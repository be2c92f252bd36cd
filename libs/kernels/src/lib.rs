//! The arithmetic of a BERT model, on matrices with a row for each feature and a column for each
//! token. The count of columns is always a multiple of [`LANES`]. Also that of a search among
//! the vectors.
//!
//! These loops are useless unless optimised, even in tests. They have a crate of their own so
//! that the rest of `malote-embed` need not be.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

mod dot;
mod float;
mod linear;
mod steps;

pub use dot::dot_products;
pub use float::Float;
pub use linear::Linear;
pub use steps::{add, attend, gelu, normalise};

/// Tokens handled at once: the floats in the widest vector register.
pub const LANES: usize = 16;
