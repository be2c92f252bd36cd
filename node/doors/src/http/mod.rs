//! The HTTP door: the API, Axon Works' routes, MCP, events, metrics and the dashboard.
//!
//! Every request passes `gate`, and then reaches the core through `HttpVisitor::send`.

mod api;
mod doors;
mod events;
mod gate;
mod listener;
mod mcp;
mod metrics;
mod openapi;
mod passes;
mod routes;
mod tls;
mod visitor;

use std::{
    collections::BTreeMap,
    fs, io,
    net::TcpListener,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    Router,
    extract::Request,
    middleware,
    response::{IntoResponse, Response},
    routing::{any, get, post},
};
pub(crate) use doors::Doors;
use listener::BoundListener;
use malote_api::{Code, Config, Home, config::http::HttpSettings, http::replies};
use malote_base::{BestEffort, Language, SendIfOpen};
use malote_engine::core::{Growth, News};
use malote_services::access::Keyring;
use serde_json::json;
use tokio::{
    runtime::Handle,
    sync::{broadcast, mpsc::UnboundedSender, watch},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::daemon::CoreMessage;

/// How long the requests that are under way have to end, when the node stops.
const DRAIN: Duration = Duration::from_secs(10);

/// What both doors know of their node.
#[derive(Clone)]
struct Surroundings {
    core: UnboundedSender<CoreMessage>,
    language: Option<Language>,
    staging: PathBuf,
}

impl Surroundings {
    fn new(home: &Home, config: &Config, core: UnboundedSender<CoreMessage>) -> Self {
        let staging = home.path().join("staging");
        // What a node that was killed has left.
        fs::remove_dir_all(&staging).best_effort();
        Self { core, language: config.chosen_language().unwrap_or_default(), staging }
    }
}

struct DoorShared {
    settings: HttpSettings,
    surroundings: Surroundings,
    /// None until the core has given the first.
    keyring: watch::Sender<Option<Keyring>>,
    grown: broadcast::Sender<Arc<Growth>>,
    limits: gate::Limits,
    passes: passes::Passes,
    /// By status.
    responses: Mutex<BTreeMap<u16, u64>>,
    closing: CancellationToken,
    tasks: TaskTracker,
}

async fn no_such_route(request: Request) -> Response {
    match malote_dashboard::is_for_a_page(&request) {
        true => malote_dashboard::no_such_page(request).await.into_response(),
        false => replies::no_route(Code::RouteNotFound),
    }
}

fn router(shared: &Arc<DoorShared>) -> Router {
    routes::router()
        .merge(malote_dashboard::router())
        .route(gate::HEALTH, get(async || replies::json(&json!({ "status": "ok" }))))
        .route(gate::SIGN_IN, post(api::sign_in))
        .route("/api/auth/logout", post(api::sign_out))
        .route("/api/connectors", get(api::connectors))
        .route("/api/v1/openapi.json", get(openapi::serve))
        .route("/api/v1/events", get(events::serve))
        .route("/api/v1/{operation}", post(api::operate))
        .route("/mcp", any(mcp::serve))
        .route("/metrics", get(metrics::serve))
        .fallback(no_such_route)
        .method_not_allowed_fallback(async || replies::no_route(Code::MethodNotAllowed))
        .layer(middleware::from_fn_with_state(shared.clone(), gate::admit))
}

struct HttpDoor(Arc<DoorShared>);

impl HttpDoor {
    fn new(settings: HttpSettings, surroundings: Surroundings) -> Self {
        Self(Arc::new(DoorShared {
            limits: gate::Limits::new(settings.rate),
            passes: passes::Passes::new(),
            settings,
            surroundings,
            keyring: watch::Sender::new(None),
            grown: broadcast::Sender::new(256),
            responses: Mutex::default(),
            closing: CancellationToken::new(),
            tasks: TaskTracker::new(),
        }))
    }

    fn start(self, first: Option<BoundListener>, runtime: &Handle) -> Self {
        self.0.tasks.spawn_on(listener::run(self.0.clone(), router(&self.0), first), runtime);
        self
    }

    /// Tells the core how it stands, before this returns and whenever that changes.
    fn served(settings: HttpSettings, surroundings: Surroundings, runtime: &Handle) -> Self {
        let door = Self::new(settings, surroundings);
        let first = runtime.block_on(listener::bind(&door.0));
        door.start(first, runtime)
    }

    fn for_dashboard(
        listener: TcpListener,
        surroundings: Surroundings,
        runtime: &Handle,
    ) -> io::Result<Self> {
        let door = Self::new(HttpSettings::for_dashboard(listener.local_addr()?), surroundings);
        let _within = runtime.enter();
        Ok(door.start(Some(BoundListener::plain(listener)?), runtime))
    }

    fn hear(&self, news: News) {
        match news {
            News::Keyring(keyring) => drop(self.0.keyring.send_replace(Some(keyring))),
            News::Grown(growth) => self.0.grown.send_if_open(Arc::new(growth)),
        }
    }

    /// Takes no more requests.
    fn shut(&self) {
        self.0.closing.cancel();
        self.0.tasks.close();
    }

    /// Ends once it is shut, and the requests under way have ended.
    fn drained(&self) -> impl Future<Output = ()> + use<> {
        let tasks = self.0.tasks.clone();
        async move { tokio::time::timeout(DRAIN, tasks.wait()).await.unwrap_or_default() }
    }
}
