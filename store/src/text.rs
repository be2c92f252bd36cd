//! What users type travels beside an entry, which names it by a salted hash. A text can thus
//! be erased without breaking a signature, and the hash that stays gives nothing away.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{TextId, decode};

const SALT_BYTES: usize = 16;

/// A salt followed by a CBOR value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Text(#[serde(with = "serde_bytes")] pub(crate) Vec<u8>);

impl Text {
    pub(crate) fn new<T: Serialize>(salt: [u8; SALT_BYTES], value: &T) -> Self {
        Self([&salt[..], &crate::encode(value)].concat())
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn id(&self) -> TextId {
        TextId(blake3::derive_key("malote text", &self.0))
    }

    /// Its salt, and its CBOR.
    pub(crate) fn parts(&self) -> Option<(&[u8], &[u8])> {
        self.0.split_at_checked(SALT_BYTES)
    }

    pub fn value<T: DeserializeOwned>(&self) -> Option<T> {
        decode(self.0.get(SALT_BYTES..)?).ok()
    }
}

/// Names a text that holds a `T`. Made by `Draft::text`, read by `View::read`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Prose<T> {
    pub(crate) id: TextId,
    #[serde(skip)]
    holds: PhantomData<fn() -> T>,
}

impl<T> Prose<T> {
    pub(crate) fn new(id: TextId) -> Self {
        Self { id, holds: PhantomData }
    }

    /// The same text, to be read as another type with the same encoding.
    pub fn cast<U>(self) -> Prose<U> {
        Prose::new(self.id)
    }
}

impl<T> Clone for Prose<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Prose<T> {}

impl<T> PartialEq for Prose<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}
