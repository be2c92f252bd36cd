//! `context_retrieve`: recall, both graphs and the timeline in one answer, within budgets of items.

use std::collections::BTreeMap;

use malote_api::{
    Op, Result,
    code::CodeExcerpt,
    kinds::RecordKind,
    library::Validity,
    memory::{reach::MemoryReach, relations::WorkEntity},
};
use malote_records::{
    Context, library,
    memory::{
        self, MemoryKind, edges,
        reach::{self, MemoryArea},
        records::USUAL_IMPORTANCE,
        repositories,
        shapes::solution,
    },
    retired,
};
use malote_services::{
    CallScope, Later, Machine,
    code::{self, Site},
    search::{self, Recalled, memories},
};
use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    events,
    narrowing::{Narrowing, Shape},
    shapes,
    walk::Walk,
};

/// How relevant each source is, where recall's best hit has 1.
const LEAST_RECALLED: f32 = 0.5;
const REACHED: f32 = 0.6;
const NODE: f32 = 0.6;
const WORK_EDGE: f32 = 0.55;
const LAST_CHECKPOINT: f32 = 0.5;
const CODE_EDGE: f32 = 0.45;
const EVENT: f32 = 0.25;
const MOST_TRACED: usize = 10;
const MOST_REPOSITORIES: usize = 5;

/// Gather what bears on a question from memory, the code graph, the work graph and the timeline.
/// Items are taken best first within the budgets, and each names its sources.
#[derive(Deserialize, JsonSchema)]
pub struct ContextRetrieve {
    query: String,
    /// Defaults to 30, and gives at most 100.
    #[schemars(range(min = 1))]
    max_items: Option<usize>,
    /// Defaults to 10, and gives at most 30.
    #[schemars(range(min = 1))]
    max_memories: Option<usize>,
    /// These three default to 5, and give at most 20.
    #[schemars(range(min = 1))]
    max_tasks: Option<usize>,
    #[schemars(range(min = 1))]
    max_decisions: Option<usize>,
    #[schemars(range(min = 1))]
    max_errors: Option<usize>,
    /// Defaults to 10, and gives at most 50.
    #[schemars(range(min = 1))]
    max_graph_nodes: Option<usize>,
    #[schemars(range(min = 1, max = 4))]
    max_graph_depth: Option<usize>,
    /// These four default to true.
    include_semantic: Option<bool>,
    include_structural_graph: Option<bool>,
    include_work_graph: Option<bool>,
    include_timeline: Option<bool>,
    #[serde(flatten)]
    reach: MemoryReach,
}

impl Op for ContextRetrieve {
    const NAME: &str = "context_retrieve";
    type Output = Retrieved;
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum RetrievalPart {
    Memories,
    Tasks,
    Decisions,
    Errors,
    Nodes,
    CodeEdges,
    WorkEdges,
    Timeline,
}

impl ContextRetrieve {
    fn allows(&self, budget: Option<RetrievalPart>) -> usize {
        let within = |given: Option<usize>, default, cap| given.unwrap_or(default).min(cap);
        let total = within(self.max_items, 30, 100);
        match budget {
            None | Some(RetrievalPart::Timeline) => total,
            Some(RetrievalPart::Memories) => within(self.max_memories, 10, 30),
            Some(RetrievalPart::Tasks) => within(self.max_tasks, 5, 20),
            Some(RetrievalPart::Decisions) => within(self.max_decisions, 5, 20),
            Some(RetrievalPart::Errors) => within(self.max_errors, 5, 20),
            Some(RetrievalPart::Nodes) => within(self.max_graph_nodes, 10, 50),
            Some(RetrievalPart::CodeEdges) => (total / 5).max(1),
            Some(RetrievalPart::WorkEdges) => (total / 3).max(1),
        }
    }
}

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
struct RetrievalSource {
    r#ref: String,
    project_id: SpaceId,
    repository_id: Option<RecordId>,
}

/// Each item is its record, with `score` and `sources`.
#[derive(Default, Serialize, JsonSchema)]
pub struct Retrieved {
    summary: String,
    items_returned: usize,
    warnings: Vec<String>,
    memories: Vec<Value>,
    tasks: Vec<Value>,
    decisions: Vec<Value>,
    errors: Vec<Value>,
    structural_context: Vec<Value>,
    work_graph: Vec<Value>,
    timeline: Vec<Value>,
    sources: Vec<RetrievalSource>,
}

struct RetrievalCandidate {
    /// The same for one thing that was reached in two ways.
    key: String,
    budget: RetrievalPart,
    score: f32,
    source: RetrievalSource,
    item: Value,
    /// Where the work graph is followed from.
    start: Option<RecordId>,
}

struct Pool<'a> {
    context: &'a Context<'a>,
    candidates: Vec<RetrievalCandidate>,
}

