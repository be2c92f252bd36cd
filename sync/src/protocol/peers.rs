//! The other members: where they are, when to dial them, and how they are doing.

use std::{collections::BTreeMap, time::Duration};

use malote_store::{Cache, DeviceId, Local, Member, Result, SpaceId, Store, Table, Timestamp};

use super::{
    Addresses, Effect, Link, LinkId, Listening, Message, Protocol, Rejection, message::Contact,
};

/// By device.
const CONTACTS: Table<Contact, Local> = Table::new("sync.contacts");
/// By device: when it was last heard from.
const SEEN: Table<Timestamp, Cache> = Table::new("sync.seen");

const SHORTEST_BACKOFF: Duration = Duration::from_millis(200);
pub(super) const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
const MOST_INCIDENTS: usize = 10;
const MOST_ADDRESSES: usize = 32;
const LONGEST_RELAY: usize = 512;

/// A member, as `status` shows it.
pub struct Peer {
    pub member: Member,
    pub connected: bool,
    pub relayed: Option<bool>,
    pub last_seen: Option<Timestamp>,
    /// Entries of this device's that the peer has not acknowledged.
    pub undelivered: u64,
    /// Its clock less this device's, in milliseconds.
    pub clock_offset: Option<i64>,
    pub fault: Option<String>,
    /// Why it turned this device away, if it did at the last try.
    pub rejection: Option<Rejection>,
    /// The latest bad input between the two, newest first. Reconnecting does not clear it.
    pub incidents: Vec<(Timestamp, String)>,
}

#[derive(Default)]
pub(super) struct Dialling {
    /// When to dial, if there is still no connection then.
    due: Timestamp,
    under_way: bool,
    failures: u32,
    opened: Option<Timestamp>,
    incidents: Vec<(Timestamp, String)>,
    pub needs_proof: bool,
    pub rejection: Option<Rejection>,
    pub fault: Option<String>,
}

/// A time further off than any backoff was set before the clock was turned back.
pub(super) fn is_due(due: Timestamp, now: Timestamp) -> bool {
    due <= now || due.since(now) > LONGEST_BACKOFF
}

pub(super) fn note_seen(store: &mut Store, peer: DeviceId, at: Timestamp) {
    store.cache(SpaceId::DEVICE, SEEN, peer, &at);
}

impl Protocol {
    pub fn peers(&self, store: &Store, now: Timestamp) -> Result<Vec<Peer>> {
        let view = store.view(SpaceId::CIRCLE);
        let me = store.device();
        if view.device(me)?.is_none() {
            return Ok(Vec::new());
        }
        let mut undelivered: BTreeMap<DeviceId, u64> = BTreeMap::new();
        for view in view.spaces()?.iter().map(|space| view.of(space.id)) {
            let sendable = view.sendable(me)?;
            for (member, _) in view.sharers(me)? {
                *undelivered.entry(member.device).or_default() +=
                    sendable.count_beyond(&view.acknowledged(member.device)?);
            }
        }
        let peer = |member: Member| {
            let link = self.links.iter().rfind(
                |(_, link)| matches!(link, Link::Open(session) if session.peer == member.device),
            );
            let dialling = self.members.get(&member.device);
            Ok(Peer {
                connected: link.is_some(),
                relayed: link.and_then(|(link, _)| self.relayed.get(link).copied()),
                last_seen: self.last_seen(store, now, member.device)?,
                undelivered: undelivered.get(&member.device).copied().unwrap_or(0),
                clock_offset: self.session_with(member.device).map(|session| session.clock_offset),
                fault: dialling.and_then(|dialling| dialling.fault.clone()),
                rejection: dialling.and_then(|dialling| dialling.rejection.clone()),
                incidents: dialling.map(|dialling| dialling.incidents.clone()).unwrap_or_default(),
                member,
            })
        };
        view.devices()?
            .into_iter()
            .filter(|member| !member.revoked && member.device != me)
            .map(peer)
            .collect()
    }

    pub fn last_seen(
        &self,
        store: &Store,
        now: Timestamp,
        peer: DeviceId,
    ) -> Result<Option<Timestamp>> {
        if self.is_connected(peer) {
            Ok(Some(now))
        } else {
            store.view(SpaceId::DEVICE).get(SEEN, peer)
        }
    }

    pub(super) fn dial_all_now(&mut self) {
        for member in self.members.values_mut() {
            member.due = Timestamp::default();
            member.under_way = false;
            member.failures = 0;
        }
    }

    fn awaiting_dial(&self) -> impl Iterator<Item = (DeviceId, Timestamp)> {
        let linked = |peer| self.links.values().any(|link| link.peer() == peer);
        let waiting = self
            .members
            .iter()
            .filter(move |&(&peer, member)| !self.paused && !member.under_way && !linked(peer));
        waiting.map(|(&peer, member)| (peer, member.due))
    }

