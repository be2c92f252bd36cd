//! Waiting until this device and those it can reach hold the same entries.

use std::{collections::BTreeMap, time::Duration};

use malote_store::{Clock, DeviceId, Result, SpaceId, Store, Timestamp};

use super::Protocol;

/// How long a peer has to answer, once another has.
const GRACE: Duration = Duration::from_secs(3);
/// How long the first peer has to answer.
const PATIENCE: Duration = Duration::from_secs(10);
/// How long a peer that has answered may then say nothing.
const STALL: Duration = Duration::from_secs(60);

/// A wait in progress. Each round asks that peers hold what this device held when the round
/// began, so steady writing cannot prolong it. The second passes on what the first brought.
pub struct Levelling {
    peers: Vec<DeviceId>,
    started: Timestamp,
    target: BTreeMap<SpaceId, Clock>,
    ping: u64,
    last_round: bool,
}

#[derive(Debug, Default)]
pub struct Levelled {
    pub level: Vec<DeviceId>,
    /// Reached, but entries were refused. `Protocol::peers` has the cause.
    pub refused: Vec<DeviceId>,
    pub unreachable: Vec<DeviceId>,
}

impl Levelling {
    /// When the outcome may next change with no event.
    pub fn next_wake(&self, now: Timestamp) -> Timestamp {
        [self.started + GRACE, self.started + PATIENCE]
            .into_iter()
            .find(|&at| at > now)
            .unwrap_or(now + GRACE)
    }
}

impl Protocol {
    /// Dials at once, and begins a wait for one peer or for all.
    pub fn level(
        &mut self,
        store: &Store,
        now: Timestamp,
        only: Option<DeviceId>,
    ) -> Result<Levelling> {
        if only.is_none() {
            self.dial_all_now();
        }
        let mut peers: Vec<_> =
            self.peers(store, now)?.iter().map(|peer| peer.member.device).collect();
        peers.retain(|&peer| only.is_none_or(|only| only == peer));
        Ok(Levelling {
            peers,
            started: now,
            target: self.begin_round(store)?,
            ping: self.ping,
            last_round: false,
        })
    }

    fn begin_round(&mut self, store: &Store) -> Result<BTreeMap<SpaceId, Clock>> {
        self.ping += 1;
        let mut target = BTreeMap::new();
        for space in store.view(SpaceId::DEVICE).spaces()? {
            if store.view(space.id).is_shared()? {
                target.insert(space.id, store.view(space.id).sendable(store.device())?);
            }
        }
        Ok(target)
    }

    pub fn levelled(
        &mut self,
        store: &Store,
        now: Timestamp,
        wait: &mut Levelling,
    ) -> Result<Option<Levelled>> {
        let mut outcome = Levelled::default();
        for &peer in &wait.peers {
            match self.session_with(peer) {
                Some(session) if session.is_level(&wait.target, wait.ping) => {
                    if session.has_refusals() { &mut outcome.refused } else { &mut outcome.level }
                        .push(peer);
                }
                Some(session)
                    if session.fetching
                        || (session.last_heard > wait.started
                            && now.since(session.last_heard) < STALL) =>
                {
                    return Ok(None);
                }
                // It was revoked by what this very wait brought in.
                None if store.view(SpaceId::CIRCLE).access(peer)?.is_none() => {}
                _ => outcome.unreachable.push(peer),
            }
        }
        let reached_none = outcome.level.is_empty() && outcome.refused.is_empty();
        let allowed = if reached_none { PATIENCE } else { GRACE };
        if !outcome.unreachable.is_empty()
            && !self.paused
            && (wait.started..wait.started + allowed).contains(&now)
        {
            return Ok(None);
        }
        if wait.last_round || reached_none {
            return Ok(Some(outcome));
        }
        wait.target = self.begin_round(store)?;
        wait.ping = self.ping;
        wait.last_round = true;
        // Those that answered the first round get their time for the second.
        wait.started = if outcome.unreachable.is_empty() { now } else { wait.started };
        Ok(None)
    }
}
