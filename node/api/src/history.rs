//! The project's log, in words.

use malote_store::{EntryId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op,
    page::{ListPage, Paging},
};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LogEntry {
    pub id: EntryId,
    /// The operation that wrote it.
    pub kind: String,
    pub agent: String,
    pub device: String,
    pub created_at: Timestamp,
    pub summary: String,
    /// Whether its device was being revoked when it was written.
    pub late: bool,
}

/// List what happened in the project, newest first: who did what, on which device.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ListEntries {
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for ListEntries {
    const NAME: &str = "list_entries";
    type Output = ListPage<LogEntry>;
}
