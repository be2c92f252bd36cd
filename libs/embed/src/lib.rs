//! Turns texts into vectors, and finds the nearest ones.
//!
//! An [`Embedder`] runs a model from a folder, which [`download`] can fetch, or asks an
//! OpenAI-compatible endpoint. [`Vectors`] keeps the results in one file. Every call blocks,
//! and nothing here knows what a text is about.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

mod download;
mod embedder;
mod endpoint;
mod error;
mod http;
mod local;
mod platform;
#[cfg(test)]
mod tests;
mod vectors;

pub use download::{DEFAULT_MODEL, download};
pub use embedder::{DEFAULT_TIMEOUT, Embedder, Source};
pub use error::{Error, Result};
pub use vectors::Vectors;
