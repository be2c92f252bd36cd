//! The replication protocol, with no I/O.
//!
//! Feed events to [`Protocol::handle`], commit the store, then collect effects from
//! [`Protocol::poll`]. Nothing is said to a peer before the commit, so a peer is never told of
//! an entry that a crash could take back.

mod exchange;
mod greeting;
mod levelling;
mod message;
mod pairing;
mod peers;
mod search;
mod session;

use std::collections::{BTreeMap, BTreeSet};

use malote_store::{Authorship, DeviceId, Draft, Local, Result, SpaceId, Store, Table, Timestamp};
use rand::{Rng, RngExt, SeedableRng, rngs::ChaCha20Rng};

pub use levelling::{Levelled, Levelling};
use message::Checked;
pub use message::{Addresses, Message, Rejection};
pub use pairing::JoinError;
use pairing::Joining;
use peers::Dialling;
pub use peers::Peer;
use session::{Session, Verdict};

/// Has a row while sync is paused.
const PAUSED: Table<(), Local> = Table::new("sync.paused");
/// The UDP port of the last run, at which peers will look first.
const PORT: Table<u16, Local> = Table::new("sync.port");

/// One connection. Later ones have greater ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkId(pub u64);

#[derive(Debug)]
pub enum Event {
    /// The network is up, or this device's addresses have changed.
    Listening {
        port: u16,
        addresses: Addresses,
    },
    ListenFailed {
        cause: String,
    },
    DialFailed {
        peer: DeviceId,
        cause: String,
    },
    /// The transport has proved that the other end holds the key of `peer`.
    Opened {
        link: LinkId,
        peer: DeviceId,
        dialled: bool,
    },
    Received {
        link: LinkId,
        message: Message<Checked>,
    },
    /// `fault` is set if the peer's bytes were to blame.
    Closed {
        link: LinkId,
        fault: Option<String>,
    },
}

#[derive(Debug)]
pub enum Effect {
    Listen {
        port: Option<u16>,
    },
    StopListening,
    /// Replaces any dial to that peer which is under way.
    Dial {
        peer: DeviceId,
        addresses: Addresses,
    },
    Send {
        link: LinkId,
        message: Message,
    },
    /// After what was sent before.
    Close {
        link: LinkId,
    },
}

enum Link {
    Greeting { peer: DeviceId, dialled: bool },
    Open(Box<Session>),
}

impl Link {
    fn peer(&self) -> DeviceId {
        match self {
            Self::Greeting { peer, .. } => *peer,
            Self::Open(session) => session.peer,
        }
    }
}

enum Listening {
    No,
    Starting,
    At(Addresses),
    Failed { cause: String, retry: Timestamp },
}

pub struct Protocol {
    name: String,
    instance: u64,
    rng: ChaCha20Rng,
    listening: Listening,
    paused: bool,
    links: BTreeMap<LinkId, Link>,
    /// The other members of the circle.
    members: BTreeMap<DeviceId, Dialling>,
    /// Whether `members` and `tickets_until` must be read again.
    stale: bool,
    /// When the last ticket expires.
    tickets_until: Timestamp,
    joining: Option<Joining>,
    ping: u64,
    effects: Vec<Effect>,
}

impl Protocol {
    /// `name` is what this device calls itself when it joins or founds a circle.
    pub fn new(store: &Store, name: &str, rng: &mut impl Rng) -> Result<Self> {
        Ok(Self {
            name: name.to_owned(),
            instance: rng.random(),
            rng: ChaCha20Rng::from_rng(rng),
            listening: Listening::No,
            paused: store.view(SpaceId::DEVICE).get(PAUSED, ())?.is_some(),
            links: BTreeMap::new(),
            members: BTreeMap::new(),
            stale: true,
            tickets_until: Timestamp::default(),
            joining: None,
            ping: 0,
            effects: Vec::new(),
        })
    }

