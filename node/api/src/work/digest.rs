//! What a trail comes to: the requests, the files, the commands and the plan.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::trail::TrailStep;

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrailDigest {
    /// Oldest first.
    pub requests: Vec<UserRequest>,
    /// The last edited first.
    pub files: Vec<String>,
    /// The last run of each, newest first.
    pub commands: Vec<TrailStep>,
    pub plan: Option<TrailStep>,
    /// The agent's last words, unless it has worked since.
    pub reply: Option<TrailStep>,
    /// What was said at the end of other turns, newest first.
    pub earlier_replies: Vec<TrailStep>,
    /// How many of its batches were erased, or have expired.
    pub batches_gone: usize,
    /// How many steps the hooks could not keep while the node did not answer.
    pub steps_dropped: u64,
    /// Whether the work has more steps or requests than this tells. `get_trail` has them all.
    pub is_cut: bool,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UserRequest {
    pub at: malote_store::Timestamp,
    pub text: String,
    pub agent: String,
    /// Whether its session stopped in the middle of a turn.
    pub unfinished: bool,
    /// Whether it belongs to work that had ended before this began.
    pub earlier: bool,
}
