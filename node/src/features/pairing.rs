//! The two ends of pairing, as operations.

use std::{sync::Arc, time::Duration};

use malote_store::{Access, Role, SpaceId, Timestamp, WorkAccess};
use malote_sync::{JoinError, Rejection, Ticket};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    circle,
    devices::{self, NamedDevice, ProjectStatus},
};
use crate::{
    Caller, OpError, Operation,
    core::Machine,
    error::Result,
    operation::{Later, Poll},
};

const TICKET_SECONDS: u64 = 600;
/// How often to look whether the network has come up, in case no event says so.
const RECHECK: Duration = Duration::from_secs(1);

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::control_for("create_ticket", Role::Owner, create_ticket)
            .audited("device.ticket_created", ""),
        Operation::control("await_joiner", Role::Observer, await_joiner).for_owner(),
        Operation::control_for("join_circle", Role::Owner, join_circle),
    ]
}

/// Make a ticket with which one other device can join this one's circle.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-grants" = true))]
struct CreateTicket {
    /// How long it works. Defaults to 600.
    #[schemars(range(min = 1, max = TICKET_SECONDS))]
    expires_seconds: Option<u64>,
    /// Defaults to owner; with `only`, to collaborator.
    role: Option<Role>,
    /// Limit the joiner to these projects.
    only: Option<Vec<String>>,
    /// Whether the joiner is sent the other devices' trails and snapshots. By default, only an owner
    /// of all projects is.
    with_work: Option<bool>,
    /// Defaults to true, unless `only` is given.
    all_projects: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Issued {
    ticket: String,
    expires_at: Timestamp,
    /// Whether the joiner is sent the other devices' trails and snapshots.
    with_work: bool,
    /// Given once, with the first ticket.
    #[serde(skip_serializing_if = "Option::is_none")]
    recovery_code: Option<String>,
}

fn no_network(cause: &str) -> OpError {
    OpError::new(
        "network_error",
        format!("the network cannot be opened: {cause}"),
        "Check `malote config get`, then try again.",
    )
}

fn create_ticket(
    machine: &mut Machine,
    caller: Arc<Caller>,
    input: CreateTicket,
) -> Result<Later<Issued>> {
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
        Ok(Poll::Ready(Issued {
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
            "ticket_invalid",
            format!("ticket is not valid: {cause}"),
            "Copy the whole ticket again, or make a new one with `malote pair`.",
        )
    })
}

/// Wait until a device has joined with a ticket of this one, or the ticket has expired.
#[derive(Deserialize, JsonSchema)]
struct AwaitJoiner {
    ticket: String,
}

fn await_joiner(machine: &mut Machine, input: AwaitJoiner) -> Result<Later<NamedDevice>> {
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

/// Join the circle of the device that made a ticket, and return once the first sync is done.
#[derive(Deserialize, JsonSchema)]
struct JoinCircle {
    ticket: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Joined {
    /// The device that made the ticket.
    peer: NamedDevice,
    role: Option<Role>,
    /// Whether this device is sent the others' trails and snapshots.
    with_work: bool,
    /// The devices that are sent this one's.
    work_goes_to: Vec<String>,
    projects: Vec<ProjectStatus>,
}

fn join_failed(error: JoinError) -> OpError {
    const AGAIN: &str = "Make a new ticket with `malote pair` on the other device.";
    match error {
        JoinError::Rejected(Rejection::TicketSpent) => {
            OpError::new("ticket_spent", "ticket was already used, and works only once", AGAIN)
        }
        JoinError::Rejected(Rejection::TicketExpired) => {
            OpError::new("ticket_expired", "ticket has expired", AGAIN)
        }
        JoinError::Rejected(Rejection::TicketUnknown) => {
            OpError::new("ticket_invalid", "ticket is unknown to the device that it names", AGAIN)
        }
        JoinError::Rejected(Rejection::OtherCircle) => OpError::new(
            "other_circle",
            "this device is already paired in another circle",
            "If the other device is not paired yet, make the ticket here and use it there. Else join from a new data folder (MALOTE_HOME).",
        ),
        JoinError::Rejected(_) => OpError::new(
            "pairing_refused",
            error.to_string(),
            "Run `malote status` on the other device.",
        ),
        JoinError::Unreachable => OpError::new(
            "peers_unreachable",
            error.to_string(),
            "Check that its node runs, and that both use the same MALOTE_NETWORK.",
        ),
        JoinError::NoNetwork(cause) => no_network(&cause),
    }
}

fn join_circle(
    machine: &mut Machine,
    caller: Arc<Caller>,
    input: JoinCircle,
) -> Result<Later<Joined>> {
    let ticket = parse(&input.ticket)?;
    let host = ticket.host;
    if host == machine.store.device() {
        return Err(OpError::new(
            "ticket_invalid",
            "ticket was made on this device",
            "Use it on the other device.",
        ));
    }
    if machine.protocol.is_paused() {
        return Err(devices::sync_paused());
    }
    if machine.protocol.is_joining() {
        return Err(OpError::new(
            "pairing_refused",
            "this device is already joining by another ticket",
            "Wait a few seconds, then try again.",
        ));
    }
    let (deadline, mut first_sync) = (machine.protocol.join(ticket, machine.now), None);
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
