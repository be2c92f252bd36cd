//! Some records, numbered from zero, and their terms: one of tantivy's segments, or the tail's.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Bound,
    sync::{Arc, OnceLock},
};

use tantivy::{
    DocId, InvertedIndexReader, Result, SegmentReader, columnar::Column, fieldnorm::FieldNormReader,
};

use super::{
    documents::KINDS,
    fields::{Fields, NUMBERS, TAGS, TEXT},
    postings::{Place, Postings},
};

/// Beyond this many words that have a text inside, walking all words is quicker than looking up each.
const MOST_CONTAINING: usize = 500;

#[derive(Clone)]
pub(super) struct Segment {
    content: Content,
    /// The records of which there is a newer version in the tail, sorted.
    superseded: Vec<DocId>,
}

#[derive(Clone)]
enum Content {
    Stored(Arc<Stored>),
    Fresh(Arc<Fresh>),
}

struct Stored {
    reader: SegmentReader,
    words: Arc<InvertedIndexReader>,
    tags: Arc<InvertedIndexReader>,
    lengths: FieldNormReader,
    numbers: Vec<Column<u64>>,
    /// Every word, each followed by a zero. It is read for the first search inside words.
    vocabulary: OnceLock<String>,
}

/// One of tantivy's takes over a millisecond to make, and cannot grow.
#[derive(Clone, Default)]
struct Fresh {
    words: Terms,
    tags: Terms,
    /// By record: how many terms its text has, and its numbers.
    records: Vec<(u32, [u64; NUMBERS.len()])>,
    length: u64,
}

#[derive(Clone, Default)]
struct Terms(BTreeMap<Box<str>, Vec<Place>>);

impl Terms {
    fn add(&mut self, term: &str, place: Place) {
        match self.0.get_mut(term) {
            Some(places) => places.push(place),
            None => drop(self.0.insert(term.into(), vec![place])),
        }
    }

    fn get(&self, term: &str) -> Postings<'_> {
        Postings::Fresh(self.0.get(term).map_or(&[], Vec::as_slice))
    }
}

fn look_up<'a>(index: &'a InvertedIndexReader, term: &str) -> Result<Postings<'a>> {
    Ok(index.terms().get(term)?.map_or(Postings::Fresh(&[]), |info| Postings::Stored(index, info)))
}

impl Stored {
    fn vocabulary(&self) -> Result<&str> {
        if let Some(all) = self.vocabulary.get() {
            return Ok(all);
        }
        let (mut words, mut all) = (self.words.terms().stream()?, String::new());
        while words.advance() {
            all.extend([&*String::from_utf8_lossy(words.key()), "\0"]);
        }
        Ok(self.vocabulary.get_or_init(|| all))
    }

    fn containing(&self, part: &str) -> Result<Vec<Postings<'_>>> {
        let (all, finder) = (self.vocabulary()?, memchr::memmem::Finder::new(part));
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
        let (mut words, mut found) = (self.words.terms().stream()?, Vec::new());
        while let Some((word, info)) = words.next() {
            found.extend(finder.find(word).map(|_| Postings::Stored(&self.words, info.clone())));
        }
        Ok(found)
    }
}

impl Segment {
    pub fn open(reader: SegmentReader) -> Result<Self> {
        let numbers = NUMBERS.iter().map(|name| reader.fast_fields().u64(name));
        let stored = Stored {
            words: reader.inverted_index(TEXT)?,
            tags: reader.inverted_index(TAGS)?,
            lengths: reader.get_fieldnorms_reader(TEXT)?,
            numbers: numbers.collect::<Result<_>>()?,
            vocabulary: OnceLock::new(),
            reader,
        };
        Ok(Self { content: Content::Stored(stored.into()), superseded: Vec::new() })
    }

