//! Querying and tracing the work graph.

use malote_api::{
    Code, Op, OpError, Result, hint,
    input::Id,
    memory::{
        reach::MemoryReach,
        relations::{WorkEdge, WorkEntity, WorkRelation},
    },
};
use malote_records::{
    Context, checkpoints,
    governance::GovernedKind,
    memory::{
        self, MemoryKind,
        edges::{self, End},
        reach::{self, MemoryArea},
        records,
    },
    tasks,
};
use malote_store::{RecordId, SpaceId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    assignments,
    walk::{Walk, show},
};

const DEFAULT_LIMIT: usize = 30;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct TraceStart {
    r#type: WorkEntity,
    /// For an agent, its key; for a file, the repository's id, a colon and the path.
    id: String,
}

impl TraceStart {
    /// Its key, if it is in this project and repository.
    fn key(&self, context: &Context<'_>, repository: Option<RecordId>) -> Result<Option<RecordId>> {
        let view = context.view;
        let id = Id::new(&self.id);
        let own = |kind| records::find(view, &id, "source.id", &[kind]).map(|row| row.noted.id);
        let record = match self.r#type {
            WorkEntity::Task => tasks::find(view, &id, "source.id").map(|task| task.id),
            WorkEntity::Decision => {
                GovernedKind::Decision.find(view, &id, "source.id").map(|found| found.id())
            }
            WorkEntity::Checkpoint => checkpoints::find(view, &id).map(|row| row.saved.id),
            WorkEntity::Error => own(MemoryKind::Error),
            WorkEntity::Solution => own(MemoryKind::Solution),
            WorkEntity::Session => own(MemoryKind::Session),
            WorkEntity::Change => own(MemoryKind::Change),
            WorkEntity::Memory => own(MemoryKind::Memory),
            WorkEntity::Agent | WorkEntity::File | WorkEntity::Commit => {
                return self.named(context, repository);
            }
        };
        match record {
            Err(error) if error.code == Code::NotFound => Ok(None),
            Err(error) => Err(error),
            Ok(id) => {
                let theirs = memory::row(view, id)?.and_then(|row| row.noted.links.repository);
                Ok((repository.is_none() || repository == theirs).then_some(id))
            }
        }
    }

    fn named(
        &self,
        context: &Context<'_>,
        repository: Option<RecordId>,
    ) -> Result<Option<RecordId>> {
        let homed =
            self.id.split_once(':').and_then(|(home, path)| Some((home.parse().ok()?, path)));
        let key = match (self.r#type, homed) {
            (WorkEntity::Agent, _) => End::agent(&self.id).key,
            (WorkEntity::Commit, _) => edges::commit_key(&self.id),
            (_, Some((home, path))) => edges::file_key(context.view, Some(home), path),
            (_, None) => edges::file_key(context.view, repository, &self.id),
        };
        let walk = Walk { repository, relation: None, most: 1 };
        let is_known = walk.edges(context, Some(key))?.next().is_some()
            || (self.r#type == WorkEntity::Agent && assignments::is_registered(context, &self.id)?);
        Ok(is_known.then_some(key))
    }

    /// Each project of the area that has it.
    fn find(&self, context: &Context<'_>, area: &MemoryArea) -> Result<Vec<(SpaceId, RecordId)>> {
        let mut found = Vec::new();
        for &project in &area.projects {
            let key = self.key(&context.in_project(project), area.repository)?;
            found.extend(key.map(|key| (project, key)));
        }
        if found.is_empty() {
            let hint = hint!("{} with no source shows what is related here.", RelationsQuery);
            return Err(OpError::new(Code::NotFound, "source names nothing in this scope", hint));
        }
        Ok(found)
    }
}

/// List the work graph's edges, oldest first: who ran a task, and what it decided, found and
/// changed.
#[derive(Deserialize, JsonSchema)]
pub struct RelationsQuery {
    /// At either end.
    source: Option<TraceStart>,
    relation: Option<WorkRelation>,
    /// Defaults to 30.
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<usize>,
    offset: Option<usize>,
    #[serde(flatten)]
    reach: MemoryReach,
}

impl Op for RelationsQuery {
    const NAME: &str = "relations_query";
    type Output = Vec<WorkEdge>;
}

pub fn relations_query(context: &Context<'_>, input: RelationsQuery) -> Result<Vec<WorkEdge>> {
    let area = reach::area_of(&input.reach, context)?;
    let skipped = input.offset.unwrap_or(0);
    let limit = input.limit.unwrap_or(DEFAULT_LIMIT);
    // One more than is given tells whether there are more.
    let most = skipped.saturating_add(limit + 1);
    let walk = Walk { repository: area.repository, relation: input.relation, most };
    let starts: Vec<_> = match &input.source {
        Some(source) => {
            source.find(context, &area)?.into_iter().map(|(at, key)| (at, Some(key))).collect()
        }
        None => area.projects.iter().map(|&project| (project, None)).collect(),
    };
    let mut edges = Vec::new();
    for &(project, end) in &starts {
        for edge in walk.edges(&context.in_project(project), end)?.take(most) {
            edges.push((project, edge?));
        }
    }
    if starts.len() > 1 {
        edges.sort_by_key(|(_, edge)| edge.origin.time);
    }
    if input.limit.is_none() && edges.len() >= most {
        let next = skipped + limit;
        context.note(format!(
            "There are newer edges. Call again with offset {next}, or with a limit."
        ));
    }
    let page = edges.iter().skip(skipped).take(limit);
    page.map(|(project, edge)| show(&context.in_project(*project), edge)).collect()
}

/// Follow the work graph from one entity, both ways and breadth first.
#[derive(Deserialize, JsonSchema)]
pub struct TraceRelationships {
    source: TraceStart,
    relation: Option<WorkRelation>,
    /// Defaults to 2.
    #[schemars(range(min = 1, max = 4))]
    depth: Option<usize>,
    /// Defaults to 40.
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<usize>,
    #[serde(flatten)]
    reach: MemoryReach,
}

impl Op for TraceRelationships {
    const NAME: &str = "trace_relationships";
    type Output = Trace;
}

#[derive(Serialize, JsonSchema)]
pub struct Trace {
    source: TraceStart,
    depth: usize,
    edges: Vec<WorkEdge>,
    visited: usize,
    limited: bool,
}

pub fn trace_relationships(context: &Context<'_>, input: TraceRelationships) -> Result<Trace> {
    let area = reach::area_of(&input.reach, context)?;
    let depth = input.depth.unwrap_or(2);
    let starts = input.source.find(context, &area)?;
    let mut trace =
        Trace { source: input.source, depth, edges: Vec::new(), visited: 0, limited: false };
    for (project, start) in starts {
        let most = input.limit.unwrap_or(40) - trace.edges.len();
        let walk = Walk { repository: area.repository, relation: input.relation, most };
        let traced = walk.trace(&context.in_project(project), start, depth)?;
        trace.edges.extend(traced.edges);
        trace.visited += traced.visited;
        trace.limited |= traced.limited;
    }
    Ok(trace)
}
