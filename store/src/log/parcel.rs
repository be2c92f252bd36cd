//! An entry in transit, and the checks that need no log.

use serde::{Deserialize, Serialize};

use super::{Entry, Signed};
use crate::{EntryId, Refusal, text::Text};

/// For all the texts of one entry.
pub(crate) const MAX_TEXT_BYTES: usize = 12 << 20;

/// A signed entry with its texts, not yet trusted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parcel {
    pub(crate) entry: Signed,
    pub(crate) texts: Vec<Text>,
    /// Milliseconds since the entry was written, by its carriers' own clocks. Leases expire by
    /// this, and so never by another device's idea of the time.
    pub(crate) age: u64,
}

/// A parcel whose signature and texts are right. Whether it fits the log is still open.
#[derive(Debug)]
pub struct Verified {
    pub(crate) id: EntryId,
    pub(crate) entry: Entry,
    pub(crate) parcel: Parcel,
}

impl Parcel {
    pub fn size(&self) -> usize {
        self.entry.bytes.len() + self.texts.iter().map(|text| text.0.len()).sum::<usize>()
    }

    /// Slow and pure, so that it can run away from the writer.
    pub fn verify(self) -> Result<Verified, Refusal> {
        let entry = self.entry.parse()?;
        if !entry.device.signed(&self.entry.bytes, &self.entry.signature) {
            return Err(Refusal::BadSignature);
        }
        let size = self.size() - self.entry.bytes.len();
        if size > MAX_TEXT_BYTES {
            return Err(Refusal::TooLarge { size, limit: MAX_TEXT_BYTES });
        }
        if self.texts.len() < entry.texts.len() {
            return Err(Refusal::MissingText);
        }
        if !self.texts.iter().map(Text::id).eq(entry.texts.iter().copied()) {
            return Err(Refusal::ForeignText);
        }
        Ok(Verified { id: self.entry.id(), entry, parcel: self })
    }
}

impl Verified {
    pub fn id(&self) -> EntryId {
        self.id
    }

    pub fn entry(&self) -> &Entry {
        &self.entry
    }
}