    pub(super) fn next_dial(&self) -> Option<Timestamp> {
        let join = self.joining.as_ref().and_then(|joining| joining.next_dial);
        self.awaiting_dial().map(|(_, due)| due).chain(join).min()
    }

    pub(super) fn dial_due(&mut self, store: &Store, now: Timestamp) -> Result<()> {
        if !matches!(self.listening, Listening::At(_)) {
            return Ok(());
        }
        for (peer, _) in
            self.awaiting_dial().filter(|&(_, due)| is_due(due, now)).collect::<Vec<_>>()
        {
            let contact = store.view(SpaceId::DEVICE).get(CONTACTS, peer)?;
            self.members.entry(peer).or_default().under_way = true;
            self.effects.push(Effect::Dial {
                peer,
                addresses: contact.map(|contact| contact.addresses).unwrap_or_default(),
            });
        }
        self.dial_host(now);
        Ok(())
    }

    /// A dial has failed, or a connection has ended.
    pub(super) fn dial_ended(&mut self, peer: DeviceId, now: Timestamp, fault: Option<String>) {
        self.join_dial_ended(peer, now + SHORTEST_BACKOFF);
        let connected = self.is_connected(peer);
        let Some(member) = self.members.get_mut(&peer) else { return };
        member.under_way = false;
        if !connected {
            // A connection that dies young counts as a failure, or a fault would spin.
            if member.opened.take().is_some_and(|opened| now.since(opened) > LONGEST_BACKOFF) {
                member.failures = 0;
            }
            member.due =
                now + (SHORTEST_BACKOFF * (1 << member.failures.min(8))).min(LONGEST_BACKOFF);
            member.failures += 1;
            member.fault = fault.or(member.fault.take());
        }
    }

    pub(super) fn note_fault(&mut self, peer: DeviceId, now: Timestamp, fault: String) {
        let Some(member) = self.members.get_mut(&peer) else { return };
        if member.incidents.iter().all(|(_, earlier)| *earlier != fault) {
            tracing::warn!(%peer, fault);
        }
        member.incidents.retain(|(_, earlier)| *earlier != fault);
        member.incidents.insert(0, (now, fault.clone()));
        member.incidents.truncate(MOST_INCIDENTS);
        member.fault = Some(fault);
    }

    pub(super) fn connected(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        link: LinkId,
        peer: DeviceId,
        addresses: Addresses,
        at: Timestamp,
    ) -> Result<()> {
        let member = self.members.entry(peer).or_default();
        member.opened = Some(now);
        member.needs_proof = false;
        member.fault = None;
        member.rejection = None;
        self.strangers.latest.retain(|stranger| stranger.device != peer);
        note_seen(store, peer, now);
        self.learn_contacts(store, now, peer, vec![Contact { device: peer, addresses, at }])?;
        self.tell_contacts(store, now, Some(link))
    }

    /// Tells one peer, or all, where the members are, so that each can reach the others.
    pub(super) fn tell_contacts(
        &mut self,
        store: &Store,
        now: Timestamp,
        only: Option<LinkId>,
    ) -> Result<()> {
        let mut contacts = store.view(SpaceId::DEVICE).scan(CONTACTS, ()).all()?;
        if let Listening::At(addresses) = &self.listening {
            contacts.push(Contact {
                device: store.device(),
                addresses: addresses.clone(),
                at: now,
            });
        }
        for (&link, state) in &self.links {
            if matches!(state, Link::Open(_)) && only.is_none_or(|only| only == link) {
                self.effects
                    .push(Effect::Send { link, message: Message::Contacts(contacts.clone()) });
            }
        }
        Ok(())
    }

    /// A device's word about itself always counts; hearsay, only if it is newer.
    pub(super) fn learn_contacts(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        teller: DeviceId,
        contacts: Vec<Contact>,
    ) -> Result<()> {
        let mut teller_moved = false;
        for contact in contacts {
            let Contact { device, addresses, at } = &contact;
            let view = store.view(SpaceId::DEVICE);
            let known = view.get(CONTACTS, device)?;
            let is_news = known.is_none_or(|known| {
                known.addresses != *addresses && (*device == teller || known.at < *at)
            });
            let plausible = addresses.direct.len() <= MOST_ADDRESSES
                && addresses.relay.as_ref().is_none_or(|url| url.len() <= LONGEST_RELAY);
            if is_news && plausible && *device != store.device() && view.access(*device)?.is_some()
            {
                self.write_draft(store, now, |draft| {
                    draft.put_local(SpaceId::DEVICE, CONTACTS, device, &contact)
                })?;
                let member = self.members.entry(*device).or_default();
                member.due = now;
                member.under_way = false;
                teller_moved |= *device == teller;
            }
        }
        if teller_moved { self.tell_contacts(store, now, None) } else { Ok(()) }
    }
}
