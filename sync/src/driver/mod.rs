//! Runs the protocol's effects over iroh, and reports what happens as events.

mod blobs;
mod connection;
mod endpoint;
mod local_lookup;

use std::{
    collections::{HashMap, VecDeque},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

pub use endpoint::{Network, NetworkMode};
use iroh::{Endpoint, Watcher};
use malote_base::{BestEffort, SendIfOpen};
use malote_store::{Blobs, DeviceId, DeviceKey};
use tokio::{
    runtime,
    sync::{OwnedSemaphorePermit, mpsc, oneshot},
    task::{AbortHandle, JoinHandle, JoinSet},
    time::timeout,
};

use crate::{Addresses, Effect, Event, LinkId};

const ALPN: &[u8] = b"malote/sync";
const DIAL_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a ticket waits for a relay, without which it still works on one network.
const RELAY_PATIENCE: Duration = Duration::from_secs(4);
const CLOSE_PATIENCE: Duration = Duration::from_millis(500);
/// How long a frame or a blob may stand still.
const STALL_TIMEOUT: Duration = Duration::from_secs(15);
/// Incoming connections that have not been welcomed yet. The oldest makes way for a new one, so
/// that idle strangers cannot keep a member out.
const MOST_STRANGERS: usize = 64;

/// An event. Its connection reads on only while few of these are alive, so drop it when done.
pub struct QueuedEvent {
    pub event: Event,
    pub permit: Option<OwnedSemaphorePermit>,
}

struct Shared {
    deliver: Box<dyn Fn(QueuedEvent) + Send + Sync>,
    blobs: Blobs,
    links: Mutex<HashMap<LinkId, connection::Handle>>,
    links_opened: AtomicU64,
}

impl Shared {
    fn report(&self, event: Event) {
        (self.deliver)(QueuedEvent { event, permit: None });
    }

    fn links(&self) -> MutexGuard<'_, HashMap<LinkId, connection::Handle>> {
        self.links.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next_link(&self) -> LinkId {
        LinkId(self.links_opened.fetch_add(1, Ordering::Relaxed))
    }
}

pub struct Driver {
    shared: Arc<Shared>,
    effects: mpsc::UnboundedSender<Effect>,
    task: JoinHandle<()>,
    runtime: runtime::Handle,
}

impl Driver {
    /// Opens no socket until an effect asks for one. Needs a tokio runtime.
    pub fn start(
        key: DeviceKey,
        network: Network,
        blobs: Blobs,
        deliver: Box<dyn Fn(QueuedEvent) + Send + Sync>,
    ) -> Self {
        let shared = Arc::new(Shared {
            deliver,
            blobs,
            links: Mutex::default(),
            links_opened: AtomicU64::new(0),
        });
        let (effects, queue) = mpsc::unbounded_channel();
        Self {
            task: tokio::spawn(run(key, network, shared.clone(), queue)),
            shared,
            effects,
            runtime: runtime::Handle::current(),
        }
    }

    /// Never waits.
    pub fn perform(&self, effect: Effect) {
        let mut links = self.shared.links();
        match effect {
            Effect::Send { link, message } => {
                // A peer that has stopped reading loses its connection, and catches up later.
                if links.get(&link).is_some_and(|handle| !handle.send(message)) {
                    links.remove(&link);
                }
            }
            Effect::Close { link } => drop(links.remove(&link)),
            Effect::ServeBlob { link, allowed } => {
                if let Some(handle) = links.get(&link) {
                    handle.verdicts.try_send(allowed).best_effort();
                }
            }
            Effect::FetchBlob { link, blob, size } => {
                let connection = links.get(&link).map(|handle| handle.connection.clone());
                let shared = self.shared.clone();
                self.runtime.spawn(async move {
                    let fetched = match connection {
                        Some(connection) => {
                            blobs::fetch(connection, shared.blobs.clone(), blob, size).await
                        }
                        None => Ok(()),
                    };
                    shared.report(Event::BlobEnded {
                        blob,
                        fault: fetched.err().map(|error| error.to_string()),
                    });
                });
            }
            other => self.effects.send_if_open(other),
        }
    }

    /// Tells peers that this device is leaving, so that they need not time out.
    pub async fn stop(self) {
        drop(self.effects);
        self.task.await.best_effort();
    }
}

struct Bound {
    endpoint: Endpoint,
    /// Dropping it ends the accept loop and the address watcher.
    _tasks: JoinSet<()>,
    dials: HashMap<DeviceId, AbortHandle>,
}

async fn run(
    key: DeviceKey,
    network: Network,
    shared: Arc<Shared>,
    mut effects: mpsc::UnboundedReceiver<Effect>,
) {
    let mut bound: Option<Bound> = None;
    while let Some(effect) = effects.recv().await {
        match (effect, &mut bound) {
            (Effect::Listen { port }, None) => match network.bind(&key, port).await {
                Ok(endpoint) => {
                    let mut tasks = JoinSet::new();
                    tasks.spawn(accept(endpoint.clone(), shared.clone()));
                    tasks.spawn(watch_addresses(
                        endpoint.clone(),
                        network.uses_relay(),
                        shared.clone(),
                    ));
                    bound = Some(Bound { endpoint, _tasks: tasks, dials: HashMap::new() });
                }
                Err(cause) => shared.report(Event::ListenFailed { cause }),
            },
            (Effect::LookAround, Some(bound)) => bound.endpoint.network_change().await,
            (Effect::StopListening, _) => close(bound.take()).await,
            (Effect::Dial { peer, addresses }, Some(bound)) => {
                let dial = tokio::spawn(dial(
                    bound.endpoint.clone(),
                    network.clone(),
                    peer,
                    addresses,
                    shared.clone(),
                ));
                if let Some(earlier) = bound.dials.insert(peer, dial.abort_handle()) {
                    earlier.abort();
                }
            }
            _ => {}
        }
    }
    close(bound).await;
}

async fn close(bound: Option<Bound>) {
    if let Some(bound) = bound {
        bound.dials.values().for_each(AbortHandle::abort);
        timeout(CLOSE_PATIENCE, bound.endpoint.close()).await.best_effort();
    }
}

async fn dial(
    endpoint: Endpoint,
    network: Network,
    peer: DeviceId,
    addresses: Addresses,
    shared: Arc<Shared>,
) {
    let connect = async {
        endpoint
            .connect(network.target(peer, &addresses)?, ALPN)
            .await
            .map_err(|error| error.to_string())
    };
    match timeout(DIAL_TIMEOUT, connect).await.unwrap_or_else(|_| Err("it does not answer".into()))
    {
        // Its own task, which a later dial does not abort.
        Ok(connection) => drop(tokio::spawn(connection::serve(connection, None, shared))),
        Err(cause) => shared.report(Event::DialFailed { peer, cause }),
    }
}

async fn accept(endpoint: Endpoint, shared: Arc<Shared>) {
    let mut strangers: VecDeque<oneshot::Sender<()>> = VecDeque::new();
    while let Some(incoming) = endpoint.accept().await {
        strangers.retain(|stranger| !stranger.is_closed());
        if strangers.len() >= MOST_STRANGERS {
            strangers.pop_front();
        }
        let (stranger, mut place) = oneshot::channel();
        let shared = shared.clone();
        strangers.push_back(stranger);
        tokio::spawn(async move {
            let connected = tokio::select! {
                connected = timeout(DIAL_TIMEOUT, incoming) => connected,
                _ = &mut place => return,
            };
            if let Ok(Ok(connection)) = connected {
                connection::serve(connection, Some(place), shared).await;
            }
        });
    }
}

async fn watch_addresses(endpoint: Endpoint, uses_relay: bool, shared: Arc<Shared>) {
    if uses_relay {
        timeout(RELAY_PATIENCE, endpoint.online()).await.best_effort();
    }
    let port = endpoint.bound_sockets().first().map_or(0, |socket| socket.port());
    let mut watcher = endpoint.watch_addr();
    let mut address = watcher.get();
    loop {
        let addresses = Addresses {
            direct: address.ip_addrs().copied().collect(),
            relay: address.relay_urls().next().map(ToString::to_string),
        };
        shared.report(Event::Listening { port, addresses });
        let Ok(changed) = watcher.updated().await else { return };
        address = changed;
    }
}
