//! Issuing tickets, redeeming them, and joining by one.

use std::time::Duration;

use malote_store::{
    Access, DeviceId, EntryId, Error, Local, RecoveryCode, RecoveryKey, Result, SpaceId, Store,
    Table, Timestamp,
};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::{Addresses, Effect, Link, LinkId, Protocol, Rejection, message::Join};
use crate::{Ticket, ticket::Secret};

/// By the hash of the secret, so that the database cannot be used to join.
const TICKETS: Table<Issued, Local> = Table::new("sync.tickets");
/// The recovery key that the circle will have, from the first ticket until the first joiner.
const PENDING_RECOVERY: Table<RecoveryKey, Local> = Table::new("sync.recovery");

/// How long after its expiry a ticket is still told from a wrong one.
const REMEMBERED: Duration = Duration::from_secs(24 * 3600);
const JOIN_PATIENCE: Duration = Duration::from_secs(15);
/// For a ticket that looks expired. It is still tried, as the clocks may differ.
const EXPIRED_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Serialize, Deserialize)]
struct Issued {
    expires: Timestamp,
    access: Access,
    spent_by: Option<DeviceId>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum JoinError {
    #[error("the other device refused: {0}")]
    Rejected(Rejection),
    #[error("the device that made the ticket cannot be reached")]
    Unreachable,
    #[error("the network cannot be opened: {0}")]
    NoNetwork(String),
}

pub(super) struct Joining {
    ticket: Ticket,
    started: Timestamp,
    deadline: Timestamp,
    /// When to dial next; none while a dial or a greeting is under way.
    pub next_dial: Option<Timestamp>,
    /// The connection that carries the request.
    link: Option<LinkId>,
    outcome: Option<Result<(), Rejection>>,
}

fn ticket_key(secret: &Secret) -> [u8; 32] {
    blake3::derive_key("malote ticket", secret.as_slice())
}

pub(super) fn tickets_until(store: &Store) -> Result<Timestamp> {
    let tickets = store.view(SpaceId::DEVICE).scan(TICKETS, ()).all()?;
    Ok(tickets.iter().map(|ticket| ticket.expires).max().unwrap_or_default())
}

impl Protocol {
    /// Opens the network for a moment, as a ticket needs this device's addresses.
    pub fn expect_guest(&mut self, now: Timestamp) {
        self.tickets_until = self.tickets_until.max(now + JOIN_PATIENCE);
    }

    /// Makes a ticket; and, with the first of a device that has no circle, the recovery code.
    pub fn invite(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        addresses: Addresses,
        access: Access,
        lifetime: Duration,
    ) -> Result<(Ticket, Option<String>)> {
        let view = store.view(SpaceId::DEVICE);
        let first = view.circle()?.is_none() && view.get(PENDING_RECOVERY, ())?.is_none();
        let recovery = first.then(|| RecoveryCode::generate(&mut self.rng));
        let old = view.scan(TICKETS, ()).rows()?.collect::<Result<Vec<_>>>()?;
        let secret = Secret::new(self.rng.random());
        let expires = now + lifetime;
        self.write_draft(store, now, |draft| {
            for row in old.iter().filter(|row| row.value.expires + REMEMBERED < now) {
                draft.remove_local(SpaceId::DEVICE, TICKETS, row.key.as_slice());
            }
            if let Some(code) = &recovery {
                draft.put_local(SpaceId::DEVICE, PENDING_RECOVERY, (), &code.key());
            }
            draft.put_local(
                SpaceId::DEVICE,
                TICKETS,
                &ticket_key(&secret)[..],
                &Issued { expires, access, spent_by: None },
            );
        })?;
        self.stale = true;
        Ok((
            Ticket { host: store.device(), addresses, secret, expires },
            recovery.map(|code| code.to_text()),
        ))
    }

    /// The device that joined by a ticket of this one.
    pub fn joined_by(&self, store: &Store, ticket: &Ticket) -> Result<Option<DeviceId>> {
        Ok(store
            .view(SpaceId::DEVICE)
            .get(TICKETS, &ticket_key(&ticket.secret)[..])?
            .and_then(|issued| issued.spent_by))
    }

