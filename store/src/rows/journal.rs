//! The commits that redb does not have yet.
//!
//! A redb commit writes several scattered pages and a header. A small commit is instead one record
//! here, written over zeros so that its sync has no metadata to wait for. Its rows stay in memory,
//! and reach redb in bulk.
//! `records` has the format.

use malote_base::BestEffort;
use redb::{BackendError, StorageBackend};
use serde_bytes::{ByteBuf, Bytes};

use super::{
    Findings, Harm, Rows, Seal,
    records::{self, GROWTH, HEADER, MARKS, Reading},
};
use crate::{Error, Result, Storage, encode, log};

/// Bounds the file, and what a start reads of it.
const CAPACITY: usize = 1 << 20;
/// Beyond this, writing the rows twice costs more than a redb commit.
const LARGEST_COMMIT: usize = 128 << 10;

pub(crate) struct Journal {
    file: Box<dyn StorageBackend>,
    length: usize,
    /// The database's seal.
    first: Seal,
    /// Where the next record goes, and the seal that it follows.
    end: usize,
    seal: Seal,
}

fn read(file: &dyn StorageBackend) -> Result<Vec<u8>> {
    let mut bytes = vec![0; CAPACITY.min(file.len()? as usize)];
    file.read(0, &mut bytes)?;
    Ok(bytes)
}

impl Journal {
    pub fn bytes_of(storage: &dyn Storage) -> Result<Vec<u8>> {
        storage.journal().map_err(BackendError::from)?.map_or(Ok(Vec::new()), |file| read(&*file))
    }

    /// Lays the commits that follow the database's seal over its rows. It fails if some are lost,
    /// since the next commit would be written over those that follow them.
    pub fn replay(
        file: Box<dyn StorageBackend>,
        first: Seal,
        rows: &mut Rows,
        findings: &Findings,
    ) -> Result<Self> {
        let mut bytes = read(&*file)?;
        let Reading { chain, mended, gap, .. } =
            Reading::of(&mut bytes, first, log::last_sequence(rows)?);
        if let Some(gap) = gap {
            return Err(Error::Damaged(gap));
        }
        mended.into_iter().for_each(|what| findings.note(Harm::Mended, what));
        for (area, key, value) in chain.changes {
            rows.set(area, key.into_vec(), value.map(ByteBuf::into_vec));
        }
        rows.uncommitted.clear();
        let journal = Self { file, length: bytes.len(), first, end: chain.end, seal: chain.seal };
        if journal.end > 0 {
            // The last record's sync may have failed, after which the kernel would not try again.
            journal.file.write(0, &bytes[..journal.end])?;
            journal.file.sync_data()?;
            journal.mark();
        }
        Ok(journal)
    }

    /// Says that all the records are on disk. That is true whether or not this write ever is, so
    /// it is not synced, and may fail.
    fn mark(&self) {
        if self.end + MARKS <= self.length {
            self.file.write(self.end as u64, &records::marks(&self.first, self.end)).best_effort();
        }
    }

    /// Makes the uncommitted rows, of about `size` bytes, durable. False if they do not fit.
    pub fn commit(&mut self, rows: &mut Rows, size: usize) -> Result<bool> {
        if size > LARGEST_COMMIT {
            return Ok(false);
        }
        let commit = rows.uncommitted.iter().map(|(area, key)| {
            let value = rows.changes[*area as usize][key].as_deref();
            (area, Bytes::new(key), value.map(Bytes::new))
        });
        let body = encode(&commit.collect::<Vec<_>>());
        let end = self.end + HEADER + body.len();
        if end + MARKS > CAPACITY {
            return Ok(false);
        }
        let (seal, mut record) = records::record(&self.seal, &body);
        // In place of the mark that the record is written over.
        record.extend(records::marks(&self.first, self.end));
        if end + MARKS > self.length {
            self.length = (end + MARKS).next_multiple_of(GROWTH);
            self.file.set_len(self.length as u64)?;
            record.resize(self.length - self.end, 0);
        }
        self.file.write(self.end as u64, &record)?;
        self.file.sync_data()?;
        self.end = end;
        self.seal = seal;
        self.mark();
        rows.uncommitted.clear();
        Ok(true)
    }

    /// Starts over, now that the database has every commit, and this seal.
    pub fn restart(&mut self, seal: Seal) {
        self.first = seal;
        self.end = 0;
        self.seal = seal;
        self.mark();
    }

    /// Removes the bytes of old records. Call it after a restart.
    pub fn wipe(&mut self) -> Result<()> {
        self.length = 0;
        self.file.set_len(0)?;
        Ok(self.file.sync_data()?)
    }
}

#[cfg(test)]
mod tests {
    use std::{fs::File, os::unix::fs::FileExt};

    use redb::backends::FileBackend;

    use super::*;
    use crate::rows::{Area, Database};

    fn try_open(file: &File, seal: Seal) -> Result<(Journal, Vec<u8>)> {
        let database = Database::open(&tempfile::tempfile().unwrap(), Default::default())?;
        let mut rows = database.snapshot()?;
        let file = FileBackend::new(file.try_clone().unwrap());
        let journal = Journal::replay(Box::new(file), seal, &mut rows, &Findings::default())?;
        Ok((journal, rows.changes[Area::Log as usize].keys().map(|key| key[0]).collect()))
    }

    fn open(file: &File, seal: Seal) -> (Journal, Vec<u8>) {
        try_open(file, seal).unwrap()
    }

    fn commit(journal: &mut Journal, key: u8, size: usize) -> bool {
        let mut rows = Rows::default();
        rows.set(Area::Log, vec![key], Some(vec![key; size]));
        journal.commit(&mut rows, size).unwrap()
    }

    #[test]
    fn a_record_is_torn_if_its_sync_never_ended_and_damaged_if_it_did() {
        let file = tempfile::tempfile().unwrap();
        let (mut journal, _) = open(&file, [1; 32]);
        assert!(commit(&mut journal, 1, 100));
        let first_end = journal.end;
        assert!(commit(&mut journal, 2, 100));
        file.write_all_at(&[0xff; 8], journal.end as u64 - 8).unwrap();
        assert!(matches!(try_open(&file, [1; 32]), Err(Error::Damaged(_))));

        file.write_all_at(&records::marks(&[1; 32], first_end), journal.end as u64).unwrap();
        let (mut journal, held) = open(&file, [1; 32]);
        assert_eq!(held, [1]);
        assert!(commit(&mut journal, 4, 100));
        assert_eq!(open(&file, [1; 32]).1, [1, 4]);
    }

    #[test]
    fn a_full_one_starts_over_and_its_old_records_count_for_no_other_database() {
        let file = tempfile::tempfile().unwrap();
        let (mut journal, _) = open(&file, [1; 32]);
        assert!(!commit(&mut journal, 0, LARGEST_COMMIT + 1));
        let taken = Vec::from_iter((0..).take_while(|&key| commit(&mut journal, key, 100_000)));
        assert_eq!((taken.len(), open(&file, [1; 32]).1), (CAPACITY / 100_000, taken));
        assert!(open(&file, [2; 32]).1.is_empty());

        journal.restart([2; 32]);
        assert!(commit(&mut journal, 99, 100_000));
        assert_eq!(open(&file, [2; 32]).1, [99]);
    }
}
