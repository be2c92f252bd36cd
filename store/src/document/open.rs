//! Loading, editing and saving documents.
//!
//! A document's root holds 256 maps, made by a first change that every device derives from the
//! project's id. A field lives in the map that its record's first byte picks: Automerge applies
//! a change in time proportional to the map it touches.

use std::collections::BTreeMap;

use automerge::{
    ActorId, Automerge, Change, ObjId, ObjType, ROOT, ReadDoc, transaction::Transactable,
};
use rand::{Rng, RngExt, SeedableRng, rngs::ChaCha20Rng};
use serde_bytes::ByteBuf;

use super::Field;
use crate::{Cache, Error, Result, SpaceId, Table, View, log::Logged, rows::Rows};

/// The document as last saved.
pub(super) const SAVED: Table<ByteBuf, Cache> = Table::new("document");
/// The log rows whose changes came after that, by the order of their applying.
pub(super) const UNSAVED: Table<u64, Cache> = Table::new("document.tail");

/// Fewer changes than this replay faster than they are worth saving.
const WORTH_SAVING: usize = 256;
const MOST_OPEN: usize = 8;

pub(super) struct Document {
    pub automerge: Automerge,
    buckets: Vec<ObjId>,
    pub unsaved: usize,
    last_use: u64,
}

/// The documents in memory, opened on first use.
pub(crate) struct Documents {
    open: BTreeMap<SpaceId, Document>,
    /// New for each process: Automerge breaks if two histories share an actor.
    actor: ActorId,
    uses: u64,
    rng: ChaCha20Rng,
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Damaged(format!("a project's document: {cause}"))
}

/// The actor of the first change. It is a byte shorter than any that a device picks.
pub(super) fn first_actor(space: SpaceId) -> ActorId {
    ActorId::from(&space.0[..])
}

pub(super) fn first_change(space: SpaceId) -> Result<Automerge> {
    let mut automerge = Automerge::new().with_actor(first_actor(space));
    let mut transaction = automerge.transaction();
    for bucket in 0..=u8::MAX {
        transaction.put_object(ROOT, format!("{bucket:02x}"), ObjType::Map).map_err(damaged)?;
    }
    transaction.commit();
    Ok(automerge)
}

impl Document {
    fn load(view: View<'_>, actor: ActorId) -> Result<Self> {
        let mut automerge = match view.get(SAVED, ())? {
            Some(saved) => Automerge::load(&saved).map_err(damaged)?,
            None => first_change(view.space)?,
        };
        let mut changes = Vec::new();
        for sequence in view.scan(UNSAVED, ()).values()? {
            let bytes = Logged::load(view.rows, sequence?)?.parse()?.change.unwrap_or_default();
            changes.push(Change::from_bytes(bytes.into_vec()).map_err(damaged)?);
        }
        let unsaved = changes.len();
        automerge.apply_changes(changes).map_err(damaged)?;
        automerge.set_actor(actor);
        let bucket = |byte: u8| {
            let found = automerge.get(ROOT, format!("{byte:02x}")).map_err(damaged)?;
            found.map(|(_, id)| id).ok_or_else(|| damaged("a map of the first change is missing"))
        };
        let buckets = (0..=u8::MAX).map(bucket).collect::<Result<_>>()?;
        Ok(Self { automerge, buckets, unsaved, last_use: 0 })
    }

    pub fn bucket(&self, field: &Field) -> &ObjId {
        &self.buckets[usize::from(field.record.0[0])]
    }

    fn save(&mut self, rows: &mut Rows, space: SpaceId) -> Result<()> {
        if self.unsaved >= WORTH_SAVING {
            rows.put(space, SAVED, (), &self.automerge.save().into());
            rows.clear(space, UNSAVED)?;
            self.unsaved = 0;
        }
        Ok(())
    }
}

impl Documents {
    pub fn new(rng: &mut impl Rng) -> Self {
        let mut rng = ChaCha20Rng::from_rng(rng);
        Self { open: BTreeMap::new(), actor: new_actor(&mut rng), uses: 0, rng }
    }

    pub(super) fn get(&mut self, rows: &mut Rows, space: SpaceId) -> Result<&mut Document> {
        if !self.open.contains_key(&space) {
            let oldest =
                self.open.iter().min_by_key(|(_, document)| document.last_use).map(|(&id, _)| id);
            if let Some(oldest) = oldest.filter(|_| self.open.len() >= MOST_OPEN) {
                self.open.remove(&oldest).expect("it was just found").save(rows, oldest)?;
            }
            self.open.insert(space, Document::load(rows.view(space), self.actor.clone())?);
        }
        self.uses += 1;
        let document = self.open.get_mut(&space).expect("it was just opened");
        document.last_use = self.uses;
        Ok(document)
    }

    /// Makes the change that sets these fields; none if they already hold these values.
    pub fn edit(
        &mut self,
        rows: &mut Rows,
        space: SpaceId,
        edits: Vec<(Field, Vec<u8>)>,
    ) -> Result<Option<ByteBuf>> {
        if edits.is_empty() {
            return Ok(None);
        }
        let document = self.get(rows, space)?;
        let buckets: Vec<_> =
            edits.iter().map(|(field, _)| document.bucket(field).clone()).collect();
        let mut transaction = document.automerge.transaction();
        for (bucket, (field, value)) in buckets.iter().zip(edits) {
            transaction.put(bucket, field.key(), value).map_err(damaged)?;
        }
        let change =
            transaction.commit().0.and_then(|hash| document.automerge.get_change_by_hash(&hash));
        Ok(change.map(|change| change.raw_bytes().to_vec().into()))
    }

    /// Saves the documents that have changed much, and frees the memory of all.
    pub fn close(&mut self, rows: &mut Rows) -> Result<()> {
        std::mem::take(&mut self.open)
            .into_iter()
            .try_for_each(|(space, mut document)| document.save(rows, space))
    }

    /// Drops what memory holds, after a change that was made or applied did not stand.
    pub fn discard(&mut self) {
        self.open.clear();
        self.actor = new_actor(&mut self.rng);
    }

    pub fn any_open(&self) -> bool {
        !self.open.is_empty()
    }
}

fn new_actor(rng: &mut ChaCha20Rng) -> ActorId {
    ActorId::from(&rng.random::<[u8; 17]>()[..])
}

impl View<'_> {
    /// The space's document, as Automerge saves it.
    pub fn saved_document(self) -> Result<Vec<u8>> {
        Ok(Document::load(self, first_actor(self.space))?.automerge.save())
    }
}
