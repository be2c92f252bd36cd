//! The brief, and the handover files.

use malote_store::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Op, input::Id, memory::JsonObject};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Focus {
    /// Defaults to the task that you hold or were handed.
    pub task_id: Option<Id>,
    #[serde(default)]
    pub focus_mode: FocusMode,
}

/// Call this first. It tells where the work stands on every device: the task, the last
/// checkpoint, the next step, handoffs to you, and what needs attention.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetResumeBrief {
    #[serde(flatten)]
    pub focus: Focus,
    pub line_id: Option<String>,
    pub format: Option<BriefFormat>,
    /// Defaults to 8000.
    #[schemars(range(min = 500))]
    pub max_chars: Option<usize>,
}

impl Op for GetResumeBrief {
    const NAME: &str = "get_resume_brief";
    type Output = Brief;
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FocusMode {
    #[default]
    Auto,
    Project,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BriefFormat {
    Markdown,
    Json,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Brief {
    /// For programs, and only passed through here. The table of operations gives its shape.
    Json(JsonObject),
    Markdown(String),
}

/// Get what `malote handover write` puts in `.agent-context`. The same entries give the same text.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetHandover {}

impl Op for GetHandover {
    const NAME: &str = "get_handover";
    type Output = Handover;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct HandoverSummary {
    pub project: String,
    pub title: String,
    pub stage: Option<String>,
    /// The first that any task has of: in_progress, blocked, in_review, todo; else idle.
    pub status: String,
    pub active_agent: Option<String>,
    pub updated: Timestamp,
    pub next_step: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Handover {
    pub handoff: String,
    pub context: HandoverSummary,
    pub decisions: String,
}

/// Get the Markdown brief that an agent would get now, in the project's folder on this device.
/// Nothing is marked as served or seen, so that agent still gets the same.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct PreviewBrief {
    /// The agent's name.
    pub reader: String,
    #[serde(flatten)]
    pub focus: Focus,
}

impl Op for PreviewBrief {
    const NAME: &str = "preview_brief";
    type Output = Brief;
}
