//! The node's process: one thread for the core and its clients, one for the network, and one for
//! HTTP.

use std::{
    collections::HashMap,
    env, fs,
    sync::Arc,
    time::{Duration, Instant},
};

use malote_api::{
    Code, Config, Home, OpError, Reply, Result, input, input::MAX_NAME, wire::Response,
};
use malote_base::{
    BestEffort, Language, SendIfOpen,
    platform::{NODE_LOCK, files::identity, process, process::Stops, socket::Socket},
    workers::Workers,
};
use malote_engine::{Call, Core, Input, Output};
use malote_secrets::prepare;
use malote_services::{backups, machine::Host};
use malote_store::{Blobs, Storage, Timestamp};
use malote_sync::{Driver, Event, NetworkMode, QueuedEvent};
use rand::{RngExt, rand_core::UnwrapErr, rngs::SysRng};
use tokio::{
    runtime::Builder,
    sync::{mpsc, oneshot},
    task::yield_now,
    time::timeout,
};

use crate::{http::Doors, socket, socket::SocketDoor};

/// Inputs that share one commit.
const MOST_IN_STEP: usize = 256;
/// The core's clock can jump, such as after sleep, so it never waits longer than this.
const LONGEST_SLEEP: Duration = Duration::from_secs(5);
/// A wait this long means that the machine slept, and peers have timed out.
const ABSENCE: Duration = Duration::from_secs(20);
/// How soon a deleted socket or data folder is noticed.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);
/// How long the sessions of the last run have to connect again before they count as ended.
const RETURN_PATIENCE: Duration = Duration::from_secs(2);
/// Time for the last replies to be written.
const FAREWELL: Duration = Duration::from_millis(10);

/// What the core is sent.
pub(crate) enum CoreMessage {
    Call(Call, Responder),
    Input(Input),
    Network(QueuedEvent),
    /// The node stops once the HTTP requests that are under way have ended, which `Halt` says.
    Stop,
    Halt,
}

/// Where a call's reply goes.
pub(crate) enum Responder {
    /// With the request's id.
    Socket(u64, mpsc::UnboundedSender<Response>),
    Http(oneshot::Sender<Reply>),
}

impl Responder {
    /// A client that has gone will ask again if it comes back.
    pub fn send(self, reply: Reply) {
        match self {
            Self::Socket(id, responses) => responses.send_if_open(Response::new(id, reply)),
            Self::Http(response) => response.send_if_open(reply),
        }
    }
}

/// Why a node has ended.
#[derive(PartialEq)]
pub enum Ended {
    Stopped,
    /// A restore waits for its next start.
    ForRestart,
}

fn cannot(what: &str, cause: impl std::fmt::Display) -> OpError {
    OpError::new(
        Code::NodeFailed,
        format!("the node cannot {what}: {cause}"),
        "Check the data folder, which MALOTE_HOME sets.",
    )
}

/// Runs the node until it is stopped. `ready` is called once clients can connect. A service
/// stays when it is idle.
///
/// It is not generic, or the whole node would be compiled in the crate that calls it.
pub fn run_node(home: &Home, is_service: bool, ready: Box<dyn FnOnce() + '_>) -> Result<Ended> {
    process::keep_files_private();
    let folder = home.open()?;
    let lock = home.lock()?;
    // Only now, since they may have changed while this node waited for another to end.
    let config = Config::read(home)?;
    let network = config.network()?;
    backups::complete_restore(home.path())?;
    let workers = Workers::start().map_err(|error| cannot("start", error))?;
    workers.run(prepare);
    let mut host =
        host(home, network.mode(), config.chosen_language()?.unwrap_or_default(), folder.blobs())?;
    let key = folder.device_key(host.rng.random())?;
    let mut core = Core::open(Box::new(folder.storage()?), key.clone(), host, Timestamp::now())?;

    // Clients are served on the core's own thread, which spares each call two wake-ups. The
    // network has another, so that a commit never delays its packets.
    let local = Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| cannot("start", error))?;
    let remote =
        Builder::new_multi_thread().worker_threads(1).max_blocking_threads(4).enable_all().build();
    let remote = remote.map_err(|error| cannot("start", error))?;
    let (to_core, inbox) = mpsc::unbounded_channel();
    let deliveries = to_core.clone();
    let deliver = Box::new(move |event| deliveries.send_if_open(CoreMessage::Network(event)));
    let driver = remote.block_on(async { Driver::start(key, network, folder.blobs(), deliver) });
    let mut doors =
        Doors::open(home, &config, to_core.clone()).map_err(|error| cannot("start", error))?;
    let inode = identity(&lock.metadata().map_err(|error| cannot("read its lock", error))?);
    local.block_on(async {
        let socket = Socket::bind(home.path()).map_err(|error| cannot("open its socket", error))?;
        let (stop_listening, stopped) = oneshot::channel();
        let door = SocketDoor::new(home.clone(), to_core.clone(), core.secrets())
            .map_err(|error| cannot("start", error))?;
        let listening = tokio::spawn(listen(door, inode, socket, stopped));
        yield_now().await;
        ready();
        run_core(home, &mut core, inbox, &to_core, (&driver, &mut doors, &workers), is_service)
            .await;
        // First, or a client would use up its tries on this node while HTTP requests end.
        drop(stop_listening);
        doors.close().await;
        let ((), listened, ()) =
            tokio::join!(driver.stop(), listening, tokio::time::sleep(FAREWELL));
        listened.best_effort();
        Ok::<_, OpError>(())
    })?;
    let ended = if core.must_restart() { Ended::ForRestart } else { Ended::Stopped };
    let closed = core.close().map(|()| ended);
    drop(doors);
    remote.shutdown_background();
    // The lock goes with the process, so that whoever waits for it knows the node has exited.
    std::mem::forget(lock);
    closed
}

