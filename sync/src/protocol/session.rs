//! A connection between two members, after their greetings.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use malote_store::{
    Access, BlobId, Clock, DeviceId, EntryId, Error, Refusal, Result, Role, SpaceId, Store, TextId,
    Timestamp, Verified,
};

use super::{
    Message,
    exchange::Exchange,
    message::{Checked, Greeting},
    texts::{self, TextHunt},
};

/// Batches that may be on their way at once, which bounds the memory of both ends.
const WINDOW: usize = 4;
const MOST_SPACES: usize = 10_000;
/// In one offer, and in all the reports that await their entries.
const MOST_HASHES: usize = 100_000;
const LONGEST_REASON: usize = 300;
/// How often a peer that awaits a pong is shown that this device is still at work.
const SIGN_OF_LIFE: Duration = Duration::from_secs(10);

/// What a message did, beyond what it changed in the store.
pub(super) enum Verdict {
    Fine,
    /// It brought missing texts, which other peers may lack too.
    Filled(SpaceId, Vec<TextId>),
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

    pub fetching: bool,
    pub lacks_blobs: BTreeSet<BlobId>,
    /// The peer's access and this device's. The connection ends if either changes.
    access: [Option<Access>; 2],
    exchanges: BTreeMap<SpaceId, Exchange>,
    /// The spaces in which there may be something to do.
    pending: BTreeSet<SpaceId>,
    texts: TextHunt,
    /// `Store::grants` when the peer was last told to ask again.
    grants: u64,
    in_flight: usize,
    /// How many `Heads` have come. Nothing is offered before the first.
    reports: u64,
    /// When `Heads` was last sent; none if it must be now.
    announced: Option<Timestamp>,
    pinged: u64,
    owed_pong: Option<u64>,
    /// The last pong, and how many `Heads` had come before it.
    pong: (u64, u64),
}

pub(super) fn clipped(reason: &str) -> String {
    reason.chars().take(LONGEST_REASON).collect()
}

fn access_of(store: &Store, peer: DeviceId) -> Result<[Option<Access>; 2]> {
    let view = store.view(SpaceId::CIRCLE);
    Ok([view.access(peer)?, view.access(store.device())?])
}

impl Session {
    pub fn new(
        store: &Store,
        peer: DeviceId,
        greeting: &Greeting,
        dialled: bool,
        now: Timestamp,
    ) -> Result<Self> {
        let spaces = store.view(SpaceId::DEVICE).spaces()?;
        Ok(Self {
            peer,
            instance: greeting.instance,
            dialled,
            clock_offset: greeting.time.0.wrapping_sub(now.0).cast_signed(),
            last_heard: now,

            fetching: false,
            lacks_blobs: BTreeSet::new(),
            access: access_of(store, peer)?,
            pending: spaces.iter().map(|space| space.id).collect(),
            exchanges: spaces
                .into_iter()
                .map(|space| (space.id, Exchange::opening_with(space.clock)))
                .collect(),
            texts: TextHunt::default(),
            grants: store.grants(),
            in_flight: 0,
            reports: 0,
            announced: None,
            pinged: 0,
            owed_pong: None,
            pong: (0, 0),
        })
    }

    pub fn is_current(&self, store: &Store) -> Result<bool> {
        Ok(self.access == access_of(store, self.peer)?)
    }

