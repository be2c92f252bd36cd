//! The tantivy index: opening or remaking it, and writing to it. It all runs in jobs.

use std::{fs, io, panic::catch_unwind, path::Path};

use serde::{Deserialize, Serialize};
use tantivy::{IndexReader, IndexWriter, ReloadPolicy, Result, Term, indexer::IndexWriterOptions};

use crate::{
    fields::{self, Analyzer, IndexedRecord},
    searcher::Searcher,
};

/// Raise it whenever the fields, the words or the kinds change.
const VERSION: u32 = 3;

/// Ties a commit of the index to the store that it was made from.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct IndexStamp {
    /// Random, and new with each rebuild.
    pub epoch: u64,
    pub round: u64,
    /// The length of the log.
    pub entries: u64,
}

pub struct SearchIndex {
    index: tantivy::Index,
    reader: IndexReader,
    /// Its threads and memory are held only while it is in use.
    writer: Option<IndexWriter>,
    analyzer: Analyzer,
}

/// It is moved aside first, where a job that is still running cannot add files to it.
pub fn remove(folder: &Path) -> io::Result<()> {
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

impl SearchIndex {
    fn over(index: tantivy::Index) -> Result<Self> {
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        Ok(Self { index, reader, writer: None, analyzer: Analyzer::default() })
    }

    /// None if it is absent or damaged, or was not made from this store as it is. The store may
    /// have lost its note of the last rounds, which does no harm.
    pub fn open(folder: &Path, noted: IndexStamp, entries: u64) -> Option<Self> {
        let open = || {
            let mut index = tantivy::Index::open_in_dir(folder).ok()?;
            index.set_tokenizers(fields::tokenizers());
            let (version, stamp): (u32, IndexStamp) =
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
            return Self::over(fields::index_builder().create_in_ram()?);
        };
        remove(folder).and_then(|()| fs::create_dir(folder))?;
        Self::over(fields::index_builder().create_in_dir(folder)?)
    }

    /// `weights` says how much each kind of record counts, by its number.
    pub fn searcher(&self, weights: Vec<f32>) -> Result<Searcher> {
        Searcher::over(&self.reader.searcher(), weights)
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

    /// A record that is gone leaves the index. `is_new` spares looking for an older version.
    pub fn put(&mut self, record: &IndexedRecord, is_new: bool) -> Result<()> {
        if !is_new {
            let key = Term::from_field_text(fields::TAGS, &fields::key(record.0, record.1));
            self.writer()?.delete_term(key);
        }
        let Some(fields) = self.analyzer.fields(record) else { return Ok(()) };
        self.writer()?.add_document(fields.into_document()).map(drop)
    }

    pub fn commit(&mut self, stamp: IndexStamp) -> Result<()> {
        let mut commit = self.writer()?.prepare_commit()?;
        commit.set_payload(&serde_json::json!((VERSION, stamp)).to_string());
        commit.commit()?;
        self.reader.reload()
    }

    /// Lets its merges end, and frees the writer.
    pub fn rest(&mut self) -> Result<()> {
        self.analyzer = Analyzer::default();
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
