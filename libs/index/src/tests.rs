//! Searches of random records, against tantivy's own queries and between the index and the tail.

use std::collections::BTreeMap;

use malote_base::{RecordId, SpaceId, Timestamp};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use tantivy::{
    collector::TopDocs,
    query::{BooleanQuery, PhraseQuery, Query, TermQuery},
    schema::IndexRecordOption,
};

use crate::{
    document::Document,
    fields::{self, Analyzer, IndexedRecord, TEXT},
    query::{self, Filter, Reading},
    searcher::Searcher,
    stored::{IndexStamp, SearchIndex},
    tail::Tail,
};

const WEIGHTS: [f32; 2] = [1.0, 1.5];
/// The kind that few records have.
const HEAVY: usize = 1;
const RECORDS: u32 = 1500;
const SPACES: [SpaceId; 2] = [SpaceId([7; 16]), SpaceId([8; 16])];

type Scores = BTreeMap<RecordId, f32>;

/// A few are in most records, and most in a few. None has a stem, or begins another.
fn code(rng: &mut StdRng) -> String {
    format!("w{:03}", 700f32.powf(rng.random()) as u32)
}

fn mixed(rng: &mut StdRng) -> String {
    let words = ["retry", "retries", "retrying", "parseConfig", "parse", "config", "e-mail", "C++"];
    match rng.random_range(0..4) {
        0 => words[rng.random_range(0..words.len())].into(),
        1 => {
            let length = rng.random_range(1..6);
            (0..length).map(|_| ['数', '据', '库', '连', '接'][rng.random_range(0..5)]).collect()
        }
        _ => code(rng),
    }
}

fn some(rng: &mut StdRng, most: usize, word: fn(&mut StdRng) -> String) -> Vec<String> {
    (0..rng.random_range(1..=most)).map(|_| word(rng)).collect()
}

fn record(rng: &mut StdRng, number: u32, word: fn(&mut StdRng) -> String) -> IndexedRecord {
    let title = some(rng, 3, word).join(" ");
    let body = some(rng, 60, word).join(" ");
    let kind = if number.is_multiple_of(50) { HEAVY } else { 0 };
    let document = Document::new(title, body, Timestamp(number.into()));
    let id = RecordId(u128::from(number).to_be_bytes());
    (SPACES[usize::from(number.is_multiple_of(3))], id, Some((kind, document)))
}

/// With the first `stored` records in tantivy's segments, and the others in the tail.
fn searcher(records: &[IndexedRecord], stored: usize) -> Searcher {
    let mut index = SearchIndex::empty(None).unwrap();
    for round in records[..stored].chunks(1000) {
        round.iter().for_each(|record| index.put(record, false).unwrap());
        index.commit(IndexStamp { epoch: 0, round: 0, entries: 0 }).unwrap();
    }
    let mut tail = Tail::<()>::after(index.searcher(WEIGHTS.into()).unwrap());
    // Some come twice, as an edited record does.
    for records in [&records[stored..records.len().min(stored + 30)], &records[stored..]] {
        tail.add(&[], records).unwrap();
    }
    tail.searcher
}

fn found(searcher: &Searcher, text: &str, filter: &Filter, reading: Reading) -> Scores {
    let (total, all) = query::search(searcher, text, filter, reading, 10_000).unwrap();
    assert_eq!(total, all.len());
    assert!(all.is_sorted_by(|a, b| a.1 >= b.1));
    let scores: Scores = all.iter().map(|&(at, it)| (searcher.matched(at, it).id, it)).collect();
    assert_eq!(scores.len(), total, "a record came twice for {text}");
    scores
}

fn assert_same(found: &Scores, expected: &Scores, text: &str) {
    assert!(found.keys().eq(expected.keys()), "{text}: {} for {}", found.len(), expected.len());
    for (ours, theirs) in found.values().zip(expected.values()) {
        assert!((ours - theirs).abs() <= 1e-3 * theirs, "{text}: {ours} for {theirs}");
    }
}

