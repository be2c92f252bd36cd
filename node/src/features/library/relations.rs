//! Relations from a revision of a library document to another record.

use malote_store::{
    Applied, Entry, Fact, Origin, Projection, RecordId, SpaceId, Table, Timestamp, View,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Language, OpError, Operation,
    context::{Context, Writing},
    error::Result,
    features::{checkpoints, governance, records, revisions, tasks},
    input::Id,
    language::say,
};

/// By id.
const RELATIONS: Table<(Origin, Related)> = Table::new("relations");
/// By the item that each is from, and by its target; then by order.
const FROM: Table<RecordId> = Table::new("relation.from");
const TO: Table<RecordId> = Table::new("relation.to");
/// By id.
const REMOVED: Table<()> = Table::new("relation.removed");

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::write("add_content_relation", add_content_relation, show_id)
            .naming_caller("createdBy"),
        Operation::write("remove_content_relation", remove_content_relation, show_id),
    ]
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TargetType {
    Content,
    Task,
    Checkpoint,
    Decision,
    Blocker,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Supports,
    Contradicts,
    Supersedes,
    RequiredInput,
    ProducedOutput,
    Related,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Related {
    pub id: RecordId,
    pub source_item_id: RecordId,
    pub source_revision_id: RecordId,
    pub target_type: TargetType,
    pub target_id: RecordId,
    pub kind: Kind,
}

impl Fact for Related {
    const KIND: &'static str = "relation.added";
}

#[derive(Serialize, Deserialize)]
struct Removed {
    relation: RecordId,
}

impl Fact for Removed {
    const KIND: &'static str = "relation.removed";
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Relation {
    #[serde(flatten)]
    pub link: Related,
    project_id: SpaceId,
    created_by: String,
    created_at: Timestamp,
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let origin = &applied.origin;
    for related in applied.entry.facts::<Related>() {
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
    let added = entry.facts().map(|Related { source_item_id: item, target_id: target, .. }| {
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

fn show(view: View<'_>, id: RecordId) -> Result<Relation> {
    let (origin, link) = view.require(RELATIONS, id)?;
    Ok(Relation {
        link,
        project_id: view.space(),
        created_by: origin.agent,
        created_at: origin.time,
    })
}

fn show_id(context: &Context<'_>, id: RecordId) -> Result<Relation> {
    show(context.view, id)
}

fn standing(view: View<'_>, ids: Vec<RecordId>) -> Result<Vec<Relation>> {
    let mut relations = Vec::new();
    for id in ids {
        if view.get(REMOVED, id)?.is_none() {
            relations.push(show(view, id)?);
        }
    }
    Ok(relations)
}

/// From any of its revisions.
pub(crate) fn from_item(context: &Context<'_>, item: RecordId) -> Result<Vec<Relation>> {
    standing(context.view, context.view.scan(FROM, item).all()?)
}

pub(crate) fn to(view: View<'_>, target: RecordId) -> Result<Vec<Relation>> {
    standing(view, view.scan(TO, target).all()?)
}

pub(crate) fn all(view: View<'_>) -> Result<Vec<Relation>> {
    standing(view, view.scan(FROM, ()).all()?)
}

/// Relate a revision of a library document to another record. A required_input of a task reaches
/// its brief, and stops a claim while the document is archived.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AddContentRelation {
    source_revision_id: Id,
    target_type: TargetType,
    /// For content, the item's id.
    target_id: Id,
    kind: Kind,
}

fn add_content_relation(
    context: &Context<'_>,
    writing: &mut Writing,
    input: AddContentRelation,
) -> Result<RecordId> {
    let (view, target) = (context.view, &input.target_id);
    let source = revisions::find(view, &input.source_revision_id, "sourceRevisionId")?.revised;
    if records::Kind::Content.row(view, source.document)?.is_none() {
        return Err(OpError::new(
            "not_found",
            "sourceRevisionId is not of a library document",
            "`get_content` shows the ids.",
        ));
    }
    let target_id = match input.target_type {
        TargetType::Content => records::Kind::Content.find(view, target, "targetId")?.id,
        TargetType::Task => tasks::find(view, target, "targetId")?.id,
        TargetType::Checkpoint => checkpoints::find(view, target)?.saved.id,
        TargetType::Decision => governance::Kind::Decision.find(view, target, "targetId")?.id(),
        TargetType::Blocker => governance::Kind::Blocker.find(view, target, "targetId")?.id(),
    };
    let id = writing.new_id();
    writing.fact(&Related {
        id,
        source_item_id: source.document,
        source_revision_id: source.id,
        target_type: input.target_type,
        target_id,
        kind: input.kind,
    });
    Ok(id)
}

/// Take back a relation of a library document.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RemoveContentRelation {
    relation_id: Id,
}

fn remove_content_relation(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RemoveContentRelation,
) -> Result<RecordId> {
    let relation =
        input.relation_id.find(context.view, RELATIONS, "relationId", "get_content")?.1.id;
    if context.view.get(REMOVED, relation)?.is_none() {
        writing.fact(&Removed { relation });
    }
    Ok(relation)
}
