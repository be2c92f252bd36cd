//! From what someone typed to the best records. There is no query language, so any text is a valid
//! query: a record needs all its words, and what is joined by signs or quotes must stand together.

use std::collections::BTreeSet;

use malote_base::{RecordId, SpaceId};
use tantivy::{DocAddress, Result, Score};

use crate::{
    bm25::{self, Bm25},
    clause::{Clause, ClauseMatcher, Term},
    document::Document,
    fields::type_tag,
    searcher::{Searcher, guarded},
    words::{Word, is_unspaced, stems, words},
};

const MOST_GROUPS: usize = 16;
const MOST_WORDS: usize = 32;
const STEM: Score = 0.8;
const COMPLETION: Score = 0.3;
/// BM25's usual ones.
const SATURATION: f32 = 1.2;
const LENGTH_MATTERS: f32 = 0.75;

/// How many records match, and the best of them with their scores, best first.
pub type Ranking = (usize, Vec<(DocAddress, Score)>);

/// Where to look. Empty means anywhere.
#[derive(Clone, Default)]
pub struct Filter {
    pub spaces: Vec<SpaceId>,
    /// By their numbers.
    pub kinds: Vec<usize>,
    pub repository: Option<RecordId>,
    pub memory_type: Option<String>,
    /// The kinds whose best few are wanted, however many other records outrank them.
    pub spared: Vec<usize>,
}

impl Filter {
    /// So that not even a count comes from a space that the caller may not see.
    pub fn keep_within(&mut self, sight: &[SpaceId]) {
        let is_wanted = |space: &SpaceId| self.spaces.is_empty() || self.spaces.contains(space);
        // The device's own space has no records, and keeps the list from meaning anywhere.
        self.spaces = sight.iter().copied().filter(is_wanted).chain([SpaceId::DEVICE]).collect();
    }

    /// A record needs one tag of each group.
    pub fn tags(&self) -> Vec<BTreeSet<String>> {
        let groups: [BTreeSet<_>; 4] = [
            self.spaces.iter().map(SpaceId::to_string).collect(),
            self.kinds.iter().map(usize::to_string).collect(),
            self.repository.iter().map(RecordId::to_string).collect(),
            self.memory_type.as_deref().map(type_tag).into_iter().collect(),
        ];
        groups.into_iter().filter(|group| !group.is_empty()).collect()
    }

    /// For a record that was found by other means than the index.
    pub fn admits(&self, document: &Document) -> bool {
        self.repository.is_none_or(|id| document.repository == Some(id))
            && self.memory_type.as_ref().is_none_or(|name| document.memory_type == *name)
    }
}

/// How closely a query is read. Each is tried only if those before it find too little.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Words,
    /// A long run of Chinese or Japanese may be several words, so most of its pairs will do.
    Loose,
    /// Anywhere inside a word, which takes a walk over all words.
    Substring,
}

fn term<'a>(searcher: &'a Searcher, text: &str) -> Result<Term<'a>> {
    Term::find(searcher, |segment| segment.word(text))
}

fn rarity(searcher: &Searcher, term: &Term<'_>) -> Score {
    bm25::rarity(searcher.size() as f32, term.count as f32)
}

fn exactly<'a>(searcher: &'a Searcher, text: &str) -> Result<Clause<'a>> {
    let term = term(searcher, text)?;
    let weight = rarity(searcher, &term);
    Ok(Clause::Term(term, weight))
}

fn phrase<'a>(searcher: &'a Searcher, words: &[Word<'_>]) -> Result<Clause<'a>> {
    let terms = words.iter().map(|word| term(searcher, &word.text)).collect::<Result<Vec<_>>>()?;
    let weight = terms.iter().map(|term| rarity(searcher, term)).sum();
    Ok(Clause::Phrase(terms, weight))
}

/// The word itself, its other inflections, and the longer words that begin with it.
fn word<'a>(searcher: &'a Searcher, text: &str) -> Result<Clause<'a>> {
    let forms = stems(text)
        .into_iter()
        .map(|stem| (stem, STEM))
        .chain(searcher.completions(text)?.into_iter().map(|longer| (longer, COMPLETION)));
    // A rare form must not outweigh the word that was asked for.
    let records = searcher.size() as Score;
    let scarcity = |term: &Term<'_>| ((records + 1.0) / (term.count as Score + 0.5)).ln_1p();
    let itself = term(searcher, text)?;
    let asked = scarcity(&itself);
    let weight = rarity(searcher, &itself);
    let mut clauses = vec![Clause::Term(itself, weight)];
    for (form, share) in forms {
        let term = term(searcher, &form)?;
        if term.count > 0 {
            let weight = share * (asked / scarcity(&term)).min(1.0) * rarity(searcher, &term);
            clauses.push(Clause::Term(term, weight));
        }
    }
    Ok(Clause::Best(clauses))
}

