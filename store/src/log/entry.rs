//! An entry, and the bytes that its signature covers.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_bytes::ByteBuf;

use crate::{
    BlobId, DeviceId, DeviceKey, EntryId, RecordId, Refusal, SpaceId, TextId, Timestamp, decode,
    encode,
};

/// The domain tag and the format version. They keep a signature from meaning anything else.
const PREAMBLE: &[u8] = b"malote entry\x01";
pub(crate) const MAX_ENTRY_BYTES: usize = 1 << 20;

/// One operation, as its author signed it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub space: SpaceId,
    /// The space's heads that the author held.
    pub(crate) parents: Vec<EntryId>,
    /// The circle's heads that the author held, where its right to write is judged.
    pub(crate) circle: Vec<EntryId>,
    pub time: Timestamp,
    pub(crate) depth: u64,
    pub device: DeviceId,
    pub agent: String,
    /// The operation's name, for people. Meaning lies in the facts.
    pub kind: String,
    pub(crate) facts: Vec<RawFact>,
    /// One Automerge change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) change: Option<ByteBuf>,
    /// Each with the record that it belongs to.
    pub(crate) texts: Vec<(TextId, RecordId)>,
    /// Each with its size and its record.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) blobs: Vec<(BlobId, u64, RecordId)>,
    /// The seconds after which each device drops its texts and blobs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) lifetime: Option<u32>,
}

/// Something that happened. It holds no text that a user typed, only `Prose` that names some.
pub trait Fact: Serialize + DeserializeOwned {
    const KIND: &'static str;
}

/// A kind and its CBOR, which a node that does not know the kind can still carry.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RawFact(pub String, pub ByteBuf);

impl RawFact {
    pub fn new<F: Fact>(fact: &F) -> Self {
        Self(F::KIND.to_owned(), encode(fact).into())
    }
}

impl Entry {
    /// The entry's facts of one kind. One that this version cannot read is passed over, as an
    /// unknown kind is.
    pub fn facts<F: Fact>(&self) -> impl Iterator<Item = F> {
        self.facts.iter().filter(|fact| fact.0 == F::KIND).filter_map(|fact| decode(&fact.1).ok())
    }

    pub(crate) fn fact_kinds(&self) -> impl Iterator<Item = &str> {
        self.facts.iter().map(|fact| fact.0.as_str())
    }

    pub(crate) fn sign(&self, key: &DeviceKey) -> Result<Signed, Refusal> {
        let bytes = [PREAMBLE, &encode(self)].concat();
        check_size(&bytes)?;
        Ok(Signed { signature: key.sign(&bytes), bytes })
    }
}

/// The bytes as the author made them. They are stored and relayed as they are, never encoded
/// again, so fields that this version does not know stay intact.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Signed {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub signature: [u8; 64],
}

impl Signed {
    pub fn id(&self) -> EntryId {
        EntryId(blake3::hash(&self.bytes).into())
    }

    /// Reads the entry without checking its signature.
    pub fn parse(&self) -> Result<Entry, Refusal> {
        check_size(&self.bytes)?;
        let body = self.bytes.strip_prefix(PREAMBLE);
        decode(body.ok_or_else(|| Refusal::Malformed("it is not an entry of format 1".into()))?)
            .map_err(Refusal::Malformed)
    }
}

fn check_size(bytes: &[u8]) -> Result<(), Refusal> {
    if bytes.len() > MAX_ENTRY_BYTES {
        return Err(Refusal::TooLarge { size: bytes.len(), limit: MAX_ENTRY_BYTES });
    }
    Ok(())
}
