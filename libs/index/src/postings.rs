//! Where one term stands in one segment.

use tantivy::{
    DocId, DocSet, InvertedIndexReader, Result, TERMINATED,
    postings::{Postings as _, SegmentPostings, TermInfo},
    schema::IndexRecordOption::{self, WithFreqs, WithFreqsAndPositions},
};

/// Seeking a record in a term's postings costs about as much as walking past this many.
const SEEK_COST: usize = 32;

/// A record, and a position in its text.
pub type TermPosition = (DocId, u32);

pub enum Postings<'a> {
    Stored(&'a InvertedIndexReader, TermInfo),
    /// Sorted. A term that is absent has none.
    Fresh(&'a [TermPosition]),
}

/// Stops at each record that has the term, or only at those `among` some sorted ones.
fn seek(
    (index, info): (&InvertedIndexReader, &TermInfo),
    option: IndexRecordOption,
    among: Option<&[DocId]>,
    mut visit: impl FnMut(&mut SegmentPostings),
) -> Result<()> {
    let mut cursor = index.read_postings_from_terminfo(info, option)?;
    let Some(among) = among else {
        while cursor.doc() != TERMINATED {
            visit(&mut cursor);
            cursor.advance();
        }
        return Ok(());
    };
    for &record in among {
        match cursor.seek(record.max(cursor.doc())) {
            TERMINATED => break,
            found if found == record => visit(&mut cursor),
            _ => {}
        }
    }
    Ok(())
}

pub(crate) fn by_record<T>(sorted: &[(DocId, T)]) -> impl Iterator<Item = (DocId, &[(DocId, T)])> {
    sorted.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same))
}

/// Keeps those of `kept` for which `others` has the same key, and joins each to that one. Both are
/// sorted.
pub(crate) fn intersect<T, K: Ord>(
    kept: &mut Vec<T>,
    others: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
    join: impl Fn(&mut T, T),
) {
    let mut others = others.into_iter().peekable();
    kept.retain_mut(|one| {
        while others.next_if(|other| key(other) < key(one)).is_some() {}
        others.next_if(|other| key(other) == key(one)).map(|other| join(one, other)).is_some()
    });
}

impl Postings<'_> {
    /// How many records have the term, live or not.
    pub fn count(&self) -> u32 {
        match self {
            Self::Stored(_, info) => info.doc_freq,
            Self::Fresh(places) => by_record(places).count() as u32,
        }
    }

    /// Visits the records in order, with how often a text has the term. Those that are not `among`
    /// some sorted ones may be passed over.
    pub fn visit(&self, among: Option<&[DocId]>, mut visit: impl FnMut(DocId, u32)) -> Result<()> {
        match self {
            Self::Fresh(places) => {
                by_record(places).for_each(|(record, same)| visit(record, same.len() as u32))
            }
            Self::Stored(index, info)
                if among.is_some_and(|few| few.len() * SEEK_COST < info.doc_freq as usize) =>
            {
                seek((index, info), WithFreqs, among, |at| visit(at.doc(), at.term_freq()))?
            }
            Self::Stored(index, info) => {
                let mut blocks = index.read_block_postings_from_terminfo(info, WithFreqs)?;
                while !blocks.docs().is_empty() {
                    // A tag has no counts.
                    let counts = blocks.freqs().iter().chain(std::iter::repeat(&1));
                    blocks.docs().iter().zip(counts).for_each(|(&record, &n)| visit(record, n));
                    blocks.advance();
                }
            }
        }
        Ok(())
    }

    /// Sorted. Here too, records that are not `among` some may be left out.
    pub fn places(&self, among: Option<&[DocId]>) -> Result<Vec<TermPosition>> {
        let mut places = Vec::new();
        let mut positions = Vec::new();
        match self {
            Self::Fresh(all) => places.extend(*all),
            Self::Stored(index, info) => seek((index, info), WithFreqsAndPositions, among, |at| {
                at.positions(&mut positions);
                places.extend(positions.iter().map(|&position| (at.doc(), position)));
            })?,
        }
        Ok(places)
    }
}
