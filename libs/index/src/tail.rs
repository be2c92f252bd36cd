//! The records that changed since the index's last round, in a segment in memory. A search
//! straight after a write thus waits for no commit of the index.

use std::collections::HashSet;

use tantivy::Result;

use crate::{
    fields::{self, Analyzer, IndexedRecord},
    searcher::Searcher,
    segment::Segment,
};

/// `Change` is whatever tells one change to a record from another.
pub struct Tail<Change> {
    on_disk: Searcher,
    /// With the tail's own segment.
    pub searcher: Searcher,
    taken: HashSet<Change>,
    analyzer: Analyzer,
}

impl<Change: Copy + Eq + std::hash::Hash> Tail<Change> {
    pub fn after(on_disk: Searcher) -> Self {
        Self {
            searcher: on_disk.clone(),
            on_disk,
            taken: HashSet::new(),
            analyzer: Analyzer::default(),
        }
    }

    pub fn clear(&mut self) {
        *self = Self::after(self.on_disk.clone());
    }

    pub fn has(&self, change: &Change) -> bool {
        self.taken.contains(change)
    }

    /// How many changes it has taken, those to one record included.
    pub fn size(&self) -> usize {
        self.taken.len()
    }

    /// Takes some changes, and their records as they are now. After an error it is of no use.
    pub fn add(&mut self, changes: &[Change], records: &[IndexedRecord]) -> Result<()> {
        let segments = &mut self.searcher.segments;
        for record in records {
            let key = fields::key(record.0, record.1);
            segments.iter_mut().try_for_each(|segment| segment.supersede(&key))?;
            if let Some(fields) = self.analyzer.fields(record) {
                Segment::append(segments, &fields);
            }
        }
        self.taken.extend(changes);
        Ok(())
    }
}
