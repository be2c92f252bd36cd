//! The work graph's edges, which follow from other facts. A path or a commit is someone's text, so
//! an edge holds its hash, and the record that spells it out.

use malote_api::{
    memory::relations::{WorkEntity, WorkRelation},
    tasks::TaskStatus,
};
use malote_base::say;
use malote_store::{
    Applied, Entry, Fact, Origin, Projection, RecordId, Result, Scan, State, Table, View,
};
use serde::{Deserialize, Serialize};

use super::{
    records::{self, MemoryKind, Noted},
    repositories,
};
use crate::{Context, tasks};

/// By id.
const EDGES: Table<StoredEdge> = Table::new("work_graph.edges");
/// By an end, by the repository, or by neither; and then by order.
const LISTS: Table<RecordId> = Table::new("work_graph.lists");
/// The same lists, each split by relation.
const BY_RELATION: Table<RecordId> = Table::new("work_graph.relations");

#[derive(Clone, Serialize, Deserialize)]
pub struct End {
    pub entity: WorkEntity,
    pub key: RecordId,
    pub agent: Option<String>,
}

impl End {
    pub fn new(entity: WorkEntity, key: RecordId) -> Self {
        Self { entity, key, agent: None }
    }

    pub fn agent(name: &str) -> Self {
        Self {
            agent: Some(name.into()),
            ..Self::new(WorkEntity::Agent, RecordId::derived("agent", &name))
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct StoredEdge {
    pub id: RecordId,
    /// The first entry that made it.
    pub origin: Origin,
    pub repository: Option<RecordId>,
    pub source: End,
    pub relation: WorkRelation,
    pub target: End,
    /// The record that names its file or commit.
    pub named_in: Option<RecordId>,
}

#[derive(Serialize, Deserialize)]
pub struct HandedOff {
    pub from: String,
    pub to: String,
    pub repository: Option<RecordId>,
}

impl Fact for HandedOff {
    const KIND: &'static str = "agent.handed_off";
}

impl HandedOff {
    pub fn is_known(&self, view: View<'_>) -> Result<bool> {
        let ends = (&End::agent(&self.from), WorkRelation::HandedOffTo, &End::agent(&self.to));
        Ok(view.get(EDGES, id_of(view, self.repository, ends))?.is_some())
    }
}

pub(super) fn describe(context: &Context<'_>, entry: &Entry) -> Option<String> {
    let HandedOff { from, to, .. } = entry.facts().next()?;
    Some(say!(context.language, "handoff from {from} to {to}", "passagem de {from} para {to}"))
}

/// A file of no repository is its project's.
pub fn file_key(view: View<'_>, repository: Option<RecordId>, path: &str) -> RecordId {
    let repository = repository.filter(|id| id.0 != view.space().0);
    RecordId::derived("file", &(view.space().lineage(), repository, path))
}

pub fn commit_key(hash: &str) -> RecordId {
    RecordId::derived("commit", &hash)
}

fn id_of(
    view: View<'_>,
    repository: Option<RecordId>,
    ends: (&End, WorkRelation, &End),
) -> RecordId {
    RecordId::derived("edge", &(view.space().lineage(), repository, ends.0.key, ends.1, ends.2.key))
}

pub fn get(view: View<'_>, id: RecordId) -> Result<StoredEdge> {
    view.require(EDGES, id)
}

/// The edges at an end, of a repository, or all; oldest first.
pub fn scan(
    view: View<'_>,
    key: Option<RecordId>,
    relation: Option<WorkRelation>,
) -> Scan<'_, RecordId, State> {
    match relation {
        Some(relation) => view.scan(BY_RELATION, (key, relation as u8)),
        None => view.scan(LISTS, key),
    }
}

/// The newest `most` decisions, errors, solutions and checkpoints that name a file.
pub fn affecting(
    context: &Context<'_>,
    path: &str,
    most: usize,
) -> malote_api::Result<Vec<RecordId>> {
    let view = context.view;
    let mut found = Vec::new();
    for repository in repositories::all(context)?.into_iter().map(Some).chain([None]) {
        let file = file_key(view, repository, path);
        for id in scan(view, Some(file), Some(WorkRelation::Affects)).backwards().take(most)? {
            let edge = get(view, id)?;
            found.push((edge.origin.order, edge.source.key));
        }
    }
    found.sort();
    found.dedup();
    Ok(found.into_iter().rev().take(most).map(|(_, record)| record).collect())
}

/// The repository of a record that this entry, or one before it, made.
pub(super) fn repository_of(view: View<'_>, id: RecordId, at: &Origin) -> Result<Option<RecordId>> {
    let Some(row) = records::row(view, id)? else { return Ok(None) };
    let is_known = row.origin.order == at.order || view.saw(at.order, row.origin.order)?;
    Ok(row.noted.links.repository.filter(|_| is_known))
}

fn of_record(noted: &Noted) -> Vec<(End, WorkRelation, End)> {
    use WorkEntity as E;
    use WorkRelation as R;
    let own = |entity| End::new(entity, noted.id);
    let task = noted.links.task.map(|id| End::new(E::Task, id));
    let about = |entity| noted.links.about.map(|id| End::new(entity, id));
    let files = || noted.files.iter().map(|&key| End::new(E::File, key));
    let (entity, incoming) = match noted.kind {
        MemoryKind::Decision => (E::Decision, task.zip(Some(R::Created))),
        MemoryKind::Error => (E::Error, task.zip(Some(R::Found))),
        MemoryKind::Checkpoint => (E::Checkpoint, task.zip(Some(R::FinishedAt))),
        MemoryKind::Solution => (E::Solution, about(E::Error).zip(Some(R::ResolvedBy))),
        MemoryKind::Task => {
            return Vec::from_iter(about(E::Task).map(|it| (own(E::Task), R::DependsOn, it)));
        }
        MemoryKind::Change => {
            let commit = noted.commit.map(|key| (R::Produced, End::new(E::Commit, key)));
            let made = files().map(|file| (R::Changed, file)).chain(commit);
            return made
                .filter_map(|(relation, end)| Some((task.clone()?, relation, end)))
                .collect();
        }
        _ => return Vec::new(),
    };
    let incoming = incoming.map(|(source, relation)| (source, relation, own(entity)));
    incoming.into_iter().chain(files().map(|file| (own(entity), R::Affects, file))).collect()
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> Result<()> {
    let entry = applied.entry;
    let origin = &applied.origin;
    let mut made = Vec::new();
    let mut has_outcome = false;
    for noted in entry.facts::<Noted>() {
        has_outcome |= noted.kind == MemoryKind::Outcome;
        let ends = of_record(&noted).into_iter();
        made.extend(ends.map(|ends| (noted.links.repository, ends, Some(noted.id))));
    }
    for moved in tasks::moves(entry) {
        let repository = repository_of(state.view(), moved.task, origin)?;
        let task = End::new(WorkEntity::Task, moved.task);
        let agent = End::agent(&origin.agent);
        if moved.to == TaskStatus::InProgress {
            made.push((repository, (agent.clone(), WorkRelation::Executed, task.clone()), None));
            let assigned = (repository, (task, WorkRelation::AssignedTo, agent), None);
            made.extend((!moved.is_new).then_some(assigned));
        } else if let Some(checkpoint) = moved.checkpoint.filter(|_| !has_outcome) {
            let checkpoint = End::new(WorkEntity::Checkpoint, checkpoint);
            made.push((repository, (task, WorkRelation::FinishedAt, checkpoint), None));
        }
    }
    for HandedOff { from, to, repository } in entry.facts() {
        made.push((
            repository,
            (End::agent(&from), WorkRelation::HandedOffTo, End::agent(&to)),
            None,
        ));
    }

    for (repository, (source, relation, target), named_in) in made {
        let id = id_of(state.view(), repository, (&source, relation, &target));
        let twin = state.view().get(EDGES, id)?.map(|twin| twin.origin.order);
        if twin.is_some_and(|twin| twin <= origin.order) {
            continue;
        }
        for list in [None, repository, Some(source.key), Some(target.key)] {
            if let Some(twin) = twin {
                state.remove(LISTS, (list, twin, id));
                state.remove(BY_RELATION, (list, relation as u8, twin, id));
            }
            state.put(BY_RELATION, (list, relation as u8, origin.order, id), &id);
            state.put(LISTS, (list, origin.order, id), &id);
        }
        let origin = origin.clone();
        state.put(
            EDGES,
            id,
            &StoredEdge { id, origin, repository, source, relation, target, named_in },
        );
    }
    Ok(())
}
