//! Ids: bytes in CBOR and in keys, text in JSON.

use std::{fmt, str::FromStr};

use data_encoding::HEXLOWER_PERMISSIVE as HEX;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use uuid::Uuid;

use crate::codec::text_schema;

#[derive(Debug, thiserror::Error)]
#[error("not an id")]
pub struct BadId;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $length:literal, $show:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub [u8; $length]);

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.pad($show(&self.0, &mut [0; 64]))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(out, "{self:.8}")
            }
        }

        impl FromStr for $name {
            type Err = BadId;
            fn from_str(text: &str) -> Result<Self, BadId> {
                let bytes = HEX.decode(text.replace('-', "").as_bytes()).map_err(|_| BadId)?;
                bytes.try_into().map(Self).map_err(|_| BadId)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                if out.is_human_readable() {
                    out.collect_str(self)
                } else {
                    out.serialize_bytes(&self.0)
                }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                if input.is_human_readable() {
                    String::deserialize(input)?.parse().map_err(D::Error::custom)
                } else {
                    serde_bytes::deserialize(input).map(Self)
                }
            }
        }

        text_schema!($name);
    };
}

fn hex<'a>(bytes: &[u8; 32], room: &'a mut [u8; 64]) -> &'a str {
    HEX.encode_mut_str(bytes, room)
}

fn uuid<'a>(bytes: &[u8; 16], room: &'a mut [u8; 64]) -> &'a str {
    Uuid::from_bytes(*bytes).hyphenated().encode_lower(room)
}

id!(/** A device's public signing key, which is also its network identity. */ DeviceId, 32, hex);
id!(/** The BLAKE3 hash of an entry's signed bytes. */ EntryId, 32, hex);
id!(/** The BLAKE3 hash of a text and its salt. */ TextId, 32, hex);
id!(/** The BLAKE3 hash of a file. */ BlobId, 32, hex);
id!(/** A project, or the circle of devices. */ SpaceId, 16, uuid);
id!(/** A task, a checkpoint, a message: anything that a user can name. */ RecordId, 16, uuid);

impl SpaceId {
    /// Not a log: the home of tables that belong to this device as a whole.
    pub const DEVICE: Self = Self([0; 16]);
    /// The log of which devices belong together.
    pub const CIRCLE: Self = Self([0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1]);

    /// The log of what spans projects. A device that is limited to some does not get it.
    pub const COMMON: Self = Self([0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2]);

    /// The half of an id that a project shares with its copies. Ids that follow from the project
    /// are made from it, so that they hold in a copy.
    pub fn lineage(self) -> u64 {
        u128::from_be_bytes(self.0) as u64
    }

    pub fn copy_with(self, random: RecordId) -> Self {
        Self(std::array::from_fn(|at| if at < 8 { random.0[at] } else { self.0[at] }))
    }

    /// Ids that begin with 15 zero bytes are kept for spaces that are not projects.
    pub fn is_project(self) -> bool {
        self.0[..15] != [0; 15]
    }
}

impl RecordId {
    /// The id that every device gives to the same cause, so that twins collapse.
    pub fn derived(purpose: &str, cause: &impl Serialize) -> Self {
        let hash = blake3::Hasher::new_derive_key("malote record id")
            .update(&crate::encode(&(purpose, cause)))
            .finalize();
        let bytes = *hash.as_bytes().first_chunk().expect("a hash has 32 bytes");
        Self::from_random(bytes)
    }

    /// Always of version 4, which every UUID validator accepts.
    pub fn from_random(bytes: [u8; 16]) -> Self {
        Self(uuid::Builder::from_random_bytes(bytes).into_uuid().into_bytes())
    }
}

impl From<RecordId> for SpaceId {
    fn from(id: RecordId) -> Self {
        Self(id.0)
    }
}
