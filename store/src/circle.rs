//! Which devices belong together, and what each may write.
//!
//! Invariant: an entry is judged at the circle heads that it names, so its validity never
//! depends on the order of arrival.

use serde::{Deserialize, Serialize};

use crate::{
    Applied, Clock, DeviceId, Draft, Entry, EntryId, Fact, Local, Order, Projection, RecoveryKey,
    Refusal, Result, SpaceId, Table, View,
};

/// By device and order.
const ADMISSIONS: Table<Member> = Table::new("admissions");
/// The circle's first entry.
const FOUNDING: Table<EntryId> = Table::new("founding");
/// Has a row in each space that never leaves this device.
const UNSHARED: Table<(), Local> = Table::new("unshared");

/// Each role can do all that those before it can.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Observer,
    Collaborator,
    Owner,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Observer => "observer",
            Self::Collaborator => "collaborator",
            Self::Owner => "owner",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    pub device: DeviceId,
    pub name: String,
    pub role: Role,
    pub admitted: Order,
}

#[derive(Serialize, Deserialize)]
struct Founded {
    recovery: RecoveryKey,
}

impl Fact for Founded {
    const KIND: &'static str = "circle.founded";
}

#[derive(Serialize, Deserialize)]
struct Admitted {
    device: DeviceId,
    name: String,
    role: Role,
}

impl Fact for Admitted {
    const KIND: &'static str = "circle.admitted";
}

impl Draft {
    /// Starts a circle, with the author as its owner.
    pub fn found_circle(&mut self, founder: DeviceId, name: &str, recovery: RecoveryKey) {
        self.fact(&Founded { recovery });
        self.admit(founder, name, Role::Owner);
    }

    pub fn admit(&mut self, device: DeviceId, name: &str, role: Role) {
        self.fact(&Admitted { device, name: name.to_owned(), role });
    }

    /// Keeps a project from ever being sent or received.
    pub fn keep_unshared(&mut self, project: SpaceId) {
        self.put_local(project, UNSHARED, (), &());
    }
}

pub(crate) fn project(state: &mut Projection<'_>, applied: &Applied<'_>) {
    let order = applied.origin.order;
    if applied.entry.parents.is_empty() {
        state.put(FOUNDING, (), &order.entry());
    }
    for Admitted { device, name, role } in applied.entry.facts() {
        state.put(ADMISSIONS, (device, order), &Member { device, name, role, admitted: order });
    }
}

impl View<'_> {
    /// The circle's identity, which is its first entry; none before the first pairing.
    pub fn circle(self) -> Result<Option<EntryId>> {
        self.of(SpaceId::CIRCLE).get(FOUNDING, ())
    }

    /// The circle's devices, in the order of their admission.
    pub fn members(self) -> Result<Vec<Member>> {
        let mut members = self.of(SpaceId::CIRCLE).scan(ADMISSIONS, ()).backwards().all()?;
        members.dedup_by_key(|member| member.device);
        members.sort_by(|a, b| (a.admitted, &a.name).cmp(&(b.admitted, &b.name)));
        Ok(members)
    }

    pub fn member(self, device: DeviceId) -> Result<Option<Member>> {
        self.of(SpaceId::CIRCLE).scan(ADMISSIONS, device).backwards().first()
    }

    /// Whether the view's space travels to other devices.
    pub fn is_shared(self) -> Result<bool> {
        Ok(self.get(UNSHARED, ())?.is_none())
    }

    fn role_within(self, past: &Clock, device: DeviceId) -> Result<Option<Role>> {
        let circle = self.of(SpaceId::CIRCLE);
        for admission in circle.scan(ADMISSIONS, device).backwards().values()? {
            let admission = admission?;
            if circle.within(past, admission.admitted)? {
                return Ok(Some(admission.role));
            }
        }
        Ok(None)
    }

    /// Refuses a new entry whose author had no right to write it. `me` is the judging device.
    pub(crate) fn check_right(self, entry: &Entry, me: DeviceId) -> Result<()> {
        let circle = self.of(SpaceId::CIRCLE);
        let (heads, needed) = match entry.space {
            SpaceId::CIRCLE => (&entry.parents, Role::Owner),
            _ => (&entry.circle, Role::Collaborator),
        };
        let role = if !heads.is_empty() {
            let past = circle.past_of_all(heads)?.map_err(Refusal::MissingParent)?;
            self.role_within(&past, entry.device)?
        } else if entry.space == SpaceId::CIRCLE {
            if self.circle()?.is_some() {
                return Err(Refusal::OtherCircle.into());
            }
            let founder =
                entry.facts::<Admitted>().find(|admitted| admitted.device == entry.device);
            entry.facts::<Founded>().next().and(founder).map(|founder| founder.role)
        } else if entry.device == me {
            Some(Role::Owner)
        } else {
            // Written before its author was paired, so it counts under the first admission.
            circle.scan(ADMISSIONS, entry.device).first()?.map(|member| member.role)
        };
        if role < Some(needed) {
            return Err(Refusal::NoRight(entry.device).into());
        }
        Ok(())
    }
}
