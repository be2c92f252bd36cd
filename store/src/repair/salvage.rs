//! Reading all that is sound out of a store's files, without changing them.
//!
//! An entry proves itself by its signature and a text by its hash, so those are taken from wherever
//! they turn up. A local row has no such proof, and is taken only from a page or a record that
//! does.

use std::{collections::BTreeMap, sync::Arc};

use rand::{SeedableRng, rngs::ChaCha20Rng};
use redb::{BackendError, StorageBackend};

use crate::{
    DeviceKey, EntryId, Error, Projector, Result, Storage, Store, Text, TextId,
    log::{self, Logged},
    rows::{
        self, Area, Journal,
        pages::{self, Commit, Header, Holds},
        records::{self, Reading},
    },
    spare::Spare,
};

/// What could be read of a store.
#[derive(Default)]
pub struct Salvage {
    pub(super) faults: Vec<String>,
    /// Each with its row of the log.
    pub(super) entries: BTreeMap<EntryId, (u64, Logged)>,
    pub(super) texts: BTreeMap<TextId, Text>,
    pub(super) local: BTreeMap<Vec<u8>, Vec<u8>>,
    pub(super) spare: Option<Spare>,
    /// Whether some entries could not be read.
    pub(super) lacks_entries: bool,
    /// Whether some local rows could not be read, so that the others may be out of date.
    pub(super) lacks_local: bool,
}

impl Salvage {
    pub fn read(storage: &dyn Storage) -> Result<Self> {
        let file = storage.file().map_err(BackendError::from)?;
        let mut journal = Journal::bytes_of(storage)?;
        let mut salvage = Self::default();
        let commit = salvage.find_commit(&*file, &journal);
        if let Some(commit) = commit {
            salvage.read_tables(&*file, commit);
        }
        // With no seal, a database is new or of format 1, or its loss is noted already.
        if let Some(seal) = commit.and_then(|commit| commit.seal(&*file)) {
            salvage.read_journal(&mut journal, seal);
        }
        if salvage.lacks_entries {
            records::carve_log(&journal).for_each(|(key, value)| salvage.add_log_row(&key, &value));
            pages::carve(&*file, log::KEY_BYTES, |key, value| salvage.add_log_row(key, value));
        }
        salvage.spare = storage.spare().and_then(|bytes| Spare::from_bytes(&bytes));
        if let Some(spare) = &mut salvage.spare {
            for (sequence, logged) in spare.entries.drain(..) {
                salvage.entries.entry(logged.entry.id()).or_insert((sequence, logged));
            }
            salvage.texts.extend(spare.texts.drain(..).map(|text| (text.id(), text)));
        }
        Ok(salvage)
    }

    /// None if the store passes every check. `scratch` is empty storage for those.
    pub fn if_damaged(
        storage: Box<dyn Storage>,
        scratch: Box<dyn Storage>,
        key: DeviceKey,
        projector: Arc<dyn Projector>,
    ) -> Result<Option<Self>> {
        let mut salvage = Self::read(&*storage)?;
        let check = || {
            // It signs nothing, so it needs no real randomness.
            let mut store =
                Store::open(storage, key, projector, &mut ChaCha20Rng::seed_from_u64(0))?;
            store.check_undamaged()?;
            let reports = store.verification()?.run(scratch)?;
            let fault = reports.into_iter().find_map(|report| report.fault);
            fault.map_or(Ok(()), |fault| Err(Error::Damaged(fault)))
        };
        if salvage.faults.is_empty() {
            match check() {
                Ok(()) => return Ok(None),
                Err(Error::Damaged(fault)) => salvage.faults.push(fault),
                Err(other) => return Err(other),
            }
        }
        Ok(Some(salvage))
    }

    fn lose(&mut self, fault: impl Into<String>) {
        self.faults.push(fault.into());
        self.lacks_entries = true;
        self.lacks_local = true;
    }

    fn find_commit(&mut self, file: &dyn StorageBackend, journal: &[u8]) -> Option<Commit> {
        let Some(mut header) = Header::read(file) else {
            self.lose(rows::NO_DATABASE);
            return None;
        };
        if !header.is_as_made() || (header.current().is_none() && header.mend_current()) {
            self.faults.push(rows::BAD_HEADER.into());
        }
        if header.later_seal(file).is_some_and(|seal| records::synced(journal, &seal).is_some()) {
            self.faults.push(rows::BAD_HEADER.into());
            return header.other();
        }
        if header.current().is_none() && !header.mend_current() {
            self.lose(rows::BAD_HEADER);
            self.faults.dedup();
        }
        header.current().or(header.other())
    }

    fn read_tables(&mut self, file: &dyn StorageBackend, commit: Commit) {
        let mut take = |holds, key: &[u8], value: &[u8]| {
            if let Holds::Rows(area) = holds {
                self.change(area, key, Some(value));
            }
        };
        let walk = |root| pages::walk(file, root, |_| true, &mut take);
        let flaws = Vec::from_iter([commit.tables, commit.system].map(walk).into_iter().flatten());
        for flaw in flaws.iter().filter(|flaw| !flaw.is_mended) {
            // With no seal, nothing says which of the journal's records count.
            let is_all = matches!(flaw.link.holds, Holds::Tables | Holds::Seal);
            self.lacks_entries |= is_all || flaw.link.holds == Holds::Rows(Area::Log);
            self.lacks_local |= is_all || flaw.link.holds == Holds::Rows(Area::Local);
        }
        self.faults.extend(flaws.first().map(|first| match flaws.len() - 1 {
            0 => first.to_string(),
            others => format!("{first}, and {others} more are damaged"),
        }));
    }

    fn read_journal(&mut self, journal: &mut [u8], seal: rows::Seal) {
        let last = self.entries.values().map(|(sequence, _)| *sequence).max();
        let reading = Reading::of(journal, seal, last.unwrap_or(0));
        for (area, key, value) in reading.chain.changes.iter().chain(&reading.after_gap) {
            self.change(*area, key, value.as_ref().map(|value| &value[..]));
        }
        self.faults.extend(reading.mended);
        if let Some(gap) = reading.gap {
            self.lose(gap);
        }
    }

    /// A removed text stays here, as whatever removed it does so again.
    fn change(&mut self, area: Area, key: &[u8], value: Option<&[u8]>) {
        match (area, value) {
            (Area::Log, Some(value)) => self.add_log_row(key, value),
            (Area::Local, Some(value)) => drop(self.local.insert(key.into(), value.into())),
            (Area::Local, None) => drop(self.local.remove(key)),
            _ => {}
        }
    }

    fn add_log_row(&mut self, key: &[u8], value: &[u8]) {
        let Some((sequence, 0)) = log::place_of(key) else {
            let text = Text(value.to_vec());
            self.texts.insert(text.id(), text);
            return;
        };
        let Some(logged) = Logged::if_signed(value) else {
            self.lacks_entries = true;
            return;
        };
        self.entries.entry(logged.entry.id()).or_insert((sequence, logged));
    }
}
