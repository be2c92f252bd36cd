use std::{collections::BTreeMap, net::IpAddr, sync::Arc};

use malote_store::{RecordId, Role, SpaceId, Timestamp, View};
use serde::{Deserialize, Serialize};

use crate::{Language, Operation, Workplace, error::Result, secrets::Detector};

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
    /// It knows the secrets of that place and of the caller's environment, as of this call.
    pub detector: Detector,
    /// Set over HTTP.
    pub remote: Option<Remote>,
}

#[derive(Clone, Debug)]
pub struct Remote {
    pub(crate) address: IpAddr,
    /// None while signing in.
    pub(crate) credential: Option<Arc<Credential>>,
    /// Whether the call's path is the door's own: of an upload, or for a download.
    pub(crate) has_staged_file: bool,
}

/// What a token or a session allows now.
#[derive(Debug, PartialEq)]
pub(crate) struct Credential {
    pub id: RecordId,
    /// The author of all that it writes.
    pub name: String,
    /// agent, user or device.
    pub kind: &'static str,
    /// Whether a link of `malote dashboard` started it. It then works at that door alone.
    pub is_local: bool,
    /// That door's port. Whatever listens on it after the dashboard has moved gets the browser's
    /// session, which must be of no use at the new one.
    pub port: Option<u16>,
    pub account: Option<RecordId>,
    pub expires: Option<Timestamp>,
    /// The highest that it has anywhere.
    pub role: Role,
    /// None for the whole node.
    pub projects: Option<BTreeMap<SpaceId, Role>>,
    /// The ids of those projects.
    pub sight: Option<Vec<SpaceId>>,
}

/// What decides whether a caller may use an operation.
#[derive(Clone, Copy)]
pub(crate) struct Standing {
    pub role: Role,
    pub over_mcp: bool,
    pub over_http: bool,
    pub is_scoped: bool,
    pub is_stranger: bool,
    pub has_staged_file: bool,
}

impl Caller {
    pub(crate) fn credential(&self) -> Option<&Credential> {
        self.remote.as_ref()?.credential.as_deref()
    }

    /// The only spaces that exist for it, if it is limited to some projects.
    pub(crate) fn sight(&self) -> Option<&[SpaceId]> {
        self.remote.as_ref()?.credential.as_ref().map_or(Some(&[]), |it| it.sight.as_deref())
    }

    /// Whether it came over HTTP, and is not the person at this machine's own dashboard. What
    /// never leaves this device does not exist for it.
    pub(crate) fn is_outsider(&self) -> bool {
        self.remote.is_some() && !self.credential().is_some_and(|it| it.is_local)
    }

    /// The view with only what this caller may see.
    pub(crate) fn narrow<'a>(&'a self, view: View<'a>) -> View<'a> {
        let view = view.seeing(self.sight());
        if self.is_outsider() { view.shared_only() } else { view }
    }

    pub(crate) fn role_in(&self, space: SpaceId) -> Option<Role> {
        let projects = self.credential().and_then(|it| it.projects.as_ref());
        projects.map_or(Some(self.role), |projects| projects.get(&space).copied())
    }

    /// Whether it may have the node read a folder that nobody linked.
    pub(crate) fn reads_any_folder(&self) -> bool {
        self.role == Role::Owner && self.remote.is_none()
    }

    pub(crate) fn door(&self) -> &'static str {
        match (&self.remote, self.mcp) {
            (None, None) => "cli",
            (None, Some(_)) => "mcp",
            (Some(_), None) if self.credential().is_some_and(|it| it.is_local) => "dashboard",
            (Some(_), None) => "http",
            (Some(_), Some(_)) => "http_mcp",
        }
    }

    pub(crate) fn standing(&self) -> Standing {
        Standing {
            role: self.role,
            over_mcp: self.mcp.is_some(),
            over_http: self.remote.is_some(),
            is_scoped: self.sight().is_some(),
            is_stranger: self.remote.is_some() && self.credential().is_none(),
            has_staged_file: self.remote.as_ref().is_some_and(|it| it.has_staged_file),
        }
    }

    pub(crate) fn may(&self, operation: &Operation) -> Result<()> {
        operation.allow(self.standing())
    }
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
    pub(crate) fn lists(self, operation: &Operation) -> bool {
        match self {
            Self::Core => operation.daily,
            Self::Essential => ESSENTIAL.contains(&operation.name),
            Self::Memory => MEMORY.split_whitespace().any(|name| name == operation.name),
            Self::Full => true,
        }
    }
}