    pub fn handle(&mut self, store: &mut Store, now: Timestamp, event: Event) -> Result<()> {
        match event {
            Event::Listening { .. } | Event::ListenFailed { .. }
                if matches!(self.listening, Listening::No) => {}
            Event::Listening { port, addresses } => {
                self.listening = Listening::At(addresses);
                self.dial_all_now();
                self.tell_contacts(store, now, None)?;
                if store.view(SpaceId::DEVICE).get(PORT, ())? != Some(port) {
                    self.write_draft(store, now, |draft| {
                        draft.put_local(SpaceId::DEVICE, PORT, (), &port)
                    })?;
                }
            }
            Event::ListenFailed { cause } => {
                self.listening = Listening::Failed { cause, retry: now + peers::LONGEST_BACKOFF };
            }
            Event::DialFailed { peer, cause } => {
                self.dial_ended(peer, now, Some(format!("it cannot be reached: {cause}")))
            }
            Event::Opened { link, peer, dialled } => {
                self.opened(store, now, link, peer, dialled)?
            }
            Event::Received { link, message } => self.received(store, now, link, message)?,
            Event::Closed { link, fault } => self.forget(store, now, link, fault),
        }
        Ok(())
    }

    fn received(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        link: LinkId,
        message: Message<Checked>,
    ) -> Result<()> {
        match (self.links.get_mut(&link), message) {
            (None, _) => Ok(()),
            (Some(&mut Link::Greeting { peer, dialled }), message) => {
                self.greeted(store, now, link, peer, dialled, message)
            }
            (Some(Link::Open(session)), Message::Contacts(contacts)) => {
                let teller = session.peer;
                self.learn_contacts(store, now, teller, contacts)
            }
            (Some(Link::Open(session)), message) => {
                let (peer, mut out) = (session.peer, Vec::new());
                let verdict = session.handle(store, now, message, &mut out)?;
                self.effects.extend(out.into_iter().map(|message| Effect::Send { link, message }));
                match verdict {
                    Verdict::Fine => {}
                    Verdict::Fault(fault) => self.note_fault(peer, fault),
                    Verdict::Broken(fault) => self.close(store, now, link, Some(fault.to_owned())),
                }
                Ok(())
            }
        }
    }

    /// What to do now. `grown` is what the store's commit returned.
    pub fn poll(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        grown: &BTreeSet<SpaceId>,
    ) -> Result<Vec<Effect>> {
        if std::mem::take(&mut self.stale) || grown.contains(&SpaceId::CIRCLE) {
            self.read_members(store)?;
            self.tickets_until = pairing::tickets_until(store)?;
        }
        self.keep_listening(store, now)?;
        self.dial_due(store, now)?;
        for (&link, state) in &mut self.links {
            if let Link::Open(session) = state {
                let mut out = Vec::new();
                session.poll(store, now, grown, self.ping, &mut out)?;
                self.effects.extend(out.into_iter().map(|message| Effect::Send { link, message }));
            }
        }
        Ok(self.take_effects())
    }

    /// For when `poll` has failed and `reset` has run.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// When `poll` next has something to do, even if nothing happens.
    pub fn next_wake(&self, now: Timestamp) -> Option<Timestamp> {
        if !self.effects.is_empty() || self.sessions().any(|session| session.owes_ping(self.ping)) {
            return Some(now);
        }
        let own = match self.listening {
            Listening::Failed { retry, .. } => Some(retry),
            Listening::At(_) => self.next_dial(),
            Listening::No | Listening::Starting => None,
        };
        own.into_iter().chain(Some(self.tickets_until).filter(|&until| until > now)).min()
    }

