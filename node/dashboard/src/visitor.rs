//! All that the dashboard needs of the door that serves it.

use std::{path::Path, pin::Pin, sync::Arc};

use axum::http::HeaderMap;
use malote_api::{Caller, Operation, Reply, Result, caller::Credential};
use malote_base::Language;
use serde_json::Value;

/// Whose request it is, and their way to the node. The door puts one in each request's extensions.
pub type Guest = Arc<dyn Visit>;

pub trait Visit: Send + Sync {
    fn caller(&self) -> Caller;

    /// None while signing in.
    fn credential(&self) -> Option<&Credential>;

    fn operation(&self, name: &str) -> Result<&'static Operation>;

    /// Calls with the same `key` and arguments are one request, which writes only once.
    fn call<'a>(
        &'a self,
        caller: Caller,
        operation: &'a str,
        arguments: Value,
        key: Option<&'a str>,
    ) -> Pin<Box<dyn Future<Output = Reply> + Send + 'a>>;

    /// An address that this visitor's browser can load with no token, for a few minutes.
    fn with_pass(&self, address: &str) -> String;

    /// The language that the node's settings name, if they do.
    fn node_language(&self) -> Option<Language>;

    /// Where uploads and downloads wait.
    fn staging(&self) -> &Path;

    /// Whether it came by the door that `malote dashboard` opens.
    fn is_at_dashboard_door(&self) -> bool;

    /// Where its agents reach MCP at this door.
    fn mcp_url(&self, headers: &HeaderMap) -> String;
}
