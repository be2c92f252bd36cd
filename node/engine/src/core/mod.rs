//! Calls and network events in, replies and effects out.
//!
//! Invariant: nothing leaves before the commit that makes it true. All that a step takes in
//! shares one commit; if that fails, every call of the step fails and nothing was written.

mod dispatch;
mod fitting;
mod upkeep;

use std::{
    collections::BTreeSet,
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use malote_api::{
    Caller, Code, OpError, Reply, Result, SessionId, audit::AuditedCall, devices::DoorState,
};
use malote_base::BestEffort;
use malote_records::projects;
use malote_services::{
    Later, Machine, Poll,
    access::Keyring,
    audit, backups,
    known_secrets::KnownSecrets,
    later::{Sequel, Waiting},
    machine::Host,
    recorder, revisions, search, trash,
};
use malote_store::{DeviceKey, SpaceId, Storage, Store, Timestamp};
use malote_sync::{Effect, Event};
use serde_json::Value;
use upkeep::Upkeep;

/// A node whose store will not open tries again this often, if the network needs it.
const REOPEN_AFTER: Duration = Duration::from_secs(1);
const EXIT_AFTER: Duration = Duration::from_secs(30 * 60);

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
    Finished(FinishedJob),
    Door(DoorState),
    /// The port that the dashboard listens on, or why there is none.
    Dashboard(Result<u16, String>),
}

/// What the HTTP doors hear, before any reply that it bears on.
#[derive(Clone)]
pub enum News {
    Keyring(Keyring),
    Grown(Growth),
}

/// The spaces that have new entries.
#[derive(Clone)]
pub struct Growth {
    pub all: BTreeSet<SpaceId>,
    /// Without those that never leave this device.
    pub shared: BTreeSet<SpaceId>,
}

/// What a job came to.
pub struct FinishedJob {
    route: Box<ReplyRoute>,
    sequel: Result<Sequel<Value>>,
}

pub enum Output {
    Reply {
        token: u64,
        reply: Reply,
    },
    /// To be run on another thread. What it returns goes into a later step.
    Job(Box<dyn FnOnce() -> Input + Send>),
    Network(Effect),
    /// The linked folders, each with whether all of its trail is recorded: at the start, and before
    /// the reply to a call that changes them.
    Links(Vec<(PathBuf, bool)>),
    Door(News),
}

/// Where a call's reply goes, and what goes with it.
#[derive(Default)]
struct ReplyRoute {
    /// None for what the node does of its own accord.
    token: Option<u64>,
    over_mcp: bool,
    notes: Vec<String>,
    /// Its row in the audit trail, and when it began.
    audited: Option<(AuditedCall, Duration)>,
}

struct Waiter {
    route: ReplyRoute,
    poll: Waiting<Value>,
    until: Timestamp,
    /// Whether what it wrote has been committed.
    committed: bool,
}

pub struct Core {
    machine: Machine,
    /// Results that await the commit.
    uncommitted: Vec<(ReplyRoute, Result<Later<Value>>)>,
    waiters: Vec<Waiter>,
    last_call: Timestamp,
    upkeep: Upkeep,
}

/// Puts what this step has done in the audit log, so that both share a commit.
fn audit_step(
    machine: &mut Machine,
    outcomes: &[(ReplyRoute, Result<Later<Value>>)],
) -> Result<()> {
    for (route, outcome) in outcomes {
        match (&route.audited, outcome) {
            (Some((call, _)), Ok(Later::Now(value))) => audit::note_call(machine, call, Ok(value))?,
            (Some((call, _)), Err(error)) => audit::note_call(machine, call, Err(error))?,
            _ => {}
        }
    }
    machine.store.grown().into_iter().try_for_each(|space| match space {
        SpaceId::CIRCLE => audit::note_circle(machine),
        space => audit::note_erasures(machine, space),
    })
}

impl Core {
    pub fn open(
        storage: Box<dyn Storage>,
        key: DeviceKey,
        host: Host,
        now: Timestamp,
    ) -> Result<Self> {
        let machine = Machine::open(storage, key, host, now)?;
        Ok(Self {
            machine,
            uncommitted: Vec::new(),
            waiters: Vec::new(),
            last_call: now,
            upkeep: Upkeep::default(),
        })
    }

    pub fn store(&self) -> &Store {
        &self.machine.store
    }

    pub fn secrets(&self) -> KnownSecrets {
        self.machine.secrets.clone()
    }

