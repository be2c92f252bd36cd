//! What has running state, waits, or needs another thread: the recorder, search, code graphs,
//! backups, credentials, pairing, imports and repairs.
//!
//! They share one [`Machine`]. An operation here returns a [`Later`], which the engine drives.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

pub mod access;
mod advice;
pub mod audit;
pub mod backups;
pub mod brief;
pub mod circle;
pub mod code;
pub mod cut_results;
pub mod devices;
pub mod erasure;
pub mod exports;
pub mod gauges;
pub mod inspection;
pub mod interchange;
pub mod known_secrets;
pub mod later;
pub mod machine;
pub mod pairing;
pub mod recorder;
pub mod repair;
pub mod revisions;
pub mod search;
pub mod trash;

pub use later::{Later, Poll};
pub use machine::{CallScope, Machine};
