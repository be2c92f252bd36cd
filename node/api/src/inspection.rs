//! Reading some files of the project's folder.

use malote_store::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Op;

/// Read some text files of the project's folder on this device, with credentials masked. Nothing
/// outside that folder is read, nor any file of a kind that holds credentials.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InspectFiles {
    /// Up to 20 paths, from the project's folder.
    #[serde(default)]
    pub files: Vec<String>,
    /// For all together, from 2000 to 50000. Defaults to 12000.
    pub max_chars: Option<usize>,
}

impl Op for InspectFiles {
    const NAME: &str = "inspect_files";
    type Output = Inspection;
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Inspection {
    pub workspace_path: String,
    pub generated_at: Timestamp,
    pub summary: InspectionSummary,
    pub files: Vec<InspectedFile>,
    pub warnings: Vec<String>,
    pub disclaimer: &'static str,
    pub markdown: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InspectionSummary {
    pub total_files_requested: usize,
    pub total_files_inspected: usize,
    pub total_bytes: u64,
    pub total_chars: usize,
    pub budget_max_chars: usize,
    pub budget_used_chars: usize,
    pub truncated: bool,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InspectedFile {
    pub relative_path: String,
    pub size_bytes: u64,
    pub char_count: usize,
    pub is_binary: bool,
    pub is_truncated: bool,
    pub content: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}
