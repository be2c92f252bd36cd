//! Keeping connections in step with the circle, and remembering who was turned away.

use std::collections::VecDeque;

use malote_store::{DeviceId, Local, Order, Result, SpaceId, Store, Table, Timestamp};

use super::{Link, Protocol, Session};

/// By device: the recovery of this device's that it has been told of.
const TOLD: Table<Order, Local> = Table::new("sync.told");
const MOST_TURNED_AWAY: usize = 10;

/// A device that is no member, and tried to connect.
#[derive(Clone)]
pub struct TurnedAway {
    pub device: DeviceId,
    pub reason: String,
    pub at: Timestamp,
}

/// The latest few, and how many there have been.
#[derive(Default)]
pub struct Strangers {
    pub latest: VecDeque<TurnedAway>,
    pub attempts: u64,
}

impl Protocol {
    /// Acts on any change of the circle. It runs before each event, so that nothing is taken
    /// from a device, or said to it, after its revocation has come in.
    pub(super) fn follow_circle(&mut self, store: &mut Store, now: Timestamp) -> Result<()> {
        let view = store.view(SpaceId::CIRCLE);
        let me = store.device();
        let entries = view.held()?.entries();
        self.in_circle = entries > 0;
        if self.circle_entries.replace(entries) == Some(entries) {
            return Ok(());
        }
        // One that was restored as a new device holds a circle that has yet to admit it.
        if view.device(me)?.is_none() {
            return Ok(());
        }
        // Those whom a recovery left out cannot learn of it from anyone else.
        let own_recovery =
            view.recovery()?.filter(|&(_, bearer)| bearer == me).map(|(order, _)| order);
        for member in view.devices()?.into_iter().filter(|member| member.device != me) {
            let untold = own_recovery.is_some()
                && view.of(SpaceId::DEVICE).get(TOLD, member.device)? != own_recovery;
            if !member.revoked || untold {
                self.members.entry(member.device).or_default().needs_proof |= untold;
            } else {
                self.members.remove(&member.device);
            }
        }
        self.restart_sessions(store, now, |session, store| Ok(!session.is_current(store)?))
    }

    /// Closes connections, so that the next ones start from what is true now.
    pub(super) fn restart_sessions(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        outdated: impl Fn(&Session, &Store) -> Result<bool>,
    ) -> Result<()> {
        for link in self.links.keys().copied().collect::<Vec<_>>() {
            if let Some(Link::Open(session)) = self.links.get(&link)
                && outdated(session, store)?
            {
                self.close(store, now, link, None);
            }
        }
        Ok(())
    }

    /// Notes that a device has been shown the circle, with any recovery of this one.
    pub(super) fn told(&mut self, store: &mut Store, now: Timestamp, peer: DeviceId) -> Result<()> {
        let view = store.view(SpaceId::DEVICE);
        if let Some((recovery, bearer)) = view.recovery()?
            && bearer == store.device()
            && view.get(TOLD, peer)? != Some(recovery)
        {
            self.write_draft(store, now, |draft| {
                draft.put_local(SpaceId::DEVICE, TOLD, peer, &recovery)
            })?;
            self.circle_entries = None;
        }
        Ok(())
    }

    pub(super) fn turn_away(&mut self, device: DeviceId, at: Timestamp, reason: String) {
        let Strangers { latest, attempts } = &mut self.strangers;
        *attempts += 1;
        latest.retain(|earlier| earlier.device != device);
        latest.push_front(TurnedAway { device, reason, at });
        latest.truncate(MOST_TURNED_AWAY);
    }

    pub fn strangers(&self) -> &Strangers {
        &self.strangers
    }
}
