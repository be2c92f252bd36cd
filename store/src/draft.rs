use rand::{Rng, RngExt, SeedableRng, rngs::ChaCha20Rng};
use serde::Serialize;

use crate::{
    BlobId, Fact, Field, FieldValue, Key, Local, Prose, RecordId, SpaceId, Table, encode,
    log::{MAX_ENTRY_BYTES, MAX_TEXT_BYTES, RawFact},
    text::Text,
};

/// More than a fact's kind or a text's ids take in an entry.
const OVERHEAD: usize = 60;

/// All that one operation writes. The store takes it whole or not at all.
pub struct Draft {
    pub(crate) facts: Vec<RawFact>,
    pub(crate) edits: Vec<(Field, Vec<u8>)>,
    pub(crate) texts: Vec<(Text, RecordId)>,
    pub(crate) blobs: Vec<(BlobId, u64, RecordId)>,
    pub(crate) lifetime: Option<u32>,
    pub(crate) local_rows: Vec<(Vec<u8>, Option<Vec<u8>>)>,
    rng: ChaCha20Rng,
    is_repeatable: bool,
    /// Roughly, of the entry; and of its texts.
    bytes: [usize; 2],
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
            is_repeatable: false,
            bytes: [0; 2],
        }
    }

    /// Another, empty draft.
    pub fn fork(&mut self) -> Self {
        Self::new(&mut self.rng)
    }

    /// Gives its texts salts that follow from their content, so that two devices which write the
    /// same are in no conflict. The hash of such a text confirms a guess at it.
    pub fn repeatable(self) -> Self {
        Self { is_repeatable: true, ..self }
    }

    /// How much of an entry's limits it takes, in hundredths.
    pub fn fullness(&self) -> usize {
        (100 * self.bytes[0] / MAX_ENTRY_BYTES).max(100 * self.bytes[1] / MAX_TEXT_BYTES)
    }

    pub fn new_id(&mut self) -> RecordId {
        RecordId::from_random(self.rng.random())
    }

    pub fn fact<F: Fact>(&mut self, fact: &F) {
        let fact = RawFact::new(fact);
        self.bytes[0] += OVERHEAD + fact.1.len();
        self.facts.push(fact);
    }

    /// Sends a value beside the entry, from where it is erased along with `record`.
    pub fn text<T: Serialize>(&mut self, record: RecordId, value: &T) -> Prose<T> {
        let salt = match self.is_repeatable {
            true => RecordId::derived("salt", &(record, value)).0,
            false => self.rng.random(),
        };
        let text = Text::new(salt, value);
        self.bytes = [self.bytes[0] + OVERHEAD, self.bytes[1] + text.size()];
        let prose = Prose::new(text.id());
        self.texts.push((text, record));
        prose
    }

    /// Sets a field of a record in the project's document.
    pub fn set(&mut self, field: Field, value: &impl Serialize) {
        let value = encode(value);
        self.bytes[0] += 2 * OVERHEAD + value.len();
        self.edits.push((field, value));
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
