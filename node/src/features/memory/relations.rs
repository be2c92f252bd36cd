//! Reading the work graph.

use std::collections::{BTreeSet, VecDeque};

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    agents,
    edges::{self, Edge, End, Entity, Relation},
    reach::{Area, Reach},
    records::{self, Kind, Object},
};
use crate::{
    OpError,
    context::{Context, ERASED},
    error::Result,
    features::{checkpoints, governance, tasks},
    input::Id,
};

const DEFAULT_LIMIT: usize = 30;

#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct WorkEdge {
    pub id: RecordId,
    pub project_id: SpaceId,
    pub repository_id: Option<RecordId>,
    pub source_type: Entity,
    pub source_id: String,
    relation_type: Relation,
    pub target_type: Entity,
    pub target_id: String,
    metadata: Object,
    pub created_at: Timestamp,
}

fn name(context: &Context<'_>, edge: &Edge, end: &End) -> Result<String> {
    if !matches!(end.entity, Entity::File | Entity::Commit) {
        return Ok(end.agent.clone().unwrap_or_else(|| end.key.to_string()));
    }
    let row = edge.named_in.map(|id| records::row(context.view, id)).transpose()?.flatten();
    let details = row.map(|row| row.details(context)).transpose()?.unwrap_or_default();
    let home = edge.repository.unwrap_or(RecordId(context.view.space().0));
    let mut paths = details.files.into_iter().map(|file| file.path);
    let name = match end.entity {
        Entity::Commit => details.commit,
        _ => paths
            .find(|path| edges::file_key(context.view, edge.repository, path) == end.key)
            .map(|path| format!("{home}:{path}")),
    };
    Ok(name.unwrap_or_else(|| ERASED.into()))
}

fn show(context: &Context<'_>, edge: &Edge) -> Result<WorkEdge> {
    Ok(WorkEdge {
        id: edge.id,
        project_id: context.view.space(),
        repository_id: edge.repository,
        source_type: edge.source.entity,
        source_id: name(context, edge, &edge.source)?,
        relation_type: edge.relation,
        target_type: edge.target.entity,
        target_id: name(context, edge, &edge.target)?,
        metadata: Object::new(),
        created_at: edge.origin.time,
    })
}

/// Which edges count.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    pub repository: Option<RecordId>,
    pub relation: Option<Relation>,
    pub most: usize,
}

#[derive(Default)]
pub(super) struct Traced {
    pub edges: Vec<WorkEdge>,
    pub visited: usize,
    pub limited: bool,
}

impl Walk {
    fn edges<'a>(
        self,
        context: &'a Context<'_>,
        end: Option<RecordId>,
    ) -> Result<impl Iterator<Item = malote_store::Result<Edge>> + 'a> {
        let ids = edges::scan(context.view, end.or(self.repository), self.relation).values()?;
        let is_wanted =
            move |edge: &Edge| self.repository.is_none_or(|id| edge.repository == Some(id));
        Ok(ids
            .map(|id| edges::get(context.view, id?))
            .filter(move |edge| edge.as_ref().map_or(true, is_wanted)))
    }

    /// Oldest first.
    pub fn list(self, context: &Context<'_>, end: Option<RecordId>) -> Result<Vec<WorkEdge>> {
        self.edges(context, end)?.take(self.most).map(|edge| show(context, &edge?)).collect()
    }

    /// Breadth first, both ways, and through each entity once.
    pub fn trace(self, context: &Context<'_>, start: RecordId, depth: usize) -> Result<Traced> {
        let (mut visited, mut taken) = (BTreeSet::from([start]), BTreeSet::new());
        let (mut queue, mut traced) = (VecDeque::from([(start, 0)]), Traced::default());
        'walk: while let Some((key, distance)) = queue.pop_front_if(|next| next.1 < depth) {
            for edge in self.edges(context, Some(key))? {
                let edge = edge?;
                if !taken.insert(edge.id) {
                    continue;
                }
                if traced.edges.len() == self.most {
                    traced.limited = true;
                    break 'walk;
                }
                traced.edges.push(show(context, &edge)?);
                let ends = [edge.source.key, edge.target.key].into_iter();
                queue
                    .extend(ends.filter(|&end| visited.insert(end)).map(|end| (end, distance + 1)));
            }
        }
        Ok(Traced { visited: visited.len(), ..traced })
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Source {
    r#type: Entity,
    /// For an agent, its key; for a file, the repository's id, a colon and the path.
    id: String,
}

