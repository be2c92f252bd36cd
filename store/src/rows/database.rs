//! The redb file under the rows.

use redb::{ReadableDatabase, TableDefinition};

use super::{Area, Rows};
use crate::{Result, Storage};

const CACHE_BYTES: usize = 16 << 20;

fn definition(area: Area) -> TableDefinition<'static, &'static [u8], &'static [u8]> {
    TableDefinition::new(match area {
        Area::Log => "log",
        Area::Local => "local",
        Area::Cache => "cache",
        Area::State => "state",
    })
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
        self.write(&mut rows, &Area::ALL)
    }

    /// Writes the changes of these areas in one transaction, and syncs it to disk.
    pub fn write(&self, rows: &mut Rows, areas: &[Area]) -> Result<()> {
        // An open snapshot would keep redb from using freed pages again.
        rows.stored.clear();
        let write = self.0.begin_write()?;
        for &area in areas {
            let changes = std::mem::take(&mut rows.changes[area as usize]);
            rows.changed_bytes[area as usize] = 0;
            if changes.is_empty() {
                continue;
            }
            let mut table = write.open_table(definition(area))?;
            for (key, value) in changes {
                match value {
                    Some(value) => table.insert(key.as_slice(), value.as_slice())?,
                    None => table.remove(key.as_slice())?,
                };
            }
        }
        write.commit()?;
        rows.stored = self.snapshot()?.stored;
        Ok(())
    }
}
