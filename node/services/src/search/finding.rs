//! Finding records by their words, and reading each hit from the store as it is now.

use std::collections::BTreeMap;

use malote_api::{OpError, Result};
use malote_index::{
    Document, Searcher,
    query::{self, Filter, Reading},
    searcher::guarded,
    snippet::Finder,
    words::{self, is_unspaced},
};
use malote_records::{Context, projects::trash};
use malote_store::{RecordId, SpaceId};
use malote_views::search::documents::{DocumentKind, KINDS};
use tantivy::DocAddress;

use crate::{CallScope, Later, Machine};

const LONGEST_TITLE: usize = 120;
const LONGEST_SNIPPET: usize = 200;
/// For a record that holds the query as it was typed.
const VERBATIM: f32 = 1.3;

pub struct SearchHit {
    address: DocAddress,
    pub space: SpaceId,
    pub id: RecordId,
    pub kind: &'static DocumentKind,
    pub score: f32,
    pub document: Document,
}

impl SearchHit {
    pub fn snippet(&self, finder: &Finder) -> String {
        finder.around([&self.document.body, &self.document.title], 50, 130).marked(LONGEST_SNIPPET)
    }

    pub fn title(&self) -> String {
        let Document { title, body, .. } = &self.document;
        format!(
            "{:.LONGEST_TITLE$}",
            if title.is_empty() { body.lines().next().unwrap_or_default() } else { title }
        )
    }
}

/// What is the same for all hits in a space, read once.
#[derive(Default)]
pub(super) struct BySpace<T>(BTreeMap<SpaceId, T>);

impl<T: Clone> BySpace<T> {
    pub fn get(&mut self, space: SpaceId, read: impl FnOnce() -> Result<T>) -> Result<T> {
        if let Some(known) = self.0.get(&space) {
            return Ok(known.clone());
        }
        Ok(self.0.entry(space).or_insert(read()?).clone())
    }
}

pub struct Search {
    pub text: String,
    pub filter: Filter,
    pub most: usize,
    /// Whether a text is also looked for inside words.
    pub is_literal: bool,
    pub wants: fn(&Document) -> bool,
}

/// How many match, and the best of them, best first.
pub type CountedHits = (usize, Vec<SearchHit>);

impl Search {
    pub fn new(text: String, filter: Filter, most: usize) -> Self {
        Self { text, filter, most, is_literal: false, wants: |_| true }
    }

    fn find(
        &self,
        context: &Context<'_>,
        searcher: &Searcher,
        finder: &Finder,
    ) -> Result<tantivy::Result<CountedHits>> {
        let readings = [
            (Reading::Words, true),
            (Reading::Loose, self.text.contains(is_unspaced)),
            (Reading::Substring, self.is_literal && finder.has_words()),
        ];
        // A few more are read than are given, since standing and wording can change their order.
        let enough = self.most + self.most.min(10);
        let mut total = 0;
        let mut hits = Vec::<SearchHit>::new();
        let mut deleted = BySpace::default();
        for (reading, _) in readings.into_iter().filter(|&(_, applies)| applies) {
            // What has the text inside a word comes after all that have the word.
            let before = hits.len();
            if before >= if reading == Reading::Substring { self.most } else { 1 } {
                continue;
            }
            let (count, mut matches) = match query::search(
                searcher,
                &self.text,
                &self.filter,
                reading,
                4 * enough + 100,
            ) {
                Ok(found) => found,
                Err(damage) => return Ok(Err(damage)),
            };
            matches.retain(|&(address, _)| hits.iter().all(|hit| hit.address != address));
            total = count.max(before + matches.len());
            // A short list is read whole, which makes its total exact.
            let is_long = matches.len() > enough;
            for (address, score) in matches {
                // None from here on can score more than this, and a tie goes to an earlier one.
                let unbeaten = hits[before..].iter().filter(|hit| hit.score >= score * VERBATIM);
                if is_long && hits.len() >= self.most && before + unbeaten.count() >= self.most {
                    break;
                }
                let found = match guarded(|| Ok(searcher.matched(address, score))) {
                    Ok(found) => found,
                    Err(damage) => return Ok(Err(damage)),
                };
                let context = context.in_project(found.space);
                let kind = &KINDS[found.kind];
                let document = if deleted.get(found.space, || trash::is_deleted(context.view))? {
                    None
                } else {
                    kind.read_shown(&context, found.id)?.filter(self.wants)
                };
                let is_verbatim = document
                    .iter()
                    .flat_map(|document| [&document.title, &document.body])
                    .any(|text| finder.literal(text).is_some());
                match document.filter(|_| {
                    is_verbatim || (finder.has_words() && reading != Reading::Substring)
                }) {
                    Some(document) => hits.push(SearchHit {
                        address,
                        space: found.space,
                        id: found.id,
                        kind,
                        score: found.score
                            * document.standing
                            * if is_verbatim { VERBATIM } else { 1.0 },
                        document,
                    }),
                    None => total -= 1,
                }
                if hits.len() == enough {
                    break;
                }
            }
            hits[before..].sort_by(|a, b| {
                b.score.total_cmp(&a.score).then(b.document.time.cmp(&a.document.time))
            });
        }
        hits.truncate(self.most);
        // A short list would be taken for all that there is.
        if hits.len() < self.most && !self.is_literal && query::is_vague(searcher, &self.text) {
            let note = "A word of the query begins many others, and only some of those were \
                        searched for. Type more of it.";
            context.note(note.into());
        }
        if query::is_cut(&self.text) {
            context.note("The query is long, and only its first words were searched for.".into());
        }
        Ok(Ok((if hits.is_empty() { 0 } else { total }, hits)))
    }

    pub fn run<T: 'static>(
        mut self,
        machine: &mut Machine,
        scope: CallScope,
        show: impl Fn(&Context<'_>, &Finder, CountedHits) -> Result<T> + Send + 'static,
    ) -> Result<Later<T>> {
        if scope.caller.is_outsider() {
            let seen = machine.view_for(&scope).spaces()?;
            self.filter.keep_within(&Vec::from_iter(seen.iter().map(|space| space.id)));
        }
        machine.with_index(move |machine, searcher| {
            let finder = Finder::new(&self.text);
            machine.within(&scope, |context| match self.find(context, searcher, &finder)? {
                Ok(found) => show(context, &finder, found).map(Ok),
                Err(damage) => Ok(Err(damage)),
            })
        })
    }
}

/// The places of some kinds, each given by its English or its Portuguese name. An error lists all
/// kinds as `name_of` calls them.
pub fn kinds(
    field: &str,
    names: &[String],
    name_of: fn(&DocumentKind) -> &'static str,
) -> Result<Vec<usize>> {
    let place = |name: &String| {
        let folded = words::fold(name);
        let is_named = |kind: &DocumentKind| {
            [kind.record.name(), kind.in_portuguese].contains(&folded.as_ref())
        };
        KINDS.iter().position(is_named).ok_or_else(|| {
            let known = Vec::from_iter(KINDS.iter().map(name_of)).join(", ");
            OpError::invalid(field, format!("has {name:?}, and the kinds are: {known}"))
        })
    };
    names.iter().map(place).collect()
}
