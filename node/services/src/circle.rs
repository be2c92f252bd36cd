//! Changing who belongs to the circle, and what each device may do.

use std::sync::Arc;

use malote_api::{
    Caller, Code, OpError, OpName, Result,
    circle::{Device, ListDevices, RecoverCircle, RenameDevice, RevokeDevice, SetDeviceAccess},
    input::{self, Id, MAX_NAME},
    page::ListPage,
};
use malote_records::{
    Context,
    projects::{self, trash},
};
use malote_store::{
    Access, DeviceId, Draft, Member, RecordId, RecoveryCode, Role, Scope, SpaceId, Store,
    Timestamp, View,
};
use malote_worktree::Workplace;

use crate::{Later, Machine};

/// The projects that this device can name.
fn listed(view: View<'_>) -> Result<Vec<SpaceId>> {
    Ok([projects::all(view)?, trash::contents(view)?].concat())
}

fn version(access: &Access, revoked: bool) -> u32 {
    let [a, b, c, d, ..] = RecordId::derived("access", &(access, revoked)).0;
    u32::from_le_bytes([a, b, c, d])
}

fn show(
    store: &Store,
    protocol: &malote_sync::Protocol,
    now: Timestamp,
    (id, name, access, revoked): (DeviceId, String, Access, bool),
) -> Result<Device> {
    let view = store.view(SpaceId::CIRCLE);
    let mut covered = listed(view)?;
    covered.retain(|&project| access.role_in(project).is_some());
    let only = access
        .scope
        .as_ref()
        .map(|_| covered.iter().map(|&project| projects::name(view.of(project))).collect())
        .transpose()?;
    let connected = protocol.is_connected(id);
    let last_seen = protocol.last_seen(store, now, id)?;
    Ok(Device {
        id,
        name,
        role: access.role,
        only,
        with_work: access.gets_work(),
        unlisted_projects: access.scope.clone().map_or(0, |scope| scope.without(&covered).count()),
        project_ids: access.scope.is_some().then_some(covered),
        version: version(&access, revoked),
        revoked,
        this_device: id == store.device(),
        connected,
        last_seen,
    })
}

fn parts(member: Member) -> (DeviceId, String, Access, bool) {
    (member.device, member.name, member.access, member.revoked)
}

fn changed(machine: &Machine, device: DeviceId) -> Result<Later<Device>> {
    let member = machine.store.view(SpaceId::CIRCLE).device(device)?;
    let parts =
        member.map_or_else(|| (device, machine.device_name.clone(), Access::FULL, false), parts);
    show(&machine.store, &machine.protocol, machine.now, parts).map(Later::Now)
}

pub fn list_devices(context: &Context<'_>, input: ListDevices) -> Result<ListPage<Device>> {
    let mut devices: Vec<_> = context.view.devices()?.into_iter().map(parts).collect();
    if devices.is_empty() {
        devices.push((context.device, context.own_name.to_owned(), Access::FULL, false));
    }
    input.paging.page_in_order(context, devices, |device| {
        show(context.store, context.protocol, context.now, device)
    })
}

/// By name, or else by id. A member comes before a revoked device of its name.
pub(crate) fn find(view: View<'_>, given: &str) -> Result<Member> {
    let id = Id::new(given);
    let devices = view.devices()?;
    let those = |matches: &dyn Fn(&Member) -> bool| {
        devices.iter().filter(|member| matches(member)).cloned().collect::<Vec<_>>()
    };
    let tries = [
        those(&|it| it.name == given && !it.revoked),
        those(&|it| it.name == given),
        those(&|it| id.matches(&it.device.0)),
    ];
    id.only(
        tries.into_iter().find(|found| !found.is_empty()).unwrap_or_default(),
        "device",
        OpName::of::<ListDevices>(),
    )
}

pub(crate) fn is_full_owner(store: &Store) -> Result<bool> {
    let view = store.view(SpaceId::CIRCLE);
    Ok(view.circle()?.is_none() || view.access(store.device())?.is_some_and(|it| it.is_full()))
}

pub(crate) fn require_full_owner(machine: &Machine) -> Result<()> {
    if is_full_owner(&machine.store)? {
        return Ok(());
    }
    let hint = "Do it on a device that is; `malote devices` shows them. If none is left, use \
                `malote recover`.";
    Err(OpError::new(Code::Forbidden, "this device is not an owner of all projects", hint))
}

fn other_device(machine: &Machine, given: &str) -> Result<Member> {
    require_full_owner(machine)?;
    let member = find(machine.store.view(SpaceId::CIRCLE), given)?;
    if member.device == machine.store.device() {
        let hint = "Do it from another owner's device.";
        return Err(OpError::invalid("device", "is this device").with_hint(hint));
    }
    Ok(member)
}

/// The projects that a caller names. One in the trash goes by its id.
fn named_projects(view: View<'_>, only: &[String]) -> Result<Vec<SpaceId>> {
    let trash = trash::contents(view)?;
    let mut projects = Vec::new();
    for (index, given) in only.iter().enumerate() {
        let project = match given.parse().ok().filter(|id| trash.contains(id)) {
            Some(deleted) => deleted,
            None => projects::resolve(view, Some(given), &Workplace::default())?,
        };
        if !view.of(project).is_shared()? {
            return Err(OpError::invalid(
                format!("only[{index}]"),
                "is a local project, which never leaves this device",
            ));
        }
        projects.push(project);
    }
    Ok(projects)
}

