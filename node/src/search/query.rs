//! From what someone typed to the best records. There is no query language, so any text is a valid
//! query: a record needs all its words, and what is joined by signs or quotes must stand together.

use std::{
    collections::BTreeSet,
    panic::{AssertUnwindSafe, catch_unwind},
};

use malote_store::{RecordId, SpaceId};
use tantivy::{
    DocAddress, Result, Score, TantivyError, Term,
    query::{
        Bm25StatisticsProvider, BooleanQuery, BoostQuery, ConstScoreQuery, DisjunctionMaxQuery,
        Occur, PhraseQuery, Query, RegexQuery, TermQuery,
    },
    schema::IndexRecordOption,
};

use super::{
    documents::{Document, KINDS},
    fields::{TEXT, tag, type_tag},
    searcher::Searcher,
    words::{Word, is_unspaced, stems, words},
};

const MOST_GROUPS: usize = 16;
const MOST_WORDS: usize = 32;
/// How many longer words a word's beginning stands for, in each segment.
const MOST_COMPLETIONS: usize = 20;
/// Beyond this many words that have a text inside, walking all words is quicker than looking up each.
const MOST_CONTAINING: usize = 500;
const STEM: Score = 0.8;
const COMPLETION: Score = 0.3;

type Clause = Box<dyn Query>;

/// Where to look. Empty means anywhere.
#[derive(Clone, Default)]
pub(super) struct Filter {
    pub spaces: Vec<SpaceId>,
    /// Places in `KINDS`.
    pub kinds: Vec<usize>,
    pub repository: Option<RecordId>,
    pub memory_type: Option<String>,
    /// Places of the kinds whose best few are wanted, however many other records outrank them.
    pub spared: Vec<usize>,
}

impl Filter {
    /// So that not even a count comes from a space that the caller may not see.
    pub fn keep_within(&mut self, sight: Option<&[SpaceId]>) {
        let Some(sight) = sight else { return };
        let is_wanted = |space: &SpaceId| self.spaces.is_empty() || self.spaces.contains(space);
        // The device's own space has no records, and keeps the list from meaning anywhere.
        self.spaces = sight.iter().copied().filter(is_wanted).chain([SpaceId::DEVICE]).collect();
    }

    /// A record needs one tag of each group.
    pub fn tags(&self) -> Vec<Vec<Term>> {
        let groups: [Vec<_>; 4] = [
            BTreeSet::from_iter(&self.spaces).into_iter().map(tag).collect(),
            BTreeSet::from_iter(&self.kinds).into_iter().map(tag).collect(),
            self.repository.iter().map(tag).collect(),
            self.memory_type.iter().map(|name| tag(type_tag(name))).collect(),
        ];
        groups.into_iter().filter(|group| !group.is_empty()).collect()
    }

    /// For a record that was found by other means than the index.
    pub fn admits(&self, document: &Document) -> bool {
        self.repository.is_none_or(|id| document.repository == Some(id))
            && self.memory_type.as_ref().is_none_or(|name| document.memory_type == *name)
    }
}

pub(super) struct Match {
    pub space: SpaceId,
    pub id: RecordId,
    pub kind: usize,
    pub score: Score,
}

/// How closely a query is read. Each is tried only if those before it find too little.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    Words,
    /// A long run of Chinese or Japanese may be several words, so most of its pairs will do.
    Loose,
    /// Anywhere inside a word, which takes a walk over all words.
    Substring,
}

fn term(text: &str) -> Term {
    Term::from_field_text(TEXT, text)
}

fn exactly(text: &str) -> Clause {
    Box::new(TermQuery::new(term(text), IndexRecordOption::WithFreqs))
}

fn all_of(clauses: Vec<Clause>) -> Clause {
    Box::new(BooleanQuery::intersection(clauses))
}

fn phrase(words: &[Word]) -> Clause {
    Box::new(PhraseQuery::new(words.iter().map(|word| term(&word.text)).collect()))
}

/// Some of the longer words that begin with a text.
pub(super) fn completions(searcher: &Searcher, text: &str) -> Result<BTreeSet<String>> {
    let mut completions = BTreeSet::new();
    for segment in searcher.segments.iter().filter(|_| text.chars().nth(1).is_some()) {
        let index = segment.reader().inverted_index(TEXT)?;
        let mut longer =
            index.terms().range().gt(text).lt([text.as_bytes(), &[0xff]].concat()).into_stream()?;
        for _ in 0..MOST_COMPLETIONS {
            let Some((found, _)) = longer.next() else { break };
            completions.insert(String::from_utf8_lossy(found).into_owned());
        }
    }
    Ok(completions)
}

/// The word itself, its other inflections, and the longer words that begin with it.
fn word(searcher: &Searcher, text: &str) -> Result<Clause> {
    let completions = completions(searcher, text)?;
    let forms = stems(text)
        .into_iter()
        .map(|stem| (stem, STEM))
        .chain(completions.into_iter().map(|longer| (longer, COMPLETION)));
    let mut clauses = vec![exactly(text)];
    // A rare form must not outweigh the word that was asked for.
    let records = searcher.total_num_docs()? as Score;
    let rarity = |count: u64| ((records + 1.0) / (count as Score + 0.5)).ln_1p();
    let asked = rarity(searcher.doc_freq(&term(text))?);
    for (form, weight) in forms {
        let count = searcher.doc_freq(&term(&form))?;
        if count > 0 {
            let boost = weight * (asked / rarity(count)).min(1.0);
            clauses.push(Box::new(BoostQuery::new(exactly(&form), boost)));
        }
    }
    Ok(Box::new(DisjunctionMaxQuery::new(clauses)))
}

