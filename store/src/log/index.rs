//! Finding entries: by hash, by chain, in total order, by text and by request.

use std::{cmp::Reverse, collections::BinaryHeap};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Clock, Entry, Logged, Order, Parcel, Place, Receipt, Space, record};
use crate::{
    Cache, DeviceId, EntryId, Error, Prose, Refusal, Result, Row, Scan, SpaceId, Table, Text,
    TextId, Timestamp, View, rows::Rows,
};

/// In the device's space, by space.
const SPACES: Table<Space, Cache> = Table::new("spaces");
/// In the device's space, by request id: the log row that holds the receipt.
const REQUESTS: Table<u64, Cache> = Table::new("requests");
/// By entry id.
const ENTRIES: Table<Located, Cache> = Table::new("entries");
/// By place: the log row.
const CHAINS: Table<(u64, EntryId), Cache> = Table::new("chains");
/// By order: the log row.
const ORDERED: Table<u64, Cache> = Table::new("ordered");
/// By text id: the log row and its part.
const TEXTS: Table<(u64, u32), Cache> = Table::new("texts");
/// By device: what it last said that it holds.
const ACKNOWLEDGED: Table<Clock, Cache> = Table::new("acknowledged");

#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Packed", into = "Packed")]
pub(crate) struct Located {
    pub sequence: u64,
    pub order: Order,
    pub place: Place,
    /// The entry and its past.
    pub clock: Clock,
    pub born: Timestamp,
}

/// There is one for each entry, so field names would add up.
type Packed = (u64, Order, u32, Clock, Timestamp);

impl From<Packed> for Located {
    fn from((sequence, order, chain, clock, born): Packed) -> Self {
        let place = Place { chain, index: clock.length(chain).saturating_sub(1) };
        Self { sequence, order, place, clock, born }
    }
}

impl From<Located> for Packed {
    fn from(at: Located) -> Self {
        (at.sequence, at.order, at.place.chain, at.clock, at.born)
    }
}

fn changed(text: TextId) -> Error {
    Error::Damaged(format!("text {text:.8} does not have its hash"))
}

/// Indexes a logged entry whose parents are indexed.
pub(crate) fn index(
    rows: &mut Rows,
    sequence: u64,
    logged: &Logged,
    entry: &Entry,
) -> Result<Order> {
    let id = logged.entry.id();
    let view = rows.view(entry.space);
    let mut clock = Clock::default();
    let mut latest = entry.time;
    for &parent in &entry.parents {
        let parent = view.require(ENTRIES, parent)?;
        clock.join(&parent.clock);
        latest = latest.max(parent.order.0);
    }
    let mut space = view.held()?;
    let place = space.extend(id, entry.device, &entry.parents, &clock);
    clock.include(place);
    let order = Order(latest, entry.depth, id);

    rows.put(SpaceId::DEVICE, SPACES, space.id, &space);
    rows.put(space.id, ENTRIES, id, &Located { sequence, order, place, clock, born: logged.born });
    rows.put(space.id, CHAINS, (place.chain, place.index), &(sequence, id));
    rows.put(space.id, ORDERED, order, &sequence);
    for (part, &(text, _)) in (1..).zip(&entry.texts) {
        rows.put(space.id, TEXTS, text, &(sequence, part));
    }
    if let Some(receipt) = &logged.receipt {
        rows.put(SpaceId::DEVICE, REQUESTS, receipt.request, &sequence);
    }
    Ok(order)
}