    /// Whether an entry that was refused from the peer has since come from another.
    pub fn is_unstuck(&self, store: &Store, grown: &BTreeSet<SpaceId>) -> Result<bool> {
        for &space in grown {
            if let Some(entry) =
                self.exchanges.get(&space).and_then(|exchange| exchange.stumbled_on)
                && store.view(space).past(entry)?.is_some()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether both devices may have a space. One that was left out can still hear of its return.
    pub fn shares(&self, space: SpaceId) -> bool {
        space == SpaceId::CIRCLE
            || self
                .access
                .iter()
                .all(|access| access.as_ref().is_some_and(|access| access.role_in(space).is_some()))
    }

    fn may_have_all_work(&self, store: &Store) -> Result<bool> {
        store.view(SpaceId::CIRCLE).may_have_all_work(self.peer)
    }

    fn carries(&self, store: &Store, space: SpaceId) -> Result<bool> {
        Ok(self.shares(space) && store.view(space).is_shared()?)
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
                for (space, heads) in spaces.into_iter().take(MOST_SPACES + 1) {
                    if self.shares(space) {
                        self.exchange(space).report(serial, heads);
                    }
                }
                if self.exchanges.values().map(Exchange::hashes_held).sum::<usize>() > MOST_HASHES {
                    return Ok(Verdict::Broken("it named too many entries that it does not send"));
                }
            }
            Message::Offer { entries, .. } if entries.len() > MOST_HASHES => {
                return Ok(Verdict::Broken("its offer is too long"));
            }
            Message::Offer { space, entries } => {
                let view = store.view(space);
                let carried = self.carries(store, space)?;
                let held = entries
                    .iter()
                    .map(|&entry| Ok(carried && view.past(entry)?.is_some()))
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
                        "an entry from it in {} was refused: {reason}",
                        named(space)
                    )));
                }
            }
            Message::Stored {} => self.in_flight = self.in_flight.saturating_sub(1),
            Message::Refused { space, reason } => {
                self.exchange(space).refused = true;
                return Ok(Verdict::Fault(format!(
                    "it refused an entry in {}: {}",
                    named(space),
                    clipped(&reason)
                )));
            }
            Message::WantTexts { space, texts } => {
                let view = self.carries(store, space)?.then(|| store.view(space));
                out.push(texts::answer(view, self.peer, &texts)?);
            }
            Message::Texts(texts) => {
                if let Some((space, filled)) = self.texts.take_answer(store, texts)? {
                    return Ok(Verdict::Filled(space, filled));
                }
            }
            Message::HasBlob(blob) => drop(self.lacks_blobs.remove(&blob)),
            Message::HasTexts(texts) => self.texts.ask_again(texts),
            Message::AskAgain {} => self.look_again(),
            Message::Ping(number) => {
                self.owed_pong = Some(number);
                self.announced = None;
                self.look_again();
            }
            Message::Pong(number) => self.pong = (number, self.reports),
            Message::Hello { .. }
            | Message::Welcome { .. }
            | Message::Rejected(_)
            | Message::Contacts(_) => {
                return Ok(Verdict::Broken("it greeted twice"));
            }
        }
        Ok(Verdict::Fine)
    }

    pub fn names_too_many_spaces(&self) -> bool {
        self.exchanges.len() > MOST_SPACES
    }

    /// The peer may have come by a text or a blob since it was asked.
    fn look_again(&mut self) {
        self.lacks_blobs.clear();
        self.texts.start_over();
    }

    /// Appends a batch up to its first bad entry, and returns what was wrong with that one.
    fn take_in(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        space: SpaceId,
        parcels: Vec<Checked>,
    ) -> Result<Option<String>> {
        let peer = self.peer;
        let shared = self.shares(space);
        let exchange = self.exchange(space);
        if exchange.refusing {
            return Ok(None);
        }
        let mut take = |verified: Verified| {
            let id = verified.id();
            let view = store.view(space);
            exchange.stumbled_on = Some(id);
            if !shared {
                return Err(Refusal::OutOfScope.into());
            }
            if verified.entry().device == peer
                && view.past(id)?.is_none()
                && !view.could_write_now(verified.entry())?
            {
                return Err(Refusal::RightLost.into());
            }
            store.receive(space, verified, now)?;
            exchange.stumbled_on = None;
            exchange.peer_holds(store.view(space), id)
        };
        match parcels.into_iter().try_for_each(|checked| take(checked?)) {
            Err(Error::Refused(refusal)) => {
                exchange.refusing = true;
                Ok(Some(refusal.to_string()))
            }
            taken => taken.map(|()| None),
        }
    }

    fn exchange(&mut self, space: SpaceId) -> &mut Exchange {
        self.pending.insert(space);
        self.exchanges.entry(space).or_default()
    }

    /// Says what there is to say of the spaces, once the store has committed.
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
            if self.carries(store, space)? {
                heads.extend(self.poll_space(store, now, space, out)?.map(|new| (space, new)));
            }
        }
        let keeps_waiting = self.owed_pong.is_some()
            && self.announced.is_some_and(|last| now.since(last) >= SIGN_OF_LIFE);
        if !heads.is_empty() || self.announced.is_none() || keeps_waiting {
            self.announced = Some(now);
            out.push(Message::Heads(heads));
        }
        // The peer may have heard of a share first, and asked for its work in vain.
        if std::mem::replace(&mut self.grants, store.grants()) != store.grants()
            && !self.may_have_all_work(store)?
        {
            out.push(Message::AskAgain {});
        }
        if self.pinged < ping {
            self.pinged = ping;
            self.look_again();
            out.push(Message::Ping(ping));
        }
        self.ask_for_text(store, out)
    }

    /// Returns the space's heads if the peer must be told of them.
    fn poll_space(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        space: SpaceId,
        out: &mut Vec<Message>,
    ) -> Result<Option<Vec<EntryId>>> {
        let me = store.device();
        let may_send =
            self.reports > 0 && (space == SpaceId::CIRCLE || self.circle_is_sent(store)?);
        let may_write = space == SpaceId::CIRCLE
            || self.access[1].as_ref().and_then(|access| access.role_in(space))
                >= Some(Role::Collaborator);
        let exchange = self.exchanges.entry(space).or_default();
        if exchange.settle(store.view(space))? {
            store.acknowledge(space, self.peer, &exchange.acknowledged);
        }
        let view = store.view(space);
        let mine = if may_write { view.held()? } else { exchange.without_own_entries(view, me)? };
        exchange.sendable = mine.clock.clone();
        while may_send
            && self.in_flight < WINDOW
            && let Some(mut message) = exchange.next(view, &mine, me, now)?
        {
            if let Message::Entries { parcels, .. } = &mut message {
                self.in_flight += 1;
                let may_have_all = view.may_have_all_work(self.peer)?;
                for parcel in parcels.iter_mut().filter(|_| !may_have_all) {
                    view.withhold_from(self.peer, parcel)?;
                }
            }
            out.push(message);
        }
        if !exchange.refused && !exchange.has_been_sent(&mine.clock) {
            self.pending.insert(space);
        }
        Ok(exchange.must_announce(&mine.heads).then_some(mine.heads))
    }

    fn ask_for_text(&mut self, store: &Store, out: &mut Vec<Message>) -> Result<()> {
        // While entries are coming, the erasure of a text that is missing may be among them.
        if self.texts.is_outdated(store) && self.reports > 0 && self.has_received(u64::MAX) {
            let mut carried = Vec::new();
            for &space in self.exchanges.keys() {
                carried.extend(self.carries(store, space)?.then_some(space));
            }
            self.texts.refill(store, &carried)?;
        }
        out.extend(self.texts.next_question());
        Ok(())
    }

    /// A pong waits for the texts and blobs that are coming, so the peer may then leave.
    pub fn take_pong(&mut self) -> Option<Message> {
        if self.is_busy() { None } else { self.owed_pong.take().map(Message::Pong) }
    }

    fn is_busy(&self) -> bool {
        self.fetching || self.texts.is_waiting()
    }

    fn circle_is_sent(&self, store: &Store) -> Result<bool> {
        let mine = store.view(SpaceId::CIRCLE).held()?;
        Ok(self
            .exchanges
            .get(&SpaceId::CIRCLE)
            .is_some_and(|circle| circle.has_been_sent(&mine.clock)))
    }

    fn has_received(&self, serial: u64) -> bool {
        let circle_refused =
            self.exchanges.get(&SpaceId::CIRCLE).is_some_and(|circle| circle.refusing);
        circle_refused || self.exchanges.values().all(|exchange| exchange.has_received(serial))
    }

    /// Whether the peer holds `target`, and this device all that the peer held at ping `ping`.
    pub fn is_level(&self, target: &BTreeMap<SpaceId, Clock>, ping: u64) -> bool {
        let (pong, serial) = self.pong;
        let circle_refused =
            self.exchanges.get(&SpaceId::CIRCLE).is_some_and(|circle| circle.refused);
        let delivered = |(&space, clock)| {
            !self.shares(space)
                || self.exchanges.get(&space).is_some_and(|exchange| exchange.has_delivered(clock))
        };
        pong >= ping
            && !self.is_busy()
            && self.has_received(serial)
            && (circle_refused || target.iter().all(delivered))
    }

    pub fn owes_ping(&self, ping: u64) -> bool {
        self.pinged < ping
    }

    pub fn has_refusals(&self) -> bool {
        self.exchanges.values().any(|exchange| exchange.refused || exchange.refusing)
    }
}

fn named(space: SpaceId) -> String {
    if space == SpaceId::CIRCLE { "the circle".to_owned() } else { format!("project {space:.8}") }
}
