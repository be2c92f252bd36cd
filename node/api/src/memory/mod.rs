//! Memories, errors and their solutions, sessions and repositories.

pub mod agents;
pub mod decisions;
pub mod handoff;
pub mod memories;
pub mod reach;
pub mod recall;
pub mod relations;
pub mod repositories;
pub mod sessions;
pub mod shapes;
pub mod solutions;

use serde_json::{Map, Value};

pub type JsonObject = Map<String, Value>;
