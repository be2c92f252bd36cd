//! The tantivy index: opening or remaking it, and writing to it. It all runs in jobs.

use std::{
    collections::{BTreeSet, HashMap},
    fs, io,
    panic::catch_unwind,
    path::Path,
};

use malote_store::{RecordId, SpaceId};
use serde::{Deserialize, Serialize};
use tantivy::{
    DocAddress, IndexReader, IndexWriter, ReloadPolicy, Result, Searcher, SegmentReader,
    TantivyDocument, Term,
    columnar::Column,
    indexer::IndexWriterOptions,
    schema::{FAST, Field, IndexRecordOption, STRING, Schema, TextFieldIndexing, TextOptions},
    tokenizer::{PreTokenizedString, Token},
};

use super::{
    documents::{Document, KINDS},
    query::Match,
    words::{stems, words},
};

/// Raise it whenever the fields, the words or the kinds change.
const VERSION: u32 = 3;
pub(super) const TEXT: Field = Field::from_field_id(0);
/// Its space, its kind, its type, its repository, and its own key.
pub(super) const TAGS: Field = Field::from_field_id(1);
/// The fields after those two. Ids take two each.
const NUMBERS: [&str; 7] =
    ["kind", "time", "space_high", "space_low", "id_high", "id_low", "importance"];
const MOST_STEMS_KEPT: usize = 50_000;

/// Ties a commit of the index to the store that it was made from.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Stamp {
    /// Random, and new with each rebuild.
    pub epoch: u64,
    pub round: u64,
    /// The length of the log.
    pub entries: u64,
}

pub(super) struct Index {
    index: tantivy::Index,
    reader: IndexReader,
    /// Its threads and memory are held only while it is in use.
    writer: Option<IndexWriter>,
    stems: HashMap<String, Vec<String>>,
}

fn schema() -> Schema {
    let mut schema = Schema::builder();
    schema.add_text_field(
        "text",
        TextOptions::default().set_indexing_options(
            TextFieldIndexing::default().set_index_option(IndexRecordOption::WithFreqsAndPositions),
        ),
    );
    schema.add_text_field("tags", STRING);
    for name in NUMBERS {
        schema.add_u64_field(name, FAST);
    }
    schema.build()
}

pub(super) fn tag(value: impl std::fmt::Display) -> Term {
    Term::from_field_text(TAGS, &value.to_string())
}

pub(super) fn type_tag(name: &str) -> String {
    format!("type {name}")
}

/// The numbers of each record, by segment and field.
pub(super) struct Numbers(Vec<Vec<Column<u64>>>);

impl Numbers {
    pub fn of(searcher: &Searcher) -> Result<Self> {
        let columns = |segment: &SegmentReader| {
            NUMBERS.iter().map(|name| segment.fast_fields().u64(name)).collect()
        };
        searcher.segment_readers().iter().map(columns).collect::<Result<_>>().map(Self)
    }

    fn get(&self, address: DocAddress, field: usize) -> u64 {
        self.0[address.segment_ord as usize][field].first(address.doc_id).unwrap_or(0)
    }

    /// The place of its kind, its importance and its time.
    pub fn standing(&self, address: DocAddress) -> (usize, u8, u64) {
        (
            (self.get(address, 0) as usize).min(KINDS.len() - 1),
            self.get(address, 6) as u8,
            self.get(address, 1),
        )
    }

    pub fn matched(&self, address: DocAddress, score: f32) -> Match {
        let id = |field| {
            (u128::from(self.get(address, field)) << 64 | u128::from(self.get(address, field + 1)))
                .to_be_bytes()
        };
        Match { space: SpaceId(id(2)), id: RecordId(id(4)), kind: self.standing(address).0, score }
    }
}

/// It is moved aside first, where a job that is still running cannot add files to it.
pub(super) fn remove(folder: &Path) -> io::Result<()> {
    let aside = folder.with_extension("old");
    let delete = || match fs::symlink_metadata(&aside) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(&aside),
        Ok(_) => fs::remove_file(&aside),
        Err(_) => Ok(()),
    };
    delete()?;
    match fs::rename(folder, &aside) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        moved => moved.and_then(|()| delete()),
    }
}

impl Index {
    fn over(index: tantivy::Index) -> Result<Self> {
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        Ok(Self { index, reader, writer: None, stems: HashMap::new() })
    }

    /// None if it is absent or damaged, or was not made from this store as it is. The store may
    /// have lost its note of the last rounds, which does no harm.
    pub fn open(folder: &Path, noted: Stamp, entries: u64) -> Option<Self> {
        let open = || {
            let index = tantivy::Index::open_in_dir(folder).ok()?;
            let (version, stamp): (u32, Stamp) =
                serde_json::from_str(&index.load_metas().ok()?.payload?).ok()?;
            let fits = version == VERSION
                && stamp.epoch == noted.epoch
                && stamp.round >= noted.round
                && stamp.entries <= entries;
            (fits && index.validate_checksum().ok()?.is_empty()).then(|| Self::over(index).ok())?
        };
        catch_unwind(open).ok().flatten()
    }

