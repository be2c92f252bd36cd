//! Who is calling, and with what rights.

use std::{collections::BTreeMap, net::IpAddr, sync::Arc};

use malote_base::Language;
use malote_secrets::Detector;
use malote_store::{RecordId, Role, SpaceId, Timestamp, View};
use malote_worktree::Workplace;
use serde::{Deserialize, Serialize};

use crate::{Operation, Result};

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
    pub address: IpAddr,
    /// None while signing in.
    pub credential: Option<Arc<Credential>>,
    /// Whether the call's path is the door's own: of an upload, or for a download.
    pub has_staged_file: bool,
}

/// What a token or a session allows now.
#[derive(Debug, PartialEq)]
pub struct Credential {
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
pub struct CallerRights {
    pub role: Role,
    pub over_mcp: bool,
    pub over_http: bool,
    pub is_scoped: bool,
    pub is_stranger: bool,
    pub has_staged_file: bool,
}

impl Caller {
    pub fn credential(&self) -> Option<&Credential> {
        self.remote.as_ref()?.credential.as_deref()
    }

    /// The only spaces that exist for it, if it is limited to some projects.
    pub fn sight(&self) -> Option<&[SpaceId]> {
        self.remote.as_ref()?.credential.as_ref().map_or(Some(&[]), |it| it.sight.as_deref())
    }

    /// Whether it came over HTTP, and is not the person at this machine's own dashboard. What
    /// never leaves this device does not exist for it.
    pub fn is_outsider(&self) -> bool {
        self.remote.is_some() && !self.credential().is_some_and(|it| it.is_local)
    }

    /// The view with only what this caller may see.
    pub fn narrow<'a>(&'a self, view: View<'a>) -> View<'a> {
        let view = view.seeing(self.sight());
        if self.is_outsider() { view.shared_only() } else { view }
    }

    pub fn role_in(&self, space: SpaceId) -> Option<Role> {
        let projects = self.credential().and_then(|it| it.projects.as_ref());
        projects.map_or(Some(self.role), |projects| projects.get(&space).copied())
    }

    /// Whether it may have the node read a folder that nobody linked.
    pub fn reads_any_folder(&self) -> bool {
        self.role == Role::Owner && self.remote.is_none()
    }

    pub fn door(&self) -> &'static str {
        match (&self.remote, self.mcp) {
            (None, None) => "cli",
            (None, Some(_)) => "mcp",
            (Some(_), None) if self.credential().is_some_and(|it| it.is_local) => "dashboard",
            (Some(_), None) => "http",
            (Some(_), Some(_)) => "http_mcp",
        }
    }

    pub fn rights(&self) -> CallerRights {
        CallerRights {
            role: self.role,
            over_mcp: self.mcp.is_some(),
            over_http: self.remote.is_some(),
            is_scoped: self.sight().is_some(),
            is_stranger: self.remote.is_some() && self.credential().is_none(),
            has_staged_file: self.remote.as_ref().is_some_and(|it| it.has_staged_file),
        }
    }

    pub fn may(&self, operation: &Operation) -> Result<()> {
        operation.allow(self.rights())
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
