//! Import and export: other tools' files, Axon Works' bundles, and Malote's own archive.

pub mod archive;
pub mod bundle;
pub mod importing;
mod merging;
mod script;
