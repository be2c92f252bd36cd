use std::sync::Arc;

use malote_store::Role;
use serde::{Deserialize, Serialize};

use crate::{Language, Workplace};

/// Who is at the other end of a connection.
#[derive(Clone, Debug)]
pub struct Caller {
    /// The name used when a call gives none.
    pub agent: String,
    pub role: Role,
    /// Set for an MCP connection. Two that are live at once never share a lease.
    pub mcp: Option<SessionId>,
    pub profile: Profile,
    pub language: Option<Language>,
    pub workplace: Arc<Workplace>,
}

/// One run of a client, across its reconnections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SessionId {
    pub pid: u32,
    pub nonce: u64,
}

/// Which operations an MCP client is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    Core,
    Essential,
    Memory,
    /// Also stands for any profile of a later version.
    #[serde(other)]
    Full,
}

/// Axon Works' short list.
const ESSENTIAL: [&str; 26] = [
    "list_projects",
    "search_projects",
    "get_project",
    "get_resume_brief",
    "get_charter",
    "acknowledge_handoff_delivery",
    "acknowledge_message",
    "resolve_message_attention",
    "claim_task",
    "send_message",
    "save_work_draft",
    "open_blocker",
    "resolve_blocker",
    "create_backlog_item",
    "propose_approval",
    "propose_decision",
    "get_project_insights",
    "search_content",
    "list_evidence",
    "cross_check_evidence",
    "get_board",
    "create_board_card",
    "update_board_card",
    "move_board_card",
    "save_checkpoint",
    "finalize_work",
];

/// Jatobá Brain's tools.
const MEMORY: &str = "
    project_create project_list project_select repository_add repository_list project_context
    remember recall start_task finish_task record_decision record_error record_solution checkpoint
    git_snapshot session_start session_note session_finish agent_register task_assign task_takeover
    agent_handoff graph_index graph_status graph_query graph_neighbors graph_impact relations_query
    trace_relationships project_timeline repository_timeline task_timeline context_retrieve metrics
    export_docs";

impl Profile {
    pub(crate) fn lists(self, operation: &crate::Operation) -> bool {
        match self {
            Self::Core => operation.daily,
            Self::Essential => ESSENTIAL.contains(&operation.name),
            Self::Memory => MEMORY.split_whitespace().any(|name| name == operation.name),
            Self::Full => true,
        }
    }
}