    /// Starts afresh after the store lost writes that it had not committed: whatever was about
    /// to be said may have been about those.
    pub fn reset(&mut self, store: &mut Store, now: Timestamp) {
        self.effects.retain(|effect| !matches!(effect, Effect::Send { .. }));
        self.close_all(store, now);
        self.stale = true;
        if let Ok(paused) = store.view(SpaceId::DEVICE).get(PAUSED, ()) {
            self.paused = paused.is_some();
        }
    }

    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// A pause closes and refuses connections, and lasts across restarts.
    pub fn set_paused(&mut self, store: &mut Store, now: Timestamp, paused: bool) -> Result<()> {
        self.write_draft(store, now, |draft| match paused {
            true => draft.put_local(SpaceId::DEVICE, PAUSED, (), &()),
            false => draft.remove_local(SpaceId::DEVICE, PAUSED, ()),
        })?;
        self.paused = paused;
        if paused {
            self.effects
                .retain(|effect| !matches!(effect, Effect::Send { .. } | Effect::Dial { .. }));
            self.close_all(store, now);
        }
        self.dial_all_now();
        Ok(())
    }

    /// Whether the device has, or is about to have, anyone to talk to.
    pub fn needs_network(&self, now: Timestamp) -> bool {
        !self.members.is_empty() || now < self.tickets_until || self.joining.is_some()
    }

    /// This device's addresses, or why it has none; `None` while that is not known.
    pub fn addresses(&self) -> Option<Result<&Addresses, &str>> {
        match &self.listening {
            Listening::At(addresses) => Some(Ok(addresses)),
            Listening::Failed { cause, .. } => Some(Err(cause)),
            Listening::No | Listening::Starting => None,
        }
    }

    fn keep_listening(&mut self, store: &Store, now: Timestamp) -> Result<()> {
        let start = match self.listening {
            Listening::No => true,
            Listening::Failed { retry, .. } => peers::is_due(retry, now),
            Listening::Starting | Listening::At(_) => false,
        };
        if !self.needs_network(now) {
            if !matches!(std::mem::replace(&mut self.listening, Listening::No), Listening::No) {
                self.effects.push(Effect::StopListening);
            }
        } else if start {
            self.listening = Listening::Starting;
            self.effects.push(Effect::Listen { port: store.view(SpaceId::DEVICE).get(PORT, ())? });
        }
        Ok(())
    }

    fn sessions(&self) -> impl DoubleEndedIterator<Item = &Session> {
        self.links.values().filter_map(|link| match link {
            Link::Open(session) => Some(&**session),
            Link::Greeting { .. } => None,
        })
    }

    /// The newest connection to a peer. An older one may be to a process that has died.
    fn session_with(&self, peer: DeviceId) -> Option<&Session> {
        self.sessions().rfind(|session| session.peer == peer)
    }

    pub fn is_connected(&self, peer: DeviceId) -> bool {
        self.session_with(peer).is_some()
    }

    fn send(&mut self, link: LinkId, message: Message) {
        self.effects.push(Effect::Send { link, message });
    }

    fn close(&mut self, store: &mut Store, now: Timestamp, link: LinkId, fault: Option<String>) {
        self.effects.push(Effect::Close { link });
        self.forget(store, now, link, fault);
    }

    fn close_all(&mut self, store: &mut Store, now: Timestamp) {
        for link in self.links.keys().copied().collect::<Vec<_>>() {
            self.close(store, now, link, None);
        }
    }

    fn forget(&mut self, store: &mut Store, now: Timestamp, link: LinkId, fault: Option<String>) {
        if let Some(gone) = self.links.remove(&link) {
            if let Link::Open(session) = &gone {
                peers::note_seen(store, session.peer, session.last_heard);
            }
            self.dial_ended(gone.peer(), now, fault);
        }
    }

    fn write_draft(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        fill: impl FnOnce(&mut Draft),
    ) -> Result<()> {
        let mut draft = Draft::new(&mut self.rng);
        fill(&mut draft);
        let by = Authorship {
            space: SpaceId::CIRCLE,
            agent: "operator",
            kind: "pair",
            time: now,
            receipt: None,
        };
        store.write(draft, by).map(drop)
    }
}
