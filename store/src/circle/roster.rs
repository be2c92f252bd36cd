//! From a set of the circle's entries to its members.
//!
//! - The last recovery restarts everything: what does not follow it is void.
//! - Every other revocation counts, so two owners who revoke each other are both out.
//! - An admission is void if a revocation of its author had not seen it, and so is any by a
//!   device that only a void admission made an owner.
//! - A device is a member by an admission that follows every revocation of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    Access, WorkAccess,
    facts::{Act, clean_name},
};
use crate::{
    Applied, Clock, DeviceId, EntryId, Order, Place, Projection, RecoveryKey, Result, SpaceId,
    Table, View,
};

/// By order: each entry's author and acts.
const ACTS: Table<(Order, DeviceId, Vec<Act>)> = Table::new("acts");
/// By device: every one that was ever admitted.
const DEVICES: Table<Member> = Table::new("devices");
/// The circle's first entry.
const FOUNDING: Table<(EntryId, RecoveryKey)> = Table::new("founding");
/// The last recovery, and its bearer.
const RECOVERY: Table<(Order, DeviceId)> = Table::new("recovery");

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    pub device: DeviceId,
    pub name: String,
    /// For a revoked device, the last that it was given.
    pub access: Access,
    pub revoked: bool,
    /// All that it was ever given, void or not. This only grows.
    pub(super) granted: Vec<Access>,
    /// Its rank in the order of first admission.
    rank: usize,
}

impl Member {
    /// Whether it first joined as one of the person's own machines, and not as a guest.
    pub fn joined_with_work(&self) -> bool {
        self.granted.first().is_some_and(Access::gets_work)
    }
}

struct Step {
    order: Order,
    author: DeviceId,
    acts: Vec<Act>,
    place: Place,
    past: Clock,
}

impl Step {
    fn saw(&self, other: &Self) -> bool {
        self.past.contains(other.place)
    }

    fn revokes(&self, device: DeviceId) -> bool {
        self.acts
            .iter()
            .any(|act| matches!(act, Act::Revoke { device: revoked } if *revoked == device))
    }

    fn restarts(&self) -> bool {
        self.acts.iter().any(|act| matches!(act, Act::Found { .. } | Act::Recover { .. }))
    }

    fn admissions(&self) -> impl Iterator<Item = (DeviceId, &Access)> {
        self.acts.iter().filter_map(|act| match act {
            Act::Found { .. } | Act::Recover { .. } => Some((self.author, &Access::FULL)),
            Act::Admit { device, access } => Some((*device, access)),
            Act::Revoke { .. } | Act::Name { .. } => None,
        })
    }
}

/// The circle's entries within `past`, in total order.
fn steps(circle: View<'_>, past: &Clock) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    for (order, author, acts) in circle.scan(ACTS, ()).all()? {
        if let Some(at) = circle.locate(order.entry())?.filter(|at| past.contains(at.place)) {
            steps.push(Step { order, author, acts, place: at.place, past: at.clock });
        }
    }
    Ok(steps)
}

/// The members' access.
fn current(steps: &[Step]) -> BTreeMap<DeviceId, Access> {
    let Some(start) = steps.iter().rfind(|step| step.restarts()) else { return BTreeMap::new() };
    let epoch: Vec<&Step> = steps.iter().filter(|step| step.saw(start)).collect();
    let revocations = |device| epoch.iter().filter(move |step| step.revokes(device));

    let mut admissions: Vec<(&Step, DeviceId, &Access)> = Vec::new();
    for &step in &epoch {
        let unseen = revocations(step.author)
            .any(|revocation| !revocation.saw(step) && !step.saw(revocation));
        let empowers = |&(by, device, access): &(&Step, DeviceId, &Access)| {
            let superseded = revocations(device).any(|revocation| {
                step.order != revocation.order && step.saw(revocation) && !by.saw(revocation)
            });
            device == step.author && access.is_full() && step.saw(by) && !superseded
        };
        if step.order == start.order || (!unseen && admissions.iter().any(empowers)) {
            admissions.extend(step.admissions().map(|(device, access)| (step, device, access)));
        }
    }
    admissions
        .retain(|&(step, device, _)| revocations(device).all(|revocation| step.saw(revocation)));

    let replaced = |step: &Step, device| {
        admissions.iter().any(|&(later, other, _)| {
            other == device && later.order != step.order && later.saw(step)
        })
    };
    let mut members: BTreeMap<DeviceId, Access> = BTreeMap::new();
    for &(_, device, access) in
        admissions.iter().filter(|&&(step, device, _)| !replaced(step, device))
    {
        // Of concurrent ones, the lesser stands.
        let power = |access: &Access| (access.role, access.scope.is_none());
        let standing = members.entry(device).or_insert_with(|| access.clone());
        let both_give_work = standing.gets_work() && access.gets_work();
        if power(access) <= power(standing) {
            *standing = access.clone();
        }
        if standing.gets_work() && !both_give_work {
            standing.work = WorkAccess::Withheld;
        }
    }
    members
}

