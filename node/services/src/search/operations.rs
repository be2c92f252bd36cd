//! The operations that search by words, each in its own shape.

use std::collections::BTreeMap;

use malote_api::{
    Op, OpError, Result,
    memory::shapes::RecordedError,
    page::ListPage,
    search::{
        ContentHit, ContentHitSource, FindSolutions, MemoryHit, ProjectHit, RecordHit,
        SearchContent, SearchMemory, SearchProjects, SearchRecords,
    },
};
use malote_index::{
    Document, Searcher,
    query::{self, Filter, Reading},
    searcher::guarded,
    snippet::Finder,
    words::{self, is_unspaced},
};
use malote_records::{
    Context, library,
    projects::{self, trash},
};
use malote_store::{RecordId, SpaceId};
use malote_views::search::{
    self,
    documents::{DocumentKind, KINDS},
};
use tantivy::DocAddress;

use crate::{Later, Machine, Scope};

const MOST_HITS: usize = 100;
const LONGEST_TITLE: usize = 120;
const LONGEST_SNIPPET: usize = 200;
/// For a record that holds the query as it was typed.
const VERBATIM: f32 = 1.3;

struct SearchHit {
    address: DocAddress,
    space: SpaceId,
    id: RecordId,
    kind: &'static DocumentKind,
    score: f32,
    document: Document,
}

impl SearchHit {
    fn snippet(&self, finder: &Finder) -> String {
        finder.around([&self.document.body, &self.document.title], 50, 130).marked(LONGEST_SNIPPET)
    }

    fn title(&self) -> String {
        let Document { title, body, .. } = &self.document;
        format!(
            "{:.LONGEST_TITLE$}",
            if title.is_empty() { body.lines().next().unwrap_or_default() } else { title }
        )
    }
}

/// What is the same for all hits in a space, read once.
#[derive(Default)]
struct BySpace<T>(BTreeMap<SpaceId, T>);

impl<T: Clone> BySpace<T> {
    fn get(&mut self, space: SpaceId, read: impl FnOnce() -> Result<T>) -> Result<T> {
        if let Some(known) = self.0.get(&space) {
            return Ok(known.clone());
        }
        Ok(self.0.entry(space).or_insert(read()?).clone())
    }
}

struct Search {
    text: String,
    filter: Filter,
    most: usize,
    /// Whether a text is also looked for inside words.
    is_literal: bool,
    wants: fn(&Document) -> bool,
}

/// How many match, and the best of them, best first.
type Found = (usize, Vec<SearchHit>);

impl Search {
    fn new(text: String, filter: Filter, most: usize) -> Self {
        Self { text, filter, most, is_literal: false, wants: |_| true }
    }

