use rand::{Rng, RngExt, SeedableRng, rngs::ChaCha20Rng};
use serde::Serialize;

use crate::{
    BlobId, Fact, Field, FieldValue, Key, Local, Prose, RecordId, SpaceId, Table, encode,
    log::RawFact, text::Text,
};

/// All that one operation writes. The store takes it whole or not at all.
pub struct Draft {
    pub(crate) facts: Vec<RawFact>,
    pub(crate) edits: Vec<(Field, Vec<u8>)>,
    pub(crate) texts: Vec<(Text, RecordId)>,
    pub(crate) blobs: Vec<(BlobId, u64, RecordId)>,
    pub(crate) lifetime: Option<u32>,
    pub(crate) local_rows: Vec<(Vec<u8>, Option<Vec<u8>>)>,
    rng: ChaCha20Rng,
}

impl Draft {
    pub fn new(rng: &mut (impl Rng + ?Sized)) -> Self {
        let rng = ChaCha20Rng::from_rng(rng);
        Self {
            facts: Vec::new(),
            edits: Vec::new(),
            texts: Vec::new(),
            blobs: Vec::new(),
            lifetime: None,
            local_rows: Vec::new(),
            rng,
        }
    }

    /// Another, empty draft.
    pub fn fork(&mut self) -> Self {
        Self::new(&mut self.rng)
    }

    pub fn new_id(&mut self) -> RecordId {
        RecordId::from_random(self.rng.random())
    }

    pub fn fact<F: Fact>(&mut self, fact: &F) {
        self.facts.push(RawFact::new(fact));
    }

    /// Sends a value beside the entry, from where it is erased along with `record`.
    pub fn text<T: Serialize>(&mut self, record: RecordId, value: &T) -> Prose<T> {
        let text = Text::new(self.rng.random(), value);
        let prose = Prose::new(text.id());
        self.texts.push((text, record));
        prose
    }

    /// Sets a field of a record in the project's document.
    pub fn set(&mut self, field: Field, value: &impl Serialize) {
        self.edits.push((field, encode(value)));
    }

    /// Sets a field to one of the values that it holds, and so drops the others.
    pub fn keep(&mut self, field: Field, value: &FieldValue) {
        self.edits.push((field, value.1.clone()));
    }

    pub fn put_local<V: Serialize>(
        &mut self,
        space: SpaceId,
        table: Table<V, Local>,
        key: impl Key,
        value: &V,
    ) {
        self.local_rows.push((table.key(space, key), Some(encode(value))));
    }

    pub fn remove_local<V>(&mut self, space: SpaceId, table: Table<V, Local>, key: impl Key) {
        self.local_rows.push((table.key(space, key), None));
    }

    /// Whether the draft makes an entry, and not local rows alone.
    pub fn has_entry(&self) -> bool {
        !self.facts.is_empty() || !self.edits.is_empty()
    }
}
