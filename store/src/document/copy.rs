//! Turning one project's changes into those of its copy.

use std::collections::BTreeMap;

use automerge::{
    Change, ChangeHash, ScalarValue,
    legacy::{Key, OpType},
};

use super::{Field, change::bucket_of, open::first_change};
use crate::{RecordId, SpaceId};

/// By the hash of each change so far: that of its copy.
#[derive(Default)]
pub(crate) struct ChangeCopier(BTreeMap<ChangeHash, ChangeHash>);

impl ChangeCopier {
    /// None for a change that cannot have stood. `renamed` gives what a field's value becomes.
    pub fn copy(
        &mut self,
        bytes: &[u8],
        [from, to]: [SpaceId; 2],
        renamed: impl Fn(&[u8]) -> Vec<u8>,
    ) -> Option<Vec<u8>> {
        if self.0.is_empty() {
            let first = |space| first_change(space).ok()?.get_heads().pop();
            self.0.insert(first(from)?, first(to)?);
        }
        let original = Change::from_bytes(bytes.to_vec()).ok()?;
        let mut change = original.decode();
        for op in &mut change.operations {
            let Key::Map(key) = &op.key else { return None };
            let mut field = Field::parse(key).filter(|field| op.obj == bucket_of(from, field))?;
            if field.record.0 == from.0 {
                field.record = RecordId(to.0);
            }
            op.obj = bucket_of(to, &field);
            op.key = Key::Map(field.key().into());
            if let OpType::Put(ScalarValue::Bytes(value)) = &mut op.action {
                *value = renamed(value);
            }
        }
        change.deps =
            change.deps.iter().map(|hash| self.0.get(hash).copied()).collect::<Option<_>>()?;
        change.deps.sort();
        let copy = Change::from(change);
        self.0.insert(original.hash(), copy.hash());
        Some(copy.raw_bytes().to_vec())
    }
}