    fn find(
        &self,
        context: &Context<'_>,
        searcher: &Searcher,
        finder: &Finder,
    ) -> Result<tantivy::Result<Found>> {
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

    fn run<T: 'static>(
        mut self,
        machine: &mut Machine,
        scope: Scope,
        show: impl Fn(&Context<'_>, &Finder, Found) -> Result<T> + Send + 'static,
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

/// Each by its English or its Portuguese name.
fn kinds(field: &str, names: &[String]) -> Result<Vec<usize>> {
    let place = |name: &String| {
        KINDS
            .iter()
            .position(|kind| [kind.name, kind.tipo].contains(&words::fold(name).as_ref()))
            .ok_or_else(|| {
                let known: Vec<_> = KINDS
                    .iter()
                    .map(|kind| if field == "tipos" { kind.tipo } else { kind.name })
                    .collect();
                OpError::invalid(
                    field,
                    format!("has {name:?}, and the kinds are: {}", known.join(", ")),
                )
            })
    };
    names.iter().map(place).collect()
}

fn project_name(context: &Context<'_>, space: SpaceId) -> Result<Option<String>> {
    space.is_project().then(|| projects::name(context.view.of(space))).transpose()
}

pub fn search_records(
    machine: &mut Machine,
    scope: Scope,
    input: SearchRecords,
) -> Result<Later<ListPage<RecordHit>>> {
    let project = (!input.all_projects).then(|| {
        projects::resolve(
            machine.view_for(&scope),
            input.project_id.as_deref(),
            &scope.caller.workplace,
        )
    });
    let filter = Filter {
        spaces: project
            .transpose()?
            .into_iter()
            .flat_map(|project| [project, SpaceId::COMMON])
            .collect(),
        kinds: kinds("kinds", &input.kinds)?,
        ..Filter::default()
    };
    let paging = input.paging;
    Search::new(input.query, filter, paging.reach()?).run(
        machine,
        scope,
        move |context, finder, (total, hits)| {
            let mut names = BySpace::default();
            let page = paging.page_in_order(context, hits, |hit| {
                let Document { status, revision, time, .. } = hit.document;
                let project_id = Some(hit.space).filter(|space| space.is_project());
                let project_name = names.get(hit.space, || project_name(context, hit.space))?;
                Ok(RecordHit {
                    id: hit.id,
                    kind: hit.kind.name.to_owned(),
                    project_id,
                    project_name,
                    title: hit.title(),
                    snippet: hit.snippet(finder),
                    status: status.map(str::to_owned),
                    revision,
                    at: time,
                    score: hit.score,
                })
            });
            page.map(|page| page.out_of(total as u64))
        },
    )
}

pub fn find_solutions(
    machine: &mut Machine,
    scope: Scope,
    input: FindSolutions,
) -> Result<Later<Vec<RecordedError>>> {
    machine.with_index(move |machine, searcher| {
        let scope = Scope { searcher: Some(searcher.clone()), ..scope.clone() };
        machine.within(&scope, |context| search::solved_before(context, &input.output)).map(Ok)
    })
}

/// For a tool whose result is a bare array, and so has no place for a total.
fn note_rest(context: &Context<'_>, total: usize, found: usize) {
    if total > found {
        context.note(format!(
            "Only the best {found} of about {total} matches can be listed. \
             Add words, or use {}.",
            SearchRecords::NAME
        ));
    }
}

pub fn search_projects(
    machine: &mut Machine,
    scope: Scope,
    SearchProjects { query, window }: SearchProjects,
) -> Result<Later<Vec<ProjectHit>>> {
    Search { is_literal: true, ..Search::new(query, Filter::default(), MOST_HITS) }.run(
        machine,
        scope,
        move |context, finder, (total, mut hits)| {
            note_rest(context, total, hits.len());
            // A charter's first revision is its project's objective, which is found already.
            let projects: Vec<_> =
                hits.iter().filter(|hit| hit.kind.name == "project").map(|hit| hit.space).collect();
            hits.retain(|hit| {
                hit.space.is_project()
                    && !(hit.kind.name == "charter" && projects.contains(&hit.space))
            });
            hits.sort_by_key(|hit| KINDS.iter().position(|kind| kind.name == hit.kind.name));
            window.list(context, hits.into_iter().map(Ok), |hit| {
                let excerpt = finder
                    .around([&hit.document.title, &hit.document.body], 30, 50)
                    .text
                    .to_owned();
                Ok(ProjectHit {
                    project_id: hit.space,
                    project_name: projects::name(context.view.of(hit.space))?,
                    kind: hit.kind.name,
                    record_id: hit.id,
                    excerpt,
                })
            })
        },
    )
}

pub fn search_content(
    machine: &mut Machine,
    scope: Scope,
    SearchContent { query, window }: SearchContent,
) -> Result<Later<Vec<ContentHit>>> {
    let filter = Filter {
        spaces: vec![scope.space],
        kinds: kinds("kinds", &["content".into()])?,
        ..Filter::default()
    };
    Search {
        wants: |document| document.status == Some("active"),
        ..Search::new(query, filter, MOST_HITS)
    }
    .run(machine, scope, move |context, finder, (total, hits)| {
        note_rest(context, total, hits.len());
        window.list(context, hits.into_iter().map(Ok), |hit| {
            let entry = library::entry(context, hit.id)?
                .ok_or_else(|| OpError::internal("a hit has no record"))?;
            let revision = &entry.revision;
            let content = &entry.revision.content;
            let source = ContentHitSource {
                kind: content.source_kind,
                label: content.source_label.clone(),
                url: content.source_url.clone(),
                declared_validity: content.declared_validity,
                created_by: revision.created_by.clone(),
                created_at: revision.created_at,
            };
            Ok(ContentHit { snippet: hit.snippet(finder), source, entry })
        })
    })
}

pub fn search_memory(
    machine: &mut Machine,
    scope: Scope,
    input: SearchMemory,
) -> Result<Later<Vec<MemoryHit>>> {
    let filter = Filter {
        spaces: vec![scope.space, SpaceId::COMMON],
        kinds: kinds("tipos", &input.tipos)?,
        ..Filter::default()
    };
    let most = input.limit.unwrap_or(10);
    Search::new(input.query, filter, most + 1).run(
        machine,
        scope,
        move |_, finder, (_, mut hits)| {
            let has_charter = hits.iter().any(|hit| hit.kind.name == "charter");
            hits.retain(|hit| !(has_charter && hit.kind.name == "project"));
            let show = |hit: SearchHit| MemoryHit {
                tipo: hit.kind.tipo,
                id: hit.id,
                titulo: hit.title(),
                data: hit.document.time,
                trecho: hit.snippet(finder),
                pontuacao: hit.score,
            };
            Ok(hits.into_iter().take(most).map(show).collect())
        },
    )
}
