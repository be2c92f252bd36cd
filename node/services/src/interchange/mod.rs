//! Import and export: other tools' files, and Malote's own archive.

pub mod archive;
pub mod bundle;
pub mod importing;
mod merging;
pub mod script;
