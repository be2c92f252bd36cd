//! Whose request it is, and the way from there to the core.

use std::{net::IpAddr, path::Path, pin::Pin, sync::Arc};

use axum::http::HeaderMap;
use malote_api::{
    Caller, Code, OpError, Operation, Profile, Reply, Result, SessionId,
    caller::{Credential, Remote},
};
use malote_base::{Language, SendIfOpen};
use malote_dashboard::Visit;
use malote_engine::Call;
use malote_store::{Role, Timestamp};
use serde_json::Value;
use tokio::sync::oneshot;

use super::DoorShared;
use crate::daemon::{CoreMessage, Responder};

#[derive(Clone)]
pub(super) struct HttpVisitor {
    pub(super) shared: Arc<DoorShared>,
    pub(super) address: IpAddr,
    pub credential: Option<Arc<Credential>>,
}

impl HttpVisitor {
    pub fn caller(&self, over_mcp: bool, profile: Profile) -> Caller {
        let credential = self.credential.as_deref();
        // One token is one session, however many connections it makes.
        let nonce = credential.map_or(0, |it| u128::from_be_bytes(it.id.0) as u64);
        Caller {
            agent: credential.map_or("anonymous", |it| &it.name).into(),
            role: credential.map_or(Role::Observer, |it| it.role),
            mcp: over_mcp.then_some(SessionId { pid: 0, nonce }),
            profile,
            language: None,
            workplace: Arc::default(),
            detector: Default::default(),
            remote: Some(Remote {
                address: self.address,
                credential: self.credential.clone(),
                has_staged_file: false,
            }),
        }
    }

    pub async fn send(
        &self,
        caller: Caller,
        operation: &str,
        arguments: Value,
        request: u128,
    ) -> Reply {
        let (responder, reply) = oneshot::channel();
        let call = Call {
            token: 0,
            request,
            caller: Arc::new(caller),
            operation: operation.into(),
            arguments,
        };
        self.shared
            .surroundings
            .core
            .send_if_open(CoreMessage::Call(call, Responder::Http(responder)));
        let stopping = || {
            OpError::new(
                Code::NodeStopping,
                "the node stopped before it answered",
                "Check whether it was done before you repeat it.",
            )
        };
        reply.await.unwrap_or_else(|_| stopping().into())
    }

    pub async fn call(&self, operation: &str, arguments: Value) -> Reply {
        self.send(self.caller(false, Profile::Full), operation, arguments, rand::random()).await
    }
}

impl Visit for HttpVisitor {
    fn caller(&self) -> Caller {
        Self::caller(self, false, Profile::Full)
    }

    fn credential(&self) -> Option<&Credential> {
        self.credential.as_deref()
    }

    fn operation(&self, name: &str) -> Result<&'static Operation> {
        malote_engine::operation(name)
    }

    fn call<'a>(
        &'a self,
        caller: Caller,
        operation: &'a str,
        arguments: Value,
        key: Option<&'a str>,
    ) -> Pin<Box<dyn Future<Output = Reply> + Send + 'a>> {
        let request = self.request_id(key, operation, &arguments);
        Box::pin(self.send(caller, operation, arguments, request))
    }

    fn mcp_url(&self, headers: &HeaderMap) -> String {
        Self::mcp_url(self, headers)
    }

    fn with_pass(&self, address: &str) -> String {
        match &self.credential {
            Some(held) => self.shared.passes.add(address, held.id, Timestamp::now()),
            None => address.into(),
        }
    }

    fn node_language(&self) -> Option<Language> {
        self.shared.surroundings.language
    }

    fn staging(&self) -> &Path {
        &self.shared.surroundings.staging
    }

    fn is_at_dashboard_door(&self) -> bool {
        self.shared.settings.is_for_dashboard
    }
}
