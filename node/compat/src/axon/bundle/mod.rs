//! Axon Works' export file, and its fourth version.

mod fitting;
mod importing;
mod reading;
mod restoring;
mod rules;
mod schema;
mod writing;

pub use importing::import_project_bundle;
use malote_api::{Code, OpError, Result};
use malote_secrets::Detector;
use malote_services::interchange::bundle::Bundle;
pub use schema::{LAST_OF_AXON, LATEST};
use serde_json::Value;
pub use writing::write;

/// The importer's [`ReadBundle`](malote_services::interchange::bundle::ReadBundle).
pub fn read(given: Value, seed: u128, detector: &Detector) -> Result<Box<dyn Bundle>> {
    let given = given.as_str().map(reading::parse).transpose()?.unwrap_or(given);
    Ok(Box::new(reading::read(&given, seed, detector)?))
}

pub fn is_bundle(value: &Value) -> bool {
    value["format"] == schema::FORMAT
}

fn refusal(code: Code, path: &str, problem: impl std::fmt::Display) -> OpError {
    OpError::new(
        code,
        format!("{path} {problem}"),
        "Correct the bundle, or export it again; nothing was written.",
    )
}
