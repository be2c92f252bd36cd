//! Finding which of this device's entries a peer lacks.
//!
//! A peer holds a prefix of each chain, so the search narrows each chain's range of doubt by
//! offering a few hashes from it. The first offer steps back from the newest entry by doubling,
//! as git does, so the cost follows the difference and not the history.

use std::{collections::BTreeMap, ops::Range};

use malote_store::{Clock, Place};

/// A range this short is offered whole; a longer one is cut into this many parts.
const PARTS: u32 = 16;

pub(super) struct Search {
    /// What this device held when the search began.
    pub target: Clock,
    /// For each chain, the first index that the peer is known to lack.
    lacks_from: BTreeMap<u32, u32>,
    /// The entries of the offer that awaits its answer.
    pub offered: Vec<Place>,
}

impl Search {
    pub fn new(target: Clock) -> Self {
        Self { target, lacks_from: BTreeMap::new(), offered: Vec::new() }
    }

    /// Picks the next offer. An empty one means that the peer lacks all beyond `known`.
    pub fn next_offer(&mut self, known: &Clock) -> &[Place] {
        self.offered.clear();
        for (chain, unknown) in self.target.beyond(known) {
            let indexes = match self.lacks_from.get(&chain) {
                Some(&end) => evenly(unknown.start..end),
                None => doubling(unknown),
            };
            self.offered.extend(indexes.into_iter().map(|index| Place { chain, index }));
        }
        &self.offered
    }

    pub fn lacks(&mut self, place: Place) {
        let first = self.lacks_from.entry(place.chain).or_insert(place.index);
        *first = place.index.min(*first);
    }
}

fn evenly(range: Range<u32>) -> Vec<u32> {
    let step = (range.len() as u32).div_ceil(PARTS).max(1);
    range.step_by(step as usize).collect()
}

/// Includes the oldest, whose answer ends the search if the peer is simply behind.
fn doubling(range: Range<u32>) -> Vec<u32> {
    let back = (0..u32::BITS).map_while(|power| range.end.checked_sub(1 << power));
    back.take_while(|&index| index > range.start).chain([range.start]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chain_of(length: u32) -> Clock {
        let mut clock = Clock::default();
        if length > 0 {
            clock.include(Place { chain: 0, index: length - 1 });
        }
        clock
    }

    /// Returns the rounds and the hashes that it took to find that the peer holds `held`.
    fn search(mine: u32, held: u32) -> (usize, usize) {
        let mut search = Search::new(chain_of(mine));
        let mut known = Clock::default();
        let mut rounds = 0;
        let mut hashes = 0;
        while let offer @ [_, ..] = search.next_offer(&known).to_vec().as_slice() {
            rounds += 1;
            hashes += offer.len();
            for &place in offer {
                if place.index < held { known.include(place) } else { search.lacks(place) }
            }
        }
        assert_eq!(known.length(0), held);
        (rounds, hashes)
    }

    #[test]
    fn the_search_finds_the_exact_prefix() {
        for mine in 1..70 {
            for held in 0..=mine {
                assert!(search(mine, held).0 <= 3, "{held} of {mine}");
            }
        }
    }

    #[test]
    fn a_small_difference_costs_little_in_a_long_history() {
        assert_eq!(search(1_000_000, 0), (1, 21));
        assert_eq!(search(1_000_000, 999_990), (2, 28));
        assert!(search(1_000_000, 123_456).0 <= 6);
    }
}
