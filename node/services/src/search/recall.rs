//! Answering a question from words, from meaning, and from what was said around each memory.
//!
//! Each word of the question is a *signal*, and so is meaning. A memory has each signal as strongly
//! as it has it itself, or as a neighbour in its session has it, less a discount.

use std::collections::{BTreeMap, BTreeSet};

use malote_api::{Result, kinds::RecordKind};
use malote_base::fit;
use malote_index::{
    Document,
    query::Filter,
    ranking::{self, Candidates},
    snippet::Finder,
};
use malote_records::{Context, memory};
use malote_store::{RecordId, SpaceId, Timestamp};
use malote_views::search::documents::{self, KINDS};

use super::meaning::{self, MeaningWarning, Nearness};
use crate::{CallScope, Later, Machine};

const CANDIDATES: usize = 200;
/// What a memory gets of the one so many places before it; an answer follows its question.
const NEIGHBOURS: [(i32, f32); 4] = [(1, 0.7), (2, 0.5), (-1, 0.5), (-2, 0.4)];
/// What it gets of the best score in its session.
const SESSION: f32 = 0.3;
/// The weight of the nearest vector, where a record with all the words has about 1.
const MEANING: f32 = 0.5;
/// A record that shares no word needs more than this.
const LEAST_SIMILARITY: f32 = 0.25;
const RECENCY: f32 = 0.02;
const LONGEST_EXCERPT: usize = 1500;

pub struct RecallQuestion {
    pub text: String,
    pub filter: Filter,
    most: usize,
}

impl RecallQuestion {
    pub fn new(text: &str, projects: &[SpaceId], most: usize) -> Self {
        let spaces = [projects, &[SpaceId::COMMON]].concat();
        Self {
            text: fit::head(text, 32 << 10).into(),
            filter: Filter { spaces, ..Filter::default() },
            most,
        }
    }

    pub fn in_repository(self, repository: Option<RecordId>) -> Self {
        Self { filter: Filter { repository, ..self.filter }, ..self }
    }

    /// Also the best few of these kinds, beyond `most`.
    pub fn sparing(self, kinds: &[RecordKind]) -> Self {
        let spared = kinds.iter().map(|&kind| documents::place_of(kind)).collect();
        Self { filter: Filter { spared, ..self.filter }, ..self }
    }

    pub fn of_type(self, name: Option<&str>) -> Self {
        Self { filter: Filter { memory_type: name.map(str::to_uppercase), ..self.filter }, ..self }
    }
}

pub struct Recalled {
    pub space: SpaceId,
    pub id: RecordId,
    pub kind: RecordKind,
    pub document: Document,
    /// From its own words alone.
    pub rank: f32,
    pub similarity: f32,
    pub score: f32,
}

impl Recalled {
    /// Its text, or of a long one the part around the match.
    pub fn excerpt(&self, query: &str) -> String {
        let Document { title, body, .. } = &self.document;
        if body.len() <= LONGEST_EXCERPT {
            return if body.is_empty() { title } else { body }.clone();
        }
        Finder::new(query).around([body, ""], 300, LONGEST_EXCERPT).marked(LONGEST_EXCERPT)
    }
}

/// One for what is new, and a half after 30 days.
pub fn recency(now: Timestamp, time: Timestamp) -> f32 {
    1.0 / (1.0 + now.since(time).as_secs_f32() / (30.0 * 86_400.0))
}

pub(crate) type RecordKey = (SpaceId, RecordId);

#[derive(Clone, Default)]
struct Signals {
    /// Meaning comes first, and then each word.
    strengths: Vec<f32>,
    kind: usize,
    rank: f32,
    similarity: f32,
}

impl Signals {
    fn total(&self) -> f32 {
        self.strengths.iter().sum()
    }

    fn absorb(&mut self, other: &Self, share: f32) {
        self.strengths.resize(self.strengths.len().max(other.strengths.len()), 0.0);
        self.strengths
            .iter_mut()
            .zip(&other.strengths)
            .for_each(|(own, theirs)| *own = own.max(share * theirs));
    }
}

fn own_signals(words: Candidates, nearness: Nearness) -> BTreeMap<RecordKey, Signals> {
    let mut all = BTreeMap::new();
    for it in words.all {
        let shares = it.words.iter().map(|share| share / words.ideal);
        let strengths = [0.0].into_iter().chain(shares).collect();
        let rank = it.words.iter().sum();
        all.insert(
            (it.found.space, it.found.id),
            Signals { strengths, kind: it.found.kind, rank, similarity: 0.0 },
        );
    }
    // Models spread their cosines differently, so these count between the least and the most.
    let top = nearness.all.iter().map(|it| it.2).fold(0.0, f32::max);
    let floor = nearness.floor.max(0.0);
    for (key, kind, similarity) in nearness.all {
        if similarity > LEAST_SIMILARITY || all.contains_key(&key) {
            let signals = all.entry(key).or_insert_with(|| Signals {
                strengths: vec![0.0],
                kind,
                ..Signals::default()
            });
            signals.similarity = similarity.max(0.0);
            signals.strengths[0] =
                MEANING * (similarity - floor).max(0.0) / (top - floor).max(0.05);
        }
    }
    all
}

