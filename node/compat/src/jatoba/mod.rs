//! Jatobá Brain's tools, over the records that the features own.

pub mod assignments;
pub mod events;
pub mod export;
pub mod handoff;
pub mod metrics;
pub mod overview;
pub mod profile;
pub mod progress;
pub mod relations;
pub mod retrieval;
pub mod workspaces;
