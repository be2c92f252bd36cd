//! Tokens for agents and sessions.

use malote_store::{RecordId, Role, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Op, input::MAX_NAME, page::Window};

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TokenKind {
    UserSession,
    #[default]
    Agent,
    Device,
}

impl TokenKind {
    pub fn actor(self) -> &'static str {
        ["user", "agent", "device"][self as usize]
    }
}

// An agent is a collaborator.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TokenRole {
    Owner,
    Collaborator,
    Observer,
    Agent,
}

impl From<TokenRole> for Role {
    fn from(role: TokenRole) -> Self {
        [Self::Owner, Self::Collaborator, Self::Observer, Self::Collaborator][role as usize]
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TokenInfo {
    pub id: RecordId,
    /// For a session, whose role and projects are its account's.
    pub account_id: Option<RecordId>,
    pub token_prefix: String,
    pub name: String,
    pub token_type: TokenKind,
    pub role: TokenRole,
    /// The first of projectIds.
    pub project_id: Option<SpaceId>,
    /// Null for all projects.
    pub project_ids: Option<Vec<SpaceId>>,
    pub agent_name: Option<String>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub last_used_at: Option<Timestamp>,
    pub revoked_at: Option<Timestamp>,
    pub revoked_by: Option<String>,
    /// When a restore switched it off. It is refused until `enable_auth_token`.
    pub switched_off_at: Option<Timestamp>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IssuedToken {
    /// Shown only here.
    pub token: String,
    pub token_info: TokenInfo,
}

impl TokenInfo {
    pub fn stands(&self, now: Timestamp) -> bool {
        self.revoked_at.is_none() && self.expires_at.is_none_or(|end| now < end)
    }
}

/// Make a token for this node's HTTP door. It is shown once, and works on no other node.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-grants" = true))]
pub struct CreateAuthToken {
    #[schemars(length(max = 100))]
    pub name: String,
    /// Defaults to agent.
    #[serde(default)]
    pub token_type: TokenKind,
    /// An agent is a collaborator.
    pub role: TokenRole,
    /// Limit it to this project.
    #[schemars(extend("x-alias" = "project"))]
    pub project_id: Option<String>,
    /// Or to these.
    #[schemars(extend("x-alias" = "projectIds"))]
    pub only: Option<Vec<String>>,
    /// The author of its writes. Defaults to its name.
    #[schemars(length(max = MAX_NAME))]
    pub agent_name: Option<String>,
    /// By default it does not expire.
    pub expires_in_hours: Option<f64>,
}

impl Op for CreateAuthToken {
    const NAME: &str = "create_auth_token";
    type Output = IssuedToken;
}

/// List this node's tokens and sessions, newest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListAuthTokens {
    /// Only those that reach this project.
    pub project_id: Option<String>,
    #[serde(default)]
    pub include_revoked: bool,
    #[serde(flatten)]
    pub window: Window,
}

impl Op for ListAuthTokens {
    const NAME: &str = "list_auth_tokens";
    type Output = Vec<TokenInfo>;
}

/// Revoke a token or a session, at once. Its calls and streams that are under way end.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RevokeAuthToken {
    /// Its id, or its name if no other has that.
    pub token_id: String,
    /// Defaults to the caller, and over HTTP is always that.
    #[schemars(length(max = 100))]
    pub revoked_by: Option<String>,
}

impl Op for RevokeAuthToken {
    const NAME: &str = "revoke_auth_token";
    type Output = TokenInfo;
}

/// Switch on a token or a session that a restore switched off. One that was revoked stays so.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EnableAuthToken {
    /// Its id, or its name if no other has that.
    pub token_id: String,
}

impl Op for EnableAuthToken {
    const NAME: &str = "enable_auth_token";
    type Output = TokenInfo;
}