impl Source {
    /// Its key, if it is in this project and repository.
    fn key(&self, context: &Context<'_>, repository: Option<RecordId>) -> Result<Option<RecordId>> {
        let (view, id) = (context.view, Id::new(&self.id));
        let own = |kind| records::find(view, &id, "source.id", &[kind]).map(|row| row.noted.id);
        let record = match self.r#type {
            Entity::Task => tasks::find(view, &id, "source.id").map(|task| task.id),
            Entity::Decision => {
                governance::Kind::Decision.find(view, &id, "source.id").map(|found| found.id())
            }
            Entity::Checkpoint => checkpoints::find(view, &id).map(|row| row.saved.id),
            Entity::Error => own(Kind::Error),
            Entity::Solution => own(Kind::Solution),
            Entity::Session => own(Kind::Session),
            Entity::Change => own(Kind::Change),
            Entity::Memory => own(Kind::Memory),
            Entity::Agent | Entity::File | Entity::Commit => {
                return self.named(context, repository);
            }
        };
        match record {
            Err(error) if error.code == "not_found" => Ok(None),
            Err(error) => Err(error),
            Ok(id) => {
                let theirs = records::row(view, id)?.and_then(|row| row.noted.links.repository);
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
            (Entity::Agent, _) => End::agent(&self.id).key,
            (Entity::Commit, _) => edges::commit_key(&self.id),
            (_, Some((home, path))) => edges::file_key(context.view, Some(home), path),
            (_, None) => edges::file_key(context.view, repository, &self.id),
        };
        let walk = Walk { repository, relation: None, most: 1 };
        let is_known = walk.edges(context, Some(key))?.next().is_some()
            || (self.r#type == Entity::Agent && agents::is_registered(context, &self.id)?);
        Ok(is_known.then_some(key))
    }

    /// Each project of the area that has it.
    fn find(&self, context: &Context<'_>, area: &Area) -> Result<Vec<(SpaceId, RecordId)>> {
        let mut found = Vec::new();
        for &project in &area.projects {
            let key = self.key(&context.in_project(project), area.repository)?;
            found.extend(key.map(|key| (project, key)));
        }
        if found.is_empty() {
            let hint = "`relations_query` with no source shows what is related here.";
            return Err(OpError::new("not_found", "source names nothing in this scope", hint));
        }
        Ok(found)
    }
}

/// List the work graph's edges, oldest first: who ran a task, and what it decided, found and changed.
#[derive(Deserialize, JsonSchema)]
pub(super) struct RelationsQuery {
    /// At either end.
    source: Option<Source>,
    relation: Option<Relation>,
    /// Defaults to 30.
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<usize>,

    offset: Option<usize>,
    #[serde(flatten)]
    reach: Reach,
}

pub(super) fn relations_query(
    context: &Context<'_>,
    input: RelationsQuery,
) -> Result<Vec<WorkEdge>> {
    let (area, skipped) = (input.reach.area(context)?, input.offset.unwrap_or(0));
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
pub(super) struct TraceRelationships {
    source: Source,
    relation: Option<Relation>,
    /// Defaults to 2.
    #[schemars(range(min = 1, max = 4))]
    depth: Option<usize>,
    /// Defaults to 40.
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<usize>,
    #[serde(flatten)]
    reach: Reach,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Trace {
    source: Source,
    depth: usize,
    edges: Vec<WorkEdge>,
    visited: usize,
    limited: bool,
}

pub(super) fn trace_relationships(
    context: &Context<'_>,
    input: TraceRelationships,
) -> Result<Trace> {
    let (area, depth) = (input.reach.area(context)?, input.depth.unwrap_or(2));
    let starts = input.source.find(context, &area)?;
    let mut trace =
        Trace { source: input.source, depth, edges: Vec::new(), visited: 0, limited: false };
    for (project, start) in starts {
        let most = input.limit.unwrap_or(40) - trace.edges.len();
        let walk = Walk { repository: area.repository, relation: input.relation, most };
        let traced = walk.trace(&context.in_project(project), start, depth)?;
        trace.edges.extend(traced.edges);
        (trace.visited, trace.limited) =
            (trace.visited + traced.visited, trace.limited || traced.limited);
    }
    Ok(trace)
}
