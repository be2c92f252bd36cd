//! The records that changed since the index's last round, in small segments in memory. A search
//! straight after a write thus waits for no commit of the index.

use std::collections::{BTreeMap, HashSet};

use malote_store::{Change, RecordId};
use tantivy::{Result, SegmentReader, TantivyDocument, directory::RamDirectory};

use super::{
    fields::{self, Analyzer, Record},
    searcher::{Searcher, Segment},
};

/// It sizes the writer's first hash table, and limits nothing.
const WRITER_BYTES: usize = 256 << 10;

/// The live records of one segment, by key.
type Run = BTreeMap<RecordId, TantivyDocument>;

pub(super) struct Tail {
    on_disk: Searcher,
    /// All segments. The last are those of `runs`.
    pub searcher: Searcher,
    /// Each is longer than the next, so there are few, and a record is written again few times.
    runs: Vec<Run>,
    taken: HashSet<Change>,
    analyzer: Analyzer,
}

fn segment(run: &Run) -> Result<Segment> {
    let mut writer = fields::index_builder()
        .single_segment_index_writer(RamDirectory::create(), WRITER_BYTES)?;
    run.values().try_for_each(|fields| writer.add_document(fields.clone()))?;
    Segment::open(SegmentReader::open(&writer.finalize()?.searchable_segments()?[0])?)
}

impl Tail {
    pub fn after(on_disk: Searcher) -> Self {
        Self {
            searcher: on_disk.clone(),
            on_disk,
            runs: Vec::new(),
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
    pub fn add(&mut self, changes: &[Change], records: &[Record]) -> Result<()> {
        let (segments, mut run) = (&mut self.searcher.segments, Run::new());
        for record in records {
            let key = fields::key(record.0, record.1);
            let tag = fields::tag(key);
            segments.iter_mut().try_for_each(|segment| segment.supersede(&tag))?;
            self.runs.iter_mut().for_each(|older| drop(older.remove(&key)));
            run.extend(self.analyzer.fields(record).map(|fields| (key, fields)));
        }
        while let Some(older) = self.runs.pop_if(|older| older.len() <= run.len()) {
            run.extend(older);
            segments.pop();
        }
        if !run.is_empty() {
            segments.push(segment(&run)?);
            self.runs.push(run);
        }
        self.taken.extend(changes);
        Ok(())
    }
}
