//! A connection between two members, after their greetings.

use std::collections::{BTreeMap, BTreeSet};

use malote_store::{Clock, DeviceId, Error, Result, SpaceId, Store, Timestamp};

use super::{Message, exchange::Exchange, message::Checked};

/// Batches that may be on their way at once, which bounds the memory of both ends.
const WINDOW: usize = 4;
const MOST_SPACES: usize = 10_000;
const MOST_HEADS: usize = 10_000;
const LONGEST_REASON: usize = 300;

/// What a message did, beyond what it changed in the store.
pub(super) enum Verdict {
    Fine,
    /// Worth showing to the person. The connection goes on.
    Fault(String),
    /// The peer broke the protocol.
    Broken(&'static str),
}

pub(super) struct Session {
    pub peer: DeviceId,
    pub instance: u64,
    pub dialled: bool,
    /// The peer's clock less this device's, in milliseconds.
    pub clock_offset: i64,
    pub last_heard: Timestamp,
    exchanges: BTreeMap<SpaceId, Exchange>,
    /// The spaces in which there may be something to do.
    pending: BTreeSet<SpaceId>,
    in_flight: usize,
    /// How many `Heads` have come. Nothing is offered before the first.
    reports: u64,
    announced: bool,
    pinged: u64,
    owed_pong: Option<u64>,
    /// The last pong, and how many `Heads` had come before it.
    pong: (u64, u64),
}

pub(super) fn clipped(reason: &str) -> String {
    reason.chars().take(LONGEST_REASON).collect()
}

impl Session {
    pub fn new(
        store: &Store,
        peer: DeviceId,
        instance: u64,
        dialled: bool,
        clock_offset: i64,
        now: Timestamp,
    ) -> Result<Self> {
        let spaces = store.view(SpaceId::DEVICE).spaces()?;
        Ok(Self {
            peer,
            instance,
            dialled,
            clock_offset,
            last_heard: now,
            pending: spaces.iter().map(|space| space.id).collect(),
            exchanges: spaces
                .into_iter()
                .map(|space| (space.id, Exchange::opening_with(space.clock)))
                .collect(),
            in_flight: 0,
            reports: 0,
            announced: false,
            pinged: 0,
            owed_pong: None,
            pong: (0, 0),
        })
    }

    pub fn handle(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        message: Message<Checked>,
        out: &mut Vec<Message>,
    ) -> Result<Verdict> {
        self.last_heard = now;
        match message {
            Message::Heads(spaces) => {
                self.reports += 1;
                let serial = self.reports;
                for (space, heads) in spaces {
                    if heads.len() > MOST_HEADS || self.exchanges.len() > MOST_SPACES {
                        return Ok(Verdict::Broken("it named too many spaces or heads"));
                    }
                    self.exchange(space).report(serial, heads);
                }
            }
            Message::Offer { space, entries } => {
                let view = store.view(space);
                let held = entries
                    .iter()
                    .map(|&entry| Ok(view.past(entry)?.is_some()))
                    .collect::<Result<_>>()?;
                out.push(Message::Holds { space, held });
            }
            Message::Holds { space, held } => {
                if !self.exchange(space).answered(store.view(space), &held)? {
                    return Ok(Verdict::Broken("it answered an offer that was not made"));
                }
            }
            Message::Entries { space, parcels } => {
                out.push(Message::Stored {});
                if let Some(reason) = self.take_in(store, now, space, parcels)? {
                    out.push(Message::Refused { space, reason: reason.clone() });
                    return Ok(Verdict::Fault(format!(
                        "an entry from it in {space:.8} was refused: {reason}"
                    )));
                }
            }
            Message::Stored {} => self.in_flight = self.in_flight.saturating_sub(1),
            Message::Refused { space, reason } => {
                self.exchange(space).refused = true;
                return Ok(Verdict::Fault(format!(
                    "it refused an entry in {space:.8}: {}",
                    clipped(&reason)
                )));
            }
            Message::Ping(number) => self.owed_pong = Some(number),
            Message::Pong(number) => self.pong = (number, self.reports),
            Message::Hello { .. }
            | Message::Welcome { .. }
            | Message::Rejected(_)
            | Message::Contacts(_) => {
                return Ok(Verdict::Broken("it greeted twice"));
            }
        }
        Ok(if self.exchanges.len() > MOST_SPACES {
            Verdict::Broken("it named too many spaces")
        } else {
            Verdict::Fine
        })
    }

