//! A log that came from a backup with no key, and so is now another device's.
//!
//! The old device's entries stay as they are wherever the circle gave it the right to them. No peer
//! would take the others, such as all those of a device that was never paired, so the new device
//! signs them anew. It waits with that until it is a member: only then does it know what the circle
//! gave the old one after the backup, and so which entries its peers may hold already.

use std::collections::BTreeMap;

use crate::{
    DeviceId, Entry, Error, Local, RecordId, Refusal, Result, SpaceId, Store, Table, View,
    copy::Renames,
    log::{self, Logged},
};

/// In the device's space: the devices whose log this one took over, until it is a member.
const FORMER: Table<Vec<DeviceId>, Local> = Table::new("former");

impl View<'_> {
    pub fn former_devices(self) -> Result<Vec<DeviceId>> {
        Ok(self.of(SpaceId::DEVICE).get(FORMER, ())?.unwrap_or_default())
    }

    /// The device by whose eyes an entry's right is judged. An inherited one is judged as the store
    /// that it came from judged it.
    pub(crate) fn judge_of(self, entry: &Entry, me: DeviceId) -> Result<DeviceId> {
        Ok(if self.former_devices()?.contains(&entry.device) { entry.device } else { me })
    }

    /// Whether only its author's own store takes the entry.
    fn is_refused_by_peers(self, entry: &Entry, me: DeviceId) -> Result<bool> {
        match self.check_right(entry, me) {
            Err(Error::Refused(Refusal::NoRight(_))) => Ok(true),
            checked => checked.map(|()| false),
        }
    }
}

impl Store {
    /// Notes that the log was that device's.
    pub fn inherit_from(&mut self, device: DeviceId) -> Result<()> {
        let mut former = self.view(SpaceId::DEVICE).former_devices()?;
        former.push(device);
        self.rows.put(SpaceId::DEVICE, FORMER, (), &former);
        self.commit().map(drop)
    }

    /// Once this device is a member, signs the inherited entries that no peer would take, and those
    /// that follow them. Returns whether there were any; the state is then derived anew. `new_ids`
    /// gives an entry's records whose ids depend on its author: old and new. Call it after a
    /// commit.
    pub fn sign_inherited(
        &mut self,
        new_ids: fn(&Entry, DeviceId) -> Vec<[RecordId; 2]>,
    ) -> Result<bool> {
        let me = self.device();
        let view = self.view(SpaceId::DEVICE);
        if view.former_devices()?.is_empty() || view.access(me)?.is_none() {
            return Ok(false);
        }
        let mut renames = Renames::default();
        let mut signed_anew = BTreeMap::new();
        for sequence in 1..=log::last_sequence(&self.rows)? {
            let logged = Logged::load(&self.rows, sequence)?;
            let mut entry = logged.parse()?;
            let follows_one = entry.parents.iter().any(|it| renames.hashes.contains_key(&it.0));
            let is_inherited = entry.device != me && entry.space != SpaceId::CIRCLE;
            let must_sign = follows_one
                || (is_inherited && view.of(entry.space).is_refused_by_peers(&entry, me)?);
            if !must_sign {
                continue;
            }
            if is_inherited {
                renames.records.extend(new_ids(&entry, me).iter().map(|[old, new]| (old.0, new.0)));
                // With no circle heads, it counts under any admission of this device.
                entry.circle.clear();
                entry.device = me;
            }
            renames.apply_to(&mut entry);
            let signed = entry.sign(&self.key)?;
            renames.hashes.insert(logged.entry.id().0, signed.id().0);
            signed_anew.insert(sequence, Logged { entry: signed, ..logged });
        }
        for (&sequence, logged) in &signed_anew {
            log::append(&mut self.rows, sequence, logged, Vec::new());
        }
        self.rows.remove(SpaceId::DEVICE, FORMER, ());
        if signed_anew.is_empty() {
            return self.commit().map(|_| false);
        }
        self.derive_anew().map(|()| true)
    }
}
