//! Handing one line to another device.

use malote_store::RecordId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::snapshots::SnapshotSummary;
use crate::Op;

/// Hand a line of work to a device that does not get trails and snapshots: its trail so far, and
/// its newest snapshot. What is recorded there later stays private.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ShareLine {
    /// Its id, its device, its branch, or device:branch.
    pub line_id: String,
    /// The name or id of the device that gets it.
    pub device: String,
}

impl Op for ShareLine {
    const NAME: &str = "share_line";
    type Output = SharedLine;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SharedLine {
    /// The line's.
    pub id: RecordId,
    pub branch: Option<String>,
    /// The name of the device that gets it.
    pub device: String,
    /// False if that device gets the line anyway, and nothing was written.
    pub created: bool,
    /// Whether any of its trail goes. What was recorded as `local` does not.
    pub trail: bool,
    pub snapshot: Option<SnapshotSummary>,
    /// The line whose work this one took up. Its trail is not handed over with it.
    pub took_up: Option<RecordId>,
}