    /// Appends a batch up to its first bad entry, and returns what was wrong with that one.
    fn take_in(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        space: SpaceId,
        parcels: Vec<Checked>,
    ) -> Result<Option<String>> {
        let exchange = self.exchange(space);
        if exchange.refusing {
            return Ok(None);
        }
        for checked in parcels {
            let received = checked.map_err(Error::from).and_then(|verified| {
                let id = verified.id();
                store.receive(space, verified, now).map(|()| id)
            });
            match received {
                Ok(id) => exchange.peer_holds(store.view(space), id)?,
                Err(Error::Refused(refusal)) => {
                    exchange.refusing = true;
                    return Ok(Some(refusal.to_string()));
                }
                Err(fault) => return Err(fault),
            }
        }
        Ok(None)
    }

    fn exchange(&mut self, space: SpaceId) -> &mut Exchange {
        self.pending.insert(space);
        self.exchanges.entry(space).or_default()
    }

    /// Says all that there is to say, once the store has committed.
    pub fn poll(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        grown: &BTreeSet<SpaceId>,
        ping: u64,
        out: &mut Vec<Message>,
    ) -> Result<()> {
        self.pending.extend(grown);
        let mut heads = Vec::new();
        // The circle sorts first, and so is sent before the entries that are judged by it.
        for space in std::mem::take(&mut self.pending) {
            if !store.view(space).is_shared()? {
                self.exchanges.remove(&space);
                continue;
            }
            let mine = store.view(space).held()?;
            let may_send =
                self.reports > 0 && (space == SpaceId::CIRCLE || self.circle_is_sent(store)?);
            let exchange = self.exchanges.entry(space).or_default();
            if exchange.settle(store.view(space))? {
                store.acknowledge(space, self.peer, &exchange.acknowledged);
            }
            while may_send
                && self.in_flight < WINDOW
                && let Some(message) =
                    exchange.next(store.view(space), &mine, store.device(), now)?
            {
                self.in_flight += usize::from(matches!(message, Message::Entries { .. }));
                out.push(message);
            }
            if !exchange.refused && !exchange.has_been_sent(&mine.clock) {
                self.pending.insert(space);
            }
            if exchange.must_announce(&mine.heads) {
                heads.push((space, mine.heads));
            }
        }
        if !heads.is_empty() || !self.announced {
            self.announced = true;
            out.push(Message::Heads(heads));
        }
        out.extend(self.owed_pong.take().map(Message::Pong));
        if self.pinged < ping {
            self.pinged = ping;
            out.push(Message::Ping(ping));
        }
        Ok(())
    }

    fn circle_is_sent(&self, store: &Store) -> Result<bool> {
        let mine = store.view(SpaceId::CIRCLE).held()?;
        Ok(self
            .exchanges
            .get(&SpaceId::CIRCLE)
            .is_some_and(|circle| circle.has_been_sent(&mine.clock)))
    }

    /// Whether the peer holds `target`, and this device all that the peer held at ping `ping`.
    pub fn is_level(&self, target: &BTreeMap<SpaceId, Clock>, ping: u64) -> bool {
        let (pong, serial) = self.pong;
        let delivered = |(space, clock)| {
            self.exchanges
                .get(space)
                .is_some_and(|exchange| exchange.refused || exchange.acknowledged.covers(clock))
        };
        pong >= ping
            && self.exchanges.values().all(|exchange| exchange.has_received(serial))
            && target.iter().all(delivered)
    }

    pub fn owes_ping(&self, ping: u64) -> bool {
        self.pinged < ping
    }

    pub fn has_refusals(&self) -> bool {
        self.exchanges.values().any(|exchange| exchange.refused || exchange.refusing)
    }
}