    /// With no folder, it is in memory.
    pub fn empty(folder: Option<&Path>) -> Result<Self> {
        let Some(folder) = folder else {
            return Self::over(tantivy::Index::create_in_ram(schema()));
        };
        remove(folder).and_then(|()| fs::create_dir(folder))?;
        Self::over(tantivy::Index::create_in_dir(folder, schema())?)
    }

    pub fn searcher(&self) -> Searcher {
        self.reader.searcher()
    }

    fn writer(&mut self) -> Result<&mut IndexWriter> {
        let writer = match self.writer.take() {
            Some(writer) => writer,
            None => self
                .index
                .writer_with_options(IndexWriterOptions::builder().num_merge_threads(1).build())?,
        };
        Ok(self.writer.insert(writer))
    }

    fn tokens(&mut self, document: &Document) -> Vec<Token> {
        let (mut tokens, mut position) = (Vec::new(), 0);
        let mut add = |text: String, position| {
            tokens.push(Token { text, position, position_length: 1, ..Token::default() })
        };
        if self.stems.len() > MOST_STEMS_KEPT {
            self.stems.clear();
        }
        // The title counts twice.
        for text in [&document.title, &document.title, &document.body, &document.keywords] {
            for word in words(text) {
                for form in [word.text].into_iter().chain(word.whole.map(|(whole, _)| whole)) {
                    if !self.stems.contains_key(&form) {
                        self.stems.insert(form.clone(), stems(&form));
                    }
                    self.stems[&form].iter().for_each(|stem| add(stem.clone(), position));
                    add(form, position);
                }
                position += 1;
            }
            position += 1;
        }
        // So that a query of signs alone has something to look up.
        let signs: BTreeSet<_> = document
            .title
            .bytes()
            .chain(document.body.bytes())
            .filter(u8::is_ascii_punctuation)
            .collect();
        signs.into_iter().for_each(|sign| add(char::from(sign).into(), position));
        tokens
    }

    /// With no document, the record leaves the index. `is_new` spares looking for an older one.
    pub fn put(
        &mut self,
        space: SpaceId,
        id: RecordId,
        document: Option<(usize, Document)>,
        is_new: bool,
    ) -> Result<()> {
        let key = RecordId::derived("search key", &(space, id));
        if !is_new {
            self.writer()?.delete_term(tag(key));
        }
        let Some((kind, document)) = document else { return Ok(()) };
        let mut indexed = TantivyDocument::new();
        indexed.add_pre_tokenized_text(
            TEXT,
            PreTokenizedString { text: String::new(), tokens: self.tokens(&document) },
        );
        [key.to_string(), space.to_string(), kind.to_string(), type_tag(&document.memory_type)]
            .into_iter()
            .chain(document.repository.map(|id| id.to_string()))
            .for_each(|tag| indexed.add_text(TAGS, tag));
        let [space, id] = [space.0, id.0].map(u128::from_be_bytes);
        for (field, number) in (2..).zip([
            kind as u64,
            document.time.0,
            (space >> 64) as u64,
            space as u64,
            (id >> 64) as u64,
            id as u64,
            document.importance.into(),
        ]) {
            indexed.add_u64(Field::from_field_id(field), number);
        }
        self.writer()?.add_document(indexed).map(drop)
    }

    pub fn commit(&mut self, stamp: Stamp) -> Result<()> {
        let mut commit = self.writer()?.prepare_commit()?;
        commit.set_payload(&serde_json::json!((VERSION, stamp)).to_string());
        commit.commit()?;
        self.reader.reload()
    }

    /// Lets its merges end, and frees the writer.
    pub fn rest(&mut self) -> Result<()> {
        self.stems = HashMap::new();
        self.writer.take().map_or(Ok(()), IndexWriter::wait_merging_threads)?;
        self.reader.reload()
    }

    /// Writes again each segment that has a deleted record, whose terms stay in it until then.
    pub fn purge(&mut self) -> Result<()> {
        self.rest()?;
        let segments = self.index.searchable_segment_metas()?;
        let tainted: Vec<_> = segments
            .into_iter()
            .filter(|segment| segment.has_deletes())
            .map(|segment| segment.id())
            .collect();
        if !tainted.is_empty() {
            self.writer()?.merge(&tainted).wait()?;
        }
        // A file goes only once no reader has it.
        self.rest()?;
        self.writer()?.garbage_collect_files().wait().map(drop)
    }
}
