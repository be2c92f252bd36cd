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
    /// Also stands for any profile of a later version.
    #[serde(other)]
    Full,
}
