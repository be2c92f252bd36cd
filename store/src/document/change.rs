//! Applying the change that an entry carries.
//!
//! Invariant: whether a change stands depends on the entries held, never on the order in which
//! they came. One that does not stand is quarantined; its entry and facts remain.

use std::{
    collections::BTreeSet,
    panic::{AssertUnwindSafe, catch_unwind},
};

use automerge::{
    Change, ReadDoc, ScalarValue, Value,
    legacy::{Key as MapKey, ObjectId, OpId, OpType},
};
use serde::{Deserialize, Serialize};

use super::{
    Documents, Field, FieldValue,
    fields::FIELDS,
    open::{SAVED, UNSAVED, damaged, first_actor},
};
use crate::{Cache, Order, Result, SpaceId, Table, View, rows::Rows};

/// By hash: the entry that carried each standing change.
const CARRIERS: Table<Order, Cache> = Table::new("changes");
/// By actor and sequence: the same.
const NUMBERED: Table<Order, Cache> = Table::new("changes.numbered");
/// By order.
const QUARANTINE: Table<Quarantined> = Table::new("quarantine");

/// An entry whose change to the document was set aside.
#[derive(Debug, Serialize, Deserialize)]
pub struct Quarantined {
    pub entry: Order,
    pub reason: String,
}

pub(crate) enum Outcome {
    /// The fields that it wrote; none if it was quarantined.
    Applied(Vec<Field>),
    /// It has the number of a change that stands, and comes before that one in total order.
    /// The space must be projected again, in order.
    Displaces,
}

impl View<'_> {
    pub fn quarantined(self) -> Result<Vec<Quarantined>> {
        self.scan(QUARANTINE, ()).all()
    }
}

/// Removes a space's document from the rows.
pub(crate) fn forget(rows: &mut Rows, space: SpaceId) -> Result<()> {
    rows.clear(space, SAVED)?;
    rows.clear(space, UNSAVED)?;
    rows.clear(space, CARRIERS)?;
    rows.clear(space, NUMBERED)
}

pub(super) fn bucket_of(space: SpaceId, field: &Field) -> ObjectId {
    ObjectId::Id(OpId(u64::from(field.record.0[0]) + 1, first_actor(space)))
}

/// Reads a change that only puts bytes in fields or deletes them, each in its own map.
fn parse(space: SpaceId, bytes: &[u8]) -> Option<(Change, BTreeSet<Field>)> {
    let change = Change::from_bytes(bytes.to_vec()).ok()?;
    let first = first_actor(space);
    let mut fields = BTreeSet::new();
    for op in change.decode().operations {
        let MapKey::Map(key) = &op.key else { return None };
        let field = Field::parse(key)?;
        let plain = matches!(op.action, OpType::Put(ScalarValue::Bytes(_)) | OpType::Delete);
        if !plain || op.insert || op.obj != bucket_of(space, &field) {
            return None;
        }
        fields.insert(field);
    }
    (*change.actor_id() != first && !change.deps().is_empty()).then_some((change, fields))
}

/// The values that a change gives to fields.
pub(crate) fn edits(change: &[u8]) -> Vec<(Field, Vec<u8>)> {
    let operations = Change::from_bytes(change.to_vec()).map(|change| change.decode().operations);
    let edit = |op: automerge::legacy::Op| match (op.key, op.action) {
        (MapKey::Map(key), OpType::Put(ScalarValue::Bytes(value))) => {
            Some((Field::parse(&key)?, value))
        }
        _ => None,
    };
    operations.into_iter().flatten().filter_map(edit).collect()
}

impl Documents {
    /// Applies the change of the entry at `order`, which is row `sequence` of the log.
    pub fn apply(
        &mut self,
        rows: &mut Rows,
        space: SpaceId,
        sequence: u64,
        order: Order,
        bytes: &[u8],
    ) -> Result<Outcome> {
        let quarantine = |rows: &mut Rows, reason: &str| {
            rows.put(
                space,
                QUARANTINE,
                order,
                &Quarantined { entry: order, reason: reason.to_owned() },
            );
            Ok(Outcome::Applied(Vec::new()))
        };
        // Automerge panics on some damaged changes.
        let Ok(Some((change, fields))) = catch_unwind(|| parse(space, bytes)) else {
            return quarantine(rows, "the change is damaged");
        };
        let hash = change.hash();
        let actor = change.actor_id().to_hex_string();
        let number = change.seq();
        if !self.follows_only_ancestors(rows, space, order, &change)? {
            return quarantine(rows, "the change builds on one that does not stand");
        }
        match rows.view(space).get(NUMBERED, (&actor, number))? {
            Some(standing) if order < standing => return Ok(Outcome::Displaces),
            Some(_) => {
                // A running node was cloned, and this may be the clone.
                self.discard();
                return quarantine(
                    rows,
                    "a copy of its device made another change with the same number",
                );
            }
            None => {}
        }

        let document = self.get(rows, space)?;
        // One that this device has just made is there already.
        let is_applied = document.automerge.get_heads() == [hash];
        let apply = AssertUnwindSafe(|| document.automerge.apply_changes([change]));
        if !is_applied && !matches!(catch_unwind(apply), Ok(Ok(()))) {
            self.discard();
            return quarantine(rows, "the change is damaged");
        }
        rows.put(space, CARRIERS, &hash.0[..], &order);
        rows.put(space, NUMBERED, (&actor, number), &order);
        rows.put(space, UNSAVED, document.unsaved as u64, &sequence);
        document.unsaved += 1;

        for field in &fields {
            let mut values = Vec::new();
            for (value, id) in
                document.automerge.get_all(document.bucket(field), field.key()).map_err(damaged)?
            {
                let hash = document
                    .automerge
                    .hash_for_opid(&id)
                    .ok_or_else(|| damaged("a value has no change"))?;
                if let Value::Scalar(scalar) = value
                    && let ScalarValue::Bytes(bytes) = scalar.into_owned()
                {
                    values
                        .push(FieldValue(rows.view(space).require(CARRIERS, &hash.0[..])?, bytes));
                }
            }
            values.sort_by_key(|value| value.0);
            rows.put(space, FIELDS, (field.record, &field.name), &(field.name.clone(), values));
        }
        Ok(Outcome::Applied(fields.into_iter().collect()))
    }

    /// Whether all that a change depends on, its actor's previous change included, stands and
    /// came in its entry's past.
    fn follows_only_ancestors(
        &mut self,
        rows: &mut Rows,
        space: SpaceId,
        order: Order,
        change: &Change,
    ) -> Result<bool> {
        let document = self.get(rows, space)?;
        let view = rows.view(space);
        for dependency in change.deps() {
            let stands = match view.get(CARRIERS, &dependency.0[..])? {
                Some(carrier) => view.saw(order, carrier)?,
                // Only the first change is in the document without an entry.
                None => document.automerge.get_change_by_hash(dependency).is_some(),
            };
            if !stands {
                return Ok(false);
            }
        }
        if change.seq() <= 1 {
            return Ok(change.seq() == 1);
        }
        let previous = view.get(NUMBERED, (change.actor_id().to_hex_string(), change.seq() - 1))?;
        previous.map_or(Ok(false), |previous| view.saw(order, previous))
    }
}
