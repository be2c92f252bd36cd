//! What Malote knows of the clients in which coding agents run. It knows nothing of projects or the
//! log.
//!
//! All that is particular to one client is in its folder under `clients`, behind the trait
//! [`AgentClient`]. To add one, write its folder and list it in `clients/mod.rs`. The other modules
//! name no client:
//!
//! - [`setup`] puts Malote in a client's settings, takes it out, and says what is amiss there.
//! - [`hooks`] reads what a client's hook sends, as a [`hooks::Step`].
//! - [`transcripts`] finds a folder's sessions on disk, and reads the same steps from them.
//! - [`prompts`] tells what a person wrote from machine text and pasted logs.
//! - [`launch`] opens a client on work that it is to take over, connected or not.
//! - [`editing`] changes JSON, TOML and text files without disturbing them.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

mod client;
pub mod clients;
pub mod editing;
mod error;
pub mod hooks;
pub mod launch;
mod places;
pub mod prompts;
pub mod setup;
pub mod transcripts;

pub use client::AgentClient;
pub use error::SetupError;
pub use places::{Places, SettingsScope};
