//! BM25 for a question, where any word may be missing.
//!
//! It walks the postings itself, for two things that tantivy's scorers do not give: each word's
//! own share of a score, and statistics of the records in scope and not of the whole node.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tantivy::{
    DocAddress, Result, Searcher, SegmentReader, TantivyError, Term, fieldnorm::FieldNormReader,
    schema::IndexRecordOption,
};

use super::{
    documents::KINDS,
    index::{Numbers, TEXT},
    query::{self, Filter, Match},
    words::{keywords, stems},
};

/// Below the usual 1.2 and 0.75: among short notes, a repeated word or a longer text says little.
const SATURATION: f32 = 0.9;
const LENGTH_MATTERS: f32 = 0.4;
const MOST_WORDS: usize = 300;
const MOST_SPARED: usize = 20;
/// A word that is nowhere stands for those that begin with it, if it is this long.
const SHORTEST_PREFIX: usize = 4;
/// The most that kind and importance can move a score.
const LEEWAY: f32 = 1.3;

pub(super) struct Candidate {
    pub found: Match,
    /// What each word of the question adds.
    pub words: Vec<f32>,
}

#[derive(Default)]
pub(super) struct Candidates {
    pub all: Vec<Candidate>,
    /// The score of a record of usual length with every word. One that no record has counts as
    /// much as the others do.
    pub ideal: f32,
}

/// Kind and importance break ties, and bury no better match.
pub(super) fn preference(kind: usize, importance: u8) -> f32 {
    (1.0 + (KINDS[kind].weight - 1.0) / 8.0) * (0.95 + f32::from(importance.min(10)) / 100.0)
}

/// The records in scope, numbered through all segments.
struct Population<'a> {
    segments: Vec<(u32, &'a SegmentReader)>,
    /// By record: its length, as tantivy's one-byte code; zero if it is out of scope.
    lengths: Vec<u8>,
    size: f32,
    /// By that code: the term frequency at which a word has half its weight.
    halfway: [f32; 256],
}

fn postings(segment: &SegmentReader, term: &Term, mut visit: impl FnMut(u32, u32)) -> Result<()> {
    let index = segment.inverted_index(term.field())?;
    let Some(mut blocks) = index.read_block_postings(term, IndexRecordOption::WithFreqs)? else {
        return Ok(());
    };
    while !blocks.docs().is_empty() {
        let counts = if term.field() == TEXT { blocks.freqs() } else { blocks.docs() };
        blocks.docs().iter().zip(counts).for_each(|(&document, &count)| visit(document, count));
        blocks.advance();
    }
    Ok(())
}

impl<'a> Population<'a> {
    fn of(searcher: &'a Searcher, filter: &Filter) -> Result<Self> {
        let (mut segments, mut lengths, mut counts) = (Vec::new(), Vec::new(), [0u32; 256]);
        let groups = filter.tags();
        for segment in searcher.segment_readers() {
            segments.push((lengths.len() as u32, segment));
            let mut passed = vec![0u8; segment.max_doc() as usize];
            for (turn, group) in (0..).zip(&groups) {
                for tag in group {
                    postings(segment, tag, |at, _| {
                        let passed = &mut passed[at as usize];
                        *passed += u8::from(*passed == turn);
                    })?;
                }
            }
            let norms = segment.get_fieldnorms_reader(TEXT)?;
            lengths.extend((0..).zip(passed).map(|(at, passed)| {
                let is_in = usize::from(passed) == groups.len() && !segment.is_deleted(at);
                let code = if is_in { norms.fieldnorm_id(at).max(1) } else { 0 };
                counts[usize::from(code)] += 1;
                code
            }));
        }
        let length = |code: usize| FieldNormReader::id_to_fieldnorm(code as u8) as f32;
        let size = counts[1..].iter().sum::<u32>() as f32;
        let usual =
            (1..256).map(|code| length(code) * counts[code] as f32).sum::<f32>() / size.max(1.0);
        let halfway = std::array::from_fn(|code| {
            SATURATION * (1.0 - LENGTH_MATTERS + LENGTH_MATTERS * length(code) / usual.max(1.0))
        });
        Ok(Self { segments, lengths, size, halfway })
    }

