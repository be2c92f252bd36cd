//! Who may read a space, and who may write an entry.

use super::{
    Access, Member, Role,
    cuts::Cut,
    facts::{Act, statement},
    roster::access_within,
};
use crate::{
    Cache, Clock, DeviceId, Draft, Entry, EntryId, Fact, Local, RecordId, Refusal, Result, SpaceId,
    Table, View, rows::Rows,
};

/// Has a row in each space that never leaves this device.
const UNSHARED: Table<(), Local> = Table::new("unshared");
/// By a hash of circle heads and a device: its access there, which never changes.
const ACCESS_AT: Table<Option<Access>, Cache> = Table::new("access");
/// Facts whose kind begins so need an owner. A node enforces that for kinds it does not know, too.
const OWNERS_FACT: &str = "owner.";

impl Draft {
    /// Keeps a project from ever being sent or received.
    pub fn keep_unshared(&mut self, project: SpaceId) {
        self.put_local(project, UNSHARED, (), &());
    }
}

impl Entry {
    /// Where its author's right is judged.
    fn circle_heads(&self) -> &[EntryId] {
        if self.space == SpaceId::CIRCLE { &self.parents } else { &self.circle }
    }

    fn is_allowed_by(&self, access: &Access) -> bool {
        let names_itself =
            |act: Act| matches!(act, Act::Name { device, .. } if device == self.device);
        if self.space == SpaceId::CIRCLE {
            return access.is_full()
                || self.facts().filter(|act: &Act| names_itself(act.clone())).count()
                    == self.facts.len();
        }
        let needed = if self.fact_kinds().any(|kind| kind.starts_with(OWNERS_FACT)) {
            Role::Owner
        } else {
            Role::Collaborator
        };
        access.role_in(self.space) >= Some(needed)
            && (access.is_full() || self.fact_kinds().all(|kind| kind != Cut::KIND))
    }
}

fn access_key(entry: &Entry) -> RecordId {
    RecordId::derived("access", &(entry.circle_heads(), entry.device))
}

/// Spares the next entry of that author, at those heads, a walk of the circle.
pub(crate) fn remember_access(rows: &mut Rows, entry: &Entry) -> Result<()> {
    let circle = rows.view(SpaceId::CIRCLE);
    if !entry.circle.is_empty() && circle.get(ACCESS_AT, access_key(entry))?.is_none() {
        let access = circle.access_at_heads_of(entry)?;
        rows.put(SpaceId::CIRCLE, ACCESS_AT, access_key(entry), &access);
    }
    Ok(())
}

