//! The commits that redb does not have yet.
//!
//! A redb commit writes several scattered pages and a header. A small commit is instead one record
//! here, written over zeros so that its sync has no metadata to wait for. Its rows stay in memory,
//! and reach redb in bulk.
//!
//! Invariant: each record is sealed with the seal of the one before it, and the first with the
//! database's, which every write to the database changes. So a torn record, one that redb already
//! has, and one of another database all fail the same check, and the journal ends there.

use redb::StorageBackend;
use serde_bytes::{ByteBuf, Bytes};

use super::{Area, Rows};
use crate::{Error, Result, decode, encode};

pub(crate) type Seal = [u8; 32];

/// Bounds the file, and what a start reads of it.
const CAPACITY: usize = 1 << 20;
/// Beyond this, writing the rows twice costs more than a redb commit.
const LARGEST_COMMIT: usize = 128 << 10;
const GROWTH: usize = 128 << 10;
/// A record is its body's length, its seal and its body.
const HEADER: usize = size_of::<u32>() + size_of::<Seal>();

pub(crate) struct Journal {
    file: Box<dyn StorageBackend>,
    length: usize,
    /// Where the next record goes, and the seal that it follows.
    end: usize,
    seal: Seal,
}

/// The seal and the body of the record that `bytes` begin with, if it follows `previous`.
fn record_after<'a>(previous: &Seal, bytes: &'a [u8]) -> Option<(Seal, &'a [u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (&seal, rest) = rest.split_first_chunk()?;
    let body = rest.get(..u32::from_be_bytes(*length) as usize)?;
    (blake3::keyed_hash(previous, body) == seal).then_some((seal, body))
}

impl Journal {
    /// Lays the commits that follow the database's `seal` over its rows.
    pub fn replay(file: Box<dyn StorageBackend>, seal: Seal, rows: &mut Rows) -> Result<Self> {
        let mut bytes = vec![0; CAPACITY.min(file.len()? as usize)];
        file.read(0, &mut bytes)?;
        let mut journal = Self { file, length: bytes.len(), end: 0, seal };
        while let Some((seal, body)) = record_after(&journal.seal, &bytes[journal.end..]) {
            let commit: Vec<(Area, ByteBuf, Option<ByteBuf>)> =
                decode(body).map_err(|cause| Error::Damaged(format!("the journal: {cause}")))?;
            for (area, key, value) in commit {
                rows.set(area, key.into_vec(), value.map(ByteBuf::into_vec));
            }
            (journal.end, journal.seal) = (journal.end + HEADER + body.len(), seal);
        }
        rows.uncommitted.clear();
        if journal.end > 0 {
            // The last record's sync may have failed, after which the kernel would not try again.
            journal.file.write(0, &bytes[..journal.end])?;
            journal.file.sync_data()?;
        }
        Ok(journal)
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
        if end > CAPACITY {
            return Ok(false);
        }
        let seal: Seal = blake3::keyed_hash(&self.seal, &body).into();
        let mut record = [&(body.len() as u32).to_be_bytes()[..], &seal, &body].concat();
        if end > self.length {
            self.length = end.next_multiple_of(GROWTH);
            self.file.set_len(self.length as u64)?;
            record.resize(self.length - self.end, 0);
        }
        self.file.write(self.end as u64, &record)?;
        self.file.sync_data()?;
        (self.end, self.seal) = (end, seal);
        rows.uncommitted.clear();
        Ok(true)
    }

    /// Starts over, now that the database has every commit, and this seal.
    pub fn restart(&mut self, seal: Seal) {
        (self.end, self.seal) = (0, seal);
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

    fn open(file: &File, seal: Seal) -> (Journal, Vec<u8>) {
        let (mut rows, file) = (Rows::default(), FileBackend::new(file.try_clone().unwrap()));
        let journal = Journal::replay(Box::new(file), seal, &mut rows).unwrap();
        (journal, rows.changes[Area::Log as usize].keys().map(|key| key[0]).collect())
    }

    fn commit(journal: &mut Journal, key: u8, size: usize) -> bool {
        let mut rows = Rows::default();
        rows.set(Area::Log, vec![key], Some(vec![key; size]));
        journal.commit(&mut rows, size).unwrap()
    }

    #[test]
    fn it_ends_at_a_torn_record_and_what_lay_behind_that_never_returns() {
        let file = tempfile::tempfile().unwrap();
        let (mut journal, _) = open(&file, [1; 32]);
        assert!((1..=3).all(|key| commit(&mut journal, key, 100)));
        assert_eq!(open(&file, [1; 32]).1, [1, 2, 3]);

        file.write_all_at(&[0xff], journal.end as u64 / 2).unwrap();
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