/// A record, or a place in a session whose memories have yet to be looked up.
enum Entrant {
    Record(RecordKey),
    Place(SpaceId, RecordId, u32),
}

/// With what each gets from its session, best first.
fn entrants(
    context: &Context<'_>,
    own: &BTreeMap<RecordKey, Signals>,
) -> Result<Vec<(f32, Entrant)>> {
    let mut places = BTreeMap::<_, Signals>::new();
    let mut best = BTreeMap::new();
    let mut all = Vec::new();
    for (&(space, id), signals) in own {
        let view = context.view.of(space);
        let total = signals.total();
        let noted = memory::row(view, id)?.map(|row| row.noted);
        let importance = noted.as_ref().map_or(5, |noted| noted.importance);
        let Some((session, position)) =
            noted.and_then(|noted| noted.links.session.zip(noted.position))
        else {
            all.push((
                total * ranking::preference(KINDS[signals.kind].weight, importance),
                total,
                Entrant::Record((space, id)),
            ));
            continue;
        };
        best.entry((space, session))
            .and_modify(|best: &mut f32| *best = best.max(total))
            .or_insert(total);
        for (offset, share) in NEIGHBOURS.into_iter().chain([(0, 1.0)]) {
            if let Some(position) = position.checked_add_signed(offset) {
                places.entry((space, session, position)).or_default().absorb(signals, share);
            }
        }
    }
    for ((space, session, position), signals) in places {
        let total = (signals.total() + SESSION * best[&(space, session)]) / (1.0 + SESSION);
        all.push((total, total, Entrant::Place(space, session, position)));
    }
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(all.into_iter().map(|(_, total, entrant)| (total, entrant)).collect())
}

fn best(
    context: &Context<'_>,
    question: &RecallQuestion,
    own: &BTreeMap<RecordKey, Signals>,
) -> Result<Vec<Recalled>> {
    let mut found = Vec::new();
    let mut said = BTreeSet::new();
    let mut least = 0.0;
    let memories = documents::place_of(RecordKind::Memory);
    let filter = &question.filter;
    for (total, entrant) in entrants(context, own)? {
        // A few more are read than are given, since recency can still change their order.
        let is_spared = matches!(
            entrant,
            Entrant::Record(key) if filter.spared.contains(&own[&key].kind) && own[&key].rank > 0.0,
        );
        if found.len() >= question.most && total < least / (1.0 + 8.0 * RECENCY) && !is_spared {
            continue;
        }
        let keys = match entrant {
            Entrant::Record(key) => vec![key],
            Entrant::Place(space, session, position) => {
                let ids = memory::at_position(context.view.of(space), session, position)?;
                ids.into_iter().map(|id| (space, id)).collect()
            }
        };
        for (space, id) in keys {
            let Signals { kind, rank, similarity, .. } = own
                .get(&(space, id))
                .cloned()
                .unwrap_or(Signals { kind: memories, ..Signals::default() });
            let document = KINDS[kind].read(&context.in_project(space), id)?;
            let Some(document) = document.filter(|it| it.holds() && filter.admits(it)) else {
                continue;
            };
            // A charter's first revision is its project's objective.
            let title =
                if KINDS[kind].record == RecordKind::Project { "" } else { &document.title };
            if said.insert(RecordId::derived(
                "said",
                &(space, document.repository, title, &document.body),
            )) {
                let age = 1.0 + RECENCY * (recency(context.now, document.time) - 1.0);
                let score =
                    total * ranking::preference(KINDS[kind].weight, document.importance) * age;
                least = if found.len() < question.most { total } else { least };
                found.push(Recalled {
                    space,
                    id,
                    kind: KINDS[kind].record,
                    document,
                    rank,
                    similarity,
                    score,
                });
            }
        }
    }
    found.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.document.time.cmp(&a.document.time)));
    let rest = found.split_off(question.most.min(found.len()));
    found.extend(
        rest.into_iter().filter(|it| filter.spared.contains(&documents::place_of(it.kind))),
    );
    Ok(found)
}

/// The best records, best first, and why meaning played less of a part than it should have.
pub fn recall(
    machine: &mut Machine,
    scope: CallScope,
    question: RecallQuestion,
) -> Result<Later<(Vec<Recalled>, Vec<MeaningWarning>)>> {
    let text = question.text.clone();
    let filter = question.filter.clone();
    let most = CANDIDATES.max(2 * question.most);
    let worded = machine
        .with_index(move |_, searcher| Ok(ranking::candidates(searcher, &text, &filter, most)))?;
    worded.then(machine, move |machine, words| {
        let keys =
            words.all.iter().map(|it| ((it.found.space, it.found.id), it.found.kind)).collect();
        meaning::nearest(machine, &question, &scope.caller.detector, keys, most)?.then(
            machine,
            move |machine, (nearness, warnings)| {
                let own = own_signals(words, nearness);
                machine.within(&scope, |context| {
                    Ok(Later::Now((best(context, &question, &own)?, warnings)))
                })
            },
        )
    })
}
