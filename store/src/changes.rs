//! Which records' texts or fields have changed, for an index outside the store to catch up with.

use crate::{Cache, RecordId, Result, SpaceId, Store, Table, View, erasure::REVISIONS, rows::Rows};

/// In the device's space, by space and record.
const CHANGED: Table<Change, Cache> = Table::new("changed");
/// In the device's space: the mark of the last erasure that the index has not taken in.
const ERASED: Table<u64, Cache> = Table::new("changed.erased");

/// A record, and a mark that differs each time that it changes.
pub type Change = (SpaceId, RecordId, u64);

pub(crate) fn note(rows: &mut Rows, space: SpaceId, record: RecordId, is_erased: bool) {
    rows.marks += 1;
    let mark = rows.marks;
    rows.put(SpaceId::DEVICE, CHANGED, (space, record), &(space, record, mark));
    if is_erased {
        rows.put(SpaceId::DEVICE, ERASED, (), &mark);
    }
}

impl View<'_> {
    /// Up to `most` changes, in any space, that come after `last`.
    pub fn changes(self, last: Option<&Change>, most: usize) -> Result<Vec<Change>> {
        self.of(SpaceId::DEVICE)
            .scan(CHANGED, ())
            .after(last.map(|last| (last.0, last.1)))
            .take(most)
    }

    /// The same for every record that ever had a text, changed or not.
    pub fn all_records(self, last: Option<&Change>, most: usize) -> Result<Vec<Change>> {
        let mut records: Vec<Change> = Vec::new();
        for space in self
            .spaces()?
            .into_iter()
            .map(|space| space.id)
            .filter(|&space| last.is_none_or(|last| space >= last.0))
        {
            let after = last.filter(|last| last.0 == space).map(|last| (last.1, u64::MAX));
            for row in self.of(space).scan(REVISIONS, ()).after(after).rows()? {
                let record = RecordId(row?.key.first_chunk().copied().unwrap_or_default());
                if records.last().is_some_and(|last| (last.0, last.1) == (space, record)) {
                    continue;
                }
                if records.len() == most {
                    return Ok(records);
                }
                records.push(
                    self.of(SpaceId::DEVICE)
                        .get(CHANGED, (space, record))?
                        .unwrap_or((space, record, 0)),
                );
            }
        }
        Ok(records)
    }

    pub fn unindexed_erasure(self) -> Result<Option<u64>> {
        self.of(SpaceId::DEVICE).get(ERASED, ())
    }
}

impl Store {
    /// A number that moves whenever a record changes.
    pub fn marks(&self) -> u64 {
        self.rows.marks
    }

    /// Forgets the changes and the erasure that an index has taken in, unless there were more
    /// since.
    pub fn settle_changes(&mut self, changes: &[Change], erasure: Option<u64>) -> Result<()> {
        for &change @ (space, record, _) in changes {
            if self.view(SpaceId::DEVICE).get(CHANGED, (space, record))? == Some(change) {
                self.rows.remove(SpaceId::DEVICE, CHANGED, (space, record));
            }
        }
        if erasure.is_some() && self.view(SpaceId::DEVICE).unindexed_erasure()? == erasure {
            self.rows.remove(SpaceId::DEVICE, ERASED, ());
        }
        Ok(())
    }
}
