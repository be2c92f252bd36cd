//! The index's fields, and what a record puts in each.

use std::{
    collections::{BTreeSet, HashMap},
    str::SplitInclusive,
};

use malote_base::{RecordId, SpaceId};
use tantivy::{
    Index, IndexBuilder, TantivyDocument,
    schema::{FAST, Field, IndexRecordOption, STRING, Schema, TextFieldIndexing, TextOptions},
    tokenizer::{RawTokenizer, Token, TokenStream, Tokenizer, TokenizerManager},
};

use crate::{
    document::Document,
    words::{stems, words},
};

pub(crate) const TEXT: Field = Field::from_field_id(0);
/// Its space, its kind, its type, its repository, and its own key.
pub(crate) const TAGS: Field = Field::from_field_id(1);
/// The fields after those two. Ids take two each.
pub(crate) const NUMBERS: [&str; 7] =
    ["kind", "time", "space_high", "space_low", "id_high", "id_low", "importance"];
const MOST_STEMS_KEPT: usize = 50_000;

/// The text field is given its terms ready-made, each followed by the first of these. The second
/// moves on by one position.
const TERM_END: char = '\0';
const POSITION_END: char = '\x01';

#[derive(Clone)]
struct ReadyMade;

/// Each term of a text, after its position.
struct Split<'a> {
    rest: SplitInclusive<'a, [char; 2]>,
    position: u32,
}

impl<'a> Split<'a> {
    fn new(text: &'a str) -> Self {
        Self { rest: text.split_inclusive([TERM_END, POSITION_END]), position: 0 }
    }
}

impl<'a> Iterator for Split<'a> {
    type Item = (u32, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        for piece in &mut self.rest {
            if let Some(term) = piece.strip_suffix(TERM_END) {
                return Some((self.position, term));
            }
            self.position += 1;
        }
        None
    }
}

struct TermStream<'a> {
    rest: Split<'a>,
    token: Token,
}

impl Tokenizer for ReadyMade {
    type TokenStream<'a> = TermStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> TermStream<'a> {
        TermStream { rest: Split::new(text), token: Token::default() }
    }
}

impl TokenStream for TermStream<'_> {
    fn advance(&mut self) -> bool {
        let Some((position, term)) = self.rest.next() else { return false };
        self.token.position = position as usize;
        term.clone_into(&mut self.token.text);
        true
    }

    fn token(&self) -> &Token {
        &self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.token
    }
}

pub(crate) fn tokenizers() -> TokenizerManager {
    let tokenizers = TokenizerManager::new();
    tokenizers.register("default", ReadyMade);
    tokenizers.register("raw", RawTokenizer::default());
    tokenizers
}

pub(crate) fn index_builder() -> IndexBuilder {
    let mut schema = Schema::builder();
    let indexing =
        TextFieldIndexing::default().set_index_option(IndexRecordOption::WithFreqsAndPositions);
    schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing));
    schema.add_text_field("tags", STRING);
    for name in NUMBERS {
        schema.add_u64_field(name, FAST);
    }
    // Nothing is stored, so a thread to compress it would only cost its start.
    let settings =
        tantivy::IndexSettings { docstore_compress_dedicated_thread: false, ..Default::default() };
    Index::builder().schema(schema.build()).settings(settings).tokenizers(tokenizers())
}

pub(crate) fn type_tag(name: &str) -> String {
    format!("type {name}")
}

/// The tag that one record alone has.
pub(crate) fn key(space: SpaceId, id: RecordId) -> String {
    RecordId::derived("search key", &(space, id)).to_string()
}

/// A record as it was read: its project, its id, and unless it is gone, its kind's place and its
/// text.
pub type IndexedRecord = (SpaceId, RecordId, Option<(usize, Document)>);

/// What the index holds of a record.
pub struct IndexFields {
    /// As `ReadyMade` reads it.
    text: String,
    pub tags: Vec<String>,
    pub numbers: [u64; NUMBERS.len()],
}

impl IndexFields {
    /// Each after its position.
    pub fn terms(&self) -> impl Iterator<Item = (u32, &str)> {
        Split::new(&self.text)
    }

    pub fn into_document(self) -> TantivyDocument {
        let mut document = TantivyDocument::new();
        document.add_text(TEXT, self.text);
        self.tags.iter().for_each(|tag| document.add_text(TAGS, tag));
        for (field, number) in (2..).zip(self.numbers) {
            document.add_u64(Field::from_field_id(field), number);
        }
        document
    }
}

/// Turns records into fields, and remembers the terms of the words that it has met.
#[derive(Default)]
pub(crate) struct Analyzer(HashMap<String, String>);

impl Analyzer {
    /// Its stems, and itself.
    fn add_form(&mut self, form: &str, terms: &mut String) {
        if let Some(known) = self.0.get(form) {
            return terms.push_str(known);
        }
        let start = terms.len();
        for term in stems(form).iter().map(String::as_str).chain([form]) {
            terms.push_str(term);
            terms.push(TERM_END);
        }
        self.0.insert(form.to_owned(), terms[start..].to_owned());
    }

    fn terms(&mut self, document: &Document) -> String {
        if self.0.len() > MOST_STEMS_KEPT {
            self.0.clear();
        }
        let mut terms = String::with_capacity(3 * document.body.len());
        // The title counts twice.
        for text in [&document.title, &document.title, &document.body, &document.keywords] {
            for word in words(text) {
                word.forms().for_each(|form| self.add_form(form, &mut terms));
                terms.push(POSITION_END);
            }
            terms.push(POSITION_END);
        }
        // So that a query of signs alone has something to look up.
        let bytes = document.title.bytes().chain(document.body.bytes());
        for sign in BTreeSet::from_iter(bytes.filter(u8::is_ascii_punctuation)) {
            terms.extend([sign.into(), TERM_END]);
        }
        terms
    }

    /// None for a record that is gone.
    pub fn fields(&mut self, (space, id, found): &IndexedRecord) -> Option<IndexFields> {
        let (kind, document) = found.as_ref()?;
        let mut tags = vec![
            key(*space, *id),
            space.to_string(),
            kind.to_string(),
            type_tag(&document.memory_type),
        ];
        tags.extend(document.repository.map(|id| id.to_string()));
        let [space, id] = [space.0, id.0].map(u128::from_be_bytes);
        let numbers = [
            *kind as u64,
            document.time.0,
            (space >> 64) as u64,
            space as u64,
            (id >> 64) as u64,
            id as u64,
            document.importance.into(),
        ];
        Some(IndexFields { text: self.terms(document), tags, numbers })
    }
}