    /// The records with any of a word's forms, in order, and how often each has it.
    fn having(&self, forms: &[String]) -> Result<Vec<(u32, u32)>> {
        let mut found = Vec::new();
        for form in forms {
            let term = Term::from_field_text(TEXT, form);
            for &(first, segment) in &self.segments {
                postings(segment, &term, |at, count| {
                    if self.lengths[(first + at) as usize] > 0 {
                        found.push((first + at, count));
                    }
                })?;
            }
        }
        // A stable sort merges the runs that are sorted already.
        found.sort_by_key(|&(record, _)| record);
        found.dedup_by(|next, kept| {
            let is_same = next.0 == kept.0;
            kept.1 = if is_same { kept.1.max(next.1) } else { kept.1 };
            is_same
        });
        Ok(found)
    }

    fn score(&self, rarity: f32, (record, count): (u32, u32)) -> f32 {
        let halfway = self.halfway[usize::from(self.lengths[record as usize])];
        rarity * count as f32 * (SATURATION + 1.0) / (count as f32 + halfway)
    }

    fn address(&self, record: u32) -> DocAddress {
        let segment = self.segments.partition_point(|&(first, _)| first <= record) - 1;
        DocAddress::new(segment as u32, record - self.segments[segment].0)
    }
}

fn run(searcher: &Searcher, text: &str, filter: &Filter, most: usize) -> Result<Candidates> {
    let population = Population::of(searcher, filter)?;
    let (mut words, mut totals) = (Vec::new(), vec![0f32; population.lengths.len()]);
    let asked: Vec<_> = keywords(text).into_iter().take(MOST_WORDS).collect();
    for word in &asked {
        let mut found = population.having(&[stems(word), vec![word.clone()]].concat())?;
        if found.is_empty() && word.len() >= SHORTEST_PREFIX {
            found = population.having(&Vec::from_iter(query::completions(searcher, word)?))?;
        }
        if !found.is_empty() {
            let count = found.len() as f32;
            let rarity = ((population.size - count + 0.5) / (count + 0.5)).ln_1p();
            found.iter().for_each(|&it| totals[it.0 as usize] += population.score(rarity, it));
            words.push((rarity, found));
        }
    }

    let mut scored: Vec<_> = (0u32..).zip(totals).filter(|&(_, total)| total > 0.0).collect();
    let numbers = Numbers::of(searcher)?;
    let mut spared = Vec::new();
    for &kind in &filter.spared {
        let is_of_kind = |it: &&(u32, f32)| numbers.standing(population.address(it.0)).0 == kind;
        let mut those: Vec<_> = scored.iter().filter(is_of_kind).copied().collect();
        those.sort_by(|a, b| b.1.total_cmp(&a.1));
        spared.extend(those.into_iter().take(MOST_SPARED));
    }
    if scored.len() > most {
        let least = scored.select_nth_unstable_by(most, |a, b| b.1.total_cmp(&a.1)).1.1 / LEEWAY;
        scored.retain(|&(_, total)| total >= least);
    }
    let weigh = |(record, total): (u32, f32)| {
        let (kind, importance, time) = numbers.standing(population.address(record));
        (total * preference(kind, importance), time, record)
    };
    let mut weighed: Vec<_> = scored.into_iter().map(weigh).collect();
    let order = |a: &(f32, u64, u32), b: &(f32, u64, u32)| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1));
    if weighed.len() > most {
        weighed.select_nth_unstable_by(most, order);
        weighed.truncate(most);
    }
    spared.retain(|&(record, _)| weighed.iter().all(|it| it.2 != record));
    weighed.extend(spared.into_iter().map(weigh));
    weighed.sort_by(order);
    let candidate = |(score, _, record)| {
        let share = |(rarity, found): &(f32, Vec<(u32, u32)>)| {
            let at = found.binary_search_by_key(&record, |it| it.0);
            at.map_or(0.0, |at| population.score(*rarity, found[at]))
        };
        Candidate {
            found: numbers.matched(population.address(record), score),
            words: words.iter().map(share).collect(),
        }
    };
    Ok(Candidates {
        all: weighed.into_iter().map(candidate).collect(),
        ideal: words.iter().map(|(rarity, _)| rarity).sum::<f32>() * asked.len() as f32
            / words.len().max(1) as f32,
    })
}

/// The best `most`, best first. An error means that the index is damaged.
pub(super) fn candidates(
    searcher: &Searcher,
    text: &str,
    filter: &Filter,
    most: usize,
) -> Result<Candidates> {
    catch_unwind(AssertUnwindSafe(|| run(searcher, text, filter, most)))
        .unwrap_or_else(|_| Err(TantivyError::InternalError("it is damaged".into())))
}
