//! The redb file under the rows.

use std::{
    ops::Bound,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Weak},
};

use redb::{
    BackendError, ReadableDatabase, ReadableTable, StorageBackend, Table, TableDefinition,
    TableError, TableHandle,
};

use super::{
    Area, Findings, Journal, Rows, Seal,
    checked::Checked,
    pages::{self, Header, Holds, Link},
    records,
};
use crate::{Error, Result, Storage};

pub(crate) const NO_DATABASE: &str = "malote.redb is empty or missing";
pub(crate) const BAD_HEADER: &str = "the header of malote.redb is changed";
const CACHE_BYTES: usize = 16 << 20;
/// Fewer new rows than this, between two old ones, are not worth a cursor.
const SHORTEST_RUN: usize = 24;
/// A hash of all the writes so far, which the journal's first record follows.
const SEAL: TableDefinition<(), Seal> = TableDefinition::new("seal");

fn definition(area: Area) -> TableDefinition<'static, &'static [u8], &'static [u8]> {
    TableDefinition::new(match area {
        Area::Log => "log",
        Area::Local => "local",
        Area::Cache => "cache",
        Area::State => "state",
    })
}

pub(super) fn table_named(name: &[u8]) -> Option<Holds> {
    let area = Area::ALL.into_iter().find(|&area| definition(area).name().as_bytes() == name);
    area.map(Holds::Rows).or((SEAL.name().as_bytes() == name).then_some(Holds::Seal))
}

/// Applies sorted changes. A run of new rows goes in by a cursor, which fills its pages; single
/// insertions would leave them half empty.
fn apply(
    table: &mut Table<'_, &'static [u8], &'static [u8]>,
    mut changes: &[(Vec<u8>, Option<Vec<u8>>)],
) -> Result<()> {
    while let Some((first, _)) = changes.first() {
        let start = Bound::Included(first.as_slice());
        let run = match table.lower_bound(start)?.peek_next()? {
            Some((old, _)) => changes.partition_point(|(key, _)| key.as_slice() < old.value()),
            None => changes.len(),
        };
        let (now, later) = changes.split_at(run.max(SHORTEST_RUN).min(changes.len()));
        if run >= SHORTEST_RUN {
            let mut cursor = table.lower_bound_mut(start)?;
            for (key, value) in now.iter().filter_map(|(key, value)| Some((key, value.as_ref()?))) {
                cursor.insert_before(key.as_slice(), value.as_slice())?;
            }
            cursor.close()?;
        } else {
            for (key, value) in now {
                match value {
                    Some(value) => table.insert(key.as_slice(), value.as_slice())?,
                    None => table.remove(key.as_slice())?,
                };
            }
        }
        changes = later;
    }
    Ok(())
}

/// Refuses a file that redb would panic on, or take for a new one or an earlier state of itself.
fn check_header(file: &dyn StorageBackend, storage: &dyn Storage) -> Result<()> {
    let damaged = |fault: &str| Err(Error::Damaged(fault.into()));
    let Some(header) = Header::read(file) else {
        let is_new = file.len()? == 0 && storage.spare().is_none();
        return if is_new { Ok(()) } else { damaged(NO_DATABASE) };
    };
    // The journal starts over only once a commit is the current one.
    let is_rolled_back = match header.later_seal(file) {
        Some(seal) => records::synced(&Journal::bytes_of(storage)?, &seal).is_some(),
        None => false,
    };
    if is_rolled_back || !header.is_as_made() {
        return damaged(BAD_HEADER);
    }
    header.cut_page(file).map_or(Ok(()), |flaw| damaged(&format!("it was cut short, and {flaw}")))
}

/// A check of all the pages of one commit, as the disk has them and not the cache. A snapshot of
/// that commit must be open while it runs.
pub(crate) struct PageCheck {
    file: Arc<dyn StorageBackend>,
    root: Option<Link>,
    database: Weak<redb::Database>,
}

impl PageCheck {
    pub fn run(&self) -> Result<()> {
        match pages::walk(&*self.file, self.root, |_| true, |_, _, _| ()).first() {
            None => Ok(()),
            // The snapshot no longer keeps its pages from being used again.
            Some(_) if self.database.strong_count() == 0 => {
                Err(Error::Database("it was opened again during the check".into()))
            }
            Some(flaw) => Err(Error::Damaged(flaw.to_string())),
        }
    }
}

