//! The audit trail of calls, and the audit log of what changes rights or destroys.

use std::collections::BTreeSet;

use malote_store::{RecordId, SpaceId, Timestamp, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    Caller, Code, Op, OpError, Operation,
    backups::DrillStatus,
    page::{ListPage, Paging},
};

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct AuditedCall {
    pub id: u64,
    pub created_at: Timestamp,
    pub agent: Option<String>,
    pub project_id: Option<SpaceId>,
    pub repository_id: Option<RecordId>,
    pub tool: String,
    /// One of: cli, mcp, http, http_mcp, dashboard.
    pub door: String,
    pub token_id: Option<RecordId>,
    pub ip_address: Option<String>,
    #[serde(skip)]
    pub actor_type: &'static str,
    #[serde(skip)]
    pub audited: Option<(&'static str, &'static str)>,
    /// A read of the local dashboard, which repeats for as long as a tab is open and gets no row.
    #[serde(skip)]
    pub is_glance: bool,
    /// Either success or error.
    pub status: String,
    pub error_code: Option<String>,
    pub duration_ms: f64,
    pub items_returned: Option<u64>,
}

impl AuditedCall {
    pub fn of(operation: &Operation, caller: &Caller, created_at: Timestamp) -> Self {
        Self {
            tool: operation.name.into(),
            door: caller.door().into(),
            created_at,
            token_id: caller.credential().map(|credential| credential.id),
            ip_address: caller.remote.as_ref().map(|remote| remote.address.to_string()),
            actor_type: match (caller.credential(), caller.door()) {
                (Some(credential), _) => credential.kind,
                (_, "cli") => "user",
                (_, "mcp") => "agent",
                _ => "anonymous",
            },
            audited: operation.audited,
            is_glance: operation.read_only && caller.door() == "dashboard",
            ..Self::default()
        }
    }
}

/// List the calls that this device has served, newest first: the last 100,000, for 90 days.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ListAudit {
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for ListAudit {
    const NAME: &str = "list_audit";
    type Output = ListPage<AuditedCall>;
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuditEvent {
    pub id: u64,
    pub timestamp: Timestamp,
    /// One of: user, agent, device, anonymous, system.
    pub actor_type: String,
    pub actor_id: String,
    pub action: String,
    pub resource_type: String,
    pub resource_id: Option<String>,
    pub project_id: Option<SpaceId>,
    pub ip_address: Option<String>,
    /// One of: success, failure, denied.
    pub status: String,
    pub details: Map<String, Value>,
}

/// The fields of a result that are kept. None is a secret, or a record's text.
const DETAILS: [&str; 9] = [
    "tokenType",
    "role",
    "projectIds",
    "expiresAt",
    "username",
    "admin",
    "status",
    "encrypted",
    "safetyBackupId",
];

impl AuditEvent {
    pub fn by_the_node(action: &str, timestamp: Timestamp) -> Self {
        let is_of_token = action.contains(".token_");
        let resource = match action.split('.').next().unwrap_or_default() {
            "auth" if is_of_token => "token",
            "auth" => "account",
            other => other,
        };
        Self {
            timestamp,
            actor_type: "system".into(),
            actor_id: "malote".into(),
            action: action.into(),
            resource_type: resource.into(),
            status: "success".into(),
            ..Self::default()
        }
    }

    /// `pointer` leads to the part of the result that says what the event is about.
    pub fn with_outcome(self, pointer: &str, result: Result<&Value, &OpError>) -> Self {
        match result {
            Ok(value) => self.with_details(value.pointer(pointer).unwrap_or(&Value::Null)),
            Err(error) => {
                let status =
                    if error.code == Code::Forbidden { "denied" } else { "failure" }.into();
                Self {
                    status,
                    details: Map::from_iter([("errorCode".into(), error.code.to_string().into())]),
                    ..self
                }
            }
        }
    }

    /// With the id, the project and the harmless fields of what the event is about.
    pub fn with_details(mut self, subject: &Value) -> Self {
        let id = ["id", "backupId", "accountId", "checkpointId", "projectId"]
            .iter()
            .find_map(|name| subject[name].as_str());
        let is_named = ["token", "device"].contains(&self.resource_type.as_str());
        let kept = DETAILS
            .into_iter()
            .chain(is_named.then_some("name"))
            .filter(|name| !subject[name].is_null());
        self.details = kept.map(|name| (name.into(), subject[name].clone())).collect();
        if let Some(records) = subject["records"].as_array() {
            self.details.insert("recordCount".into(), records.len().into());
            self.details.insert(
                "records".into(),
                records.iter().take(100).map(|it| it["id"].clone()).collect(),
            );
        }
        let erased = subject["records"].as_array().into_iter().flatten();
        let homes: BTreeSet<_> = erased.filter_map(|it| it["projectId"].as_str()).collect();
        let only_home = homes.first().copied().filter(|_| homes.len() == 1);
        let named = subject["projectId"].as_str().or(only_home);
        let project_id = self.project_id.or(named.and_then(|id| id.parse().ok()));
        let has_failed = subject["status"] == DrillStatus::Failed.name();
        let status = if has_failed { "failure".into() } else { self.status };
        Self { resource_id: id.map(str::to_owned), project_id, status, ..self }
    }

    /// Not if it names a project that the view lacks.
    pub fn is_seen(&self, view: View<'_>) -> bool {
        let lists = ["projectIds", "records"].map(|name| self.details.get(name)?.as_array());
        let listed = lists.into_iter().flatten().flatten().filter_map(Value::as_str);
        let named = listed.chain(self.resource_id.as_deref()).filter_map(|id| id.parse().ok());
        named.chain(self.project_id).all(|space| view.sees(space))
    }
}

/// List this node's sign-ins, tokens, members, pairings, revocations, erasures, backups and
/// restores, newest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListAuditLogs {
    pub project_id: Option<String>,
    /// Such as auth.token_created; or its start, up to the dot.
    pub action: Option<String>,
    /// Defaults to 100, and is held between 1 and 1,000.
    pub limit: Option<usize>,
    /// Only the events before this id.
    pub before: Option<u64>,
}

impl Op for ListAuditLogs {
    const NAME: &str = "list_audit_logs";
    type Output = Vec<AuditEvent>;
}
