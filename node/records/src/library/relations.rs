//! Relations from a revision of a library document to another record.

use malote_api::{
    Code, OpError, OpName, Result, hint,
    library::{
        GetContent,
        relations::{
            AddContentRelation, ContentRelation, RelationLink, RemoveContentRelation, TargetType,
        },
    },
};
use malote_base::{Language, say};
use malote_store::{Applied, Entry, Fact, Origin, Projection, RecordId, Table, View};
use serde::{Deserialize, Serialize};

use crate::{
    Context, Writing, checkpoints, governance::GovernedKind, items::ItemType, revisions, tasks,
};

/// By id.
const RELATIONS: Table<(Origin, RelationLink)> = Table::new("relations");
/// By the item that each is from, and by its target; then by order.
const FROM: Table<RecordId> = Table::new("relation.from");
const TO: Table<RecordId> = Table::new("relation.to");
/// By id.
const REMOVED: Table<()> = Table::new("relation.removed");

#[derive(Serialize, Deserialize)]
struct Removed {
    relation: RecordId,
}

impl Fact for Removed {
    const KIND: &'static str = "relation.removed";
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let origin = &applied.origin;
    for related in applied.entry.facts::<RelationLink>() {
        match state.view().get(RELATIONS, related.id)? {
            Some((twin, _)) if origin.order < twin.order => state.start_over(),
            Some(_) => {}
            None => {
                state.put(FROM, (related.source_item_id, origin.order, related.id), &related.id);
                state.put(TO, (related.target_id, origin.order, related.id), &related.id);
                state.put(RELATIONS, related.id, &(origin.clone(), related));
            }
        }
    }
    for Removed { relation } in applied.entry.facts().filter(|_| !applied.late) {
        state.put(REMOVED, relation, &());
    }
    Ok(())
}

pub(super) fn describe(language: Language, entry: &Entry) -> Option<String> {
    let added =
        entry.facts().map(|RelationLink { source_item_id: item, target_id: target, .. }| {
            say!(
                language,
                "related library item {item:.8} to {target:.8}",
                "relacionou o item {item:.8} da biblioteca a {target:.8}"
            )
        });
    added
        .chain(entry.facts().map(|Removed { relation }| {
            say!(language, "removed relation {relation:.8}", "removeu a relação {relation:.8}")
        }))
        .next()
}

fn show(view: View<'_>, id: RecordId) -> Result<ContentRelation> {
    let (origin, link) = view.require(RELATIONS, id)?;
    Ok(ContentRelation {
        link,
        project_id: view.space(),
        created_by: origin.agent,
        created_at: origin.time,
    })
}

pub fn show_id(context: &Context<'_>, id: RecordId) -> Result<ContentRelation> {
    show(context.view, id)
}

fn standing(view: View<'_>, ids: Vec<RecordId>) -> Result<Vec<ContentRelation>> {
    let mut relations = Vec::new();
    for id in ids {
        if view.get(REMOVED, id)?.is_none() {
            relations.push(show(view, id)?);
        }
    }
    Ok(relations)
}

/// From any of its revisions.
pub fn from_item(context: &Context<'_>, item: RecordId) -> Result<Vec<ContentRelation>> {
    standing(context.view, context.view.scan(FROM, item).all()?)
}

pub fn to(view: View<'_>, target: RecordId) -> Result<Vec<ContentRelation>> {
    standing(view, view.scan(TO, target).all()?)
}

pub fn all(view: View<'_>) -> Result<Vec<ContentRelation>> {
    standing(view, view.scan(FROM, ()).all()?)
}

pub fn add_content_relation(
    context: &Context<'_>,
    writing: &mut Writing,
    input: AddContentRelation,
) -> Result<RecordId> {
    let view = context.view;
    let target = &input.target_id;
    let source = revisions::find(view, &input.source_revision_id, "sourceRevisionId")?.revised;
    if ItemType::Content.row(view, source.document)?.is_none() {
        return Err(OpError::new(
            Code::NotFound,
            "sourceRevisionId is not of a library document",
            hint!("{} shows the ids.", GetContent),
        ));
    }
    let target_id = match input.target_type {
        TargetType::Content => ItemType::Content.find(view, target, "targetId")?.id,
        TargetType::Task => tasks::find(view, target, "targetId")?.id,
        TargetType::Checkpoint => checkpoints::find(view, target)?.saved.id,
        TargetType::Decision => GovernedKind::Decision.find(view, target, "targetId")?.id(),
        TargetType::Blocker => GovernedKind::Blocker.find(view, target, "targetId")?.id(),
    };
    let id = writing.new_id();
    writing.fact(&RelationLink {
        id,
        source_item_id: source.document,
        source_revision_id: source.id,
        target_type: input.target_type,
        target_id,
        kind: input.kind,
    });
    Ok(id)
}

pub fn remove_content_relation(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RemoveContentRelation,
) -> Result<RecordId> {
    let relation = input
        .relation_id
        .find(context.view, RELATIONS, "relationId", OpName::of::<GetContent>())?
        .1
        .id;
    if context.view.get(REMOVED, relation)?.is_none() {
        writing.fact(&Removed { relation });
    }
    Ok(relation)
}