fn containing(searcher: &Searcher, text: &str) -> Result<Clause> {
    let mut words = BTreeSet::new();
    for segment in &searcher.segments {
        for word in segment.words_containing(text)? {
            if words.insert(word) && words.len() > MOST_CONTAINING {
                let pattern = format!(".*{}.*", regex::escape(text));
                return Ok(Box::new(RegexQuery::from_pattern(&pattern, TEXT)?));
            }
        }
    }
    Ok(any_of(words.into_iter().map(term), 1.0))
}

fn group(searcher: &Searcher, words: &[Word], reading: Reading) -> Result<Clause> {
    let whole =
        words[0].whole.as_ref().filter(|(_, parts)| *parts == words.len()).map(|(whole, _)| whole);
    Ok(match (words, whole) {
        _ if reading == Reading::Substring => {
            let inside = |word: &Word| containing(searcher, &word.text);
            all_of(words.iter().take(3).map(inside).collect::<Result<_>>()?)
        }
        (_, Some(whole)) if whole.ends_with(['+', '#']) => exactly(whole),
        (_, Some(whole)) => {
            Box::new(BooleanQuery::union(vec![word(searcher, whole)?, phrase(words)]))
        }
        ([only], _) => word(searcher, &only.text)?,
        ([_, _, _, _, ..], _)
            if reading == Reading::Loose
                && words.iter().any(|word| word.text.starts_with(is_unspaced)) =>
        {
            Box::new(BooleanQuery::with_minimum_required_clauses(
                words.windows(2).map(|pair| (Occur::Should, phrase(pair))).collect(),
                words.len() / 2,
            ))
        }
        _ => phrase(words),
    })
}

/// Between quotes, or else between spaces.
fn groups(text: &str) -> Vec<Vec<Word>> {
    let pieces: Vec<_> = text.split(['"', '“', '”']).collect();
    let is_quoted = |index: usize| index % 2 == 1 && index + 1 < pieces.len();
    let groups = pieces.iter().enumerate().flat_map(|(index, piece)| {
        if is_quoted(index) { vec![*piece] } else { piece.split_whitespace().collect() }
    });
    groups
        .map(|group| words(group).take(MOST_WORDS).collect::<Vec<_>>())
        .filter(|words| !words.is_empty())
        .take(MOST_GROUPS)
        .collect()
}

fn any_of(terms: impl IntoIterator<Item = Term>, score: Score) -> Clause {
    let clause = |term| Box::new(TermQuery::new(term, IndexRecordOption::Basic)) as Clause;
    let any = BooleanQuery::union(terms.into_iter().map(clause).collect());
    Box::new(ConstScoreQuery::new(Box::new(any), score))
}

/// How many records match, and the best `most`: by their score and kind, and then the newest.
fn best(searcher: &Searcher, query: &dyn Query, most: usize) -> Result<(usize, Vec<Match>)> {
    type Ranked = (Score, u64, DocAddress);
    let order = |a: &Ranked, b: &Ranked| b.0.total_cmp(&a.0).then((b.1, a.2).cmp(&(a.1, b.2)));
    let weight = searcher.weight(query)?;
    let (mut total, mut least, mut best) = (0, Score::MIN, Vec::new());
    for (place, segment) in (0..).zip(&searcher.segments) {
        weight.for_each(segment.reader(), &mut |record, score| {
            if !segment.is_live(record) {
                return;
            }
            total += 1;
            let score = score * KINDS[segment.kind(record)].weight;
            if score >= least {
                best.push((score, segment.time(record), DocAddress::new(place, record)));
            }
            if best.len() > 2 * most {
                least = best.select_nth_unstable_by(most, order).1.0;
                best.truncate(most);
            }
        })?;
    }
    best.sort_unstable_by(order);
    let found = best.into_iter().take(most);
    Ok((total, found.map(|(score, _, address)| searcher.matched(address, score)).collect()))
}

fn run(
    searcher: &Searcher,
    text: &str,
    filter: &Filter,
    reading: Reading,
    most: usize,
) -> Result<(usize, Vec<Match>)> {
    let mut clauses = groups(text)
        .iter()
        .map(|words| group(searcher, words, reading))
        .collect::<Result<Vec<_>>>()?;
    if clauses.is_empty() {
        clauses.extend(
            BTreeSet::from_iter(text.chars().filter(char::is_ascii_punctuation))
                .into_iter()
                .map(|sign| exactly(&sign.to_string())),
        );
    }
    if clauses.is_empty() {
        return Ok((0, Vec::new()));
    }
    for tags in filter.tags() {
        // No record has two tags of one group, so the sum tells whether any is left out.
        let tagged = tags.iter().map(|tag| searcher.doc_freq(tag)).sum::<Result<u64>>()?;
        if tagged < searcher.total_num_docs()? {
            clauses.push(any_of(tags, 0.0));
        }
    }
    best(searcher, &*all_of(clauses), most)
}

/// How many records match, and the best `most`. An error means that the index is damaged.
pub(super) fn search(
    searcher: &Searcher,
    text: &str,
    filter: &Filter,
    reading: Reading,
    most: usize,
) -> Result<(usize, Vec<Match>)> {
    catch_unwind(AssertUnwindSafe(|| run(searcher, text, filter, reading, most)))
        .unwrap_or_else(|_| Err(TantivyError::InternalError("it is damaged".into())))
}
