//! The two ends of pairing, as operations.

use std::{sync::Arc, time::Duration};

use malote_api::{
    Caller, Code, OpError, Result,
    devices::NamedDevice,
    pairing::{AwaitJoiner, CreateTicket, IssuedTicket, JoinCircle, Joined, TICKET_SECONDS},
};
use malote_store::{Access, Role, SpaceId, WorkAccess};
use malote_sync::{JoinError, Rejection, Ticket};

use crate::{Later, Machine, Poll, circle, devices};

/// How often to look whether the network has come up, in case no event says so.
const RECHECK: Duration = Duration::from_secs(1);

fn no_network(cause: &str) -> OpError {
    OpError::new(
        Code::NetworkError,
        format!("the network cannot be opened: {cause}"),
        "Check `malote config get`, then try again.",
    )
}

pub fn create_ticket(
    machine: &mut Machine,
    caller: Arc<Caller>,
    input: CreateTicket,
) -> Result<Later<IssuedTicket>> {
    if machine.protocol.is_paused() {
        return Err(devices::sync_paused());
    }
    circle::require_full_owner(machine)?;
    if input.all_projects == Some(input.only.is_some()) {
        return Err(OpError::invalid(
            "allProjects",
            "must be false with only, and true without it",
        ));
    }
    let scope = input.only.map(|only| circle::scope(machine, &caller, &only)).transpose()?;
    let access = Access {
        role: input.role.unwrap_or(if scope.is_some() { Role::Collaborator } else { Role::Owner }),
        scope,
        work: WorkAccess::ByRole,
    };
    let access = access.with_work(input.with_work);
    let lifetime = Duration::from_secs(input.expires_seconds.unwrap_or(TICKET_SECONDS));
    machine.protocol.expect_guest(machine.now);
    // The recovery code is shown once, so nothing is made until the ticket can be given.
    Ok(Later::Wait(Box::new(move |machine| {
        let addresses = match machine.protocol.addresses() {
            None => {
                machine.protocol.expect_guest(machine.now);
                return Ok(Poll::Until(machine.now + RECHECK));
            }
            Some(addresses) => addresses.map_err(no_network)?.clone(),
        };
        let (ticket, recovery_code) = machine.protocol.invite(
            &mut machine.store,
            machine.now,
            addresses,
            access.clone(),
            lifetime,
        )?;
        Ok(Poll::Ready(IssuedTicket {
            ticket: ticket.to_string(),
            expires_at: ticket.expires,
            with_work: access.gets_work(),
            recovery_code,
        }))
    })))
}

fn parse(ticket: &str) -> Result<Ticket> {
    ticket.parse().map_err(|cause| {
        OpError::new(
            Code::TicketInvalid,
            format!("ticket is not valid: {cause}"),
            "Copy the whole ticket again, or make a new one with `malote pair`.",
        )
    })
}

pub fn await_joiner(machine: &mut Machine, input: AwaitJoiner) -> Result<Later<NamedDevice>> {
    let ticket = parse(&input.ticket)?;
    if ticket.host != machine.store.device() {
        return Err(OpError::invalid("ticket", "was made on another device"));
    }
    Ok(Later::Wait(Box::new(move |machine| {
        match machine.protocol.joined_by(&machine.store, &ticket)? {
            Some(joiner) => machine.named(joiner).map(Poll::Ready),
            None if machine.now < ticket.expires => Ok(Poll::Until(ticket.expires)),
            None => Err(join_failed(JoinError::Rejected(Rejection::TicketExpired))),
        }
    })))
}

fn join_failed(error: JoinError) -> OpError {
    const AGAIN: &str = "Make a new ticket with `malote pair` on the other device.";
    match error {
        JoinError::Rejected(Rejection::TicketSpent) => {
            OpError::new(Code::TicketSpent, "ticket was already used, and works only once", AGAIN)
        }
        JoinError::Rejected(Rejection::TicketExpired) => {
            OpError::new(Code::TicketExpired, "ticket has expired", AGAIN)
        }
        JoinError::Rejected(Rejection::TicketUnknown) => OpError::new(
            Code::TicketInvalid,
            "ticket is unknown to the device that it names",
            AGAIN,
        ),
        JoinError::Rejected(Rejection::OtherCircle) => OpError::new(
            Code::OtherCircle,
            "this device is already paired in another circle",
            "If the other device is not paired yet, make the ticket here and use it there. Else \
             join from a new data folder (MALOTE_HOME).",
        ),
        JoinError::Rejected(_) => OpError::new(
            Code::PairingRefused,
            error.to_string(),
            "Run `malote status` on the other device.",
        ),
        JoinError::Unreachable => OpError::new(
            Code::PeersUnreachable,
            error.to_string(),
            "Check that its node runs, and that both use the same MALOTE_NETWORK.",
        ),
        JoinError::NoNetwork(cause) => no_network(&cause),
    }
}

pub fn join_circle(
    machine: &mut Machine,
    caller: Arc<Caller>,
    input: JoinCircle,
) -> Result<Later<Joined>> {
    let ticket = parse(&input.ticket)?;
    let host = ticket.host;
    if host == machine.store.device() {
        return Err(OpError::new(
            Code::TicketInvalid,
            "ticket was made on this device",
            "Use it on the other device.",
        ));
    }
    if machine.protocol.is_paused() {
        return Err(devices::sync_paused());
    }
    if machine.protocol.is_joining() {
        return Err(OpError::new(
            Code::PairingRefused,
            "this device is already joining by another ticket",
            "Wait a few seconds, then try again.",
        ));
    }
    let deadline = machine.protocol.join(ticket, machine.now);
    let mut first_sync = None;
    Ok(Later::Wait(Box::new(move |machine| {
        let Machine { protocol, store, now, .. } = machine;
        let wait = match &mut first_sync {
            Some(wait) => wait,
            None => {
                let Some(outcome) = protocol.join_outcome(*now) else {
                    return Ok(Poll::Until(deadline));
                };
                outcome.map_err(join_failed)?;
                first_sync.insert(protocol.level(store, *now, Some(host))?)
            }
        };
        let Some(outcome) = protocol.levelled(store, *now, wait)? else {
            return Ok(Poll::Until(wait.next_wake(*now)));
        };
        devices::check_levelled(machine, &outcome)
            .map_err(|error| OpError { message: format!("paired, but {error}"), ..error })?;
        let view = machine.store.view(SpaceId::CIRCLE);
        let me = machine.store.device();
        let others = view.sharers(me)?.into_iter().map(|(member, _)| member);
        Ok(Poll::Ready(Joined {
            peer: machine.named(host)?,
            role: view.access(me)?.map(|access| access.role),
            with_work: view.gets_work(me)?,
            work_goes_to: others.filter(|it| it.access.gets_work()).map(|it| it.name).collect(),
            projects: devices::project_statuses(machine, machine.view_of(&caller))?,
        }))
    })))
}
