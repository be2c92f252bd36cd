//! MCP over Streamable HTTP. It keeps no sessions or streams, so each request is judged by its own
//! token.

use std::sync::Arc;

use axum::{Extension, body::Body, extract::Request, response::Response};
use malote_api::{
    MAX_REQUEST_BYTES, OpError, Profile, Result, caller::CallerRights, http::request,
};
use rmcp::{
    model::CallToolResult,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};
use serde_json::Value;

use super::visitor::HttpVisitor;
use crate::mcp::{Backend, Server, tool_result};

struct RemoteBackend(HttpVisitor, Profile);

impl Backend for RemoteBackend {
    fn rights_and_profile(&self) -> (CallerRights, Profile) {
        (self.0.caller(true, self.1).rights(), self.1)
    }

    async fn call(&self, _: &str, operation: &str, arguments: Value) -> CallToolResult {
        let caller = self.0.caller(true, self.1);
        tool_result(self.0.send(caller, operation, arguments, rand::random()).await, self.1)
    }
}

pub(super) async fn serve(
    Extension(visitor): Extension<HttpVisitor>,
    request: Request,
) -> Result<Response> {
    let query = Value::from(request::query(request.uri()));
    let profile = match query["profile"].as_str().unwrap_or("core") {
        name @ ("core" | "essential" | "memory" | "full") => {
            serde_json::from_value(name.into()).map_err(OpError::internal)?
        }
        _ => {
            return Err(OpError::invalid(
                "profile",
                "must be one of: core, essential, memory, full",
            ));
        }
    };
    let project = query["project"].as_str().map(str::to_owned);
    let server = move || {
        Ok(Server {
            backend: RemoteBackend(visitor.clone(), profile),
            agent: None,
            project: project.clone(),
        })
    };
    // The gate has checked the host and the origin.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_REQUEST_BYTES);
    let service =
        StreamableHttpService::new(server, Arc::new(NeverSessionManager::default()), config);
    Ok(service.handle(request).await.map(Body::new))
}
