//! Runs the protocol's effects over iroh, and reports what happens as events.

mod connection;
mod endpoint;

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use iroh::{Endpoint, Watcher};
use malote_store::{DeviceId, DeviceKey};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc},
    task::{AbortHandle, JoinHandle, JoinSet},
    time::timeout,
};

pub use endpoint::{Network, NetworkMode};

use crate::{Addresses, Effect, Event, LinkId, Message};

const ALPN: &[u8] = b"malote/sync";
const DIAL_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a ticket waits for a relay, without which it still works on one network.
const RELAY_PATIENCE: Duration = Duration::from_secs(4);
const CLOSE_PATIENCE: Duration = Duration::from_millis(500);
/// Incoming connections that have not been welcomed yet.
const MOST_STRANGERS: usize = 64;

/// An event. Its connection reads on only while few of these are alive, so drop it when done.
pub struct Delivery {
    pub event: Event,
    pub permit: Option<OwnedSemaphorePermit>,
}

struct Shared {
    deliver: Box<dyn Fn(Delivery) + Send + Sync>,
    outboxes: Mutex<HashMap<LinkId, mpsc::Sender<Message>>>,
    links_opened: AtomicU64,
}

impl Shared {
    fn report(&self, event: Event) {
        (self.deliver)(Delivery { event, permit: None });
    }

    fn outboxes(&self) -> MutexGuard<'_, HashMap<LinkId, mpsc::Sender<Message>>> {
        self.outboxes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next_link(&self) -> LinkId {
        LinkId(self.links_opened.fetch_add(1, Ordering::Relaxed))
    }
}

pub struct Driver {
    shared: Arc<Shared>,
    effects: mpsc::UnboundedSender<Effect>,
    task: JoinHandle<()>,
}

impl Driver {
    /// Opens no socket until an effect asks for one. Needs a tokio runtime.
    pub fn start(
        key: DeviceKey,
        network: Network,
        deliver: impl Fn(Delivery) + Send + Sync + 'static,
    ) -> Self {
        let shared = Arc::new(Shared {
            deliver: Box::new(deliver),
            outboxes: Mutex::default(),
            links_opened: AtomicU64::new(0),
        });
        let (effects, queue) = mpsc::unbounded_channel();
        Self { task: tokio::spawn(run(key, network, shared.clone(), queue)), shared, effects }
    }

    /// Never waits.
    pub fn perform(&self, effect: Effect) {
        match effect {
            Effect::Send { link, message } => {
                let mut outboxes = self.shared.outboxes();
                // A peer that has stopped reading loses its connection, and catches up later.
                if outboxes.get(&link).is_some_and(|outbox| outbox.try_send(message).is_err()) {
                    outboxes.remove(&link);
                }
            }
            Effect::Close { link } => drop(self.shared.outboxes().remove(&link)),
            other => drop(self.effects.send(other)),
        }
    }

    /// Tells peers that this device is leaving, so that they need not time out.
    pub async fn stop(self) {
        drop(self.effects);
        let _ = self.task.await;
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
        let _ = timeout(CLOSE_PATIENCE, bound.endpoint.close()).await;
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
    let strangers = Arc::new(Semaphore::new(MOST_STRANGERS));
    while let Some(incoming) = endpoint.accept().await {
        let Ok(place) = strangers.clone().try_acquire_owned() else {
            incoming.refuse();
            continue;
        };
        let shared = shared.clone();
        tokio::spawn(async move {
            if let Ok(Ok(connection)) = timeout(DIAL_TIMEOUT, incoming).await {
                connection::serve(connection, Some(place), shared).await;
            }
        });
    }
}

async fn watch_addresses(endpoint: Endpoint, uses_relay: bool, shared: Arc<Shared>) {
    if uses_relay {
        let _ = timeout(RELAY_PATIENCE, endpoint.online()).await;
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
