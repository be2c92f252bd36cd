//! What this device records of the work, and whether that travels.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Op;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sharing {
    Off,
    Local,
    #[default]
    Synced,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CaptureChoices {
    pub trail: Option<Sharing>,
    pub snapshots: Option<Sharing>,
    /// What the person asks of the agent.
    pub requests: Option<bool>,
    /// The names of the files that it edits.
    pub edits: Option<bool>,
    /// Its commands, and whether they failed.
    pub commands: Option<bool>,
    /// The end of a failed command's output.
    pub output: Option<bool>,
    pub plans: Option<bool>,
    /// Its last words in each turn.
    pub replies: Option<bool>,
}

impl CaptureChoices {
    pub fn or(self, other: Self) -> Self {
        Self {
            trail: self.trail.or(other.trail),
            snapshots: self.snapshots.or(other.snapshots),
            requests: self.requests.or(other.requests),
            edits: self.edits.or(other.edits),
            commands: self.commands.or(other.commands),
            output: self.output.or(other.output),
            plans: self.plans.or(other.plans),
            replies: self.replies.or(other.replies),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Capture {
    pub trail: Sharing,
    pub snapshots: Sharing,
    pub requests: bool,
    pub edits: bool,
    pub commands: bool,
    pub output: bool,
    pub plans: bool,
    pub replies: bool,
}

/// Show what this device records of the work in the project, and whether that is synced.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetCapture {}

impl Op for GetCapture {
    const NAME: &str = "get_capture";
    type Output = Capture;
}

/// Choose what this device records from now on: trails and snapshots can be off, local or synced,
/// and each part of a trail on or off.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetCapture {
    #[serde(flatten)]
    pub choices: CaptureChoices,
    /// Also for every project of this device that has made no choice of its own.
    #[serde(default)]
    pub as_default: bool,
}

impl Op for SetCapture {
    const NAME: &str = "set_capture";
    type Output = Capture;
}

/// Choose what this device records in every project that has made no choice of its own, also in
/// those that it has yet to make.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SetDefaultCapture {
    #[serde(flatten)]
    pub choices: CaptureChoices,
}

impl Op for SetDefaultCapture {
    const NAME: &str = "set_default_capture";
    type Output = Capture;
}
