//! Concurrent work that could not be merged. Every device settles it the same way, and lists
//! what did not stand until someone resolves it.

use malote_api::conflicts::ConflictKind;
use malote_base::say;
use malote_store::{
    Applied, Entry, Fact, FieldValue, Key, Order, Projection, Prose, RecordId, Result, Table,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Context, board};

/// By entity, kind and slot.
pub const OPEN: Table<ConflictRow> = Table::new("conflicts");
/// By id: where in `OPEN` each one is.
const PLACES: Table<Vec<u8>> = Table::new("conflict.places");
/// By id.
pub const RESOLVED: Table<()> = Table::new("conflict.resolved");

#[derive(Serialize, Deserialize)]
pub enum Shown {
    Word(String),
    Text(Prose<Value>),
    Field(FieldValue),
    Dependency { task: RecordId, on: Vec<RecordId> },
}

/// One side of a conflict.
#[derive(Serialize, Deserialize)]
pub struct RivalVersion {
    pub entry: Order,
    pub value: Shown,
    /// Whether it is the one in effect.
    pub stands: bool,
}

#[derive(Serialize, Deserialize)]
pub struct ConflictRow {
    pub id: RecordId,
    pub kind: ConflictKind,
    pub entity: RecordId,
    /// The kind of record, and the field's name.
    pub field: Option<(String, String)>,
    pub versions: Vec<RivalVersion>,
}

/// It names a conflict by its parts and not by their hash, so that it holds in a project's copy.
#[derive(Serialize, Deserialize)]
pub struct ConflictResolved {
    entity: RecordId,
    kind: ConflictKind,
    field: Option<(String, String)>,
    entries: Vec<Order>,
}

impl ConflictResolved {
    fn conflict(&self) -> RecordId {
        RecordId::derived("conflict", self)
    }
}

impl ConflictRow {
    pub fn new(
        entity: RecordId,
        kind: ConflictKind,
        field: Option<(String, String)>,
        versions: Vec<RivalVersion>,
    ) -> Self {
        let row = Self { id: entity, kind, entity, field, versions };
        Self { id: row.resolved().conflict(), ..row }
    }

    pub fn resolved(&self) -> ConflictResolved {
        let entries = self.versions.iter().map(|version| version.entry).collect();
        ConflictResolved {
            entity: self.entity,
            kind: self.kind,
            field: self.field.clone(),
            entries,
        }
    }
}

impl Fact for ConflictResolved {
    const KIND: &'static str = "conflict.resolved";
}

/// Sets the conflict in one slot of an entity; with no versions, there is none.
pub(crate) fn set(
    state: &mut Projection<'_>,
    entity: RecordId,
    slot: impl Key,
    kind: ConflictKind,
    field: Option<(String, String)>,
    versions: Vec<RivalVersion>,
) -> Result<()> {
    let place = (entity, kind as u8, slot).to_bytes();
    if let Some(old) = state.view().get(OPEN, place.as_slice())? {
        state.remove(OPEN, place.as_slice());
        state.remove(PLACES, old.id);
    }
    if versions.is_empty() {
        return Ok(());
    }
    let row = ConflictRow::new(entity, kind, field, versions);
    if state.view().get(RESOLVED, row.id)?.is_none() {
        state.put(OPEN, place.as_slice(), &row);
        state.put(PLACES, row.id, &place);
    }
    Ok(())
}

pub(crate) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> Result<()> {
    for field in applied.fields.iter().filter(|field| field.name != board::POSITION) {
        let record = state.view().record(field.record)?;
        let values = record.values(&field.name);
        let rivals = (1..).zip(values).filter(|_| record.is_disputed(&field.name));
        let versions = rivals.map(|(nth, value)| RivalVersion {
            entry: value.0,
            value: Shown::Field(value.clone()),
            stands: nth == values.len(),
        });
        set(
            state,
            field.record,
            &field.name,
            ConflictKind::Field,
            Some((field.kind.clone(), field.name.clone())),
            versions.collect(),
        )?;
    }
    for conflict in applied.entry.facts().map(|resolved: ConflictResolved| resolved.conflict()) {
        state.put(RESOLVED, conflict, &());
        if let Some(place) = state.view().get(PLACES, conflict)? {
            state.remove(OPEN, place.as_slice());
            state.remove(PLACES, conflict);
        }
    }
    Ok(())
}

pub fn describe(context: &Context<'_>, entry: &Entry) -> malote_api::Result<Option<String>> {
    Ok(entry.facts().next().as_ref().map(ConflictResolved::conflict).map(|conflict| {
        say!(
            context.language,
            "resolved conflict {conflict:.8}",
            "resolveu o conflito {conflict:.8}"
        )
    }))
}
