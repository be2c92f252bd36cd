//! Jatobá Brain's tools, over the records that the features own.

pub mod arguments;
pub mod assignments;
pub mod events;
pub mod export;
pub mod handoff;
pub mod metrics;
mod narrowing;
pub mod overview;
pub mod profile;
pub mod progress;
pub mod relations;
pub mod retrieval;
mod shapes;
mod walk;
pub mod workspaces;
