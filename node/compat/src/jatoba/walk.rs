//! Walking the work graph, and showing its edges.

use std::collections::{BTreeSet, VecDeque};

use malote_api::{
    Result,
    memory::{
        JsonObject,
        relations::{WorkEdge, WorkEntity, WorkRelation},
    },
};
use malote_records::{
    Context,
    context::ERASED,
    memory::{
        edges::{self, End, StoredEdge},
        records,
    },
};
use malote_store::RecordId;

fn name(context: &Context<'_>, edge: &StoredEdge, end: &End) -> Result<String> {
    if !matches!(end.entity, WorkEntity::File | WorkEntity::Commit) {
        return Ok(end.agent.clone().unwrap_or_else(|| end.key.to_string()));
    }
    let row = edge.named_in.map(|id| records::row(context.view, id)).transpose()?.flatten();
    let details = row.map(|row| row.details(context)).transpose()?.unwrap_or_default();
    let home = edge.repository.unwrap_or(RecordId(context.view.space().0));
    let mut paths = details.files.into_iter().map(|file| file.path);
    let name = match end.entity {
        WorkEntity::Commit => details.commit,
        _ => paths
            .find(|path| edges::file_key(context.view, edge.repository, path) == end.key)
            .map(|path| format!("{home}:{path}")),
    };
    Ok(name.unwrap_or_else(|| ERASED.into()))
}

pub fn show(context: &Context<'_>, edge: &StoredEdge) -> Result<WorkEdge> {
    Ok(WorkEdge {
        id: edge.id,
        project_id: context.view.space(),
        repository_id: edge.repository,
        source_type: edge.source.entity,
        source_id: name(context, edge, &edge.source)?,
        relation_type: edge.relation,
        target_type: edge.target.entity,
        target_id: name(context, edge, &edge.target)?,
        metadata: JsonObject::new(),
        created_at: edge.origin.time,
    })
}

/// Which edges count.
#[derive(Clone, Copy)]
pub struct Walk {
    pub repository: Option<RecordId>,
    pub relation: Option<WorkRelation>,
    pub most: usize,
}

#[derive(Default)]
pub struct TracedEdges {
    pub edges: Vec<WorkEdge>,
    pub visited: usize,
    pub limited: bool,
}

impl Walk {
    pub fn edges<'a>(
        self,
        context: &'a Context<'_>,
        end: Option<RecordId>,
    ) -> Result<impl Iterator<Item = malote_store::Result<StoredEdge>> + 'a> {
        let ids = edges::scan(context.view, end.or(self.repository), self.relation).values()?;
        let is_wanted =
            move |edge: &StoredEdge| self.repository.is_none_or(|id| edge.repository == Some(id));
        Ok(ids
            .map(|id| edges::get(context.view, id?))
            .filter(move |edge| edge.as_ref().map_or(true, is_wanted)))
    }

    /// Oldest first.
    pub fn list(self, context: &Context<'_>, end: Option<RecordId>) -> Result<Vec<WorkEdge>> {
        self.edges(context, end)?.take(self.most).map(|edge| show(context, &edge?)).collect()
    }

    /// Breadth first, both ways, and through each entity once.
    pub fn trace(
        self,
        context: &Context<'_>,
        start: RecordId,
        depth: usize,
    ) -> Result<TracedEdges> {
        let mut visited = BTreeSet::from([start]);
        let mut taken = BTreeSet::new();
        let mut queue = VecDeque::from([(start, 0)]);
        let mut traced = TracedEdges::default();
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
        Ok(TracedEdges { visited: visited.len(), ..traced })
    }
}
