//! Each tool of Jatobá Brain over MCP, with its own arguments and result fields.

mod graphs;
mod records;
mod tools;

use serde_json::Value;

/// The ids of what the tour has made.
#[derive(Default)]
struct Made {
    project: Value,
    api: Value,
    web: Value,
    session: Value,
    task: Value,
    decision: Value,
    error: Value,
    solution: Value,
    checkpoint: Value,
}
