//! What agents say of themselves.

use malote_store::{RecordId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::JsonObject;
use crate::{
    Op,
    page::{ListPage, Paging},
};

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AgentProfile {
    pub name: String,
    pub role: String,
    pub provider: Option<String>,
    pub model: Option<String>,
    #[serde(default)]
    pub capabilities: Vec<String>,
    #[serde(default)]
    pub metadata: JsonObject,
}

/// Describe an agent, for all projects. No other tool needs that; the same key replaces it.
#[derive(Deserialize, JsonSchema)]
pub struct AgentRegister {
    pub key: String,
    #[serde(flatten)]
    pub profile: AgentProfile,
}

impl Op for AgentRegister {
    const NAME: &str = "agent_register";
    type Output = Agent;
}

#[derive(Serialize, JsonSchema)]
pub struct Agent {
    pub id: RecordId,
    pub key: String,
    #[serde(flatten)]
    pub profile: AgentProfile,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// List the agents that were registered, by key.
#[derive(Deserialize, JsonSchema)]
pub struct ListAgents {
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for ListAgents {
    const NAME: &str = "list_agents";
    type Output = ListPage<Agent>;
}
