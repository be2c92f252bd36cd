//! All that one agent passes to the next.

use malote_store::RecordId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    reach::MemoryReach,
    relations::WorkEdge,
    shapes::{
        MemoryCheckpoint, MemoryDecision, MemorySession, MemoryTask, RecordedError, Solution,
    },
};
use crate::{Op, input::Id, projects::WorkspaceProject};

/// Get what the next agent needs: open and finished tasks, decisions, errors, pending items, files
/// and commits. Naming both agents records the handoff, and moves no task.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct AgentHandoff {
    /// Only this agent's work.
    pub from_agent: Option<String>,
    pub to_agent: Option<String>,
    #[serde(rename = "taskId")]
    pub task_id: Option<Id>,
    #[serde(flatten)]
    pub reach: MemoryReach,
}

impl Op for AgentHandoff {
    const NAME: &str = "agent_handoff";
    type Output = HandoffContext;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct HandoffCommit {
    pub commit: String,
    pub source: Option<String>,
    pub task_id: Option<RecordId>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct HandoffContext {
    pub current_state: WorkspaceProject,
    pub last_checkpoint: Option<MemoryCheckpoint>,
    /// Those that were started come before those that are pending.
    pub active_tasks: Vec<MemoryTask>,
    pub recent_completed_tasks: Vec<MemoryTask>,
    pub important_decisions: Vec<MemoryDecision>,
    pub known_errors: Vec<RecordedError>,
    pub solutions: Vec<Solution>,
    pub sessions: Vec<MemorySession>,
    pub pending_items: Vec<String>,
    pub relevant_files: Vec<String>,
    pub recent_commits: Vec<HandoffCommit>,
    pub relevant_graph: Vec<WorkEdge>,
    pub truncated: Truncated,
}

/// The names of the lists that have more than is given.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Truncated(pub Vec<String>);