fn group<'a>(searcher: &'a Searcher, words: &[Word<'_>], reading: Reading) -> Result<Clause<'a>> {
    let whole =
        words[0].whole.as_ref().filter(|(_, parts)| *parts == words.len()).map(|(whole, _)| whole);
    Ok(match (words, whole) {
        _ if reading == Reading::Substring => Clause::All(
            words.iter().take(3).map(|word| Clause::Containing(word.text.to_string())).collect(),
        ),
        (_, Some(whole)) if whole.ends_with(['+', '#']) => exactly(searcher, whole)?,
        (_, Some(whole)) => Clause::Some(1, vec![word(searcher, whole)?, phrase(searcher, words)?]),
        ([only], _) => word(searcher, &only.text)?,
        ([_, _, _, _, ..], _)
            if reading == Reading::Loose
                && words.iter().any(|word| word.text.starts_with(is_unspaced)) =>
        {
            let pairs = words.windows(2).map(|pair| phrase(searcher, pair));
            Clause::Some(words.len() / 2, pairs.collect::<Result<_>>()?)
        }
        _ => phrase(searcher, words)?,
    })
}

/// Between quotes, or else between spaces.
fn all_groups(text: &str) -> Vec<Vec<Word<'_>>> {
    let pieces: Vec<_> = text.split(['"', '“', '”']).collect();
    let is_quoted = |index: usize| index % 2 == 1 && index + 1 < pieces.len();
    let groups = pieces.iter().enumerate().flat_map(|(index, piece)| {
        if is_quoted(index) { vec![*piece] } else { piece.split_whitespace().collect() }
    });
    groups.map(|group| words(group).collect::<Vec<_>>()).filter(|words| !words.is_empty()).collect()
}

/// Whether a query has a word that begins more words than are searched for.
pub fn is_vague(searcher: &Searcher, text: &str) -> bool {
    let has_more = |word: &Word<'_>| guarded(|| searcher.has_more_completions(&word.text));
    groups(text).iter().any(|words| matches!(&words[..], [only] if has_more(only).unwrap_or(false)))
}

/// Whether a query has more words than are searched for.
pub fn is_cut(text: &str) -> bool {
    let groups = all_groups(text);
    groups.len() > MOST_GROUPS || groups.iter().any(|words| words.len() > MOST_WORDS)
}

fn groups(text: &str) -> Vec<Vec<Word<'_>>> {
    let mut groups = all_groups(text);
    groups.truncate(MOST_GROUPS);
    groups.iter_mut().for_each(|words| words.truncate(MOST_WORDS));
    groups
}

/// By score and kind, and then the newest.
fn best(searcher: &Searcher, clause: &Clause<'_>, most: usize) -> Result<Ranking> {
    type Ranked = (Score, u64, DocAddress);
    let order = |a: &Ranked, b: &Ranked| b.0.total_cmp(&a.0).then((b.1, a.2).cmp(&(a.1, b.2)));
    let bm25 = &Bm25::new(SATURATION, LENGTH_MATTERS, searcher.usual_length());
    let mut total = 0;
    let mut least = Score::MIN;
    let mut best = Vec::new();
    for (place, segment) in searcher.segments.iter().enumerate() {
        let matches = ClauseMatcher { segment, place, bm25 }.matches(clause, None)?;
        best.reserve(matches.len().min(2 * most + 1));
        for (record, score) in matches.into_iter().filter(|&(record, _)| segment.is_live(record)) {
            total += 1;
            let score = score * searcher.weight(segment, record);
            if score >= least {
                best.push((score, segment.time(record), DocAddress::new(place as u32, record)));
            }
            if best.len() > 2 * most {
                least = best.select_nth_unstable_by(most, order).1.0;
                best.truncate(most);
            }
        }
    }
    best.sort_unstable_by(order);
    Ok((total, best.into_iter().take(most).map(|(score, _, address)| (address, score)).collect()))
}

/// None for a text with nothing to look for.
fn clause<'a>(
    searcher: &'a Searcher,
    text: &str,
    filter: &Filter,
    reading: Reading,
) -> Result<Option<Clause<'a>>> {
    let mut clauses = groups(text)
        .iter()
        .map(|words| group(searcher, words, reading))
        .collect::<Result<Vec<_>>>()?;
    if clauses.is_empty() {
        for sign in BTreeSet::from_iter(text.chars().filter(char::is_ascii_punctuation)) {
            clauses.push(exactly(searcher, &sign.to_string())?);
        }
    }
    if clauses.is_empty() {
        return Ok(None);
    }
    for tags in filter.tags() {
        let tags = tags.iter().map(|tag| Term::find(searcher, |segment| segment.tag(tag)));
        let tags = tags.collect::<Result<Vec<_>>>()?;
        // No record has two tags of one group, so the sum tells whether any is left out.
        if tags.iter().map(|tag| tag.count).sum::<u32>() < searcher.size() {
            let used = tags.into_iter().filter(|tag| tag.count > 0);
            clauses.push(Clause::Best(used.map(|tag| Clause::Term(tag, 0.0)).collect()));
        }
    }
    Ok(Some(Clause::All(clauses)))
}

/// Gives the best `most`. An error means that the index is damaged.
pub fn search(
    searcher: &Searcher,
    text: &str,
    filter: &Filter,
    reading: Reading,
    most: usize,
) -> Result<Ranking> {
    guarded(|| match clause(searcher, text, filter, reading)? {
        Some(clause) => best(searcher, &clause, most),
        None => Ok(Ranking::default()),
    })
}
