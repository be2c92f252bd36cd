//! Recording an error, and what solved it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    reach::MemoryLinks,
    shapes::{RecordedError, Solution},
};
use crate::{
    Op,
    input::{Id, MAX_NAME},
};

/// Record an error, with its cause and its solution if they are known. An agent whose command later
/// fails with the same words is told the solution.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct RecordError {
    pub title: String,
    /// The message, as it was printed.
    pub error: String,
    pub cause: Option<String>,
    pub solution: Option<String>,
    /// Defaults to open, or with a solution to resolved.
    #[schemars(length(max = MAX_NAME))]
    pub status: Option<String>,
    #[serde(default)]
    pub files: Vec<String>,
    #[serde(flatten)]
    pub linking: MemoryLinks,
}

impl Op for RecordError {
    const NAME: &str = "record_error";
    type Output = RecordedError;
}

/// Record what solved an error, which then counts as resolved.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RecordSolution {
    pub error_id: Id,
    pub solution: String,
    pub result: Option<String>,
    #[serde(default)]
    pub files: Vec<String>,
    #[serde(flatten)]
    pub linking: MemoryLinks,
}

impl Op for RecordSolution {
    const NAME: &str = "record_solution";
    type Output = Solution;
}