fn host(home: &Home, network: NetworkMode, language: Language, blobs: Blobs) -> Result<Host> {
    let device_name = match env::var("MALOTE_DEVICE").ok().filter(|name| !name.trim().is_empty()) {
        Some(name) => input::clean_name(&name, "MALOTE_DEVICE", MAX_NAME)?,
        None => gethostname::gethostname().to_string_lossy().chars().take(MAX_NAME).collect(),
    };
    let folder = home.path().to_owned();
    let started = Instant::now();
    Ok(Host {
        pid: std::process::id(),
        network,
        device_name,
        language,
        blobs,
        folder: Some(home.path().to_owned()),
        stopwatch: Box::new(move || started.elapsed()),
        // The kernel's, which unlike a seeded one differs between clones of a running machine.
        rng: Box::new(UnwrapErr(SysRng)),
        scratch: Box::new(move || match tempfile::tempfile_in(&folder) {
            Ok(file) => Ok(Box::new(file) as Box<dyn Storage>),
            Err(source) => Err(malote_store::Error::File { path: folder.clone(), source }.into()),
        }),
        may_return: Arc::new(move |session| {
            started.elapsed() < RETURN_PATIENCE && process::is_running(session.pid)
        }),
    })
}

/// Accepts clients, and asks the core to stop on a signal or when the data folder is gone.
async fn listen(
    door: SocketDoor,
    lock_inode: u64,
    mut socket: Socket,
    mut stopped: oneshot::Receiver<()>,
) {
    let SocketDoor { home, core, .. } = &door;
    if let Ok(mut stops) = Stops::listen() {
        let core = core.clone();
        tokio::spawn(async move {
            stops.next().await;
            core.send(CoreMessage::Stop).is_ok()
        });
    }
    let mut watch = tokio::time::interval(WATCH_INTERVAL);
    watch.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            accepted = socket.accept() => match accepted {
                Ok(stream) => drop(tokio::spawn(socket::serve(stream, door.clone()))),
                Err(error) => {
                    tracing::warn!(%error, "a client could not be accepted");
                    watch.tick().await;
                }
            },
            _ = watch.tick() => {
                let lock = fs::metadata(home.path().join(NODE_LOCK));
                if !lock.is_ok_and(|lock| identity(&lock) == lock_inode) {
                    core.send_if_open(CoreMessage::Stop);
                } else if !socket.is_reachable() && let Ok(bound) = Socket::bind(home.path()) {
                    socket = bound;
                }
            }
            _ = &mut stopped => return socket.remove(),
        }
    }
}

async fn run_core(
    home: &Home,
    core: &mut Core,
    mut inbox: mpsc::UnboundedReceiver<CoreMessage>,
    to_core: &mpsc::UnboundedSender<CoreMessage>,
    (driver, doors, workers): (&Driver, &mut Doors, &Workers),
    is_service: bool,
) {
    let mut responders = HashMap::new();
    let mut tokens = 0u64..;
    let mut wait = Duration::ZERO;
    let mut stopping = false;
    while !stopping {
        let mut inputs = Vec::new();
        let mut permits = Vec::new();
        let lay_down = Timestamp::now();
        let mut arrived = Vec::new();
        #[expect(clippy::let_underscore_must_use, reason = "a step is due either way")]
        let _ = timeout(wait, inbox.recv_many(&mut arrived, MOST_IN_STEP)).await;
        if Timestamp::now().0.abs_diff(lay_down.0) > ABSENCE.as_millis() as u64 {
            inputs.push(Input::Network(Event::Woke));
        }
        for message in arrived {
            match message {
                CoreMessage::Call(call, responder) => {
                    let token = tokens.next().unwrap_or_default();
                    responders.insert(token, responder);
                    inputs.push(Input::Call(Call { token, ..call }));
                }
                CoreMessage::Input(input) => inputs.push(input),
                CoreMessage::Network(QueuedEvent { event, permit }) => {
                    inputs.push(Input::Network(event));
                    permits.push(permit);
                }
                CoreMessage::Stop => {
                    let closed = doors.close();
                    let to_core = to_core.clone();
                    tokio::spawn(async move {
                        closed.await;
                        to_core.send(CoreMessage::Halt).is_ok()
                    });
                }
                CoreMessage::Halt => stopping = true,
            }
        }
        for output in core.step(Timestamp::now(), inputs) {
            match output {
                Output::Reply { token, reply } => responders
                    .remove(&token)
                    .into_iter()
                    .zip([reply])
                    .for_each(|(to, reply)| to.send(reply)),
                Output::Job(job) => {
                    let to_core = to_core.clone();
                    workers.run(move || to_core.send_if_open(CoreMessage::Input(job())));
                }
                Output::Network(effect) => driver.perform(effect),
                Output::Door(news) => doors.hear(news),
                Output::Links(folders) => {
                    if let Err(error) = home.note_links(&folders) {
                        tracing::warn!(%error, "the list of linked folders could not be written");
                    }
                }
            }
        }
        drop(permits);
        // The replies leave before any housekeeping.
        yield_now().await;
        core.tidy(Timestamp::now());
        let now = Timestamp::now();
        stopping |= core.must_restart() || (!is_service && core.is_unneeded(now));
        wait = core.next_wake(now).since(now).min(LONGEST_SLEEP);
    }
}
