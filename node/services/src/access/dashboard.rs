//! The way in to this machine's own dashboard: a link that works once, and the session that it
//! starts.
//!
//! A node that starts listens for the dashboard if a link or such a session stands.

use std::time::Duration;

use data_encoding::BASE64URL_NOPAD;
use malote_api::{
    Code, OpError, Result,
    access::{
        dashboard::{
            CloseDashboard, DashboardClosed, DashboardLink, ENTRANCE, OpenDashboard, SignInByLink,
        },
        tokens::IssuedToken,
    },
};
use malote_store::{Draft, Local, SpaceId, Table, Timestamp, View};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::tokens;
use crate::{CallScope, Later, Machine, Poll};

/// In the device's space, by hash.
const LINKS: Table<Link, Local> = Table::new("access.links");
const PORT: Table<u16, Local> = Table::new("access.port");
const LINK_LASTS: Duration = Duration::from_secs(600);
/// For the door to say where it listens.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
struct Link {
    #[serde(with = "serde_bytes")]
    hash: [u8; 32],
    expires: Timestamp,
}

fn links(view: View<'_>) -> Result<Vec<Link>> {
    Ok(view.scan(LINKS, ()).all()?)
}

fn drop_links(machine: &mut Machine, picks: impl Fn(&Link) -> bool) -> Result<()> {
    let all = links(machine.store.view(SpaceId::DEVICE))?;
    super::change(machine, |draft| {
        for link in all.iter().filter(|link| picks(link)) {
            draft.remove_local(SpaceId::DEVICE, LINKS, link.hash.as_slice());
        }
    })
}

pub(super) fn drop_all_links(view: View<'_>, draft: &mut Draft) -> Result<()> {
    for link in links(view)? {
        draft.remove_local(SpaceId::DEVICE, LINKS, link.hash.as_slice());
    }
    Ok(())
}

/// The one that the last link named.
pub(super) fn port(machine: &Machine) -> Result<Option<u16>> {
    Ok(machine.store.view(SpaceId::DEVICE).get(PORT, ())?)
}

/// The port to listen on, with 0 for any. A door that is open stays so, to say that a session has
/// ended.
pub(super) fn wanted_port(machine: &Machine) -> Result<Option<u16>> {
    let view = machine.store.view(SpaceId::DEVICE);
    let now = machine.now;
    let is_wanted = matches!(machine.dashboard_port, Some(Ok(_)))
        || links(view)?.iter().any(|link| now < link.expires)
        || tokens::all(view)?.iter().any(|token| token.is_local && token.info.stands(now));
    Ok(is_wanted.then_some(port(machine)?.unwrap_or(0)))
}

fn keep_port(machine: &mut Machine, port: u16) -> Result<()> {
    super::change(machine, |draft| draft.put_local(SpaceId::DEVICE, PORT, (), &port))
}

pub fn open(
    machine: &mut Machine,
    _: CallScope,
    input: OpenDashboard,
) -> Result<Later<DashboardLink>> {
    let now = machine.now;
    let secret = BASE64URL_NOPAD.encode(&machine.host.rng.random::<[u8; 24]>());
    let link = Link { hash: super::hash(&secret), expires: now + LINK_LASTS };
    drop_links(machine, |old| old.expires <= now)?;
    super::change(machine, |it| it.put_local(SpaceId::DEVICE, LINKS, link.hash.as_slice(), &link))?;
    input.port.map_or(Ok(()), |port| keep_port(machine, port))?;
    machine.dashboard_port = None;
    let failed = |cause: String| {
        let message = format!("the dashboard cannot be opened: {cause}");
        OpError::new(Code::HttpFailed, message, "Give another --port, or leave that out.")
    };
    Ok(Later::Wait(Box::new(move |machine| {
        let port = match machine.dashboard_port.clone() {
            None if machine.now < now + PATIENCE => return Ok(Poll::Until(now + PATIENCE)),
            bound => {
                bound.unwrap_or_else(|| Err("this node has no door".into())).map_err(failed)?
            }
        };
        keep_port(machine, port)?;
        if let Some(asked) = input.port.filter(|&asked| asked != port) {
            drop_links(machine, |unused| unused.hash == link.hash)?;
            return Err(failed(format!("port {asked} is taken, or is not this user's to use")));
        }
        let url = format!("http://127.0.0.1:{port}{ENTRANCE}?link={secret}");
        Ok(Poll::Ready(DashboardLink { url, port, expires_at: link.expires }))
    })))
}

pub fn sign_in(
    machine: &mut Machine,
    _: CallScope,
    input: SignInByLink,
) -> Result<Later<IssuedToken>> {
    let view = machine.store.view(SpaceId::DEVICE);
    let hash = super::hash(&input.link);
    if view.get(LINKS, hash.as_slice())?.is_none_or(|link| link.expires <= machine.now) {
        return Err(OpError::new(
            Code::InvalidCredentials,
            "this link was used already, or is more than 10 minutes old",
            "Run `malote dashboard` again.",
        ));
    }
    drop_links(machine, |link| link.hash == hash)?;
    if let Some(call) = &mut machine.audit.current {
        call.agent = Some(tokens::OPERATOR.into());
    }
    tokens::start_local_session(machine).map(Later::Now)
}

pub fn close(
    machine: &mut Machine,
    scope: CallScope,
    _: CloseDashboard,
) -> Result<Later<DashboardClosed>> {
    machine.dashboard_port = None;
    drop_links(machine, |_| true)?;
    let ended = tokens::end(machine, &scope.agent, |token| token.is_local)?;
    Ok(Later::Now(DashboardClosed { ended_sessions: ended.len() }))
}
