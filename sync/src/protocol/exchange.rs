//! One space on one connection: what the peer holds, and what to send it next.

use std::collections::VecDeque;

use malote_store::{Clock, DeviceId, EntryId, Result, Space, Timestamp, View};

use super::{Message, search::Search};

const BATCH_ENTRIES: usize = 512;
const BATCH_BYTES: usize = 1 << 20;
/// Reports that name entries not yet here. Beyond this, a new one replaces the newest.
const MOST_REPORTS: usize = 32;

struct Report {
    /// Which of the connection's `Heads` messages brought it.
    serial: u64,
    heads: Vec<EntryId>,
}

#[derive(Default)]
pub(super) struct Exchange {
    /// What the peer holds or has been sent.
    known: Clock,
    /// What may be sent without asking.
    cleared: Clock,
    /// What this device held when the connection opened.
    before: Clock,
    search: Option<Search>,
    reports: VecDeque<Report>,
    announced: Vec<EntryId>,
    /// The peer's latest report that is wholly held here.
    pub acknowledged: Clock,
    /// This device takes no more of the space from the peer.
    pub refusing: bool,
    /// The entry that was refused. If it comes another way, what followed it can be taken.
    pub stumbled_on: Option<EntryId>,
    /// The peer takes no more of it from this device.
    pub refused: bool,
    /// The peer lacks entries of this device's that it may no longer send, and so gets nothing.
    withheld: bool,
    /// All that this device may give the peer. It shrinks if the right to write is lost.
    pub sendable: Clock,
}

impl Exchange {
    pub fn opening_with(before: Clock) -> Self {
        Self { before, ..Self::default() }
    }

    pub fn report(&mut self, serial: u64, heads: Vec<EntryId>) {
        let full = self.reports.len() >= MOST_REPORTS;
        match self.reports.back_mut() {
            Some(newest) if full => newest.heads = heads,
            _ => self.reports.push_back(Report { serial, heads }),
        }
    }

    /// Notes that the peer holds an entry, if this device does too.
    pub fn peer_holds(&mut self, view: View<'_>, entry: EntryId) -> Result<()> {
        self.known.join(&view.past(entry)?.unwrap_or_default());
        Ok(())
    }

    /// Takes in the peer's reports, and returns whether `acknowledged` moved.
    ///
    /// A report counts as an acknowledgement only once all that it names is held here. Whoever
    /// sees its claim acknowledged has thus seen every rival claim that the peer knew of.
    pub fn settle(&mut self, view: View<'_>) -> Result<bool> {
        let mut moved = false;
        while let Some(report) = self.reports.front()
            && let Ok(past) = view.past_of_all(&report.heads)?
        {
            self.known.join(&past);
            self.acknowledged = past;
            self.reports.pop_front();
            moved = true;
        }
        for head in self.reports.back().map(|report| report.heads.clone()).unwrap_or_default() {
            self.peer_holds(view, head)?;
        }
        Ok(moved)
    }

    /// Returns false if no offer of that length awaited an answer.
    pub fn answered(&mut self, view: View<'_>, held: &[bool]) -> Result<bool> {
        let Some(mut search) = self.search.take_if(|search| search.offered.len() == held.len())
        else {
            return Ok(false);
        };
        for (place, &held) in std::mem::take(&mut search.offered).into_iter().zip(held) {
            if held { self.peer_holds(view, view.entry_at(place)?)? } else { search.lacks(place) }
        }
        self.search = Some(search);
        Ok(true)
    }

    /// The space as a device that may not write shows it: without its own entries, but for those
    /// that others have taken.
    pub fn without_own_entries(&mut self, view: View<'_>, me: DeviceId) -> Result<Space> {
        let held = view.held()?;
        let mut clock = view.sendable(me)?;
        clock.join(&self.acknowledged);
        self.withheld =
            clock.beyond(&self.known).any(|(chain, _)| held.authors[chain as usize] == me);
        let heads = clock.tips().map(|tip| view.entry_at(tip)).collect::<Result<_>>()?;
        Ok(Space { heads, clock, ..held })
    }

    /// The next offer or batch for the peer, if there is one to send now.
    pub fn next(
        &mut self,
        view: View<'_>,
        mine: &Space,
        me: DeviceId,
        now: Timestamp,
    ) -> Result<Option<Message>> {
        if self.refused
            || self.withheld
            || self.search.as_ref().is_some_and(|search| !search.offered.is_empty())
        {
            return Ok(None);
        }
        if self.search.is_none() && self.known.covers(&self.cleared) {
            // What this device has just written, no peer can have.
            let fresh = |(chain, range): (u32, std::ops::Range<u32>)| {
                mine.authors[chain as usize] == me && range.start >= self.before.length(chain)
            };
            match mine.clock.beyond(&self.known).all(fresh) {
                true => self.cleared = mine.clock.clone(),
                false => self.search = Some(Search::new(mine.clock.clone())),
            }
        }
        if let Some(mut search) = self.search.take() {
            let offer = search.next_offer(&self.known).iter().map(|&place| view.entry_at(place));
            let entries = offer.collect::<Result<Vec<_>>>()?;
            if !entries.is_empty() {
                self.search = Some(search);
                return Ok(Some(Message::Offer { space: mine.id, entries }));
            }
            self.cleared = search.target;
        }
        if self.known.covers(&self.cleared) {
            // The search may have ended with nothing to send, behind entries that came since.
            return if self.known.covers(&mine.clock) {
                Ok(None)
            } else {
                self.next(view, mine, me, now)
            };
        }
        self.batch(view, now).map(Some)
    }

    fn batch(&mut self, view: View<'_>, now: Timestamp) -> Result<Message> {
        let mut parcels = Vec::new();
        let mut bytes = 0;
        for next in view.parcels(&self.known.clone(), &self.cleared, now)?.take(BATCH_ENTRIES) {
            let (place, parcel) = next?;
            bytes += parcel.size();
            parcels.push(parcel);
            self.known.include(place);
            if bytes >= BATCH_BYTES {
                break;
            }
        }
        Ok(Message::Entries { space: view.space(), parcels })
    }

    /// Whether the peer has yet to be told of these heads. It then counts as told.
    pub fn must_announce(&mut self, heads: &[EntryId]) -> bool {
        // The peer would wait for whatever is named to it.
        if self.withheld {
            return false;
        }
        let changed = self.announced != heads;
        heads.clone_into(&mut self.announced);
        changed
    }

    pub fn hashes_held(&self) -> usize {
        self.reports.iter().map(|report| report.heads.len() + 1).sum()
    }

    /// Whether the peer has acknowledged these entries, or will never get them from here.
    pub fn has_delivered(&self, entries: &Clock) -> bool {
        // Heads that name a refused entry never count as an acknowledgement.
        let held = if self.refusing { &self.known } else { &self.acknowledged };
        self.refused || self.withheld || held.covers(entries) || held.covers(&self.sendable)
    }

    pub fn has_been_sent(&self, mine: &Clock) -> bool {
        self.known.covers(mine)
    }

    /// Whether this device holds all that the peer reported up to that `Heads` message.
    pub fn has_received(&self, serial: u64) -> bool {
        self.refusing || self.reports.front().is_none_or(|report| report.serial > serial)
    }
}
