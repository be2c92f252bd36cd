//! This device and its peers: their state, syncing with them, and checking the store.

use std::{collections::BTreeSet, sync::Arc};

use malote_api::{
    Caller, Code, OpError, Result,
    devices::{
        ConnectionPath, GetStatus, Incident, NamedDevice, NodeStatus, OwnRole, PauseSync,
        PeerStatus, ProjectStatus, Stranger, SyncNow, SyncOutcome, VerifiedProject, VerifiedStore,
        VerifyStore, WorkStatus,
    },
};
use malote_records::projects;
use malote_store::{Access, Blobs, DeviceId, SpaceId, Storage, Verification, View};
use malote_sync::{Levelled, TurnedAway};

use crate::{Later, Machine, Poll, advice, backups, recorder};

pub(crate) fn project_statuses(machine: &Machine, seen: View<'_>) -> Result<Vec<ProjectStatus>> {
    let status = |id| {
        let view = machine.store.view(id);
        let out_of_scope = view.is_shared()?
            && view.circle()?.is_some()
            && view.role_of(machine.store.device())?.is_none();
        Ok(ProjectStatus {
            id,
            held_back: view.held_back(machine.store.device())?,
            name: projects::name(view)?,
            entries: view.held()?.entries(),
            local: !view.is_shared()? || out_of_scope,
            out_of_scope,
        })
    };
    projects::all(seen)?.into_iter().map(status).collect()
}

pub fn get_status(
    machine: &mut Machine,
    caller: Arc<Caller>,
    _: GetStatus,
) -> Result<Later<NodeStatus>> {
    let peers =
        machine.protocol.peers(&machine.store, machine.now)?.into_iter().map(|peer| PeerStatus {
            advice: advice::for_peer(&peer, machine.host.network, machine.protocol.is_paused())
                .map(str::to_owned),
            id: peer.member.device,
            name: peer.member.name,
            role: peer.member.access.role,
            work: WorkStatus::of(&peer.member.access),
            connected: peer.connected,
            path: peer.relayed.map(|relayed| {
                if relayed { ConnectionPath::Relayed } else { ConnectionPath::Direct }
            }),
            last_seen: peer.last_seen,
            undelivered: peer.undelivered,
            clock_offset_ms: peer.clock_offset,
            incidents: peer.incidents.into_iter().map(|(at, what)| Incident { at, what }).collect(),
            fault: peer.fault,
        });
    let listening = machine.protocol.addresses();
    let addresses = listening.and_then(|listening| listening.ok()).into_iter();
    let view = machine.view_of(&caller).of(SpaceId::CIRCLE);
    let strangers = machine.protocol.strangers();
    let stranger = |it: &TurnedAway| {
        let name =
            view.device(it.device)?.map_or_else(|| "unknown".to_owned(), |member| member.name);
        Ok(Stranger { id: it.device, name, reason: it.reason.clone(), at: it.at })
    };
    let me = machine.store.device();
    let own = view.device(me)?;
    let missing_texts =
        view.spaces()?.into_iter().map(|space| Ok(view.of(space.id).wanted_texts(me)?.len()));
    Ok(Later::Now(NodeStatus {
        turned_away: strangers.latest.iter().map(stranger).collect::<Result<_>>()?,
        turned_away_total: strangers.attempts,
        role: own.as_ref().map(|own| {
            if own.revoked { OwnRole::Revoked } else { OwnRole::Member(own.access.role) }
        }),
        work: WorkStatus::of(own.as_ref().map_or(&Access::FULL, |own| &own.access)),
        missing_blobs: view.wanted_blobs(me, |blob| machine.host.blobs.has(blob))?.len(),
        missing_texts: missing_texts.sum::<Result<_>>()?,
        erasure_pending: machine.store.must_scrub()
            || (machine.host.folder.is_some() && view.unindexed_erasure()?.is_some())
            || machine.meaning.is_erasing(),
        device: machine.named(machine.store.device())?,
        pid: machine.host.pid,
        http: machine.http_door.clone(),
        backups: backups::health(machine)?,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        network: machine.host.network,
        addresses: addresses
            .flat_map(|at| at.direct.iter().map(ToString::to_string).chain(at.relay.clone()))
            .collect(),
        network_fault: listening.and_then(|listening| listening.err()).map(str::to_owned),
        paused: machine.protocol.is_paused(),
        projects: project_statuses(machine, view)?,
        peers: peers.collect(),
    }))
}

impl Machine {
    pub fn named(&self, id: DeviceId) -> Result<NamedDevice> {
        let member = self.store.view(SpaceId::CIRCLE).device(id)?;
        Ok(NamedDevice {
            id,
            name: member.map_or_else(|| self.device_name.clone(), |member| member.name),
        })
    }
}

pub(crate) fn sync_paused() -> OpError {
    OpError::new(Code::SyncPaused, "sync is paused on this device", "Run `malote sync --resume`.")
}

