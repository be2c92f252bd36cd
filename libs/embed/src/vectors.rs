//! One model's vectors, kept in memory at a byte a number, and in a file between runs.
//!
//! All of it can be derived again, so a file that is damaged or belongs to another model is
//! never an error. A crash loses the changes since the last flush, removals among them:
//! compare [`Vectors::keys`] and the fingerprints with their sources after opening.

mod journal;
mod table;

use std::{io, path::Path};

use self::{
    journal::Journal,
    table::{Label, Table},
};
use crate::{Error, Result, embedder::unit};

/// Rewriting the file is not worth it for fewer dead records than this.
const MIN_GARBAGE: usize = 1024;

type Key = [u8; 32];

/// Only one may be open on a file at a time.
pub struct Vectors {
    table: Table,
    journal: Journal,
}

impl Vectors {
    /// Creates the file if need be, and empties it if it was written under another `tag`.
    pub fn open(path: impl AsRef<Path>, tag: &str) -> Result<Self> {
        let path = path.as_ref();
        let mut table = Table::default();
        let journal = Journal::open(path, tag, &mut table).map_err(|error| failed(path, error))?;
        Ok(Self { table, journal })
    }

    /// Adds or replaces a vector. `kind` and `fingerprint` are the caller's, to filter by and
    /// to tell whether the text has changed since.
    pub fn put(&mut self, key: Key, kind: u8, fingerprint: u64, vector: &[f32]) -> Result<()> {
        let numbers = table::quantise(&unit(vector)?);
        if let Some(held) = self.dimension().filter(|&held| held != numbers.len()) {
            return Err(Error::wrong_dimension(numbers.len(), held));
        }
        let label = Label { key, kind, fingerprint };
        self.table.put(label, &numbers);
        self.journal.append(label, &numbers);
        self.tidy()
    }

    /// The vector's bytes stay in the file until it is compacted.
    pub fn remove(&mut self, key: &Key) -> Result<()> {
        if let Some(label) = self.table.remove(key) {
            self.journal.append(label, &[]);
        }
        self.tidy()
    }

    pub fn fingerprint(&self, key: &Key) -> Option<u64> {
        self.table.label(key).map(|label| label.fingerprint)
    }

    pub fn len(&self) -> usize {
        self.table.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Of the vectors held. An empty store takes any.
    pub fn dimension(&self) -> Option<usize> {
        self.table.dimension()
    }

    pub fn keys(&self) -> impl Iterator<Item = Key> {
        self.table.rows().map(|(label, _)| label.key)
    }

    /// Puts every change so far on disk.
    pub fn flush(&mut self) -> Result<()> {
        self.journal.sync().map_err(|error| failed(self.journal.path(), error))
    }

    /// Replaces the file with one that holds nothing of removed and replaced vectors.
    pub fn compact(&mut self) -> Result<()> {
        self.journal.rewrite(&self.table).map_err(|error| failed(self.journal.path(), error))
    }

    /// The cosine between `query` and a key's vector, if that has one of the same dimension.
    pub fn similarity(&self, key: &Key, query: &[f32]) -> Option<f32> {
        self.table.similarity(key, &self.table.query(query)?)
    }

    /// The key, kind and cosine of the `most` nearest accepted vectors, nearest first.
    ///
    /// `accept` is asked only about vectors near enough to matter. A query of another
    /// dimension finds nothing.
    pub fn nearest(
        &self,
        query: &[f32],
        most: usize,
        accept: impl Fn(&Key, u8) -> bool,
    ) -> Vec<(Key, u8, f32)> {
        let query = self.table.query(query).filter(|_| most > 0);
        query.map_or_else(Vec::new, |query| self.table.nearest(&query, most, &accept))
    }

    fn tidy(&mut self) -> Result<()> {
        if self.journal.records() - self.len() > self.len().max(MIN_GARBAGE) {
            return self.compact();
        }
        self.journal.write_if_full().map_err(|error| failed(self.journal.path(), error))
    }
}

fn failed(path: &Path, error: io::Error) -> Error {
    Error::new(Error::STORAGE_FAILED, format!("cannot use {}: {error}", path.display()))
}