pub(super) fn access_within(
    circle: View<'_>,
    past: &Clock,
    device: DeviceId,
) -> Result<Option<Access>> {
    Ok(current(&steps(circle, past)?).remove(&device))
}

pub(crate) fn project(state: &mut Projection<'_>, applied: &Applied<'_>) -> Result<()> {
    let Applied { entry, origin, .. } = applied;
    let acts: Vec<Act> = entry.facts().collect();
    for act in &acts {
        match act {
            Act::Found { recovery } => state.put(FOUNDING, (), &(origin.order.entry(), *recovery)),
            Act::Recover { .. }
                if state.view().get(RECOVERY, ())?.is_none_or(|(last, _)| last < origin.order) =>
            {
                state.put(RECOVERY, (), &(origin.order, origin.device));
            }
            _ => {}
        }
    }
    state.put(ACTS, origin.order, &(origin.order, origin.device, acts));

    let steps = steps(state.view(), &state.view().held()?.clock)?;
    let mut devices: BTreeMap<DeviceId, Member> = BTreeMap::new();
    for step in &steps {
        for (device, access) in step.admissions() {
            let new = Member {
                device,
                name: format!("{device:.8}"),
                access: access.clone(),
                revoked: true,
                granted: Vec::new(),
                rank: devices.len(),
            };
            let member = devices.entry(device).or_insert(new);
            member.access = access.clone();
            member.granted.push(access.clone());
        }
        for act in &step.acts {
            if let Act::Name { device, name } = act {
                devices.entry(*device).and_modify(|member| member.name = clean_name(name));
            }
        }
    }
    for (device, access) in current(&steps) {
        devices.entry(device).and_modify(|member| {
            member.access = access;
            member.revoked = false;
        });
    }
    devices.values().for_each(|member| state.put(DEVICES, member.device, member));
    Ok(())
}

impl View<'_> {
    /// The circle's identity, which is its first entry; none before the first pairing.
    pub fn circle(self) -> Result<Option<EntryId>> {
        Ok(self.of(SpaceId::CIRCLE).get(FOUNDING, ())?.map(|(entry, _)| entry))
    }

    pub(super) fn recovery_key(self) -> Result<Option<RecoveryKey>> {
        Ok(self.of(SpaceId::CIRCLE).get(FOUNDING, ())?.map(|(_, key)| key))
    }

    /// The last recovery, and the device that made it.
    pub fn recovery(self) -> Result<Option<(Order, DeviceId)>> {
        self.of(SpaceId::CIRCLE).get(RECOVERY, ())
    }

    /// Every device that was ever admitted, in that order.
    pub fn devices(self) -> Result<Vec<Member>> {
        let mut devices = self.of(SpaceId::CIRCLE).scan(DEVICES, ()).all()?;
        devices.sort_by_key(|member| member.rank);
        Ok(devices)
    }

    /// A device that was ever admitted.
    pub fn device(self, device: DeviceId) -> Result<Option<Member>> {
        self.of(SpaceId::CIRCLE).get(DEVICES, device)
    }

    /// None unless the device is a member now.
    pub fn access(self, device: DeviceId) -> Result<Option<Access>> {
        Ok(self.device(device)?.filter(|member| !member.revoked).map(|member| member.access))
    }
}