    /// Adds a record to the last segment, or to a new one if that is tantivy's.
    pub fn append(segments: &mut Vec<Self>, fields: &Fields) {
        let Some(Self { content: Content::Fresh(fresh), .. }) = segments.last_mut() else {
            segments.push(Self { content: Content::Fresh(Arc::default()), superseded: Vec::new() });
            return Self::append(segments, fields);
        };
        // It is copied only while an earlier search still reads it.
        let fresh = Arc::make_mut(fresh);
        let (record, mut length) = (fresh.records.len() as DocId, 0);
        for (position, term) in fields.terms() {
            fresh.words.add(term, (record, position));
            length += 1;
        }
        fields.tags.iter().for_each(|tag| fresh.tags.add(tag, (record, 0)));
        fresh.records.push((length, fields.numbers));
        fresh.length += u64::from(length);
    }

    /// How many records it has, live or not.
    pub fn size(&self) -> DocId {
        match &self.content {
            Content::Stored(stored) => stored.reader.max_doc(),
            Content::Fresh(fresh) => fresh.records.len() as DocId,
        }
    }

    /// How many terms their texts have in all.
    pub fn length(&self) -> u64 {
        match &self.content {
            Content::Stored(stored) => stored.words.total_num_tokens(),
            Content::Fresh(fresh) => fresh.length,
        }
    }

    pub fn is_live(&self, record: DocId) -> bool {
        !matches!(&self.content, Content::Stored(stored) if stored.reader.is_deleted(record))
            && self.superseded.binary_search(&record).is_err()
    }

    pub fn supersede(&mut self, key: &str) -> Result<()> {
        let mut records = Vec::new();
        self.tag(key)?.visit(None, |record, _| records.push(record))?;
        for record in records {
            if let Err(at) = self.superseded.binary_search(&record) {
                self.superseded.insert(at, record);
            }
        }
        Ok(())
    }

    pub fn word(&self, word: &str) -> Result<Postings<'_>> {
        match &self.content {
            Content::Stored(stored) => look_up(&stored.words, word),
            Content::Fresh(fresh) => Ok(fresh.words.get(word)),
        }
    }

    pub fn tag(&self, tag: &str) -> Result<Postings<'_>> {
        match &self.content {
            Content::Stored(stored) => look_up(&stored.tags, tag),
            Content::Fresh(fresh) => Ok(fresh.tags.get(tag)),
        }
    }

    /// Of the words that have `part` in them. One may come twice.
    pub fn containing(&self, part: &str) -> Result<Vec<Postings<'_>>> {
        match &self.content {
            Content::Stored(stored) => stored.containing(part),
            Content::Fresh(fresh) => {
                let having = fresh.words.0.iter().filter(|(word, _)| word.contains(part));
                Ok(having.map(|(_, places)| Postings::Fresh(places)).collect())
            }
        }
    }

    /// Adds the first few of the longer words that begin with a text.
    pub fn complete(&self, text: &str, most: usize, found: &mut BTreeSet<String>) -> Result<()> {
        match &self.content {
            Content::Stored(stored) => {
                let range = stored.words.terms().range().gt(text);
                let mut longer = range.lt([text.as_bytes(), &[0xff]].concat()).into_stream()?;
                let next = || Some(String::from_utf8_lossy(longer.next()?.0).into_owned());
                found.extend(std::iter::from_fn(next).take(most));
            }
            Content::Fresh(fresh) => {
                let later =
                    fresh.words.0.range::<str, _>((Bound::Excluded(text), Bound::Unbounded));
                let longer = later.map(|(word, _)| word).take_while(|word| word.starts_with(text));
                found.extend(longer.take(most).map(|word| word.to_string()));
            }
        }
        Ok(())
    }

    /// How many terms its text has, as tantivy's one-byte code.
    pub fn length_code(&self, record: DocId) -> u8 {
        match &self.content {
            Content::Stored(stored) => stored.lengths.fieldnorm_id(record),
            Content::Fresh(fresh) => {
                FieldNormReader::fieldnorm_to_id(fresh.records[record as usize].0)
            }
        }
    }

    /// By its place in `NUMBERS`.
    pub fn number(&self, record: DocId, field: usize) -> u64 {
        match &self.content {
            Content::Stored(stored) => stored.numbers[field].first(record).unwrap_or(0),
            Content::Fresh(fresh) => fresh.records[record as usize].1[field],
        }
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
