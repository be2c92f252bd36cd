//! What a trail comes to: what the person wants, how far the agent got, and what fails.

use malote_store::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::trail::TrailStep;

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct TrailDigest {
    /// With the person's answers, oldest first.
    pub requests: Vec<UserRequest>,
    /// The last edited first.
    pub files: Vec<String>,
    /// Those that were edited outside the work tree, the last first.
    pub outside_files: Vec<String>,
    /// When a file of the work tree was last edited.
    pub edited_at: Option<Timestamp>,
    /// The last run of each, newest first.
    pub commands: Vec<TrailStep>,
    /// The failures that no later run has cleared, newest first.
    pub failing: Vec<FailingCommand>,
    /// The subjects of the commits that it made, newest first. One that is not known is empty.
    pub commits: Vec<String>,
    /// The commands that took work back, and the agent's words on what it gave up; newest first.
    pub given_up: Vec<String>,
    /// The latest to-do list, or else the approved plan.
    pub plan: Option<TrailStep>,
    /// The last plan that the person approved.
    pub approved_plan: Option<TrailStep>,
    /// The last that the agent said, even if it has worked since.
    pub last_words: Option<TrailStep>,
    /// How many edits and commands came after those.
    pub steps_since_words: usize,
    /// What it found shortly before, in the same turn, newest first.
    pub findings: Vec<String>,
    /// The end of its last turn, unless it has worked since.
    pub reply: Option<TrailStep>,
    /// What was said at the end of other turns, newest first.
    pub earlier_replies: Vec<TrailStep>,
    /// The client's own, from the last compaction.
    pub summary: Option<TrailStep>,
    /// What sub-agents were asked and found, newest first.
    pub delegations: Vec<TrailStep>,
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
    pub at: Timestamp,
    pub text: String,
    /// The agent's question or offer that it answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// The option that it picks by a letter or a number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub choice: Option<String>,
    /// Whether the agent asked for it through a tool.
    #[serde(default)]
    pub is_answer: bool,
    /// Whether the person stopped the turn that it began.
    #[serde(default)]
    pub is_stopped: bool,
    pub agent: String,
    /// Whether its session stopped in the middle of a turn.
    pub unfinished: bool,
    /// Whether it belongs to work that had ended before this began.
    pub earlier: bool,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FailingCommand {
    pub at: Timestamp,
    /// As it was run.
    pub command: String,
    /// The part of it that failed.
    pub check: String,
    pub exit_code: Option<u32>,
    /// Those that no later run has passed.
    pub tests: Vec<String>,
    /// How many more failed, whose names are not known.
    pub more_tests: u32,
    /// The lines that explain it, the most telling first.
    pub output: String,
    /// Whether it was run again later, with a result that could not be read.
    pub was_run_again: bool,
}