/// The log rows of a space, in total order.
pub(crate) fn orders(view: View<'_>) -> Scan<'_, u64, Cache> {
    view.scan(ORDERED, ())
}

impl Rows {
    pub fn acknowledge(&mut self, space: SpaceId, peer: DeviceId, holds: &Clock) {
        self.put(space, ACKNOWLEDGED, peer, holds);
    }
}

impl View<'_> {
    /// Every space with an entry, the circle first.
    pub fn spaces(self) -> Result<Vec<Space>> {
        let all = self.of(SpaceId::DEVICE).scan(SPACES, ()).all()?;
        Ok(all.into_iter().filter(|space| self.sees(space.id)).collect())
    }

    /// What this device holds of the view's space.
    pub fn held(self) -> Result<Space> {
        Ok(self
            .of(SpaceId::DEVICE)
            .get(SPACES, self.space)?
            .filter(|_| self.sees(self.space))
            .unwrap_or_else(|| Space::empty(self.space)))
    }

    pub(crate) fn locate(self, entry: EntryId) -> Result<Option<Located>> {
        self.get(ENTRIES, entry)
    }

    pub fn order_of(self, entry: EntryId) -> Result<Order> {
        Ok(self.require(ENTRIES, entry)?.order)
    }

    /// The entry with its past, if it is held.
    pub fn past(self, entry: EntryId) -> Result<Option<Clock>> {
        Ok(self.locate(entry)?.map(|at| at.clock))
    }

    /// The entries with their pasts; or the first of them that is not held.
    pub fn past_of_all(self, entries: &[EntryId]) -> Result<Result<Clock, EntryId>> {
        let mut all = Clock::default();
        for &entry in entries {
            let Some(past) = self.past(entry)? else { return Ok(Err(entry)) };
            all.join(&past);
        }
        Ok(Ok(all))
    }

    /// The depth of an entry with these parents.
    pub(crate) fn depth_after(self, parents: &[EntryId]) -> Result<u64> {
        let mut deepest = 0;
        for &parent in parents {
            deepest =
                deepest.max(self.locate(parent)?.ok_or(Refusal::MissingParent(parent))?.order.1);
        }
        Ok(deepest + 1)
    }

    /// Whether the author of `later` held `earlier`, or they are one entry.
    pub fn saw(self, later: Order, earlier: Order) -> Result<bool> {
        Ok(earlier <= later
            && self.within(&self.require(ENTRIES, later.entry())?.clock, earlier)?)
    }

    pub fn within(self, clock: &Clock, entry: Order) -> Result<bool> {
        Ok(clock.contains(self.require(ENTRIES, entry.entry())?.place))
    }

    /// When an entry was written, by this device's clock.
    pub fn born(self, entry: Order) -> Result<Timestamp> {
        Ok(self.require(ENTRIES, entry.entry())?.born)
    }

    pub fn entry_at(self, place: Place) -> Result<EntryId> {
        Ok(self.require(CHAINS, (place.chain, place.index))?.1)
    }

    pub fn entry(self, id: EntryId) -> Result<Entry> {
        Logged::load(self.rows, self.require(ENTRIES, id)?.sequence)?.parse()
    }

    /// Entries in reverse total order, from beyond the key `before`.
    pub fn history(
        self,
        before: Option<&[u8]>,
    ) -> Result<impl Iterator<Item = Result<Row<(EntryId, Entry)>>>> {
        Ok(orders(self).backwards().after(before).rows()?.map(move |row| {
            let row = row?;
            let logged = Logged::load(self.rows, row.value)?;
            Ok(Row { key: row.key, value: (logged.entry.id(), logged.parse()?) })
        }))
    }

    /// The entries in `wanted` and not in `known`, each after its parents. A changed text is left
    /// out, since a peer would refuse its entry and all that follows.
    pub fn parcels(
        self,
        known: &Clock,
        wanted: &Clock,
        now: Timestamp,
    ) -> Result<impl Iterator<Item = Result<(Place, Parcel)>>> {
        let queued = move |chain: u32, index: u32, end: u32| -> Result<_> {
            Ok(Reverse((self.require(CHAINS, (chain, index))?.0, chain, index, end)))
        };
        let firsts =
            wanted.beyond(known).map(|(chain, range)| queued(chain, range.start, range.end));
        let mut queue = firsts.collect::<Result<BinaryHeap<_>>>()?;
        Ok(std::iter::from_fn(move || {
            let Reverse((sequence, chain, index, end)) = queue.pop()?;
            let mut load = || {
                if index + 1 < end {
                    queue.push(queued(chain, index + 1, end)?);
                }
                Ok((Place { chain, index }, self.sound_parcel(sequence, now)?.0))
            };
            Some(load())
        }))
    }

    /// Also returns a text that was left out, as it is not the one that the entry names.
    fn sound_parcel(self, sequence: u64, now: Timestamp) -> Result<(Parcel, Option<TextId>)> {
        let logged = Logged::load(self.rows, sequence)?;
        let mut texts = Logged::texts(self.rows, sequence)?;
        let mut changed = None;
        if !texts.is_empty() {
            let named = logged.parse()?.texts;
            texts.truncate(named.len());
            for (text, (id, _)) in texts.iter_mut().zip(named) {
                changed = text.take_if(|text| text.id() != id).map(|_| id).or(changed);
            }
        }
        let age = now.0.saturating_sub(logged.born.0);
        Ok((Parcel { entry: logged.entry, texts, age }, changed))
    }

    pub(crate) fn parcel(self, sequence: u64, now: Timestamp) -> Result<Parcel> {
        match self.sound_parcel(sequence, now)? {
            (_, Some(text)) => Err(changed(text)),
            (parcel, None) => Ok(parcel),
        }
    }

    /// A text, unless it is absent or is not a `T`.
    pub fn read<T: DeserializeOwned>(self, prose: Prose<T>) -> Result<Option<T>> {
        Ok(self.text(prose.id)?.and_then(|text| text.value()))
    }

    pub fn text(self, id: TextId) -> Result<Option<Text>> {
        match self.stored_text(id)? {
            Some(text) if text.id() != id => Err(changed(id)),
            text => Ok(text),
        }
    }

    /// For a peer, to whom one that was changed is one that is absent.
    pub fn text_if_sound(self, id: TextId) -> Result<Option<Text>> {
        Ok(self.stored_text(id)?.filter(|text| text.id() == id))
    }

    fn stored_text(self, id: TextId) -> Result<Option<Text>> {
        self.text_place(id)?
            .map_or(Ok(None), |(sequence, part)| record::text(self.rows, sequence, part))
    }

    pub(crate) fn text_place(self, id: TextId) -> Result<Option<(u64, u32)>> {
        self.get(TEXTS, id)
    }

    /// What a request wrote, if it was done before.
    pub fn receipt(self, request: u128) -> Result<Option<(SpaceId, EntryId, Receipt)>> {
        let Some(sequence) = self.of(SpaceId::DEVICE).get(REQUESTS, request)? else {
            return Ok(None);
        };
        let logged = Logged::load(self.rows, sequence)?;
        let space = logged.parse()?.space;
        let id = logged.entry.id();
        let receipt =
            logged.receipt.ok_or_else(|| Error::Damaged(format!("entry {id} lost its receipt")))?;
        Ok(Some((space, id, receipt)))
    }

    /// What `peer` has acknowledged. This device holds all that the peer held when it did.
    pub fn acknowledged(self, peer: DeviceId) -> Result<Clock> {
        Ok(self.get(ACKNOWLEDGED, peer)?.unwrap_or_default())
    }
}
