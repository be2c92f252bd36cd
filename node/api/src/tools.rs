//! Reaching the operations that a short tool list leaves out, and results that were cut.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    Op,
    page::{ListPage, Paging},
};

/// Search all of Malote's operations, most of which are not listed: drafts, conflicts, task
/// edits and more. Run one with call_tool.
#[derive(Deserialize, JsonSchema)]
pub struct FindTools {
    /// A few words. Leave it out to list all.
    #[schemars(length(min = 0, max = 1000))]
    pub query: Option<String>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for FindTools {
    const NAME: &str = "find_tools";
    type Output = ListPage<Tool>;
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    /// Left out when listing all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_schema: Option<Map<String, Value>>,
}

/// Run any operation that find_tools shows.
#[derive(Deserialize, JsonSchema)]
pub struct CallTool {
    pub name: String,
    #[serde(default)]
    pub arguments: Map<String, Value>,
}

impl Op for CallTool {
    const NAME: &str = "call_tool";
    type Output = Value;
}

/// Read the whole of a result that was cut to fit MCP's size limit, one part at a time.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReadResult {
    /// From the notice on the cut result.
    pub result_id: u64,
    /// The last part's nextOffset.
    pub offset: Option<usize>,
}

impl Op for ReadResult {
    const NAME: &str = "read_result";
    type Output = ResultPart;
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResultPart {
    pub text: String,
    pub next_offset: Option<usize>,
}
