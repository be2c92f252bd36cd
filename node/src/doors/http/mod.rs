//! The HTTP door: the API, Axon Works' routes, MCP, events and metrics.
//!
//! Every request passes `gate`, and then reaches the core through `Visitor::call`.

mod api;
mod events;
mod gate;
mod listener;
mod mcp;
mod metrics;
mod openapi;
mod replies;
mod routes;
mod settings;

use std::{
    collections::{BTreeMap, BTreeSet},
    net::IpAddr,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    Router, middleware,
    routing::{any, get, post},
};
use malote_store::{Role, SpaceId};
use serde_json::{Value, json};
use tokio::{
    runtime::Handle,
    sync::{broadcast, mpsc::UnboundedSender, oneshot, watch},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub(crate) use settings::Settings;

use crate::{
    Call, Caller, Input, OpError, Profile, Reply, SessionId,
    caller::{Credential, Remote},
    core::News,
    daemon::{Mail, Responder},
    features::access::Keyring,
};

/// How long the requests that are under way have to end, when the node stops.
const DRAIN: Duration = Duration::from_secs(10);

struct Shared {
    settings: Settings,
    core: UnboundedSender<Mail>,
    /// None until the core has given the first.
    keyring: watch::Sender<Option<Keyring>>,
    grown: broadcast::Sender<Arc<BTreeSet<SpaceId>>>,
    limits: gate::Limits,
    /// By status.
    responses: Mutex<BTreeMap<u16, u64>>,
    closing: CancellationToken,
    tasks: TaskTracker,
}

/// Whose request it is.
#[derive(Clone)]
struct Visitor {
    shared: Arc<Shared>,
    address: IpAddr,
    credential: Option<Arc<Credential>>,
    /// What it gave for that.
    secret: Arc<str>,
}

impl Visitor {
    fn caller(&self, over_mcp: bool, profile: Profile) -> Caller {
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
            remote: Some(Remote { address: self.address, credential: self.credential.clone() }),
        }
    }

    async fn send(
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
        let _ = self.shared.core.send(Mail::Call(call, Responder::Http(responder)));
        let stopping = || {
            OpError::new(
                "node_stopping",
                "the node stopped before it answered",
                "Check whether it was done before you repeat it.",
            )
        };
        reply.await.unwrap_or_else(|_| stopping().into())
    }

    async fn call(&self, operation: &str, arguments: Value) -> Reply {
        self.send(self.caller(false, Profile::Full), operation, arguments, rand::random()).await
    }
}

fn router(shared: &Arc<Shared>) -> Router {
    routes::router()
        .route(gate::HEALTH, get(async || replies::json(&json!({ "status": "ok" }))))
        .route(gate::SIGN_IN, post(api::sign_in))
        .route("/api/auth/logout", post(api::sign_out))
        .route("/api/connectors", get(api::connectors))
        .route("/api/v1/openapi.json", get(openapi::serve))
        .route("/api/v1/events", get(events::serve))
        .route("/api/v1/{operation}", post(api::operate))
        .route("/mcp", any(mcp::serve))
        .route("/metrics", get(metrics::serve))
        .fallback(async || replies::no_route("route_not_found"))
        .method_not_allowed_fallback(async || replies::no_route("method_not_allowed"))
        .layer(middleware::from_fn_with_state(shared.clone(), gate::admit))
}

pub(crate) struct Door(Arc<Shared>);

impl Door {
    /// Tells the core how it stands, before this returns and whenever that changes.
    pub fn open(settings: Settings, core: UnboundedSender<Mail>, runtime: &Handle) -> Self {
        let shared = Arc::new(Shared {
            limits: gate::Limits::new(settings.rate),
            settings,
            core,
            keyring: watch::Sender::new(None),
            grown: broadcast::Sender::new(256),
            responses: Mutex::default(),
            closing: CancellationToken::new(),
            tasks: TaskTracker::new(),
        });
        let first = runtime.block_on(listener::bind(&shared));
        shared.tasks.spawn_on(listener::run(shared.clone(), router(&shared), first), runtime);
        Self(shared)
    }

    /// For settings that cannot be used. The node runs all the same, so that they can be corrected.
    pub fn refuse(core: &UnboundedSender<Mail>, fault: OpError) {
        let _ = core.send(Mail::Input(Input::Door(crate::core::DoorState {
            url: None,
            fault: Some(fault.message),
        })));
    }

    pub fn hear(&self, news: News) {
        match news {
            News::Keyring(keyring) => drop(self.0.keyring.send_replace(Some(keyring))),
            News::Grown(spaces) => drop(self.0.grown.send(Arc::new(spaces))),
        }
    }

    /// Takes no more requests, and ends once those under way have.
    pub fn close(&self) -> impl Future<Output = ()> + use<> {
        let shared = self.0.clone();
        async move {
            shared.closing.cancel();
            shared.tasks.close();
            let _ = tokio::time::timeout(DRAIN, shared.tasks.wait()).await;
        }
    }
}
