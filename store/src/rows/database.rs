//! The redb file under the rows.

use std::ops::Bound;

use redb::{ReadableDatabase, ReadableTable, Table, TableDefinition, TableError};

use super::{Area, Rows, Seal};
use crate::{Result, Storage};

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

pub(crate) struct Database(redb::Database);

impl Database {
    pub fn open(storage: &dyn Storage) -> Result<Self> {
        let database = Self(storage.open(redb::Builder::new().set_cache_size(CACHE_BYTES))?);
        if database.0.begin_read()?.list_tables()?.next().is_none() {
            database.empty(&Area::ALL)?;
        }
        Ok(database)
    }

    /// The rows as the file has them now.
    pub fn snapshot(&self) -> Result<Rows> {
        let read = self.0.begin_read()?;
        let stored = Area::ALL
            .iter()
            .map(|&area| read.open_table(definition(area)))
            .collect::<Result<_, _>>()?;
        Ok(Rows { stored, ..Rows::default() })
    }

    pub fn seal(&self) -> Result<Seal> {
        let read = self.0.begin_read()?;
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
        let write = self.0.begin_write()?;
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
        let mut write = self.0.begin_write()?;
        // Opening the file after a crash would otherwise read all of it.
        write.set_quick_repair(true);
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
