//! Axon Works' three searches, over the one that finds any record.

use malote_api::{
    Op, OpError, Result,
    kinds::RecordKind,
    library::{ItemStatus, LibraryEntry, SourceKind, Validity},
    page::Window,
    search::{LONGEST_QUERY, SearchRecords},
};
use malote_index::query::Filter;
use malote_records::{Context, library, projects};
use malote_services::{
    CallScope, Later, Machine,
    search::finding::{Search, SearchHit, kinds},
};
use malote_store::{RecordId, SpaceId, Timestamp};
use malote_views::search::documents::place_of;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MOST_HITS: usize = 100;

/// Search all projects for some words, or for a part of a word. Gives the best 100 hits, grouped by
/// kind: projects, tasks, checkpoints, messages, and then the others.
#[derive(Deserialize, JsonSchema)]
pub struct SearchProjects {
    #[schemars(length(max = LONGEST_QUERY))]
    query: String,
    #[serde(flatten)]
    window: Window,
}

impl Op for SearchProjects {
    const NAME: &str = "search_projects";
    type Output = Vec<ProjectHit>;
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProjectHit {
    project_id: SpaceId,
    project_name: String,
    kind: RecordKind,
    record_id: RecordId,
    excerpt: String,
}

/// Search the titles and current bodies of the library's active documents, best first.
#[derive(Deserialize, JsonSchema)]
pub struct SearchContent {
    #[schemars(length(max = LONGEST_QUERY))]
    query: String,
    #[serde(flatten)]
    window: Window,
}

impl Op for SearchContent {
    const NAME: &str = "search_content";
    type Output = Vec<ContentHit>;
}

#[derive(Serialize, JsonSchema)]
pub struct ContentHit {
    #[serde(flatten)]
    entry: LibraryEntry,
    snippet: String,
    source: ContentHitSource,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContentHitSource {
    kind: SourceKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    declared_validity: Validity,
    created_by: String,
    created_at: Timestamp,
}

/// Search all that the project remembers, best first. Lessons, decisions and the charter weigh
/// most, and what was revoked or archived least.
#[derive(Deserialize, JsonSchema)]
pub struct SearchMemory {
    #[schemars(length(min = 0, max = LONGEST_QUERY))]
    query: String,
    /// Defaults to 10.
    #[schemars(range(min = 1, max = 100))]
    limit: Option<usize>,
    /// Such as licao, decisao, diretriz, cartao, backlog, bloqueio, biblioteca, checkpoint,
    /// mensagem or tarefa, or their English names; also called kinds.
    #[serde(default)]
    #[schemars(extend("x-alias" = "kinds"))]
    tipos: Vec<String>,
}

impl Op for SearchMemory {
    const NAME: &str = "search_memory";
    type Output = Vec<MemoryHit>;
}

#[derive(Serialize, JsonSchema)]
pub struct MemoryHit {
    tipo: &'static str,
    id: RecordId,
    titulo: String,
    data: Timestamp,
    trecho: String,
    pontuacao: f32,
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
    scope: CallScope,
    SearchProjects { query, window }: SearchProjects,
) -> Result<Later<Vec<ProjectHit>>> {
    Search { is_literal: true, ..Search::new(query, Filter::default(), MOST_HITS) }.run(
        machine,
        scope,
        move |context, finder, (total, mut hits)| {
            note_rest(context, total, hits.len());
            // A charter's first revision is its project's objective, which is found already.
            let projects: Vec<_> = hits
                .iter()
                .filter(|hit| hit.kind.record == RecordKind::Project)
                .map(|hit| hit.space)
                .collect();
            hits.retain(|hit| {
                hit.space.is_project()
                    && !(hit.kind.record == RecordKind::Charter && projects.contains(&hit.space))
            });
            hits.sort_by_key(|hit| place_of(hit.kind.record));
            window.list(context, hits.into_iter().map(Ok), |hit| {
                let excerpt = finder
                    .around([&hit.document.title, &hit.document.body], 30, 50)
                    .text
                    .to_owned();
                Ok(ProjectHit {
                    project_id: hit.space,
                    project_name: projects::name(context.view.of(hit.space))?,
                    kind: hit.kind.record,
                    record_id: hit.id,
                    excerpt,
                })
            })
        },
    )
}

pub fn search_content(
    machine: &mut Machine,
    scope: CallScope,
    SearchContent { query, window }: SearchContent,
) -> Result<Later<Vec<ContentHit>>> {
    let filter = Filter {
        spaces: vec![scope.space],
        kinds: vec![place_of(RecordKind::Content)],
        ..Filter::default()
    };
    Search {
        wants: |document| document.status == Some(ItemStatus::Active.name()),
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
    scope: CallScope,
    input: SearchMemory,
) -> Result<Later<Vec<MemoryHit>>> {
    let filter = Filter {
        spaces: vec![scope.space, SpaceId::COMMON],
        kinds: kinds("tipos", &input.tipos, |kind| kind.in_portuguese)?,
        ..Filter::default()
    };
    let most = input.limit.unwrap_or(10);
    Search::new(input.query, filter, most + 1).run(
        machine,
        scope,
        move |_, finder, (_, mut hits)| {
            let has_charter = hits.iter().any(|hit| hit.kind.record == RecordKind::Charter);
            hits.retain(|hit| !(has_charter && hit.kind.record == RecordKind::Project));
            let show = |hit: SearchHit| MemoryHit {
                tipo: hit.kind.in_portuguese,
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
