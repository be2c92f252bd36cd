//! This device and its peers: their state, syncing with them, and checking the store.

use malote_store::{DeviceId, Role, SpaceId, Timestamp};
use malote_sync::{Levelled, NetworkMode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::projects;
use crate::{
    OpError, Operation,
    context::Context,
    core::Machine,
    error::Result,
    operation::{Later, Poll},
    page::{Page, Paging},
};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::control("get_status", Role::Observer, get_status),
        Operation::read("list_devices", list_devices).without_project(),
        Operation::control("sync_now", Role::Collaborator, sync_now),
        Operation::control("pause_sync", Role::Owner, pause_sync),
        Operation::control("verify_store", Role::Observer, verify_store).for_owner(),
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
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ProjectStatus {
    id: SpaceId,
    name: String,
    entries: u64,
    local: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PeerStatus {
    id: DeviceId,
    name: String,
    role: Role,
    connected: bool,
    last_seen: Option<Timestamp>,
    /// Entries here that it has not acknowledged.
    undelivered: u64,
    /// Its clock less this device's.
    clock_offset_ms: Option<i64>,
    fault: Option<String>,
}

pub(super) fn project_statuses(machine: &Machine) -> Result<Vec<ProjectStatus>> {
    let status = |id| {
        let view = machine.store.view(id);
        Ok(ProjectStatus {
            id,
            name: projects::name(view)?,
            entries: view.held()?.entries(),
            local: !view.is_shared()?,
        })
    };
    projects::all(machine.store.view(SpaceId::DEVICE))?.into_iter().map(status).collect()
}

fn get_status(machine: &mut Machine, _: GetStatus) -> Result<Later<Status>> {
    let peers =
        machine.protocol.peers(&machine.store, machine.now)?.into_iter().map(|peer| PeerStatus {
            id: peer.member.device,
            name: peer.member.name,
            role: peer.member.role,
            connected: peer.connected,
            last_seen: peer.last_seen,
            undelivered: peer.undelivered,
            clock_offset_ms: peer.clock_offset,
            fault: peer.fault,
        });
    let listening = machine.protocol.addresses();
    let addresses = listening.and_then(|listening| listening.ok()).into_iter();
    Ok(Later::Now(Status {
        device: machine.named(machine.store.device())?,
        pid: machine.host.pid,
        version: env!("CARGO_PKG_VERSION"),
        network: machine.host.network,
        addresses: addresses
            .flat_map(|at| at.direct.iter().map(ToString::to_string).chain(at.relay.clone()))
            .collect(),
        network_fault: listening.and_then(|listening| listening.err()).map(str::to_owned),
        paused: machine.protocol.is_paused(),
        projects: project_statuses(machine)?,
        peers: peers.collect(),
    }))
}

impl Machine {
    pub(super) fn named(&self, id: DeviceId) -> Result<NamedDevice> {
        let member = self.store.view(SpaceId::CIRCLE).member(id)?;
        Ok(NamedDevice { id, name: member.map_or_else(|| self.name.clone(), |member| member.name) })
    }
}

/// List the paired devices, this one included.
#[derive(Deserialize, JsonSchema)]
struct ListDevices {
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Device {
    id: DeviceId,
    name: String,
    role: Role,
    revoked: bool,
    this_device: bool,
    connected: bool,
    last_seen: Option<Timestamp>,
}

fn list_devices(context: &Context<'_>, input: ListDevices) -> Result<Page<Device>> {
    let mut devices: Vec<_> = context
        .view
        .members()?
        .into_iter()
        .map(|member| (member.device, member.name, member.role))
        .collect();
    if devices.is_empty() {
        devices.push((context.device, context.own_name.to_owned(), Role::Owner));
    }
    let rows = (0u32..)
        .zip(devices)
        .map(|(rank, value)| malote_store::Row { key: rank.to_be_bytes().into(), value });
    input.paging.page_of(context, rows.collect(), |(id, name, role)| {
        let last_seen = context.protocol.last_seen(context.store, context.now, id)?;
        Ok(Device {
            id,
            name,
            role,
            revoked: false,
            this_device: id == context.device,
            connected: context.protocol.is_connected(id),
            last_seen,
        })
    })
}

/// Wait until this device is level with every peer that it can reach. Sync runs by itself; this
/// is for being sure, such as before closing a laptop.
#[derive(Deserialize, JsonSchema)]
struct SyncNow {}

#[derive(Serialize, JsonSchema)]
struct Synced {
    /// The names of the peers that hold what this device does.
    level: Vec<String>,
    unreachable: Vec<String>,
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
            "Run `malote verify` on both devices.",
        ));
    }
    if outcome.level.is_empty() && !outcome.unreachable.is_empty() {
        let hint = "Check that a node runs there (`malote node start`). Your work is safe here, and goes as soon as one answers.";
        return Err(OpError::new(
            "peers_unreachable",
            format!("no peer was reached: {}", faults(&outcome.unreachable)),
            hint,
        ));
    }
    Ok(())
}

fn sync_now(machine: &mut Machine, _: SyncNow) -> Result<Later<Synced>> {
    let mut wait = machine.protocol.level(&machine.store, machine.now, None)?;
    Ok(Later::Wait(Box::new(move |machine| {
        if machine.protocol.is_paused() {
            return Err(sync_paused());
        }
        let Some(outcome) = machine.protocol.levelled(&machine.store, machine.now, &mut wait)?
        else {
            return Ok(Poll::Until(wait.next_wake(machine.now)));
        };
        check_levelled(machine, &outcome)?;
        let names = |devices: &[DeviceId]| {
            devices.iter().map(|&device| Ok(machine.named(device)?.name)).collect::<Result<_>>()
        };
        Ok(Poll::Ready(Synced {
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

/// Check every signature and link, and that each project's state equals a rebuild of its log.
#[derive(Deserialize, JsonSchema)]
struct VerifyStore {}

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

fn verify_store(machine: &mut Machine, _: VerifyStore) -> Result<Later<Verified>> {
    let (verification, scratch) = (machine.store.verification()?, (machine.host.scratch)()?);
    Ok(Later::Job(Box::new(move || {
        let mut verified = Verified { entries: 0, projects: Vec::new() };
        for report in verification.run(scratch)? {
            let name = if report.space.is_project() {
                projects::name(verification.view(report.space))?
            } else {
                "the circle".into()
            };
            if let Some(fault) = report.fault {
                let hint = "Keep a copy of the data folder. A paired device that passes `verify` can fill a new one.";
                return Err(OpError::new("verify_failed", format!("{name}: {fault}"), hint));
            }
            verified.entries += report.entries;
            let project = VerifiedProject {
                id: report.space,
                name,
                entries: report.entries,
                state_digest: report.digest,
            };
            verified.projects.extend(report.space.is_project().then_some(project));
        }
        Ok(verified)
    })))
}
