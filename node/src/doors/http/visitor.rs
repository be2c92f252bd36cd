//! Whose request it is, and the way from there to the core.

use std::{net::IpAddr, path::Path, sync::Arc};

use malote_store::{Role, Timestamp};
use serde_json::Value;
use tokio::sync::oneshot;

use super::Shared;
use crate::{
    Call, Caller, Language, OpError, Profile, Reply, SessionId,
    caller::{Credential, Remote},
    daemon::{Mail, Responder},
};

#[derive(Clone)]
pub(in crate::doors) struct Visitor {
    pub(super) shared: Arc<Shared>,
    pub(super) address: IpAddr,
    pub credential: Option<Arc<Credential>>,
}

impl Visitor {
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
        let _ = self.shared.surroundings.core.send(Mail::Call(call, Responder::Http(responder)));
        let stopping = || {
            OpError::new(
                "node_stopping",
                "the node stopped before it answered",
                "Check whether it was done before you repeat it.",
            )
        };
        reply.await.unwrap_or_else(|_| stopping().into())
    }

    pub async fn call(&self, operation: &str, arguments: Value) -> Reply {
        self.send(self.caller(false, Profile::Full), operation, arguments, rand::random()).await
    }

    /// An address that this visitor's browser can load with no token, for a few minutes.
    pub fn with_pass(&self, address: &str) -> String {
        match &self.credential {
            Some(held) => self.shared.passes.add(address, held.id, Timestamp::now()),
            None => address.into(),
        }
    }

    /// The language that the node's settings name, if they do.
    pub fn node_language(&self) -> Option<Language> {
        self.shared.surroundings.language
    }

    /// Where uploads and downloads wait.
    pub fn staging(&self) -> &Path {
        &self.shared.surroundings.staging
    }

    pub fn is_at_dashboard_door(&self) -> bool {
        self.shared.settings.is_for_dashboard
    }
}
