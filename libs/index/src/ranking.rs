//! BM25 for a question, where any word may be missing.
//!
//! Unlike a search, it gives each word's own share of a score, and takes its statistics from the
//! records in scope and not from the whole node.

use std::collections::BTreeSet;

use tantivy::{DocAddress, DocId, Result};

use crate::{
    bm25::{self, Bm25},
    postings::{Postings, intersect},
    query::Filter,
    searcher::{Match, Searcher, guarded},
    segment::Segment,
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

pub struct Candidate {
    pub found: Match,
    /// What each word of the question adds.
    pub words: Vec<f32>,
}

#[derive(Default)]
pub struct Candidates {
    pub all: Vec<Candidate>,
    /// The score of a record of usual length with every word. One that no record has counts as
    /// much as the others do.
    pub ideal: f32,
}

/// Kind and importance break ties, and bury no better match.
pub fn preference(weight: f32, importance: u8) -> f32 {
    (1.0 + (weight - 1.0) / 8.0) * (0.95 + f32::from(importance.min(10)) / 100.0)
}

/// The records in scope in one segment.
struct SegmentPart<'a> {
    segment: &'a Segment,
    place: u32,
    /// The number of the segment's first record.
    first: u32,
    members: Vec<DocId>,
}

/// The records in scope, numbered through the segments that have any.
struct Population<'a> {
    parts: Vec<SegmentPart<'a>>,
    /// By record: its length, as tantivy's one-byte code; zero if it is out of scope.
    lengths: Vec<u8>,
    size: f32,
    bm25: Bm25,
}

/// The live records with one tag of each group. It costs in proportion to the rarest group.
fn members(segment: &Segment, groups: &[BTreeSet<String>]) -> Result<Vec<DocId>> {
    let all = segment.size();
    let mut counted = Vec::new();
    for group in groups {
        let group = group.iter().map(|tag| segment.tag(tag)).collect::<Result<Vec<_>>>()?;
        let count = group.iter().map(Postings::count).sum::<u32>();
        counted.extend((count < all).then_some((count, group)));
    }
    counted.sort_by_key(|&(count, _)| count);
    let mut members: Option<Vec<DocId>> = None;
    for (_, group) in counted {
        let mut tagged = Vec::new();
        for tag in group {
            tag.visit(members.as_deref(), |record, _| tagged.push(record))?;
        }
        tagged.sort();
        if let Some(members) = members {
            intersect(&mut tagged, members, |&record| record, |_, _| {});
        }
        members = Some(tagged);
    }
    let mut members = members.unwrap_or_else(|| (0..all).collect());
    members.retain(|&record| segment.is_live(record));
    Ok(members)
}

impl<'a> Population<'a> {
    fn of(searcher: &'a Searcher, filter: &Filter) -> Result<Self> {
        let groups = filter.tags();
        let mut parts = Vec::new();
        let mut first = 0;
        for (place, segment) in (0..).zip(&searcher.segments) {
            let members = members(segment, &groups)?;
            if !members.is_empty() {
                parts.push(SegmentPart { segment, place, first, members });
                first += segment.size();
            }
        }
        let mut lengths = vec![0; first as usize];
        let mut counts = [0u32; 256];
        for part in &parts {
            for &record in &part.members {
                let code = part.segment.length_code(record).max(1);
                lengths[(part.first + record) as usize] = code;
                counts[usize::from(code)] += 1;
            }
        }
        let size = counts[1..].iter().sum::<u32>() as f32;
        let length: f32 = (1..256).map(|code| bm25::length_of(code) * counts[code] as f32).sum();
        let bm25 = Bm25::new(SATURATION, LENGTH_MATTERS, length / size.max(1.0));
        Ok(Self { parts, lengths, size, bm25 })
    }

    /// The records with any of a word's forms, in order, and how often each has it.
    fn having(&self, forms: &[String]) -> Result<Vec<(u32, u32)>> {
        let mut found = Vec::new();
        for form in forms {
            for SegmentPart { segment, first, members, .. } in &self.parts {
                segment.word(form)?.visit(Some(members), |at, count| {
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
        self.bm25.score(rarity, count, self.lengths[record as usize])
    }

    fn address(&self, record: u32) -> DocAddress {
        let part = &self.parts[self.parts.partition_point(|part| part.first <= record) - 1];
        DocAddress::new(part.place, record - part.first)
    }
}

fn run(searcher: &Searcher, text: &str, filter: &Filter, most: usize) -> Result<Candidates> {
    let population = Population::of(searcher, filter)?;
    if population.parts.is_empty() {
        return Ok(Candidates::default());
    }
    let mut words = Vec::new();
    let mut totals = vec![0f32; population.lengths.len()];
    let asked: Vec<_> = keywords(text).into_iter().take(MOST_WORDS).collect();
    for word in &asked {
        let mut found = population.having(&[stems(word), vec![word.clone()]].concat())?;
        if found.is_empty() && word.len() >= SHORTEST_PREFIX {
            found = population.having(&Vec::from_iter(searcher.completions(word)?))?;
        }
        if !found.is_empty() {
            let rarity = bm25::rarity(population.size, found.len() as f32);
            found.iter().for_each(|&it| totals[it.0 as usize] += population.score(rarity, it));
            words.push((rarity, found));
        }
    }

    let records = population.parts.iter().flat_map(|it| it.members.iter().map(|at| it.first + at));
    let scored = records.map(|record| (record, totals[record as usize]));
    let mut scored: Vec<_> = scored.filter(|&(_, total)| total > 0.0).collect();
    let locate = |record| {
        let address = population.address(record);
        (searcher.segment(address), address.doc_id)
    };
    let mut spared = Vec::new();
    for &kind in &filter.spared {
        let is_of_kind = |it: &&(u32, f32)| {
            let (segment, at) = locate(it.0);
            segment.kind(at) == kind
        };
        let mut those: Vec<_> = scored.iter().filter(is_of_kind).copied().collect();
        those.sort_by(|a, b| b.1.total_cmp(&a.1));
        spared.extend(those.into_iter().take(MOST_SPARED));
    }
    if scored.len() > most {
        let least = scored.select_nth_unstable_by(most, |a, b| b.1.total_cmp(&a.1)).1.1 / LEEWAY;
        scored.retain(|&(_, total)| total >= least);
    }
    let weigh = |(record, total): (u32, f32)| {
        let (segment, at) = locate(record);
        (
            total * preference(searcher.weight(segment, at), segment.importance(at)),
            segment.time(at),
            record,
        )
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
            found: searcher.matched(population.address(record), score),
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
pub fn candidates(
    searcher: &Searcher,
    text: &str,
    filter: &Filter,
    most: usize,
) -> Result<Candidates> {
    guarded(|| run(searcher, text, filter, most))
}
