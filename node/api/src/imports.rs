//! Where an imported record came from.

use malote_store::{RecordId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Op, input::Id};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImportMark {
    /// One of: axon, archive, beads, backlog-md, memory-server, handover, infra.
    pub tool: String,
    /// Its id there.
    pub id: Option<String>,
    pub labels: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImportedComment {
    pub author: Option<String>,
    pub created_at: Option<Timestamp>,
    pub text: String,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ImportDetails {
    pub file: Option<String>,
    pub author: Option<String>,
    pub assignee: Option<String>,
    pub updated_at: Option<Timestamp>,
    pub parent_task_id: Option<RecordId>,
    pub comments: Vec<ImportedComment>,
    pub metadata: Map<String, Value>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImportSource {
    pub record_id: RecordId,
    #[serde(flatten)]
    pub mark: ImportMark,
    #[serde(flatten)]
    pub particulars: ImportDetails,
}

impl ImportSource {
    /// For the search index.
    pub fn words(self) -> Vec<String> {
        fn texts(value: Value) -> Vec<String> {
            match value {
                Value::String(text) => vec![text],
                Value::Array(items) => items.into_iter().flat_map(texts).collect(),
                Value::Object(fields) => fields.into_values().flat_map(texts).collect(),
                _ => Vec::new(),
            }
        }
        let Self { mark, particulars: it, .. } = self;
        let comments = it.comments.into_iter().map(|comment| comment.text);
        mark.id
            .into_iter()
            .chain(mark.labels)
            .chain(it.assignee)
            .chain(comments)
            .chain(texts(it.metadata.into()))
            .collect()
    }
}

/// Get where an imported record came from: its id, labels, comments and other fields there.
#[derive(Deserialize, JsonSchema)]
pub struct GetImportSource {
    /// Of any record.
    pub id: Id,
}

impl Op for GetImportSource {
    const NAME: &str = "get_import_source";
    type Output = Option<ImportSource>;
}