/// Fails unless some peer was reached and nothing was refused.
pub(crate) fn check_levelled(machine: &Machine, outcome: &Levelled) -> Result<()> {
    let peers = machine.protocol.peers(&machine.store, machine.now)?;
    let faults = |devices: &[DeviceId]| {
        let peers = peers.iter().filter(|peer| devices.contains(&peer.member.device));
        peers
            .map(|peer| {
                format!(
                    "{} ({})",
                    peer.member.name,
                    peer.fault.as_deref().unwrap_or("it does not answer")
                )
            })
            .collect::<Vec<_>>()
            .join(", ")
    };
    if !outcome.refused.is_empty() {
        return Err(OpError::new(
            Code::SyncIncomplete,
            format!("not level with {}", faults(&outcome.refused)),
            "`malote doctor` says what to do.",
        ));
    }
    if outcome.level.is_empty() && !outcome.unreachable.is_empty() {
        let hint = "Your work is safe here, and goes as soon as a peer takes it. `malote doctor` \
                    says what to do.";
        return Err(OpError::new(
            Code::PeersUnreachable,
            format!("no peer was reached: {}", faults(&outcome.unreachable)),
            hint,
        ));
    }
    Ok(())
}

pub fn sync_now(machine: &mut Machine, _: SyncNow) -> Result<Later<SyncOutcome>> {
    machine.store.check_readable()?;
    machine.protocol.recount_blobs();
    if machine.protocol.is_paused() {
        return Err(sync_paused());
    }
    recorder::after_recording(machine, SpaceId::DEVICE)?.then(machine, |_, ()| level())
}

fn level() -> Result<Later<SyncOutcome>> {
    let mut wait = None;
    Ok(Later::Wait(Box::new(move |machine| {
        if machine.protocol.is_paused() {
            return Err(sync_paused());
        }
        let wait = match &mut wait {
            Some(wait) => wait,
            wait => wait.insert(machine.protocol.level(&machine.store, machine.now, None)?),
        };
        let Some(outcome) = machine.protocol.levelled(&machine.store, machine.now, wait)? else {
            return Ok(Poll::Until(wait.next_wake(machine.now)));
        };
        check_levelled(machine, &outcome)?;
        let names = |devices: &[DeviceId]| {
            devices.iter().map(|&device| Ok(machine.named(device)?.name)).collect::<Result<_>>()
        };
        let projects = project_statuses(machine, machine.store.view(SpaceId::DEVICE))?;
        let held_back = projects.iter().map(|project| project.held_back).sum();
        Ok(Poll::Ready(SyncOutcome {
            held_back,
            level: names(&outcome.level)?,
            unreachable: names(&outcome.unreachable)?,
        }))
    })))
}

pub fn pause_sync(machine: &mut Machine, input: PauseSync) -> Result<Later<PauseSync>> {
    machine.protocol.set_paused(&mut machine.store, machine.now, input.paused)?;
    Ok(Later::Now(input))
}

/// With no `scratch` storage, nothing is rebuilt.
fn verify(
    verification: &Verification,
    scratch: Option<Box<dyn Storage>>,
    blobs: &Blobs,
    caller: &Caller,
) -> Result<VerifiedStore> {
    let view = caller.narrow(verification.view(SpaceId::DEVICE));
    let mut verified = VerifiedStore { entries: 0, projects: Vec::new() };
    let reports = match scratch {
        Some(scratch) => verification.run(scratch)?,
        None => verification.check_bytes().map(|()| Vec::new())?,
    };
    let live = projects::all(view)?;
    for report in reports.into_iter().filter(|it| view.sees(it.space)) {
        let name = if report.space.is_project() {
            projects::name(view.of(report.space))?
        } else if report.space == SpaceId::CIRCLE {
            "the circle".into()
        } else {
            "what spans projects".into()
        };
        if let Some(fault) = report.fault {
            return Err(malote_store::Error::Damaged(format!("{name}: {fault}")).into());
        }
        verified.entries += report.entries;
        let project = VerifiedProject {
            id: report.space,
            name,
            entries: report.entries,
            state_digest: report.digest,
        };
        verified.projects.extend(live.contains(&report.space).then_some(project));
    }
    let used: BTreeSet<_> = view.blobs(None)?.into_iter().map(|(blob, ..)| blob).collect();
    used.into_iter().try_for_each(|blob| blobs.check(blob))?;
    Ok(verified)
}

pub fn verify_store(
    machine: &mut Machine,
    caller: Arc<Caller>,
    input: VerifyStore,
) -> Result<Later<VerifiedStore>> {
    let store = &mut machine.store;
    let verification = store.check_undamaged().and_then(|()| store.check_repaired());
    let verification = verification.and_then(|()| store.verification());
    let verification = verification.map_err(|it| OpError::from(it).found_by_check())?;
    let scratch = (!input.quick).then(&machine.host.scratch).transpose()?;
    let blobs = machine.host.blobs.clone();
    Ok(Later::job(move || {
        let verified =
            verify(&verification, scratch, &blobs, &caller).map_err(OpError::found_by_check)?;
        Ok(|_: &mut Machine| Ok(verified))
    }))
}
