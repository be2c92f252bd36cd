//! Some records, numbered from zero, and their terms: one of tantivy's segments, or the tail's.

use std::{
    collections::BTreeSet,
    sync::{Arc, OnceLock},
};

use tantivy::{
    DocId, InvertedIndexReader, Result, SegmentReader, columnar::Column, fieldnorm::FieldNormReader,
};

use crate::{
    fields::{IndexFields, NUMBERS, TAGS, TEXT},
    fresh::Fresh,
    postings::Postings,
};

/// Beyond this many words that have a text inside, walking all words is quicker than looking up
/// each.
const MOST_CONTAINING: usize = 500;

#[derive(Clone)]
pub enum Segment {
    /// With the records of which the tail has a newer version, sorted.
    Stored(Arc<StoredSegment>, Vec<DocId>),
    /// It is copied only if it changes while an earlier search still reads it.
    Fresh(Arc<Fresh>),
}

pub struct StoredSegment {
    reader: SegmentReader,
    words: Arc<InvertedIndexReader>,
    tags: Arc<InvertedIndexReader>,
    lengths: FieldNormReader,
    numbers: Vec<Column<u64>>,
    /// Every word, each followed by a zero. It is read for the first search inside words.
    vocabulary: OnceLock<String>,
}

fn look_up<'a>(index: &'a InvertedIndexReader, term: &str) -> Result<Postings<'a>> {
    Ok(index.terms().get(term)?.map_or(Postings::Fresh(&[]), |info| Postings::Stored(index, info)))
}

impl StoredSegment {
    fn vocabulary(&self) -> Result<&str> {
        if let Some(all) = self.vocabulary.get() {
            return Ok(all);
        }
        let mut words = self.words.terms().stream()?;
        let mut all = String::new();
        while words.advance() {
            all.extend([&*String::from_utf8_lossy(words.key()), "\0"]);
        }
        Ok(self.vocabulary.get_or_init(|| all))
    }

    fn containing(&self, part: &str) -> Result<Vec<Postings<'_>>> {
        let all = self.vocabulary()?;
        let finder = memchr::memmem::Finder::new(part);
        let word_at = |at: usize| {
            let start = all[..at].rfind('\0').map_or(0, |end| end + 1);
            all[start..].split('\0').next()
        };
        let few: Vec<_> = finder.find_iter(all.as_bytes()).take(MOST_CONTAINING + 1).collect();
        if few.len() <= MOST_CONTAINING {
            return few
                .into_iter()
                .filter_map(word_at)
                .map(|it| look_up(&self.words, it))
                .collect();
        }
        let mut words = self.words.terms().stream()?;
        let mut found = Vec::new();
        while let Some((word, info)) = words.next() {
            found.extend(finder.find(word).map(|_| Postings::Stored(&self.words, info.clone())));
        }
        Ok(found)
    }
}

impl Segment {
    pub fn open(reader: SegmentReader) -> Result<Self> {
        let numbers = NUMBERS.iter().map(|name| reader.fast_fields().u64(name));
        let stored = StoredSegment {
            words: reader.inverted_index(TEXT)?,
            tags: reader.inverted_index(TAGS)?,
            lengths: reader.get_fieldnorms_reader(TEXT)?,
            numbers: numbers.collect::<Result<_>>()?,
            vocabulary: OnceLock::new(),
            reader,
        };
        Ok(Self::Stored(stored.into(), Vec::new()))
    }

    /// Adds a record to the last segment, or to a new one if that is tantivy's.
    pub fn append(segments: &mut Vec<Self>, fields: &IndexFields) {
        if !matches!(segments.last(), Some(Self::Fresh(_))) {
            segments.push(Self::Fresh(Arc::default()));
        }
        if let Some(Self::Fresh(fresh)) = segments.last_mut() {
            Arc::make_mut(fresh).add(fields);
        }
    }

    /// How many records it has, live or not.
    pub fn size(&self) -> DocId {
        match self {
            Self::Stored(stored, _) => stored.reader.max_doc(),
            Self::Fresh(fresh) => fresh.records.len() as DocId,
        }
    }

    /// How many terms their texts have in all.
    pub fn length(&self) -> u64 {
        match self {
            Self::Stored(stored, _) => stored.words.total_num_tokens(),
            Self::Fresh(fresh) => fresh.records.iter().map(|record| u64::from(record.length)).sum(),
        }
    }

    pub fn is_live(&self, record: DocId) -> bool {
        match self {
            Self::Stored(stored, superseded) => {
                !stored.reader.is_deleted(record) && superseded.binary_search(&record).is_err()
            }
            Self::Fresh(_) => true,
        }
    }

    pub fn supersede(&mut self, key: &str) -> Result<()> {
        let mut records = Vec::new();
        self.tag(key)?.visit(None, |record, _| records.push(record))?;
        for record in records {
            match self {
                Self::Stored(_, superseded) => {
                    if let Err(at) = superseded.binary_search(&record) {
                        superseded.insert(at, record);
                    }
                }
                Self::Fresh(fresh) => Arc::make_mut(fresh).remove(record),
            }
        }
        Ok(())
    }

    pub fn word(&self, word: &str) -> Result<Postings<'_>> {
        match self {
            Self::Stored(stored, _) => look_up(&stored.words, word),
            Self::Fresh(fresh) => Ok(fresh.words.get(word)),
        }
    }

    pub fn tag(&self, tag: &str) -> Result<Postings<'_>> {
        match self {
            Self::Stored(stored, _) => look_up(&stored.tags, tag),
            Self::Fresh(fresh) => Ok(fresh.tags.get(tag)),
        }
    }

    /// Of the words that have `part` in them. One may come twice.
    pub fn containing(&self, part: &str) -> Result<Vec<Postings<'_>>> {
        match self {
            Self::Stored(stored, _) => stored.containing(part),
            Self::Fresh(fresh) => Ok(fresh.words.containing(part).collect()),
        }
    }

    /// Adds the first few of the longer words that begin with a text.
    pub fn complete(&self, text: &str, most: usize, found: &mut BTreeSet<String>) -> Result<()> {
        match self {
            Self::Stored(stored, _) => {
                let range = stored.words.terms().range().gt(text);
                let mut longer = range.lt([text.as_bytes(), &[0xff]].concat()).into_stream()?;
                let next = || Some(String::from_utf8_lossy(longer.next()?.0).into_owned());
                found.extend(std::iter::from_fn(next).take(most));
            }
            Self::Fresh(fresh) => {
                found.extend(fresh.words.longer(text).take(most).map(String::from))
            }
        }
        Ok(())
    }

    /// How many terms its text has, as tantivy's one-byte code.
    pub fn length_code(&self, record: DocId) -> u8 {
        match self {
            Self::Stored(stored, _) => stored.lengths.fieldnorm_id(record),
            Self::Fresh(fresh) => {
                FieldNormReader::fieldnorm_to_id(fresh.records[record as usize].length)
            }
        }
    }

    /// By its place in `NUMBERS`.
    pub fn number(&self, record: DocId, field: usize) -> u64 {
        match self {
            Self::Stored(stored, _) => stored.numbers[field].first(record).unwrap_or(0),
            Self::Fresh(fresh) => fresh.records[record as usize].numbers[field],
        }
    }

    pub fn kind(&self, record: DocId) -> usize {
        self.number(record, 0) as usize
    }

    pub fn time(&self, record: DocId) -> u64 {
        self.number(record, 1)
    }

    pub fn importance(&self, record: DocId) -> u8 {
        self.number(record, 6) as u8
    }
}
