//! What every other crate shares: ids, time, blobs, the two languages, quoting, and all that
//! differs between Unix and Windows. It knows nothing of projects or the log.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

mod blobs;
mod codec;
pub mod comparison;
mod dropped;
pub mod fit;
mod id;
pub mod language;
pub mod measured;
pub mod platform;
pub mod quoting;
mod time;
pub mod workers;

pub use blobs::{Blobs, DamagedBlob, MAX_BLOB_BYTES, Partial};
pub use codec::{decode, encode, is_default};
pub use dropped::{BestEffort, SendIfOpen, ignore_missing};
pub use id::{BadId, BlobId, DeviceId, EntryId, RecordId, SpaceId, TextId};
pub use language::Language;
pub use time::{Timestamp, ago, ago_in};
