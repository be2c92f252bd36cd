//! The brief, and the other summaries that an agent starts from.

pub mod envelope;

use std::{collections::BTreeMap, path::PathBuf};

use malote_store::{RecordId, Timestamp};
use malote_worktree::Manifest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Op,
    checkpoints::Checkpoint,
    conflicts::Conflict,
    drafts::WorkDraft,
    evidence::Evidence,
    governance::{approvals::Approval, blockers::Blocker, charter::Charter, decisions::Decision},
    input::Id,
    library::lessons::Lesson,
    mail::{Delivery, InboxItem},
    memory::shapes::{Memory, RecordedError},
    projects::Project,
    tasks::{Task, overlap::TaskOverlap},
    work::{digest::TrailDigest, left_behind::LeftBehind, lines::Line},
};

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

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Brief {
    Json(Box<JsonBrief>),
    Markdown(String),
}

#[derive(Serialize, JsonSchema)]
pub struct FeaturedLine {
    #[serde(flatten)]
    pub line: Line,
    #[serde(rename = "leftBehind")]
    pub left_behind: Vec<LeftBehind>,
    pub trail: TrailDigest,
    /// Its work tree, if its agent went there from the reader's.
    #[serde(skip)]
    pub moved_to: Option<PathBuf>,
    #[serde(skip)]
    pub is_on_this_device: bool,
    #[serde(skip)]
    pub manifest: Option<Manifest>,
    #[serde(skip)]
    pub claim: FeaturedBecause,
    /// Whether it is the one that the brief is about.
    #[serde(skip)]
    pub is_in_hand: bool,
}

/// Why a line may have the work in hand, the best reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FeaturedBecause {
    Asked,
    /// This work tree took it up, and has done nothing since.
    TakenUp,
    /// This work tree was left in the middle of it.
    LeftHere,
    LeftElsewhere,
    Recent,
    /// It went on elsewhere, or is another agent's at this moment.
    None,
}

/// Get the whole project as Markdown, to paste into a chat that has no MCP.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetHandoff {
    /// Defaults to 20000.
    #[schemars(range(min = 2000))]
    pub max_chars: Option<usize>,
}

impl Op for GetHandoff {
    const NAME: &str = "get_handoff";
    type Output = HandoffText;
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HandoffText {
    pub markdown: String,
    pub revision: u64,
    pub truncated: bool,
    pub generated_at: Timestamp,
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

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JsonBrief {
    pub project: Project,
    pub generated_at: Timestamp,
    pub revision: u64,
    pub focus_task: Option<Task>,
    pub claimed_tasks: Vec<Task>,
    pub available_tasks: Vec<Task>,
    pub latest_task_checkpoint: Option<Checkpoint>,
    pub latest_project_checkpoint: Option<Checkpoint>,
    pub latest_checkpoint: Option<Checkpoint>,
    pub contested_checkpoints: Vec<Checkpoint>,
    /// The caller's own.
    pub work_draft: Option<WorkDraft>,
    /// Every agent's.
    pub work_drafts: Vec<WorkDraft>,
    pub inbox: Vec<InboxItem>,
    pub deliveries: Vec<Delivery>,
    pub attention: Vec<Attention>,
    pub conflicts: Vec<Conflict>,
    pub overlaps: Vec<TaskOverlap>,
    /// The latest of each command.
    pub evidence: Vec<Evidence>,
    /// Those that the brief tells in full, this work tree's first.
    pub lines: Vec<FeaturedLine>,
    pub other_lines: Vec<Line>,
    pub decisions: Vec<Decision>,
    pub charter: Option<Charter>,
    pub blockers: Vec<Blocker>,
    pub pending_approvals: Vec<Approval>,
    pub board_cards: Vec<Value>,
    pub backlog_items: Vec<Value>,
    pub lessons: Vec<Lesson>,
    /// Those that bear on the work.
    pub known_errors: Vec<RecordedError>,
    pub memories: Vec<Memory>,
    pub tasks_in_review: Vec<Task>,
    /// Its feature, its open stage, the completed ones, and those whose gate was forced.
    pub workflow: Value,
    /// For each list that was cut, how many it lacks.
    pub omitted: BTreeMap<&'static str, u64>,
    pub markdown: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Attention {
    pub kind: &'static str,
    pub text: String,
    pub source_id: RecordId,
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
