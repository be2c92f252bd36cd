//! The replication protocol, with no I/O.
//!
//! Feed events to [`Protocol::handle`], commit the store, then collect effects from
//! [`Protocol::poll`]. Nothing is said to a peer before the commit, so a peer is never told of
//! an entry that a crash could take back.

mod exchange;
mod greeting;
mod levelling;
mod membership;
mod message;
mod pairing;
mod peers;
mod search;
mod session;
mod texts;
mod transfers;

use std::collections::{BTreeMap, BTreeSet};

use greeting::Handshake;
pub use levelling::{Levelled, Levelling};
use malote_store::{
    Authorship, BlobId, Blobs, DeviceId, Draft, Local, Result, SpaceId, Store, Table, Timestamp,
};
pub use membership::{Strangers, TurnedAway};
use message::Checked;
pub use message::{Addresses, Message, Rejection};
pub use pairing::JoinError;
use pairing::Joining;
use peers::Dialling;
pub use peers::Peer;
use rand::{Rng, RngExt, SeedableRng, rngs::ChaCha20Rng};
use session::{Session, Verdict};
use transfers::Transfers;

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
    Path {
        link: LinkId,
        relayed: bool,
    },
    /// To be answered by `ServeBlob`.
    BlobAsked {
        link: LinkId,
        blob: BlobId,
    },
    /// Once for each `FetchBlob`, whether or not the blob is now whole.
    BlobEnded {
        blob: BlobId,
        fault: Option<String>,
    },
    /// The machine has slept, or its clock has jumped.
    Woke,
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
    FetchBlob {
        link: LinkId,
        blob: BlobId,
        size: u64,
    },
    ServeBlob {
        link: LinkId,
        allowed: bool,
    },
    /// Look at the network's interfaces again.
    LookAround,
}

enum Link {
    Greeting(Handshake),
    Open(Box<Session>),
}

impl Link {
    fn peer(&self) -> DeviceId {
        match self {
            Self::Greeting(handshake) => handshake.peer,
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
    /// Whether each connection goes through a relay.
    relayed: BTreeMap<LinkId, bool>,
    /// The devices to dial: the other members, and any that must be told of a recovery.
    members: BTreeMap<DeviceId, Dialling>,
    /// How many entries the circle had when `members` was read.
    circle_entries: Option<u64>,
    in_circle: bool,
    strangers: Strangers,
    transfers: Transfers,
    /// Whether `tickets_until` must be read again.
    stale: bool,
    /// When the last ticket expires.
    tickets_until: Timestamp,
    joining: Option<Joining>,
    ping: u64,
    effects: Vec<Effect>,
}

impl Protocol {
    /// `name` is what this device calls itself when it joins or founds a circle.
    pub fn new(store: &Store, name: &str, blobs: Blobs, rng: &mut impl Rng) -> Result<Self> {
        Ok(Self {
            name: name.to_owned(),
            instance: rng.random(),
            rng: ChaCha20Rng::from_rng(rng),
            listening: Listening::No,
            paused: store.view(SpaceId::DEVICE).get(PAUSED, ())?.is_some(),
            links: BTreeMap::new(),
            relayed: BTreeMap::new(),
            members: BTreeMap::new(),
            circle_entries: None,
            in_circle: false,
            strangers: Strangers::default(),
            transfers: Transfers::new(blobs),
            stale: true,
            tickets_until: Timestamp::default(),
            joining: None,
            ping: 0,
            effects: Vec::new(),
        })
    }

    pub fn handle(&mut self, store: &mut Store, now: Timestamp, event: Event) -> Result<()> {
        // A blob's end is reported only once, so it must count even if the store is failing.
        if !matches!(event, Event::BlobEnded { .. }) {
            self.follow_circle(store, now)?;
        }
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
                self.opened(store, now, Handshake { link, peer, dialled })?
            }
            Event::Path { link, relayed } => {
                if self.links.contains_key(&link) {
                    self.relayed.insert(link, relayed);
                }
            }
            Event::BlobAsked { link, blob } => drop(self.transfers.asked.insert(link, blob)),
            Event::BlobEnded { blob, fault } => self.blob_ended(now, blob, fault),
            Event::Woke => {
                // Peers gave up on these connections long ago, and waiting to find that out is
                // slow.
                self.close_all(store, now);
                self.dial_all_now();
                self.effects.push(Effect::LookAround);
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
            (Some(&mut Link::Greeting(handshake)), message) => {
                self.greeted(store, now, handshake, message)
            }
            (Some(Link::Open(session)), Message::Contacts(contacts)) => {
                let teller = session.peer;
                self.learn_contacts(store, now, teller, contacts)
            }
            (Some(Link::Open(session)), message) => {
                let peer = session.peer;
                let mut out = Vec::new();
                let verdict = session.handle(store, now, message, &mut out)?;
                let verdict = if session.names_too_many_spaces() {
                    Verdict::Broken("it named too many spaces")
                } else {
                    verdict
                };
                self.effects.extend(out.into_iter().map(|message| Effect::Send { link, message }));
                match verdict {
                    Verdict::Fine => {}
                    Verdict::Filled(space, texts) => {
                        self.tell_sharers(space, &Message::HasTexts(texts))
                    }
                    Verdict::Fault(fault) => self.note_fault(peer, now, fault),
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
        self.follow_circle(store, now)?;
        self.restart_sessions(store, now, |session, store| session.is_unstuck(store, grown))?;
        if std::mem::take(&mut self.stale) {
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
        self.serve_blobs(store)?;
        self.fetch_blobs(store)?;
        for (&link, state) in &mut self.links {
            if let Link::Open(session) = state {
                self.effects
                    .extend(session.take_pong().map(|message| Effect::Send { link, message }));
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
        self.circle_entries = None;
        if let Ok(paused) = store.view(SpaceId::DEVICE).get(PAUSED, ()) {
            self.paused = paused.is_some();
        }
    }

    pub fn rename(&mut self, name: &str) {
        name.clone_into(&mut self.name);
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

    /// Whether the device is, or is about to be, in a circle. Even its last member listens, as a
    /// recovery may come.
    pub fn needs_network(&self, now: Timestamp) -> bool {
        self.in_circle || now < self.tickets_until || self.joining.is_some()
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
            Link::Greeting(_) => None,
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
            self.relayed.remove(&link);
            match (&gone, &fault) {
                (Link::Open(session), _) => {
                    peers::note_seen(store, session.peer, session.last_heard);
                    fault
                        .iter()
                        .for_each(|fault| self.note_fault(session.peer, now, fault.clone()));
                }
                (Link::Greeting(handshake), Some(fault))
                    if !handshake.dialled && !self.members.contains_key(&handshake.peer) =>
                {
                    self.turn_away(handshake.peer, now, fault.clone())
                }
                _ => {}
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
