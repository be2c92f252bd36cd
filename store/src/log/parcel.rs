//! An entry in transit, and the checks that need no log.

use serde::{Deserialize, Serialize};

use super::{Entry, Signed};
use crate::{EntryId, MAX_BLOB_BYTES, Refusal, TextId, text::Text};

/// For all the texts of one entry.
pub(crate) const MAX_TEXT_BYTES: usize = 12 << 20;

/// A signed entry with its texts, not yet trusted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parcel {
    pub(crate) entry: Signed,
    /// In the order in which the entry names them, with none for one that is erased or missing.
    pub(crate) texts: Vec<Option<Text>>,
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
        self.entry.bytes.len() + self.texts.iter().flatten().map(Text::size).sum::<usize>()
    }

    /// Slow and pure, so that it can run away from the writer.
    pub fn verify(self) -> Result<Verified, Refusal> {
        let entry = self.entry.parse()?;
        if !crate::identity::has_signed(entry.device, &self.entry.bytes, &self.entry.signature) {
            return Err(Refusal::BadSignature);
        }
        let size = self.size() - self.entry.bytes.len();
        if size > MAX_TEXT_BYTES {
            return Err(Refusal::TooLarge { size, limit: MAX_TEXT_BYTES });
        }
        if let Some(&(_, size, _)) = entry.blobs.iter().find(|blob| blob.1 > MAX_BLOB_BYTES) {
            return Err(Refusal::TooLarge { size: size as usize, limit: MAX_BLOB_BYTES as usize });
        }
        let is_named = |(text, named): (&Option<Text>, &(TextId, _))| {
            text.as_ref().is_none_or(|text| text.id() == named.0)
        };
        if self.texts.len() > entry.texts.len()
            || !self.texts.iter().zip(&entry.texts).all(is_named)
        {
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
