//! The steps of a trail.

pub use malote_agents::hooks::PlanItem;
pub use malote_checks::CheckRun;
use malote_store::Timestamp;
use malote_worktree::OmissionReason;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    Request,
    Edit,
    Command,
    Plan,
    Reply,
    /// What the agent said between two tools.
    Remark,
    /// The person's answer to the agent's `question`.
    Answer,
    /// The client's own summary of the session, from a compaction.
    Summary,
    /// What a sub-agent found, when it was asked the `question`.
    Delegation,
    /// The person stopped the turn.
    Abort,
    CutOff,
    /// Stands for steps that were not kept.
    Gap,
    /// Recorded by a later version.
    #[serde(other)]
    Other,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrailStep {
    pub at: Timestamp,
    pub kind: StepKind,
    /// The request, the file's path, the command, or the agent's words.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub question: String,
    /// Of a delegation: the same when it is given and when its result comes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// By its exit code and its output together. Absent if they do not tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<u32>,
    /// Of a failure: the lines that explain it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// The tests, builds and linters in a command.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<CheckRun>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plan: Vec<PlanItem>,
    /// Of an edit or a command: why no snapshot will take what it wrote to another machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unsaved: Option<OmissionReason>,
    /// Of a gap: how many steps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dropped: Option<u64>,
}

impl TrailStep {
    /// A plan that the person approved has a text instead.
    pub fn is_to_do_list(&self) -> bool {
        self.kind == StepKind::Plan && self.text.is_empty()
    }

    pub fn new(at: Timestamp, kind: StepKind, text: String) -> Self {
        Self {
            at,
            kind,
            text,
            question: String::new(),
            id: None,
            failed: None,
            exit_code: None,
            output: String::new(),
            checks: Vec::new(),
            plan: Vec::new(),
            unsaved: None,
            dropped: None,
        }
    }
}
