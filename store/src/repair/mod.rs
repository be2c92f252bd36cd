//! Making a new store out of a damaged one, and keeping count of what it lacks.
//!
//! A repair begins when an empty store takes a [`Salvage`], and lasts while backups and peers fill
//! it. The store is an ordinary one all that time.

mod salvage;
mod waiting;

use std::collections::{BTreeMap, BTreeSet};

pub use salvage::Salvage;
use serde::{Deserialize, Serialize};

use crate::{
    Draft, Error, Local, Result, Space, SpaceId, Store, Table, erasure,
    rows::Area,
    spare::{self, table_of},
};

/// In the device's space: has a row until the repair ends.
const REPAIR: Table<Repair, Local> = Table::new("repair");

/// A repair that has not ended.
#[derive(Default, Serialize, Deserialize)]
pub struct Repair {
    /// What was wrong with the old files.
    pub faults: Vec<String>,
    /// Whether some of the log could not be read.
    pub lacks_entries: bool,
    /// Whether some of this device's own rows could not be read, so that others may be out of date.
    pub lacks_local: bool,
    /// Whether those include its links and settings.
    pub lacks_settings: bool,
    /// What it is known to have held.
    spaces: Vec<Space>,
}

impl Store {
    pub fn repair(&self) -> Result<Option<Repair>> {
        self.view(SpaceId::DEVICE).get(REPAIR, ())
    }

    /// Begins a repair, in a store that is empty.
    pub fn take_salvage(&mut self, mut salvage: Salvage) -> Result<()> {
        let mut local = std::mem::take(&mut salvage.local);
        if let Some(spare) = salvage.spare.as_mut().filter(|_| salvage.lacks_local) {
            local.retain(|key, _| !spare::holds_row(self.projector(), key));
            local.extend(
                spare.local.drain(..).map(|(key, value)| (key.into_vec(), value.into_vec())),
            );
        }
        local.into_iter().for_each(|(key, value)| self.rows.set(Area::Local, key, Some(value)));
        self.has_waiting = self.view(SpaceId::DEVICE).has_waiting()?;

        let mut repair = self.repair()?.unwrap_or_default();
        repair.faults.append(&mut salvage.faults);
        repair.lacks_entries |= salvage.lacks_entries;
        repair.lacks_local |= salvage.lacks_local;
        repair.lacks_settings |= salvage.lacks_local && salvage.spare.is_none();
        repair.spaces.extend(salvage.spare.take().into_iter().flat_map(|spare| spare.spaces));
        self.rows.put(SpaceId::DEVICE, REPAIR, (), &repair);
        self.take_entries(&mut salvage)?;
        self.commit().map(drop)
    }

    /// Takes what this store lacks from a backup of it. Only a repair that lost entries takes any,
    /// as a restore may have taken the backup's back. Only one that lost local rows takes those of
    /// the tables that begin with `history`.
    pub fn take_backup(&mut self, mut backup: Salvage, history: &str) -> Result<()> {
        let repair = self.repair()?.unwrap_or_default();
        for (key, value) in std::mem::take(&mut backup.local) {
            let is_wanted = match spare::holds_row(self.projector(), &key) {
                true => repair.lacks_settings,
                false => {
                    repair.lacks_local && table_of(&key).is_some_and(|it| it.starts_with(history))
                }
            };
            if is_wanted && self.rows.get(Area::Local, &key, |_| ())?.is_none() {
                self.rows.set(Area::Local, key, Some(value));
            }
        }
        if repair.lacks_entries {
            self.take_entries(&mut backup)?;
        }
        for space in self.view(SpaceId::DEVICE).spaces()? {
            for id in self.view(space.id).wanted_texts(self.device())? {
                if let Some(text) = backup.texts.get(&id) {
                    self.receive_text(space.id, text.clone())?;
                }
            }
        }
        self.commit().map(drop)
    }

    fn take_entries(&mut self, source: &mut Salvage) -> Result<()> {
        let mut entries = Vec::from_iter(std::mem::take(&mut source.entries));
        entries.sort_by_key(|(_, (sequence, _))| *sequence);
        for (id, (_, logged)) in entries {
            let named = logged.parse()?.texts;
            let texts = named.iter().map(|(text, _)| source.texts.get(text).cloned()).collect();
            if self.place(logged, texts)? {
                self.adopt_followers(id)?;
            }
            if self.must_flush() {
                self.commit()?;
                self.flush()?;
            }
        }
        self.erase_despite_waiting()
    }

    /// With those that wait for a lost one.
    pub fn count_entries(&self) -> Result<u64> {
        let view = self.view(SpaceId::DEVICE);
        Ok(view.spaces()?.iter().map(Space::entries).sum::<u64>() + view.waiting()?.len() as u64)
    }

    /// For each space, the least number of entries that the store once held and still lacks.
    pub fn shortfall(&self) -> Result<BTreeMap<SpaceId, u64>> {
        let Some(repair) = self.repair()? else { return Ok(BTreeMap::new()) };
        let mut named = BTreeMap::<_, BTreeSet<_>>::new();
        let mut waiting = BTreeMap::<_, BTreeSet<_>>::new();
        for it in self.view(SpaceId::DEVICE).waiting()? {
            let entry = it.logged.parse()?;
            let of = if entry.circle.contains(&it.awaits) { SpaceId::CIRCLE } else { entry.space };
            named.entry(of).or_default().insert(it.awaits);
            waiting.entry(entry.space).or_default().insert(it.logged.entry.id());
        }
        for space in &repair.spaces {
            named.entry(space.id).or_default().extend(&space.heads);
        }
        let mut shortfall = BTreeMap::new();
        for (space, named) in named {
            let view = self.view(space);
            let waiting = waiting.remove(&space).unwrap_or_default();
            let mut absent = 0;
            for &entry in named.difference(&waiting) {
                absent += u64::from(view.locate(entry)?.is_none());
            }
            let had = repair.spaces.iter().filter(|it| it.id == space).map(Space::entries).max();
            let has = view.held()?.entries() + waiting.len() as u64;
            if absent > 0 {
                shortfall.insert(space, had.unwrap_or(0).saturating_sub(has).max(absent));
            }
        }
        Ok(shortfall)
    }

    /// Whether entries wait for a circle of which nothing is left, so that only pairing again can
    /// bring it.
    pub fn awaits_circle(&self) -> Result<bool> {
        Ok(self.view(SpaceId::CIRCLE).circle()?.is_none()
            && self.shortfall()?.contains_key(&SpaceId::CIRCLE))
    }

    /// Fails while a repair lacks entries.
    pub fn check_repaired(&self) -> Result<()> {
        match self.shortfall()?.values().sum::<u64>() {
            0 => Ok(()),
            lacking => Err(Error::Damaged(format!(
                "its repair has not ended, and it lacks at least {lacking} of its entries"
            ))),
        }
    }

    /// Gives up on what has not come. Returns the least number of entries that each space has lost.
    /// `seed` is any draft.
    pub fn end_repair(&mut self, seed: &mut Draft) -> Result<BTreeMap<SpaceId, u64>> {
        let mut lost = self.shortfall()?;
        for space in self.stop_waiting(seed)? {
            *lost.entry(space).or_default() += 1;
        }
        for space in self.view(SpaceId::DEVICE).spaces()? {
            erasure::hold(&mut self.rows, space.id, Vec::new())?;
        }
        self.rows.remove(SpaceId::DEVICE, REPAIR, ());
        self.commit().map(|_| lost)
    }
}