impl Pool<'_> {
    fn weighed(&self, relevance: f32, importance: u8, time: Timestamp) -> f32 {
        let recency = search::recency(self.context.now, time);
        relevance * (0.9 + 0.06 * f32::from(importance) / 10.0 + 0.04 * recency)
    }

    fn add(&mut self, candidate: RetrievalCandidate) {
        match self.candidates.iter_mut().find(|known| known.key == candidate.key) {
            Some(known) => known.score = known.score.max(candidate.score),
            None => self.candidates.push(candidate),
        }
    }

    fn shape(&mut self, label: &str, budget: RetrievalPart, relevance: f32, shape: &impl Shape) {
        let head = shape.head();
        let key = format!("{label}:{}", shape.head().id);
        self.add(RetrievalCandidate {
            source: RetrievalSource {
                r#ref: key.clone(),
                project_id: head.project_id,
                repository_id: head.repository_id,
            },
            key,
            budget,
            score: self.weighed(relevance, USUAL_IMPORTANCE, head.created_at),
            item: json!(shape),
            start: Some(head.id),
        });
    }

    /// Returns whether it is dealt with: it is of a kind that has a shape of its own, or is
    /// retired.
    fn record(
        &mut self,
        project: SpaceId,
        entity: WorkEntity,
        id: RecordId,
        relevance: f32,
    ) -> Result<bool> {
        let context = &self.context.in_project(project);
        let label = &entity.name();
        if memory::is_forgotten(context.view, id)? {
            return Ok(true);
        }
        let added = match entity {
            WorkEntity::Task => shapes::task(context, id)?
                .map(|it| self.shape(label, RetrievalPart::Tasks, relevance, &it)),
            WorkEntity::Decision => shapes::current_decision(context, id)?
                .map(|it| self.shape(label, RetrievalPart::Decisions, relevance, &it)),
            WorkEntity::Error => memory::error(context, id)?
                .map(|it| self.shape(label, RetrievalPart::Errors, relevance, &it)),
            WorkEntity::Solution => solution(context, id)?
                .map(|it| self.shape(label, RetrievalPart::Memories, relevance, &it)),
            WorkEntity::Checkpoint => shapes::checkpoint(context, id)?
                .map(|it| self.shape(label, RetrievalPart::Timeline, relevance, &it)),
            _ => None,
        };
        let is_outdated = library::entry(context, id)?
            .is_some_and(|it| it.revision.content.declared_validity == Validity::Outdated);
        Ok(added.is_some() || is_outdated || retired::is_retired(context.view, id)?)
    }

    fn recalled(&mut self, query: &str, all: &[Recalled]) -> Result<()> {
        for found in all {
            let relevance = LEAST_RECALLED + (1.0 - LEAST_RECALLED) * found.score / all[0].score;
            let noted =
                memory::row(self.context.view.of(found.space), found.id)?.map(|row| row.noted);
            let summarised =
                noted.filter(|it| it.kind == MemoryKind::Outcome).and_then(|it| it.links.task);
            let entity = match found.kind {
                _ if summarised.is_some() => WorkEntity::Task,
                kind => WorkEntity::deserialize(json!(kind.name().to_uppercase()))
                    .unwrap_or(WorkEntity::Memory),
            };
            if self.record(found.space, entity, summarised.unwrap_or(found.id), relevance)? {
                continue;
            }
            let hit = memories::hit(self.context, query, found)?;
            let key = format!("{}:{}", hit.kind.name().to_uppercase(), found.id);
            self.add(RetrievalCandidate {
                source: RetrievalSource {
                    r#ref: key.clone(),
                    project_id: found.space,
                    repository_id: hit.head.repository_id,
                },
                key,
                budget: RetrievalPart::Memories,
                score: self.weighed(relevance, hit.importance, hit.head.created_at),
                item: json!(hit),
                start: None,
            });
        }
        Ok(())
    }

    fn structure(&mut self, site: &Site, excerpt: &CodeExcerpt) {
        let source = |r#ref| RetrievalSource {
            r#ref,
            project_id: site.project,
            repository_id: site.repository,
        };
        let home = site.home();
        let view = self.context.view.of(site.project);
        for node in &excerpt.nodes {
            self.add(RetrievalCandidate {
                key: format!("NODE:{home}:{}", node.id),
                budget: RetrievalPart::Nodes,
                score: NODE,
                source: source(format!("FILE:{home}:{}", node.file)),
                item: json!(node),
                start: Some(edges::file_key(view, site.repository, &node.file)),
            });
        }
        for edge in &excerpt.edges {
            let label = format!("GRAPH_EDGE:{home}:{}:{}", edge.source, edge.target);
            let key = label.clone();
            let source = source(label);
            self.add(RetrievalCandidate {
                key,
                budget: RetrievalPart::CodeEdges,
                score: CODE_EDGE,
                source,
                item: json!(edge),
                start: None,
            });
        }
    }

    fn work(&mut self, repository: Option<RecordId>, depth: usize) -> Result<()> {
        let mut starts: Vec<_> = self
            .candidates
            .iter()
            .filter_map(|it| Some((it.source.project_id, it.start?)))
            .collect();
        starts.dedup();
        for (project, start) in starts.into_iter().take(MOST_TRACED) {
            let walk = Walk { repository, relation: None, most: MOST_TRACED };
            for edge in walk.trace(&self.context.in_project(project), start, depth)?.edges {
                for (entity, id) in
                    [(edge.source_type, &edge.source_id), (edge.target_type, &edge.target_id)]
                {
                    id.parse()
                        .ok()
                        .map(|id| self.record(project, entity, id, REACHED))
                        .transpose()?;
                }
                let key = format!("EDGE:{}", edge.id);
                self.add(RetrievalCandidate {
                    source: RetrievalSource {
                        r#ref: key.clone(),
                        project_id: project,
                        repository_id: edge.repository_id,
                    },
                    key,
                    budget: RetrievalPart::WorkEdges,
                    score: self.weighed(WORK_EDGE, USUAL_IMPORTANCE, edge.created_at),
                    item: json!(edge),
                    start: None,
                });
            }
        }
        Ok(())
    }

    fn timeline(&mut self, MemoryArea { projects, repository }: &MemoryArea) -> Result<()> {
        let only = Narrowing { repository: *repository, ..Narrowing::default() };
        let mut all = Vec::new();
        let mut last = Vec::new();
        for context in projects.iter().map(|&project| self.context.in_project(project)) {
            all.extend(events::newest(context.view, *repository, None, 5)?);
            last.extend(only.last_checkpoint(&context)?);
        }
        if let Some(checkpoint) = last.iter().max_by_key(|it| it.head.created_at) {
            self.shape("CHECKPOINT", RetrievalPart::Timeline, LAST_CHECKPOINT, checkpoint);
        }
        all.sort_by_key(|event| std::cmp::Reverse(event.id));
        for event in all.into_iter().take(5) {
            self.add(RetrievalCandidate {
                key: format!("EVENT:{}:{}", event.project_id, event.id),
                budget: RetrievalPart::Timeline,
                score: self.weighed(EVENT, USUAL_IMPORTANCE, event.created_at),
                source: RetrievalSource {
                    r#ref: format!("EVENT:{}", event.id),
                    project_id: event.project_id,
                    repository_id: event.repository_id,
                },
                item: json!(event),
                start: None,
            });
        }
        Ok(())
    }

    fn take_best(mut self, input: &ContextRetrieve, warnings: Vec<String>) -> Retrieved {
        let mut result = Retrieved { warnings, ..Retrieved::default() };
        let mut spent = BTreeMap::new();
        let found = self.candidates.len();
        self.candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        for RetrievalCandidate { budget, score, source, mut item, .. } in self.candidates {
            let spent = spent.entry(budget).or_insert(0);
            if *spent == input.allows(Some(budget)) || result.items_returned == input.allows(None) {
                continue;
            }
            *spent += 1;
            result.items_returned += 1;
            item["score"] = json!(score);
            item["sources"] = json!([source.r#ref]);
            result.sources.extend((!result.sources.contains(&source)).then_some(source));
            let list = match budget {
                RetrievalPart::Memories => &mut result.memories,
                RetrievalPart::Tasks => &mut result.tasks,
                RetrievalPart::Decisions => &mut result.decisions,
                RetrievalPart::Errors => &mut result.errors,
                RetrievalPart::Nodes | RetrievalPart::CodeEdges => &mut result.structural_context,
                RetrievalPart::WorkEdges => &mut result.work_graph,
                RetrievalPart::Timeline => &mut result.timeline,
            };
            list.push(item);
        }
        let summary =
            format!("The best {} of {found} items that bear on the query.", result.items_returned);
        Retrieved { summary, ..result }
    }
}

/// A project with no repository has its own checkout, if this device has one.
fn sites(context: &Context<'_>, area: &MemoryArea) -> Result<Vec<Site>> {
    let mut sites = Vec::new();
    for context in area.projects.iter().map(|&project| context.in_project(project)) {
        let all = area.repository.map_or_else(|| repositories::all(&context), |id| Ok(vec![id]))?;
        sites.extend(all.iter().map(|&id| Site::of(&context, Some(id))));
        sites.extend(
            all.is_empty().then(|| Site::of(&context, None)).filter(|site| site.folder.is_ok()),
        );
    }
    if sites.len() > MOST_REPOSITORIES {
        let all = sites.len();
        context.note(format!(
            "The code of only {MOST_REPOSITORIES} of {all} repositories was searched; \
             give repositoryId."
        ));
        sites.truncate(MOST_REPOSITORIES);
    }
    Ok(sites)
}

pub fn context_retrieve(
    machine: &mut Machine,
    scope: CallScope,
    input: ContextRetrieve,
) -> Result<Later<Retrieved>> {
    let wants = |switch: Option<bool>| switch.unwrap_or(true);
    let area = machine.within(&scope, |context| reach::area_of(&input.reach, context))?;
    let sites = match wants(input.include_structural_graph) {
        true => machine.within(&scope, |context| sites(context, &area))?,
        false => Vec::new(),
    };
    let recalled = match wants(input.include_semantic) {
        true => {
            let question = memories::question(&input.query, &area, 60);
            search::recall(
                machine,
                scope.clone(),
                question.sparing(&[RecordKind::Task, RecordKind::Decision, RecordKind::Error]),
            )?
        }
        false => Later::Now(Default::default()),
    };
    recalled.then(machine, move |machine, (found, warnings)| {
        let graphs = machine.code.clone();
        let nodes = input.allows(Some(RetrievalPart::Nodes));
        let question =
            code::question(input.query.clone(), input.max_graph_depth.unwrap_or(1), nodes, 20);
        Ok(Later::job(move || {
            let excerpts: Vec<_> = sites.iter().map(|site| graphs.ask(site, &question)).collect();
            let mut warnings: Vec<_> =
                warnings.into_iter().map(|warning| warning.code.to_owned()).collect();
            Ok(move |machine: &mut Machine| {
                machine.within(&scope, |context| {
                    let mut pool = Pool { context, candidates: Vec::new() };
                    pool.recalled(&input.query, &found)?;
                    for (site, excerpt) in sites.iter().zip(&excerpts) {
                        pool.structure(site, excerpt);
                        warnings.extend(code::warning_of(excerpt, site));
                    }
                    if wants(input.include_work_graph) {
                        pool.work(area.repository, input.max_graph_depth.unwrap_or(2))?;
                    }
                    if wants(input.include_timeline) {
                        pool.timeline(&area)?;
                    }
                    Ok(pool.take_best(&input, warnings))
                })
            })
        }))
    })
}