    /// Admits the bearer of a ticket, in the same commit that spends it.
    pub(super) fn redeem(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        joiner: DeviceId,
        joiners_circle: Option<EntryId>,
        join: &Join,
    ) -> Result<Result<(), Rejection>> {
        let view = store.view(SpaceId::DEVICE);
        let key = ticket_key(&join.secret);
        let Some(issued) = view.get(TICKETS, &key[..])? else {
            return Ok(Err(Rejection::TicketUnknown));
        };
        let is_member = view.access(joiner)?.is_some();
        match issued.spent_by {
            // The welcome was lost on its way.
            Some(spender) if spender == joiner && joiners_circle.is_none() && is_member => {
                return Ok(Ok(()));
            }
            Some(_) => return Ok(Err(Rejection::TicketSpent)),
            None if now >= issued.expires => return Ok(Err(Rejection::TicketExpired)),
            None => {}
        }
        let circle = view.circle()?;
        if joiners_circle.is_some() && joiners_circle != circle {
            return Ok(Err(Rejection::OtherCircle));
        }
        let recovery =
            if circle.is_none() { Some(view.require(PENDING_RECOVERY, ())?) } else { None };

        let me = store.device();
        let my_name = self.name.clone();
        let written = self.write_draft(store, now, |draft| {
            if let Some(recovery) = recovery {
                draft.found_circle(me, &my_name, recovery);
                draft.remove_local(SpaceId::DEVICE, PENDING_RECOVERY, ());
            }
            if !is_member {
                draft.admit(joiner, issued.access.clone());
                draft.name_device(joiner, &join.name);
            }
            draft.put_local(
                SpaceId::DEVICE,
                TICKETS,
                &key[..],
                &Issued { spent_by: Some(joiner), ..issued },
            );
        });
        match written {
            Err(Error::Refused(_)) => {
                Ok(Err(Rejection::Other("it has no right to admit devices".into())))
            }
            written => written.map(Ok),
        }
    }

    /// Begins to join. Returns the time by which `join_outcome` will have an answer.
    pub fn join(&mut self, ticket: Ticket, now: Timestamp) -> Timestamp {
        let deadline = now + if now < ticket.expires { JOIN_PATIENCE } else { EXPIRED_PATIENCE };
        self.joining = Some(Joining {
            ticket,
            started: now,
            deadline,
            next_dial: Some(now),
            link: None,
            outcome: None,
        });
        deadline
    }

    pub fn is_joining(&self) -> bool {
        self.joining.is_some()
    }

    /// How the join ended, given once.
    pub fn join_outcome(&mut self, now: Timestamp) -> Option<Result<(), JoinError>> {
        let Some(joining) = &self.joining else { return Some(Err(JoinError::Unreachable)) };
        let outcome = match (&joining.outcome, self.addresses()) {
            (Some(outcome), _) => outcome.clone().map_err(JoinError::Rejected),
            (None, Some(Err(cause))) => Err(JoinError::NoNetwork(cause.to_owned())),
            _ if (joining.started..joining.deadline).contains(&now) => return None,
            // A host with no circle leaves the network when its last ticket expires.
            _ if now >= joining.ticket.expires => {
                Err(JoinError::Rejected(Rejection::TicketExpired))
            }
            _ => Err(JoinError::Unreachable),
        };
        self.joining = None;
        Some(outcome)
    }

    pub(super) fn dial_host(&mut self, now: Timestamp) {
        if let Some(joining) = &mut self.joining
            && joining.next_dial.take_if(|due| *due <= now).is_some()
        {
            self.effects.push(Effect::Dial {
                peer: joining.ticket.host,
                addresses: joining.ticket.addresses.clone(),
            });
        }
    }

    /// What to ask of `peer` on a connection just dialled.
    pub(super) fn join_request(&mut self, peer: DeviceId, link: LinkId) -> Option<Join> {
        let joining = self
            .joining
            .as_mut()
            .filter(|joining| joining.ticket.host == peer && joining.outcome.is_none())?;
        let asking = joining
            .link
            .is_some_and(|link| matches!(self.links.get(&link), Some(Link::Greeting(_))));
        (!asking).then(|| {
            joining.link = Some(link);
            Join { secret: joining.ticket.secret, name: self.name.clone() }
        })
    }

    pub(super) fn is_joining_on(&self, link: LinkId) -> bool {
        self.joining.as_ref().is_some_and(|joining| joining.link == Some(link))
    }

    pub(super) fn join_answered(&mut self, link: LinkId, outcome: Result<(), Rejection>) {
        if let Some(joining) = self.joining.as_mut().filter(|joining| joining.link == Some(link)) {
            joining.outcome = Some(outcome);
        }
    }

    pub(super) fn join_dial_ended(&mut self, peer: DeviceId, retry: Timestamp) {
        if let Some(joining) = self
            .joining
            .as_mut()
            .filter(|joining| joining.ticket.host == peer && joining.outcome.is_none())
        {
            joining.next_dial = Some(retry);
        }
    }
}
