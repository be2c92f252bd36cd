//! The index as a search reads it: the segments on disk, and then those of the tail.

use std::sync::{Arc, OnceLock};

use malote_store::{RecordId, SpaceId};
use tantivy::{
    DocAddress, DocId, DocSet, Result, SegmentReader, TERMINATED, Term,
    columnar::Column,
    postings::Postings,
    query::{Bm25StatisticsProvider, EnableScoring, Query, Weight},
    schema::{Field, IndexRecordOption},
};

use super::{
    documents::KINDS,
    fields::{NUMBERS, TEXT},
    query::Match,
};

/// Seeking a record in a term's postings costs about as much as walking past this many.
const SEEK_COST: usize = 32;

#[derive(Clone)]
pub(crate) struct Searcher {
    /// Tantivy builds no query without one.
    on_disk: tantivy::Searcher,
    pub(super) segments: Vec<Segment>,
}

#[derive(Clone)]
pub(super) struct Segment {
    opened: Arc<Opened>,
    /// The records of which a later segment has a newer version, sorted.
    superseded: Vec<DocId>,
}

struct Opened {
    reader: SegmentReader,
    numbers: Vec<Column<u64>>,
    /// Every word, each followed by a zero. It is read for the first search inside words.
    vocabulary: OnceLock<String>,
}

impl Segment {
    pub fn open(reader: SegmentReader) -> Result<Self> {
        let numbers = NUMBERS.iter().map(|name| reader.fast_fields().u64(name));
        let numbers = numbers.collect::<Result<_>>()?;
        let opened = Arc::new(Opened { reader, numbers, vocabulary: OnceLock::new() });
        Ok(Self { opened, superseded: Vec::new() })
    }

    pub fn reader(&self) -> &SegmentReader {
        &self.opened.reader
    }

    pub fn is_live(&self, record: DocId) -> bool {
        !self.reader().is_deleted(record) && self.superseded.binary_search(&record).is_err()
    }

    pub fn supersede(&mut self, key: &Term) -> Result<()> {
        let mut records = Vec::new();
        self.postings(key, None, |record, _| records.push(record))?;
        for record in records {
            if let Err(at) = self.superseded.binary_search(&record) {
                self.superseded.insert(at, record);
            }
        }
        Ok(())
    }

    /// How many records have a term, live or not.
    pub fn count(&self, term: &Term) -> Result<u32> {
        Ok(self.reader().inverted_index(term.field())?.doc_freq(term)?)
    }

    /// Visits the records that have a term, in order, with how often a text has it. Those that are
    /// not `among` some sorted ones may be passed over.
    pub fn postings(
        &self,
        term: &Term,
        among: Option<&[DocId]>,
        mut visit: impl FnMut(DocId, u32),
    ) -> Result<()> {
        let index = self.reader().inverted_index(term.field())?;
        let Some(info) = index.get_term_info(term)? else { return Ok(()) };
        let option = IndexRecordOption::WithFreqs;
        if let Some(few) = among.filter(|few| few.len() * SEEK_COST < info.doc_freq as usize) {
            let mut postings = index.read_postings_from_terminfo(&info, option)?;
            for &record in few {
                match postings.seek(record.max(postings.doc())) {
                    TERMINATED => break,
                    found if found == record => visit(record, postings.term_freq()),
                    _ => {}
                }
            }
            return Ok(());
        }
        let mut blocks = index.read_block_postings_from_terminfo(&info, option)?;
        while !blocks.docs().is_empty() {
            let counts = if term.field() == TEXT { blocks.freqs() } else { blocks.docs() };
            blocks.docs().iter().zip(counts).for_each(|(&record, &count)| visit(record, count));
            blocks.advance();
        }
        Ok(())
    }

    /// The words that have `part` in them, once for each time that they do.
    pub fn words_containing<'a>(&'a self, part: &'a str) -> Result<impl Iterator<Item = &'a str>> {
        if self.opened.vocabulary.get().is_none() {
            let (index, mut all) = (self.reader().inverted_index(TEXT)?, String::new());
            let mut words = index.terms().stream()?;
            while words.advance() {
                all.extend([&*String::from_utf8_lossy(words.key()), "\0"]);
            }
            let _ = self.opened.vocabulary.set(all);
        }
        let all = self.opened.vocabulary.get().map_or("", String::as_str);
        Ok(memchr::memmem::find_iter(all.as_bytes(), part).filter_map(move |at| {
            let start = all[..at].rfind('\0').map_or(0, |end| end + 1);
            all[start..].split('\0').next()
        }))
    }

    fn number(&self, record: DocId, field: usize) -> u64 {
        self.opened.numbers[field].first(record).unwrap_or(0)
    }

    /// Its place in `KINDS`.
    pub fn kind(&self, record: DocId) -> usize {
        (self.number(record, 0) as usize).min(KINDS.len() - 1)
    }

    pub fn time(&self, record: DocId) -> u64 {
        self.number(record, 1)
    }

    pub fn importance(&self, record: DocId) -> u8 {
        self.number(record, 6) as u8
    }
}

impl Searcher {
    pub(super) fn over(on_disk: tantivy::Searcher) -> Result<Self> {
        let segments = on_disk.segment_readers().iter().cloned().map(Segment::open);
        Ok(Self { segments: segments.collect::<Result<_>>()?, on_disk })
    }

    pub(super) fn segment(&self, address: DocAddress) -> &Segment {
        &self.segments[address.segment_ord as usize]
    }

    pub(super) fn weight(&self, query: &dyn Query) -> Result<Box<dyn Weight>> {
        query.weight(EnableScoring::enabled_from_statistics_provider(self, &self.on_disk))
    }

    pub(super) fn matched(&self, address: DocAddress, score: f32) -> Match {
        let (segment, record) = (self.segment(address), address.doc_id);
        let id = |field| {
            let [high, low] = [field, field + 1].map(|at| u128::from(segment.number(record, at)));
            (high << 64 | low).to_be_bytes()
        };
        Match { space: SpaceId(id(2)), id: RecordId(id(4)), kind: segment.kind(record), score }
    }
}

impl Bm25StatisticsProvider for Searcher {
    fn total_num_tokens(&self, field: Field) -> Result<u64> {
        let tokens = |it: &Segment| Ok(it.reader().inverted_index(field)?.total_num_tokens());
        self.segments.iter().map(tokens).sum()
    }

    fn total_num_docs(&self) -> Result<u64> {
        Ok(self.segments.iter().map(|segment| u64::from(segment.reader().max_doc())).sum())
    }

    fn doc_freq(&self, term: &Term) -> Result<u64> {
        self.segments.iter().map(|segment| segment.count(term).map(u64::from)).sum()
    }
}
