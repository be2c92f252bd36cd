//! Connecting coding clients to Malote, by editing their own configuration files.
//!
//! Invariant: an edit is a splice of the file's text, and removing what was added is its exact
//! inverse. Nothing else in the file is ever written anew.
//!
//! - `client` names the clients, `places` finds their files, and `parts` says what goes in each.
//! - `plan` decides every edit in memory, through `settings` and `instructions`; `files` and
//!   `replace` then write all of them or none.
//! - `document` gives `json` and `toml` one interface.
//! - `record` remembers the little that undoing cannot read from a file.
//! - `diagnosis` says what keeps a client from working.

mod client;
mod codex_trust;
mod diagnosis;
mod document;
mod files;
mod instructions;
mod json;
mod parts;
mod places;
mod plan;
mod record;
pub mod replace;
mod settings;
mod text;
mod toml;

pub use client::{Client, Scope};
pub use diagnosis::diagnose;
pub use files::{Change, Files};
pub use places::Places;
pub use plan::Plan;
pub use text::Text;

/// What is wrong with a file, to follow its name in a message.
type Fault = String;
