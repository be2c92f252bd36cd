//! Calls and network events in, replies and effects out.
//!
//! Invariant: nothing leaves before the commit that makes it true. All that a step takes in
//! shares one commit; if that fails, every call of the step fails and nothing was written.

mod dispatch;
mod reply;
mod sessions;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::Duration,
};

use malote_store::{
    Authorship, DeviceKey, Draft, Local, SpaceId, Storage, Store, Table, Timestamp,
};
use malote_sync::{Effect, Event, NetworkMode, Protocol};
use rand::Rng;
use serde_json::Value;

use dispatch::Attended;
pub use reply::Reply;
pub(crate) use sessions::Sessions;

use crate::{
    Caller, OpError, SessionId,
    error::Result,
    features::{Features, tools::CutResults},
    operation::{Later, Poll, Waiting},
};

const DEVICE_NAME: Table<String, Local> = Table::new("device.name");
/// After this much quiet, derived rows are written; after the second, documents are closed.
const FLUSH_AFTER: Duration = Duration::from_secs(1);
const REST_AFTER: Duration = Duration::from_secs(60);
const RETRY_FLUSH_AFTER: Duration = Duration::from_secs(30);
const EXIT_AFTER: Duration = Duration::from_secs(30 * 60);

/// What a core is given of the world around it.
pub struct Host {
    pub pid: u32,
    pub network: NetworkMode,
    /// Used if the store has none yet.
    pub device_name: String,
    pub rng: Box<dyn Rng + Send>,
    /// Empty storage for a rebuild.
    pub scratch: Box<dyn Fn() -> Result<Box<dyn Storage>> + Send>,
    /// Whether a session of an earlier run may be about to connect again.
    pub may_return: Arc<dyn Fn(SessionId) -> bool + Send + Sync>,
}

pub struct Call {
    /// Comes back with the reply.
    pub token: u64,
    /// The same when a request is sent again, and different for any other.
    pub request: u128,
    pub caller: Arc<Caller>,
    pub operation: String,
    pub arguments: Value,
}

pub enum Input {
    Call(Call),
    Connected(SessionId),
    Disconnected(SessionId),
    Network(Event),
}

pub enum Output {
    Reply {
        token: u64,
        reply: Reply,
    },
    /// To be run on another thread. What it returns is the reply.
    Job {
        token: u64,
        job: Box<dyn FnOnce() -> Reply + Send>,
    },
    Network(Effect),
}

/// The parts of a core that operations act on.
pub(crate) struct Machine {
    pub store: Store,
    pub protocol: Protocol,
    pub host: Host,
    pub name: String,
    pub now: Timestamp,
    pub sessions: Sessions,
    pub cut_results: CutResults,
    attended: Option<Attended>,
}

/// Where a call's reply goes, and what goes with it.
struct Route {
    token: u64,
    over_mcp: bool,
    notes: Vec<String>,
}

struct Waiter {
    route: Route,
    poll: Waiting<Value>,
    until: Timestamp,
    /// Whether what it wrote has been committed.
    committed: bool,
}

pub struct Core {
    machine: Machine,
    /// Results that await the commit.
    uncommitted: Vec<(Route, Result<Later<Value>>)>,
    waiters: Vec<Waiter>,
    last_call: Timestamp,
    last_busy: Timestamp,
    flush_not_before: Timestamp,
}

impl Machine {
    /// Turns a panic into an error, and undoes all that was not committed.
    fn contain<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(|_| {
            self.store.distrust("an operation panicked");
            Err(OpError::internal("an operation panicked"))
        })
    }
}

impl Core {
    pub fn open(
        storage: Box<dyn Storage>,
        key: DeviceKey,
        mut host: Host,
        now: Timestamp,
    ) -> Result<Self> {
        let mut store = Store::open(storage, key, Arc::new(Features), &mut host.rng)?;
        if store.view(SpaceId::DEVICE).get(DEVICE_NAME, ())?.is_none() {
            let mut draft = Draft::new(&mut host.rng);
            draft.put_local(SpaceId::DEVICE, DEVICE_NAME, (), &host.device_name);
            store.write(
                draft,
                Authorship {
                    space: SpaceId::DEVICE,
                    agent: "",
                    kind: "",
                    time: now,
                    receipt: None,
                },
            )?;
            store.commit()?;
        }
        let name = store.view(SpaceId::DEVICE).require(DEVICE_NAME, ())?;
        let protocol = Protocol::new(&store, &name, &mut host.rng)?;
        let sessions = Sessions::new(host.may_return.clone());
        let machine = Machine {
            store,
            protocol,
            host,
            name,
            now,
            sessions,
            cut_results: CutResults::default(),
            attended: None,
        };
        Ok(Self {
            machine,
            uncommitted: Vec::new(),
            waiters: Vec::new(),
            last_call: now,
            last_busy: now,
            flush_not_before: now,
        })
    }

    pub fn store(&self) -> &Store {
        &self.machine.store
    }

    /// Call it with no inputs at the start, and at `next_wake`.
    pub fn step(&mut self, now: Timestamp, inputs: Vec<Input>) -> Vec<Output> {
        let mut outputs = Vec::new();
        self.machine.now = now;
        if self.machine.store.is_faulty() {
            // It fails by definition, and tries to open the store again.
            let _ = self.machine.store.commit();
        }
        inputs.into_iter().for_each(|input| self.take(input));
        self.commit(&mut outputs);
        if self.poll_waiters() {
            self.commit(&mut outputs);
        }
        outputs
    }

