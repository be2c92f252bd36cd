//! Editing files that belong to someone else.
//!
//! Invariant: an edit is a splice of the file's text, and removing what was added is its exact
//! inverse. Nothing else in the file is ever written anew.
//!
//! `document` gives `json` and `toml` one interface, and `replace` writes several files or none.

pub(crate) mod document;
mod json;
pub mod replace;
mod text;
pub(crate) mod toml;

pub use text::FileText;

/// What is wrong with a file, to follow its name in a message.
pub(crate) type Fault = String;
