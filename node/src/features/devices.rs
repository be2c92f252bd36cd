//! This device and its peers: their state, syncing with them, and checking the store.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use malote_store::{
    Access, Blobs, DeviceId, Role, SpaceId, Storage, Timestamp, Verification, View, WorkAccess,
};
use malote_sync::{Levelled, NetworkMode, TurnedAway};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{advice, backups, projects};
use crate::{
    Caller, OpError, Operation,
    context::Context,
    core::{DoorState, Machine},
    error::Result,
    operation::{Later, Poll},
};

/// A device that has been away for longer may hold work that this one lacks.
const LATELY: Duration = Duration::from_secs(10 * 60);

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::control_for("get_status", Role::Observer, get_status),
        Operation::control("sync_now", Role::Collaborator, sync_now).after_trails(),
        Operation::control("pause_sync", Role::Owner, pause_sync),
        Operation::control_for("verify_store", Role::Observer, verify_store).for_owner(),
    ]
}

/// Show this device, its projects and its peers, and what has not been synced.
#[derive(Deserialize, JsonSchema)]
struct GetStatus {}

#[derive(Serialize, JsonSchema)]
pub(super) struct NamedDevice {
    pub id: DeviceId,
    pub name: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Status {
    device: NamedDevice,
    pid: u32,
    version: &'static str,
    #[schemars(with = "String")]
    network: NetworkMode,
    /// Empty while the node has no network socket.
    addresses: Vec<String>,
    network_fault: Option<String>,
    paused: bool,
    projects: Vec<ProjectStatus>,
    peers: Vec<PeerStatus>,
    /// The latest devices that are no members and tried to connect, and how often any has.
    turned_away: Vec<Stranger>,
    turned_away_total: u64,
    /// Null before pairing. Else this device's role, or `revoked`.
    role: Option<&'static str>,
    #[serde(flatten)]
    work: WorkStatus,
    /// Attached files, and texts, that are in use and have not come yet.
    missing_blobs: usize,
    missing_texts: usize,
    /// Whether erased bytes have yet to leave the database's file, or the search index.
    erasure_pending: bool,
    /// Null while the HTTP door is off.
    http: Option<DoorState>,
    backups: backups::Health,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ProjectStatus {
    id: SpaceId,
    name: String,
    entries: u64,
    local: bool,
    /// Whether it is local only until an owner gives this device the project.
    out_of_scope: bool,
    /// Entries that are only here, as this device has no right to send them.
    held_back: u64,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PeerStatus {
    id: DeviceId,
    name: String,
    role: Role,
    #[serde(flatten)]
    work: WorkStatus,
    connected: bool,
    /// `direct` or `relayed`, while connected.
    path: Option<&'static str>,
    last_seen: Option<Timestamp>,
    /// Entries here that it has not acknowledged.
    undelivered: u64,
    /// Its clock less this device's.
    clock_offset_ms: Option<i64>,
    fault: Option<String>,
    /// What to do, if anything is wrong.
    advice: Option<&'static str>,
    /// The latest bad input from it, or of this device's that it refused.
    incidents: Vec<Incident>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct WorkStatus {
    /// Whether it is sent the other devices' trails and snapshots.
    with_work: bool,
    /// Whether it is not, and nobody was told so when it was paired or has chosen since.
    work_undecided: bool,
}

impl WorkStatus {
    fn of(access: &Access) -> Self {
        let with_work = access.gets_work();
        Self { with_work, work_undecided: !with_work && access.work == WorkAccess::Unstated }
    }
}

#[derive(Serialize, JsonSchema)]
struct Incident {
    at: Timestamp,
    what: String,
}

#[derive(Serialize, JsonSchema)]
struct Stranger {
    id: DeviceId,
    name: String,
    reason: String,
    at: Timestamp,
}

pub(super) fn project_statuses(machine: &Machine, seen: View<'_>) -> Result<Vec<ProjectStatus>> {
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

fn get_status(machine: &mut Machine, caller: Arc<Caller>, _: GetStatus) -> Result<Later<Status>> {
    let peers =
        machine.protocol.peers(&machine.store, machine.now)?.into_iter().map(|peer| PeerStatus {
            advice: advice::for_peer(&peer, machine.host.network, machine.protocol.is_paused()),
            id: peer.member.device,
            name: peer.member.name,
            role: peer.member.access.role,
            work: WorkStatus::of(&peer.member.access),
            connected: peer.connected,
            path: peer.relayed.map(|relayed| if relayed { "relayed" } else { "direct" }),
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
    Ok(Later::Now(Status {
        turned_away: strangers.latest.iter().map(stranger).collect::<Result<_>>()?,
        turned_away_total: strangers.attempts,
        role: own.as_ref().map(|own| if own.revoked { "revoked" } else { own.access.role.name() }),
        work: WorkStatus::of(own.as_ref().map_or(&Access::FULL, |own| &own.access)),
        missing_blobs: view.wanted_blobs(me, |blob| machine.host.blobs.has(blob))?.len(),
        missing_texts: missing_texts.sum::<Result<_>>()?,
        erasure_pending: machine.store.must_scrub()
            || (machine.host.folder.is_some() && view.unindexed_erasure()?.is_some())
            || machine.meaning.is_erasing(),
        device: machine.named(machine.store.device())?,
        pid: machine.host.pid,
        http: machine.door.clone(),
        backups: backups::health(machine)?,
        version: env!("CARGO_PKG_VERSION"),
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
    pub(super) fn named(&self, id: DeviceId) -> Result<NamedDevice> {
        let member = self.store.view(SpaceId::CIRCLE).device(id)?;
        Ok(NamedDevice { id, name: member.map_or_else(|| self.name.clone(), |member| member.name) })
    }
}

/// Wait until this device is level with every peer that it can reach. Sync runs by itself; this
/// is for being sure, such as before closing a laptop.
#[derive(Deserialize, JsonSchema)]
struct SyncNow {}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Synced {
    /// The names of the peers that hold what this device does.
    level: Vec<String>,
    unreachable: Vec<String>,
    /// Entries that are only here, as this device has no right to send them.
    held_back: u64,
}

pub(super) fn sync_paused() -> OpError {
    OpError::new("sync_paused", "sync is paused on this device", "Run `malote sync --resume`.")
}

/// Fails unless some peer was reached and nothing was refused.
pub(super) fn check_levelled(machine: &Machine, outcome: &Levelled) -> Result<()> {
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
            "sync_incomplete",
            format!("not level with {}", faults(&outcome.refused)),
            "`malote doctor` says what to do.",
        ));
    }
    if outcome.level.is_empty() && !outcome.unreachable.is_empty() {
        let hint = "Your work is safe here, and goes as soon as a peer takes it. `malote doctor` says what to do.";
        return Err(OpError::new(
            "peers_unreachable",
            format!("no peer was reached: {}", faults(&outcome.unreachable)),
            hint,
        ));
    }
    Ok(())
}

fn sync_now(machine: &mut Machine, _: SyncNow) -> Result<Later<Synced>> {
    machine.store.check_readable()?;
    machine.protocol.recount_blobs();
    if machine.protocol.is_paused() {
        return Err(sync_paused());
    }
    super::work::after_recording(machine, SpaceId::DEVICE)?.then(machine, |_, ()| level())
}

fn level() -> Result<Later<Synced>> {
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
        Ok(Poll::Ready(Synced {
            held_back,
            level: names(&outcome.level)?,
            unreachable: names(&outcome.unreachable)?,
        }))
    })))
}

/// Pause sync, which closes and refuses connections, or resume it. It lasts across restarts.
#[derive(Serialize, Deserialize, JsonSchema)]
struct PauseSync {
    paused: bool,
}

fn pause_sync(machine: &mut Machine, input: PauseSync) -> Result<Later<PauseSync>> {
    machine.protocol.set_paused(&mut machine.store, machine.now, input.paused)?;
    Ok(Later::Now(input))
}

/// Check every page, signature, link and blob, and that each project's state equals a rebuild of its log.
#[derive(Deserialize, JsonSchema)]
struct VerifyStore {
    /// Check only that pages, texts and blobs are as they were written, and report no entries or projects.
    #[serde(default)]
    quick: bool,
}

#[derive(Serialize, JsonSchema)]
struct Verified {
    /// In all, the circle's included.
    entries: u64,
    projects: Vec<VerifiedProject>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct VerifiedProject {
    id: SpaceId,
    name: String,
    entries: u64,
    /// Equal on devices of one version that hold the same entries.
    state_digest: String,
}

/// With no `scratch` storage, nothing is rebuilt.
fn verify(
    verification: &Verification,
    scratch: Option<Box<dyn Storage>>,
    blobs: &Blobs,
    caller: &Caller,
) -> Result<Verified> {
    let view = caller.narrow(verification.view(SpaceId::DEVICE));
    let mut verified = Verified { entries: 0, projects: Vec::new() };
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

fn verify_store(
    machine: &mut Machine,
    caller: Arc<Caller>,
    input: VerifyStore,
) -> Result<Later<Verified>> {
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

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Silent {
    pub name: String,
    pub last_seen: Option<Timestamp>,
}

/// The devices that can write in the context's space, and have not been heard from lately.
pub(crate) fn silent(context: &Context<'_>) -> Result<Vec<Silent>> {
    let mut silent = Vec::new();
    for (member, role) in context.view.sharers(context.device)? {
        let last_seen = context.protocol.last_seen(context.store, context.now, member.device)?;
        if role > Role::Observer && last_seen.is_none_or(|seen| context.now.since(seen) > LATELY) {
            silent.push(Silent { name: member.name, last_seen });
        }
    }
    Ok(silent)
}
