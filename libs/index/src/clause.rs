//! What a record must have to match, and the scores of those that do. Tantivy's own queries read
//! only its own segments, and so would miss the tail.

use tantivy::{DocId, Result, Score};

use crate::{
    bm25::Bm25,
    postings::{Postings, TermPosition, by_record, intersect},
    searcher::Searcher,
    segment::Segment,
};

/// In the order of the records.
pub(crate) type Scored = Vec<(DocId, Score)>;

/// A word or a tag, looked up once in each segment.
pub(crate) struct Term<'a> {
    postings: Vec<Postings<'a>>,
    /// How many records have it, live or not.
    pub count: u32,
}

impl<'a> Term<'a> {
    pub fn find(
        searcher: &'a Searcher,
        look_up: impl Fn(&'a Segment) -> Result<Postings<'a>>,
    ) -> Result<Self> {
        let postings = searcher.segments.iter().map(look_up).collect::<Result<Vec<_>>>()?;
        Ok(Self { count: postings.iter().map(Postings::count).sum(), postings })
    }
}

pub(crate) enum Clause<'a> {
    /// With its weight.
    Term(Term<'a>, Score),
    /// Words in a row, with the weight of them all.
    Phrase(Vec<Term<'a>>, Score),
    /// A word with this text inside. It scores 1.
    Containing(String),
    /// Any of these, and the best one's score.
    Best(Vec<Self>),
    /// At least so many of these, and the sum of their scores.
    Some(usize, Vec<Self>),
    All(Vec<Self>),
}

/// Where clauses are tried.
#[derive(Clone, Copy)]
pub(crate) struct ClauseMatcher<'a> {
    pub segment: &'a Segment,
    /// The segment's, in its searcher.
    pub place: usize,
    pub bm25: &'a Bm25,
}

fn records<T>(sorted: &[(DocId, T)]) -> Vec<DocId> {
    by_record(sorted).map(|(record, _)| record).collect()
}

impl ClauseMatcher<'_> {
    fn score(self, weight: Score, record: DocId, count: u32) -> (DocId, Score) {
        (record, self.bm25.score(weight, count, self.segment.length_code(record)))
    }

    /// Where a phrase begins. Its rarest word is read first.
    fn starts(self, words: &[Term<'_>], among: Option<&[DocId]>) -> Result<Vec<TermPosition>> {
        let mut words: Vec<_> = (0u32..).zip(words).collect();
        words.sort_by_key(|(_, word)| word.count);
        let mut starts: Option<Vec<TermPosition>> = None;
        for (offset, word) in words {
            let left = starts.as_deref().map(records);
            let places = word.postings[self.place].places(left.as_deref().or(among))?.into_iter();
            let own = places.filter_map(|(record, at)| Some((record, at.checked_sub(offset)?)));
            match &mut starts {
                Some(starts) => intersect(starts, own, |&start| start, |_, _| {}),
                None => starts = Some(own.collect()),
            }
        }
        Ok(starts.unwrap_or_default())
    }

    fn containing(self, part: &str, among: Option<&[DocId]>) -> Result<Scored> {
        let mut has = vec![false; self.segment.size() as usize];
        for postings in self.segment.containing(part)? {
            postings.visit(among, |record, _| has[record as usize] = true)?;
        }
        Ok((0..).zip(has).filter(|&(_, has)| has).map(|(record, _)| (record, 1.0)).collect())
    }

    fn unite(
        self,
        (least, clauses): (usize, &[Clause<'_>]),
        among: Option<&[DocId]>,
        join: fn(Score, Score) -> Score,
    ) -> Result<Scored> {
        let mut all = Scored::new();
        for clause in clauses {
            all.append(&mut self.matches(clause, among)?);
        }
        // A stable sort merges the runs that are sorted already.
        all.sort_by_key(|&(record, _)| record);
        let enough = by_record(&all).filter(|(_, same)| same.len() >= least);
        Ok(enough
            .map(|(record, same)| (record, same.iter().map(|it| it.1).fold(0.0, join)))
            .collect())
    }

    /// The rarest goes first, and the others look only at what is left.
    fn all(self, clauses: &[Clause<'_>], among: Option<&[DocId]>) -> Result<Scored> {
        let mut clauses = Vec::from_iter(clauses);
        clauses.sort_by_key(|clause| clause.most());
        let Some((rarest, others)) = clauses.split_first() else { return Ok(Scored::new()) };
        let mut kept = self.matches(rarest, among)?;
        for clause in others {
            if kept.is_empty() {
                break;
            }
            let own = self.matches(clause, Some(&records(&kept)))?;
            intersect(&mut kept, own, |it| it.0, |it, other| it.1 += other.1);
        }
        Ok(kept)
    }

    /// Live or not. Those that are not `among` some sorted records may be missing or score too
    /// little.
    pub fn matches(self, clause: &Clause<'_>, among: Option<&[DocId]>) -> Result<Scored> {
        match clause {
            Clause::Term(term, weight) => {
                let postings = &term.postings[self.place];
                let mut scored = Scored::with_capacity(postings.count() as usize);
                postings.visit(among, |record, n| scored.push(self.score(*weight, record, n)))?;
                Ok(scored)
            }
            Clause::Phrase(words, weight) => Ok(by_record(&self.starts(words, among)?)
                .map(|(record, same)| self.score(*weight, record, same.len() as u32))
                .collect()),
            Clause::Containing(part) => self.containing(part, among),
            Clause::Best(clauses) if clauses.len() == 1 => self.matches(&clauses[0], among),
            Clause::Best(clauses) => self.unite((1, clauses), among, Score::max),
            Clause::Some(least, clauses) => self.unite((*least, clauses), among, |a, b| a + b),
            Clause::All(clauses) => self.all(clauses, among),
        }
    }
}

impl Clause<'_> {
    /// No more records than this match.
    fn most(&self) -> u32 {
        match self {
            Self::Term(term, _) => term.count,
            Self::Phrase(words, _) => words.iter().map(|word| word.count).min().unwrap_or(0),
            Self::Containing(_) => u32::MAX,
            Self::Best(any) | Self::Some(_, any) => {
                any.iter().map(Self::most).fold(0, u32::saturating_add)
            }
            Self::All(all) => all.iter().map(Self::most).min().unwrap_or(0),
        }
    }
}