#[test]
fn words_and_phrases_score_as_in_tantivy() {
    let rng = &mut StdRng::seed_from_u64(1);
    let records: Vec<_> = (0..RECORDS).map(|number| record(rng, number, code)).collect();
    let directory = tantivy::directory::RamDirectory::create();
    let mut writer =
        fields::index_builder().single_segment_index_writer(directory, 15 << 20).unwrap();
    let mut analyzer = Analyzer::default();
    for record in &records {
        writer.add_document(analyzer.fields(record).unwrap().into_document()).unwrap();
    }
    let theirs = writer.finalize().unwrap().reader().unwrap().searcher();
    let ours = searcher(&records, 1300);
    let mut answered = 0;
    for _ in 0..300 {
        let groups: Vec<_> = (0..rng.random_range(1..3)).map(|_| some(rng, 3, code)).collect();
        let clause = |words: &Vec<String>| -> Box<dyn Query> {
            let term = |word: &String| tantivy::Term::from_field_text(TEXT, word);
            match &words[..] {
                [word] => Box::new(TermQuery::new(term(word), IndexRecordOption::WithFreqs)),
                _ => Box::new(PhraseQuery::new(words.iter().map(term).collect())),
            }
        };
        let query = BooleanQuery::intersection(groups.iter().map(clause).collect());
        let best = theirs.search(&query, &TopDocs::with_limit(10_000).order_by_score()).unwrap();
        let weighed = best.into_iter().map(|(score, address)| {
            let (_, id, found) = &records[address.doc_id as usize];
            (*id, score * WEIGHTS[found.as_ref().unwrap().0])
        });
        let expected: Scores = weighed.collect();
        let text: String = groups.iter().map(|words| format!("\"{}\" ", words.join(" "))).collect();
        assert_same(&found(&ours, &text, &Filter::default(), Reading::Words), &expected, &text);
        answered += usize::from(!expected.is_empty());
    }
    assert!(answered > 100, "{answered}");
}

#[test]
fn the_tail_answers_as_the_index_does() {
    let rng = &mut StdRng::seed_from_u64(2);
    let records: Vec<_> = (0..RECORDS).map(|number| record(rng, number, mixed)).collect();
    let [index, tails @ ..] = [records.len(), 1200, 0].map(|stored| searcher(&records, stored));
    let filters = [
        Filter::default(),
        Filter { spaces: vec![SPACES[1], SpaceId::COMMON], ..Filter::default() },
        Filter { spaces: vec![SPACES[0]], kinds: vec![HEAVY], ..Filter::default() },
    ];
    let admits = |filter: &Filter, id: &RecordId| {
        let (space, _, found) = &records[u128::from_be_bytes(id.0) as usize];
        (filter.spaces.is_empty() || filter.spaces.contains(space))
            && filter.kinds.iter().all(|&kind| kind == found.as_ref().unwrap().0)
    };
    let mut texts: Vec<_> = (0..60).map(|_| some(rng, 2, mixed).join(" ")).collect();
    // The first is inside too many words to look up each.
    texts.extend(["w", "etr", "ret", "w12", "+", "nowhere"].map(String::from));
    for text in &texts {
        for reading in [Reading::Words, Reading::Loose, Reading::Substring] {
            let anywhere = found(&index, text, &filters[0], reading);
            for filter in &filters {
                let mut expected = anywhere.clone();
                expected.retain(|id, _| admits(filter, id));
                for searcher in tails.iter().chain([&index]) {
                    assert_same(&found(searcher, text, filter, reading), &expected, text);
                }
            }
        }
    }
    let count = |text, reading| found(&index, text, &filters[0], reading).len();
    assert_eq!(count("etr", Reading::Substring), count("ret", Reading::Words));
    assert!(count("w", Reading::Substring) > count("w001", Reading::Words));
    assert!(count("数据库连", Reading::Loose) > count("数据库连", Reading::Words));
}

#[test]
fn only_a_records_last_version_is_found_and_an_earlier_searcher_is_unmoved() {
    let version = |text: Option<&str>| {
        let document = text.map(|text| Document::new(text.into(), String::new(), Timestamp(0)));
        (SPACES[0], RecordId([1; 16]), document.map(|it| (0, it)))
    };
    let holds = |searcher: &Searcher| {
        ["one", "two", "three"]
            .map(|word| found(searcher, word, &Filter::default(), Reading::Words).len())
    };
    let mut tail = Tail::<()>::after(searcher(&[version(Some("one"))], 1));
    let mut searchers = vec![tail.searcher.clone()];
    for text in [Some("two"), Some("three"), None] {
        tail.add(&[], &[version(text)]).unwrap();
        searchers.push(tail.searcher.clone());
    }
    let held: Vec<_> = searchers.iter().map(holds).collect();
    assert_eq!(held, [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]]);
}
