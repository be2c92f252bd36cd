//! The index as a search reads it: the segments on disk, and then the tail's.

use std::{
    collections::BTreeSet,
    panic::{AssertUnwindSafe, catch_unwind},
};

use malote_base::{RecordId, SpaceId};
use tantivy::{DocAddress, Result, Score, TantivyError};

use crate::segment::Segment;

/// How many longer words a word's beginning stands for, in each segment.
const MOST_COMPLETIONS: usize = 20;

#[derive(Clone)]
pub struct Searcher {
    pub(crate) segments: Vec<Segment>,
    /// How much each kind of record counts, by its number.
    weights: Vec<f32>,
}

pub struct Match {
    pub space: SpaceId,
    pub id: RecordId,
    pub kind: usize,
    pub score: Score,
}

/// Tantivy may panic on a damaged file.
pub fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(TantivyError::InternalError("it is damaged".into())))
}

impl Searcher {
    pub fn over(on_disk: &tantivy::Searcher, weights: Vec<f32>) -> Result<Self> {
        let segments = on_disk.segment_readers().iter().cloned().map(Segment::open);
        Ok(Self { segments: segments.collect::<Result<_>>()?, weights })
    }

    /// Always one that has a weight, whatever a damaged file says.
    pub fn kind(&self, segment: &Segment, record: tantivy::DocId) -> usize {
        segment.kind(record).min(self.weights.len() - 1)
    }

    pub fn weight(&self, segment: &Segment, record: tantivy::DocId) -> f32 {
        self.weights[self.kind(segment, record)]
    }

    pub(crate) fn segment(&self, address: DocAddress) -> &Segment {
        &self.segments[address.segment_ord as usize]
    }

    /// How many records it has, live or not.
    pub fn size(&self) -> u32 {
        self.segments.iter().map(Segment::size).sum()
    }

    pub(crate) fn usual_length(&self) -> f32 {
        self.segments.iter().map(Segment::length).sum::<u64>() as f32 / self.size().max(1) as f32
    }

    /// Some of the longer words that begin with a text.
    pub(crate) fn completions(&self, text: &str) -> Result<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        for segment in self.segments.iter().filter(|_| text.chars().nth(1).is_some()) {
            segment.complete(text, MOST_COMPLETIONS, &mut found)?;
        }
        Ok(found)
    }

    /// Whether more words begin with a text than `completions` gives.
    pub(crate) fn has_more_completions(&self, text: &str) -> Result<bool> {
        for segment in self.segments.iter().filter(|_| text.chars().nth(1).is_some()) {
            let mut found = BTreeSet::new();
            segment.complete(text, MOST_COMPLETIONS + 1, &mut found)?;
            if found.len() > MOST_COMPLETIONS {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn matched(&self, address: DocAddress, score: Score) -> Match {
        let segment = self.segment(address);
        let record = address.doc_id;
        let id = |field| {
            let [high, low] = [field, field + 1].map(|at| u128::from(segment.number(record, at)));
            (high << 64 | low).to_be_bytes()
        };
        Match {
            space: SpaceId(id(2)),
            id: RecordId(id(4)),
            kind: self.kind(segment, record),
            score,
        }
    }
}