/// The scope of the projects that a caller names.
pub(crate) fn scope(machine: &mut Machine, caller: &Caller, only: &[String]) -> Result<Scope> {
    let projects = named_projects(machine.view_of(caller), only)?;
    Ok(Scope::new(&mut Draft::new(&mut machine.host.rng), &projects))
}

/// Writes a cut in each project where one of `devices` loses something.
fn cut(machine: &mut Machine, devices: &[DeviceId], loses: impl Fn(SpaceId) -> bool) -> Result<()> {
    for space in machine.store.view(SpaceId::DEVICE).spaces()? {
        if space.id != SpaceId::CIRCLE
            && machine.store.view(space.id).is_shared()?
            && loses(space.id)
        {
            machine.write(space.id, "cut", |draft| {
                devices.iter().for_each(|&device| draft.cut(device))
            })?;
        }
    }
    Ok(())
}

pub fn set_device_access(
    machine: &mut Machine,
    caller: Arc<Caller>,
    input: SetDeviceAccess,
) -> Result<Later<Device>> {
    let Member { device, access: old, revoked, .. } = other_device(machine, &input.device)?;
    if input.expected_version.is_some_and(|expected| expected != version(&old, revoked)) {
        let message = "the device's access has changed meanwhile";
        return Err(OpError::new(Code::VersionConflict, message, "Look at it again."));
    }
    let scope = match (&input.only, input.all_projects) {
        (Some(_), true) => {
            return Err(OpError::invalid("only", "cannot be combined with allProjects"));
        }
        (Some(only), false)
            if let Some(had) = old.scope.clone().filter(|_| input.keep_unlisted) =>
        {
            let view = machine.view_of(&caller);
            Some(had.without(&listed(view)?).with(&named_projects(view, only)?))
        }
        (Some(only), false) => Some(scope(machine, &caller, only)?),
        (None, all) => old.scope.clone().filter(|_| !all),
    };
    let role = input.role.unwrap_or(old.role);
    let new = Access { role, scope, work: old.work }.with_work(input.with_work);
    if new == old && !revoked {
        return changed(machine, device);
    }
    let loses = |space| {
        !revoked
            && old.role_in(space) > Some(Role::Observer)
            && new.role_in(space) < old.role_in(space)
    };
    // An owner of all who is one no longer must lose its unseen admissions, as if revoked.
    let deposed = !revoked && old.is_full() && !new.is_full();
    machine.write(SpaceId::CIRCLE, "set_device_access", |draft| {
        if deposed {
            draft.revoke(device);
        }
        draft.admit(device, new.clone());
    })?;
    cut(machine, &[device], loses)?;
    changed(machine, device)
}

pub fn rename_device(machine: &mut Machine, input: RenameDevice) -> Result<Later<Device>> {
    let view = machine.store.view(SpaceId::CIRCLE);
    let me = machine.store.device();
    let name = input::clean_name(&input.name, "name", MAX_NAME)?;
    let is_paired = view.circle()?.is_some();
    let device = input
        .device
        .filter(|given| is_paired || *given != machine.device_name)
        .map_or(Ok(me), |given| find(view, &given).map(|member| member.device))?;
    if view
        .devices()?
        .iter()
        .any(|other| other.name == name && other.device != device && !other.revoked)
    {
        return Err(OpError::invalid("name", "is that of another member"));
    }
    if is_paired {
        machine
            .write(SpaceId::CIRCLE, "rename_device", |draft| draft.name_device(device, &name))?;
    }
    if device == me {
        machine.rename(name)?;
    }
    changed(machine, device)
}

pub fn revoke_device(machine: &mut Machine, input: RevokeDevice) -> Result<Later<Device>> {
    let Member { device, revoked, .. } = other_device(machine, &input.device)?;
    if !revoked {
        machine.write(SpaceId::CIRCLE, "revoke_device", |draft| draft.revoke(device))?;

        cut(machine, &[device], |_| true)?;
    }
    changed(machine, device)
}

pub fn recover_circle(machine: &mut Machine, input: RecoverCircle) -> Result<Later<Device>> {
    let view = machine.store.view(SpaceId::CIRCLE);
    let me = machine.store.device();
    let wrong = |why: &str| {
        OpError::new(
            Code::RecoveryRefused,
            why,
            "Use the code that the first `malote pair` printed, on a device that was paired.",
        )
    };
    let code = RecoveryCode::parse(&input.code)
        .ok_or_else(|| wrong("code is not 32 letters and digits"))?;
    let mut draft = Draft::new(&mut machine.host.rng);
    if !draft.recover(view, me, &code)? {
        return Err(wrong(if view.circle()?.is_some() {
            "code is not this circle's"
        } else {
            "this device is in no circle"
        }));
    }
    let others: Vec<_> = view
        .devices()?
        .into_iter()
        .map(|member| member.device)
        .filter(|&device| device != me)
        .collect();
    machine.write(SpaceId::CIRCLE, "recover_circle", |empty| *empty = draft)?;
    cut(machine, &others, |_| true)?;
    changed(machine, me)
}
