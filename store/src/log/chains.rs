//! Causality in constant time.
//!
//! Each device splits a space's graph into *chains*: runs of one author's entries, each in the
//! past of the next. An author has one chain, unless it was copied or restored. Any causally
//! closed set of entries is then a length for each chain, a [`Clock`].
//!
//! Chains are numbered by arrival, so their numbers never leave the device.

use serde::{Deserialize, Serialize};

use crate::{DeviceId, EntryId, SpaceId};

/// An entry's chain, and how many entries come before it there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub chain: u32,
    pub index: u32,
}

/// A set of entries that includes the past of each.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Clock(Vec<u32>);

impl Clock {
    pub fn length(&self, chain: u32) -> u32 {
        self.0.get(chain as usize).copied().unwrap_or(0)
    }

    pub fn contains(&self, place: Place) -> bool {
        place.index < self.length(place.chain)
    }

    /// Adds an entry and those before it in its chain.
    pub fn include(&mut self, place: Place) {
        let chain = place.chain as usize;
        if self.0.len() <= chain {
            self.0.resize(chain + 1, 0);
        }
        self.0[chain] = self.0[chain].max(place.index + 1);
    }

    pub fn join(&mut self, other: &Self) {
        other.tips().for_each(|tip| self.include(tip));
    }

    /// For each chain, the indexes that are here and not in `other`.
    pub fn beyond(
        &self,
        other: &Self,
    ) -> impl Iterator<Item = (u32, std::ops::Range<u32>)> + use<> {
        let ranges =
            (0..).zip(&self.0).map(|(chain, &length)| (chain, other.length(chain)..length));
        ranges.filter(|(_, range)| !range.is_empty()).collect::<Vec<_>>().into_iter()
    }

    /// The last entry of each chain.
    pub fn tips(&self) -> impl Iterator<Item = Place> + use<> {
        self.beyond(&Self::default()).map(|(chain, range)| Place { chain, index: range.end - 1 })
    }

    pub fn count_beyond(&self, other: &Self) -> u64 {
        self.beyond(other).map(|(_, range)| range.len() as u64).sum()
    }

    pub fn covers(&self, other: &Self) -> bool {
        (0..).zip(&other.0).all(|(chain, &length)| length <= self.length(chain))
    }
}

/// What a device holds of one space.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Space {
    pub id: SpaceId,
    /// The entries that no other follows, sorted.
    pub heads: Vec<EntryId>,
    pub clock: Clock,
    /// The author of each chain.
    pub authors: Vec<DeviceId>,
}

impl Space {
    pub(crate) fn empty(id: SpaceId) -> Self {
        Self { id, heads: Vec::new(), clock: Clock::default(), authors: Vec::new() }
    }

    pub fn entries(&self) -> u64 {
        self.clock.0.iter().copied().map(u64::from).sum()
    }

    /// Puts an entry at the end of its author's first chain that lies wholly in its `past`.
    pub(crate) fn extend(
        &mut self,
        id: EntryId,
        author: DeviceId,
        parents: &[EntryId],
        past: &Clock,
    ) -> Place {
        let continues = |&(chain, &by): &(u32, &DeviceId)| {
            by == author && past.length(chain) == self.clock.length(chain)
        };
        let chain =
            (0..).zip(&self.authors).find(continues).map(|(chain, _)| chain).unwrap_or_else(|| {
                self.authors.push(author);
                self.authors.len() as u32 - 1
            });
        let place = Place { chain, index: self.clock.length(chain) };
        self.clock.include(place);
        self.heads.retain(|head| !parents.contains(head));
        self.heads.push(id);
        self.heads.sort();
        place
    }
}
