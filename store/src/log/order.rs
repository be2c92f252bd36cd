use serde::{Deserialize, Serialize};

use crate::{DeviceId, EntryId, Key, Timestamp};

/// An entry's rank in the total order: the latest wall time in its past, itself included; then
/// its depth; then its hash. That follows causality whatever the clocks say, and real time when
/// they are right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Order(pub(crate) Timestamp, pub(crate) u64, pub(crate) EntryId);

impl Order {
    /// One that comes before every entry's.
    pub fn first() -> Self {
        Self(Timestamp(0), 0, EntryId([0; 32]))
    }

    /// Where the entry would stand had it been written `span` sooner. It is only for comparing.
    pub fn earlier_by(self, span: std::time::Duration) -> Self {
        Self(self.0 - span, self.1, self.2)
    }

    pub fn entry(self) -> EntryId {
        self.2
    }
}

impl Key for Order {
    fn write(&self, key: &mut Vec<u8>) {
        (self.0, self.1, self.2).write(key);
    }
}

/// Who wrote an entry, and when.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub order: Order,
    /// By the author's clock.
    pub time: Timestamp,
    pub device: DeviceId,
    pub agent: String,
}