    fn take(&mut self, input: Input) {
        let machine = &mut self.machine;
        match input {
            Input::Call(call) => {
                (self.last_call, self.last_busy) = (machine.now, machine.now);
                let mut route = Route {
                    token: call.token,
                    over_mcp: call.caller.mcp.is_some(),
                    notes: Vec::new(),
                };
                let outcome = machine.contain(|machine| machine.dispatch(call, &mut route.notes));
                match outcome {
                    Ok(Later::Wait(poll)) => self.waiters.push(Waiter {
                        route,
                        poll,
                        until: machine.now,
                        committed: false,
                    }),
                    outcome => self.uncommitted.push((route, outcome)),
                }
            }
            Input::Connected(session) => machine.sessions.connected(session),
            Input::Disconnected(session) => machine.sessions.disconnected(session),
            Input::Network(event) => {
                machine.attended = None;
                if let Err(error) = machine.contain(|machine| {
                    Ok(machine.protocol.handle(&mut machine.store, machine.now, event)?)
                }) {
                    machine.store.distrust(&error.message);
                }
            }
        }
    }

    fn commit(&mut self, outputs: &mut Vec<Output>) {
        let machine = &mut self.machine;
        let committed = machine.store.commit().map_err(OpError::from);
        if let Err(error) = &committed {
            tracing::warn!(%error, "a commit failed");
            machine.attended = None;
            machine.protocol.reset(&mut machine.store, machine.now);
            let failed = self
                .waiters
                .extract_if(.., |waiter| !waiter.committed)
                .map(|waiter| (waiter.route, Err(error.clone())));
            self.uncommitted.extend(failed);
        }
        self.waiters.iter_mut().for_each(|waiter| waiter.committed = true);

        for (mut route, outcome) in self.uncommitted.drain(..) {
            let token = route.token;
            let result = match (&committed, outcome) {
                (Err(error), _) => {
                    route.notes.clear();
                    Err(error.clone())
                }
                (_, Ok(Later::Job(job))) => {
                    outputs.push(Output::Job {
                        token,
                        job: Box::new(move || Reply { result: job(), notes: route.notes }),
                    });
                    continue;
                }
                (_, Ok(Later::Now(value))) => Ok(value),
                (_, Ok(Later::Wait(_))) => Err(OpError::internal("a wait was taken for a result")),
                (_, Err(error)) => Err(error),
            };
            let reply = Reply { result, notes: route.notes };
            outputs.push(Output::Reply {
                token,
                reply: if route.over_mcp { machine.fit(reply) } else { reply },
            });
        }

        let grown = committed.unwrap_or_default();
        if !grown.is_empty() {
            self.last_busy = machine.now;
        }
        match machine.contain(|machine| {
            Ok(machine.protocol.poll(&mut machine.store, machine.now, &grown)?)
        }) {
            Ok(effects) => outputs.extend(effects.into_iter().map(Output::Network)),
            Err(error) => {
                tracing::warn!(%error, "sync failed");
                machine.protocol.reset(&mut machine.store, machine.now);
                outputs.extend(machine.protocol.take_effects().into_iter().map(Output::Network));
            }
        }
    }

    /// Returns whether there were any, as they may have written.
    fn poll_waiters(&mut self) -> bool {
        let any = !self.waiters.is_empty();
        for mut waiter in std::mem::take(&mut self.waiters) {
            match self.machine.contain(&mut waiter.poll) {
                Ok(Poll::Until(until)) => self.waiters.push(Waiter { until, ..waiter }),
                Ok(Poll::Ready(value)) => {
                    self.uncommitted.push((waiter.route, Ok(Later::Now(value))))
                }
                Err(error) => self.uncommitted.push((waiter.route, Err(error))),
            }
        }
        any
    }

    /// Housekeeping, for when a step's outputs have gone out.
    pub fn tidy(&mut self, now: Timestamp) {
        let Machine { store, protocol, .. } = &mut self.machine;
        let quiet = now.since(self.last_busy);
        let tidied = match () {
            () if now < self.flush_not_before
                && self.flush_not_before.since(now) <= RETRY_FLUSH_AFTER =>
            {
                Ok(())
            }
            () if quiet >= REST_AFTER && store.has_open_documents() => store.rest(),
            () if quiet >= FLUSH_AFTER || store.must_flush() => store.flush(),
            () => Ok(()),
        };
        if let Err(error) = tidied {
            tracing::warn!(%error, "derived rows could not be written");
            protocol.reset(store, now);
            self.flush_not_before = now + RETRY_FLUSH_AFTER;
        }
    }

    /// When `step` or `tidy` next has something to do, even with no input.
    pub fn next_wake(&self, now: Timestamp) -> Option<Timestamp> {
        let store = &self.machine.store;
        let flush = (!store.is_flushed()).then_some(self.last_busy + FLUSH_AFTER);
        let rest = store.has_open_documents().then_some(self.last_busy + REST_AFTER);
        let housekeeping =
            flush.into_iter().chain(rest).map(|time| time.max(self.flush_not_before));
        let network = self
            .machine
            .protocol
            .next_wake(now)
            .map(|time| if store.is_faulty() { now + FLUSH_AFTER } else { time });
        self.waiters.iter().map(|waiter| waiter.until).chain(housekeeping).chain(network).min()
    }

    /// Whether the node has no peers to serve, and has not been called for half an hour.
    pub fn is_unneeded(&self, now: Timestamp) -> bool {
        now.since(self.last_call) >= EXIT_AFTER
            && self.waiters.is_empty()
            && !self.machine.protocol.needs_network(now)
    }

    /// Saves what makes the next start quick.
    pub fn close(mut self) -> Result<()> {
        Ok(self.machine.store.rest()?)
    }
}