pub(crate) struct Database {
    redb: Arc<redb::Database>,
    file: Arc<dyn StorageBackend>,
}

impl Database {
    pub fn open(storage: &dyn Storage, findings: Arc<Findings>) -> Result<Self> {
        let file: Arc<dyn StorageBackend> = storage.file().map_err(BackendError::from)?.into();
        check_header(&*file, storage)?;
        let checked = Checked::new(file.clone(), findings);
        let open = || redb::Builder::new().set_cache_size(CACHE_BYTES).create_with_backend(checked);
        // No checksum covers the file's length, or the header's account of it.
        let opened = catch_unwind(AssertUnwindSafe(open))
            .map_err(|_| Error::Damaged("malote.redb is not as long as it says".into()))?;
        let database = Self { redb: Arc::new(opened?), file };
        if database.redb.begin_read()?.list_tables()?.next().is_none() {
            database.empty(&Area::ALL)?;
        }
        Ok(database)
    }

    pub fn page_check(&self) -> Result<PageCheck> {
        let commit = Header::read(&*self.file).and_then(|header| header.current());
        let root = commit.ok_or_else(|| Error::Damaged(BAD_HEADER.into()))?.tables;
        Ok(PageCheck { file: self.file.clone(), root, database: Arc::downgrade(&self.redb) })
    }

    fn begin_write(&self) -> Result<redb::WriteTransaction> {
        let mut write = self.redb.begin_write()?;
        // Opening the file after a crash would otherwise read all of it, and take damage for a
        // torn commit.
        write.set_quick_repair(true);
        Ok(write)
    }

    /// The rows as the file has them now.
    pub fn snapshot(&self) -> Result<Rows> {
        let read = self.redb.begin_read()?;
        let stored = Area::ALL
            .iter()
            .map(|&area| read.open_table(definition(area)))
            .collect::<Result<_, _>>()?;
        Ok(Rows { stored, ..Rows::default() })
    }

    pub fn seal(&self) -> Result<Seal> {
        let read = self.redb.begin_read()?;
        match read.open_table(SEAL) {
            // One of format 1 has none, and its last entry tells it from any other.
            Err(TableError::TableDoesNotExist(_)) => {
                let log = read.open_table(definition(Area::Log))?;
                let last = log.last()?.map(|(_, row)| blake3::hash(row.value()).into());
                Ok(last.unwrap_or_default())
            }
            table => Ok(table?.get(())?.map(|seal| seal.value()).unwrap_or_default()),
        }
    }

    pub fn empty(&self, areas: &[Area]) -> Result<()> {
        let write = self.begin_write()?;
        for &area in areas {
            write.delete_table(definition(area))?;
            write.open_table(definition(area))?;
        }
        Ok(write.commit()?)
    }

    pub fn copy_from(&self, source: &Rows, areas: &[Area]) -> Result<()> {
        let mut rows = Rows::default();
        for &area in areas {
            for pair in source.with_prefix(area, &[])? {
                let (key, value) = pair?;
                rows.set(area, key, Some(value));
                if rows.changed_bytes[area as usize] > CACHE_BYTES {
                    self.write(&mut rows, &Area::ALL)?;
                }
            }
        }
        self.write(&mut rows, &Area::ALL).map(drop)
    }

    /// Writes the changes of these areas, which include the durable ones, in one transaction, and
    /// syncs it to disk. Returns the new seal.
    pub fn write(&self, rows: &mut Rows, areas: &[Area]) -> Result<Seal> {
        // An open snapshot would keep redb from using freed pages again.
        rows.stored.clear();
        rows.uncommitted = Vec::new();
        let mut sealer = blake3::Hasher::new_keyed(&self.seal()?);
        let write = self.begin_write()?;
        for &area in areas {
            let changes = std::mem::take(&mut rows.changes[area as usize]);
            rows.changed_bytes[area as usize] = 0;
            if changes.is_empty() {
                continue;
            }
            let mut table = write.open_table(definition(area))?;
            for (key, value) in changes.iter().filter(|_| Area::DURABLE.contains(&area)) {
                sealer.update(key).update(value.as_deref().unwrap_or_default());
            }
            apply(&mut table, &Vec::from_iter(changes))?;
        }
        let seal: Seal = sealer.finalize().into();
        write.open_table(SEAL)?.insert((), seal)?;
        write.commit()?;
        rows.stored = self.snapshot()?.stored;
        Ok(seal)
    }
}