    /// Call it with no inputs at the start, and at `next_wake`.
    pub fn step(&mut self, now: Timestamp, inputs: Vec<Input>) -> Vec<Output> {
        let mut outputs = Vec::new();
        self.machine.now = now;
        if self.machine.store.is_faulty() {
            // It fails by definition, and tries to open the store again.
            self.machine.store.commit().best_effort();
        }
        inputs.into_iter().for_each(|input| self.take(input));
        match self.machine.contain(|machine| {
            Ok(recorder::chores(machine)?
                .into_iter()
                .chain(search::chores(machine)?)
                .chain(backups::chores(machine)?))
        }) {
            Ok(chores) => {
                self.uncommitted.extend(chores.map(|chore| (ReplyRoute::default(), Ok(chore))))
            }
            Err(error) => tracing::warn!(%error, "a chore failed"),
        }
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
                self.last_call = machine.now;
                self.upkeep.last_busy = machine.now;
                let token = Some(call.token);
                let over_mcp = call.caller.mcp.is_some();
                let began = (machine.host.stopwatch)();
                let outcome = machine.contain(|machine| dispatch::dispatch(machine, call));
                let audited = machine.audit.current.take().map(|call| (call, began));
                self.hold(ReplyRoute { token, over_mcp, notes: Vec::new(), audited }, outcome);
            }
            Input::Door(state) => {
                if let Some(fault) =
                    state.fault.as_ref().filter(|_| machine.http_door.as_ref() != Some(&state))
                {
                    tracing::warn!(fault, "the HTTP door is shut");
                }
                machine.http_door = Some(state);
            }
            Input::Dashboard(bound) => machine.dashboard_port = Some(bound),
            Input::Connected(session) => machine.sessions.connected(session),
            Input::Disconnected(session) => machine.sessions.disconnected(session),
            Input::Finished(FinishedJob { route, sequel }) => {
                self.upkeep.jobs -= 1;
                self.upkeep.littered = true;
                let outcome = sequel.and_then(|sequel| machine.contain(sequel));
                self.hold(*route, outcome);
            }
            Input::Network(event) => {
                self.upkeep.littered |= matches!(event, Event::BlobEnded { .. });
                machine.attended = None;
                if let Err(error) = machine.contain(|machine| {
                    Ok(machine.protocol.handle(&mut machine.store, machine.now, event)?)
                }) {
                    machine.store.distrust(&error.message);
                }
            }
        }
    }

    /// Keeps what a call has come to until the commit.
    fn hold(&mut self, mut route: ReplyRoute, outcome: Result<Later<Value>>) {
        route.notes.append(&mut self.machine.notes);
        match outcome {
            Ok(Later::Wait(poll)) => {
                self.waiters.push(Waiter { route, poll, until: self.machine.now, committed: false })
            }
            outcome => self.uncommitted.push((route, outcome)),
        }
    }

    fn commit(&mut self, outputs: &mut Vec<Output>) {
        let machine = &mut self.machine;
        let noted = revisions::merge_forks(machine).and_then(|()| {
            machine
                .store
                .grown()
                .into_iter()
                .try_for_each(|space| trash::note_growth(machine, space))
        });
        let noted = noted.and_then(|()| audit_step(machine, &self.uncommitted));
        if let Err(error) = noted {
            machine.store.distrust(&error.message);
        }
        let committed = machine.store.commit().map_err(OpError::from);
        if let Err(error) = &committed {
            tracing::warn!(%error, "a commit failed");
            machine.attended = None;
            machine.recorder.start_over(machine.now);
            machine.protocol.reset(&mut machine.store, machine.now);
            let failed = self
                .waiters
                .extract_if(.., |waiter| !waiter.committed)
                .map(|waiter| (waiter.route, Err(error.clone())));
            self.uncommitted.extend(failed);
        }
        self.waiters.iter_mut().for_each(|waiter| waiter.committed = true);
        if machine.links_changed
            && let Ok(folders) = projects::linked_folders(machine.store.view(SpaceId::DEVICE))
        {
            machine.links_changed = false;
            outputs.push(Output::Links(folders));
        }

        if machine.credentials_changed
            && let Ok(keyring) = Keyring::of(machine)
            && !machine.store.is_faulty()
        {
            machine.credentials_changed = false;
            outputs.push(Output::Door(News::Keyring(keyring)));
        }
        let grown = committed.as_ref().ok().filter(|grown| !grown.is_empty());
        if let Some(all) = grown.cloned() {
            let view = machine.store.view(SpaceId::DEVICE).shared_only();
            let shared = all.iter().copied().filter(|&space| view.sees(space)).collect();
            outputs.push(Output::Door(News::Grown(Growth { all, shared })));
        }

        for (mut route, outcome) in self.uncommitted.drain(..) {
            let result = match (&committed, outcome) {
                (Err(error), _) => {
                    route.notes.clear();
                    Err(error.clone())
                }
                (_, Ok(Later::Job(job))) => {
                    let run = || {
                        catch_unwind(AssertUnwindSafe(job))
                            .unwrap_or_else(|_| Err(OpError::internal("a job panicked")))
                    };
                    self.upkeep.jobs += 1;
                    outputs.push(Output::Job(Box::new(move || {
                        Input::Finished(FinishedJob { route: route.into(), sequel: run() })
                    })));
                    continue;
                }
                (_, Ok(Later::Now(value))) => Ok(value),
                (_, Ok(Later::Wait(_))) => Err(OpError::internal("a wait was taken for a result")),
                // A job that was reading when the damage was met finds the database closed.
                (_, Err(error)) if error.code == Code::StorageError => {
                    Err(machine.store.check_readable().err().map_or(error, Into::into))
                }
                (_, Err(error)) => Err(error),
            };
            let Some(token) = route.token else { continue };
            if let Some((call, began)) = route.audited {
                machine.audit.end(call, (machine.host.stopwatch)().saturating_sub(began), &result);
            }
            let reply = Reply { result, notes: route.notes };
            outputs.push(Output::Reply {
                token,
                reply: if route.over_mcp { fitting::fit_for_mcp(machine, reply) } else { reply },
            });
        }

        let grown = committed.unwrap_or_default();
        if grown.contains(&SpaceId::CIRCLE)
            && let Err(error) = machine.contain(backups::sign_inherited)
        {
            tracing::warn!(%error, "the entries of a restored backup could not be signed anew");
        }
        if !grown.is_empty() {
            self.upkeep.last_busy = machine.now;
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
            let mut polled = self.machine.contain(&mut waiter.poll);
            while let Ok(Poll::Then(Later::Wait(next))) = polled {
                waiter.poll = next;
                polled = self.machine.contain(&mut waiter.poll);
            }
            waiter.route.notes.append(&mut self.machine.notes);
            match polled {
                Ok(Poll::Until(until)) => self.waiters.push(Waiter { until, ..waiter }),
                Ok(Poll::Ready(value)) => {
                    self.uncommitted.push((waiter.route, Ok(Later::Now(value))))
                }
                Ok(Poll::Then(later)) => self.uncommitted.push((waiter.route, Ok(later))),
                Err(error) => self.uncommitted.push((waiter.route, Err(error))),
            }
        }
        any
    }

    /// Housekeeping, for when a step's outputs have gone out.
    pub fn tidy(&mut self, now: Timestamp) {
        self.machine.now = now;
        self.upkeep.run(&mut self.machine);
    }

    /// When `step` or `tidy` next has something to do, even with no input.
    pub fn next_wake(&self, now: Timestamp) -> Timestamp {
        // A chore that meets an unreadable page stays due.
        if self.machine.store.check_readable().is_err() {
            return now + REOPEN_AFTER;
        }
        let network = self
            .machine
            .protocol
            .next_wake(now)
            .map(|time| if self.machine.store.is_faulty() { now + REOPEN_AFTER } else { time });
        self.waiters
            .iter()
            .map(|waiter| waiter.until)
            .chain(network)
            .chain(self.machine.recorder.next_look())
            .chain(self.machine.indexer.next_look())
            .chain(self.machine.meaning.next_look())
            .chain(self.machine.backups.next_look())
            .chain(self.machine.merges.next_look())
            .fold(self.upkeep.next_wake(&self.machine), Timestamp::min)
    }

    /// Whether the node has no peers, HTTP door or schedule to serve, and has not been called for
    /// half an hour.
    pub fn is_unneeded(&self, now: Timestamp) -> bool {
        now.since(self.last_call) >= EXIT_AFTER
            && self.waiters.is_empty()
            && self.upkeep.jobs == 0
            && self.machine.http_door.is_none()
            && !self.machine.backups.is_scheduled()
            && !self.machine.protocol.needs_network(now)
    }

    /// Whether a restore waits for the node's next start.
    pub fn must_restart(&self) -> bool {
        self.machine.backups.must_restart.is_some()
    }

    /// Removes erased bytes, and saves what makes the next start quick.
    pub fn close(mut self) -> Result<()> {
        let index_closed = self.machine.close_index();
        self.machine.store.check_readable()?;
        audit::write(&mut self.machine)?;
        self.machine.store.rest()?;
        // Whatever a job was adding, its caller will ask for again.
        self.upkeep.jobs = 0;
        self.upkeep.clean(&mut self.machine).and(index_closed)
    }
}