impl View<'_> {
    /// Whether the view's space may travel to other devices.
    pub fn is_shared(self) -> Result<bool> {
        Ok(self.get(UNSHARED, ())?.is_none())
    }

    /// A device's role in the view's space now; none if it may not have that space.
    pub fn role_of(self, device: DeviceId) -> Result<Option<Role>> {
        Ok(if self.is_shared()? {
            self.access(device)?.and_then(|access| access.role_in(self.space))
        } else {
            None
        })
    }

    /// Whether `me` can write in the view's space what needs this role.
    pub fn may_write_as(self, me: DeviceId, role: Role) -> Result<bool> {
        Ok(self.circle_heads_for(me)?.is_empty() || self.role_of(me)? >= Some(role))
    }

    /// The members that share the view's space with this device, `me`, each with its role there.
    pub fn sharers(self, me: DeviceId) -> Result<Vec<(Member, Role)>> {
        let devices = if self.role_of(me)?.is_some() { self.devices()? } else { Vec::new() };
        let others = devices.into_iter().filter(|member| !member.revoked && member.device != me);
        Ok(others
            .filter_map(|member| member.access.role_in(self.space).map(|role| (member, role)))
            .collect())
    }

    /// What `me` may offer of the view's space. Without the right to write, that is what others
    /// wrote and built on.
    pub fn sendable(self, me: DeviceId) -> Result<Clock> {
        let held = self.held()?;
        if self.space == SpaceId::CIRCLE || self.role_of(me)? >= Some(Role::Collaborator) {
            return Ok(held.clock);
        }
        let others = held.clock.tips().filter(|tip| held.authors[tip.chain as usize] != me);
        let tips = others.map(|tip| self.entry_at(tip)).collect::<Result<Vec<_>>>()?;
        Ok(self.past_of_all(&tips)?.unwrap_or_default())
    }

    /// How many of its own entries `me` may not send, and no peer has.
    pub fn held_back(self, me: DeviceId) -> Result<u64> {
        let mut gone = self.sendable(me)?;
        for (member, _) in self.sharers(me)? {
            gone.join(&self.acknowledged(member.device)?);
        }
        Ok(if self.circle_heads_for(me)?.is_empty() {
            0
        } else {
            self.held()?.clock.count_beyond(&gone)
        })
    }

    /// The circle heads that `me` names in a new entry. A project that was never its to share
    /// names none, and so counts under an admission if one ever covers it.
    pub(crate) fn circle_heads_for(self, me: DeviceId) -> Result<Vec<EntryId>> {
        let ever_covered = |member: Member| {
            member.granted.iter().any(|access| access.role_in(self.space).is_some())
        };
        let travels = self.space != SpaceId::CIRCLE
            && self.is_shared()?
            && self.device(me)?.is_some_and(ever_covered);
        Ok(if travels { self.of(SpaceId::CIRCLE).held()?.heads } else { Vec::new() })
    }

    fn access_at_heads_of(self, entry: &Entry) -> Result<Option<Access>> {
        let circle = self.of(SpaceId::CIRCLE);
        match circle.get(ACCESS_AT, access_key(entry))? {
            Some(access) => Ok(access),
            None => access_within(
                circle,
                &circle.past_of_all(entry.circle_heads())?.map_err(Refusal::MissingParent)?,
                entry.device,
            ),
        }
    }

    /// Whether an entry carries a true statement of this circle's recovery code.
    pub fn is_recovery(self, entry: &Entry) -> Result<bool> {
        let Some(key) = self.recovery_key()?.filter(|_| entry.space == SpaceId::CIRCLE) else {
            return Ok(false);
        };
        Ok(entry.facts().any(|act| match act {
            Act::Recover { signature } => {
                key.signed(&statement(entry.device, &entry.parents), &signature)
            }
            _ => false,
        }))
    }

    /// Whether an entry's author could write it now. If not, it is taken only from a device that
    /// got it before it had heard.
    pub fn could_write_now(self, entry: &Entry) -> Result<bool> {
        Ok(self.access(entry.device)?.is_some_and(|access| entry.is_allowed_by(&access))
            || self.is_recovery(entry)?)
    }

    /// Refuses a new entry whose author had no right to write it. `me` is the judging device.
    pub(crate) fn check_right(self, entry: &Entry, me: DeviceId) -> Result<()> {
        let acts = || entry.facts::<Act>().filter(|_| entry.space == SpaceId::CIRCLE);
        let founds = acts().any(|act| matches!(act, Act::Found { .. }));
        let allowed = if founds || (entry.space == SpaceId::CIRCLE && entry.parents.is_empty()) {
            if self.circle()?.is_some() {
                return Err(Refusal::OtherCircle.into());
            }
            founds
        } else if acts().any(|act| matches!(act, Act::Recover { .. })) {
            !entry.parents.is_empty() && self.is_recovery(entry)?
        } else if entry.circle_heads().is_empty() {
            // Written before its author was paired.
            entry.device == me
                || self.device(entry.device)?.is_some_and(|member| {
                    member.granted.iter().any(|access| entry.is_allowed_by(access))
                })
        } else {
            self.access_at_heads_of(entry)?.is_some_and(|access| entry.is_allowed_by(&access))
        };
        if allowed { Ok(()) } else { Err(Refusal::NoRight(entry.device).into()) }
    }
}
