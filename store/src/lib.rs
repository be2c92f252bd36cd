//! Malote's signed log, and all that is derived from it.
//!
//! A [`Store`] holds *spaces*: hash-linked graphs of signed [`Entry`] values. It checks who
//! may write, keeps each project's Automerge document, and hands every entry to a
//! [`Projector`], which keeps the [`Table`]s that reads use. It knows nothing of networks or
//! of what an entry means.
//!
//! - `log/` has the entries and their order, `circle/` who may write them, and `document/`
//!   Automerge.
//! - `text` and `blobs` hold what travels beside an entry, and `erasure` takes that away.
//! - `work` says which devices may have the texts and blobs of trails and snapshots.
//! - `derive` turns an entry into rows, which `rows/` keeps in redb and its journal.
//! - [`Folder`] and [`Storage`] say where the bytes live.
//! - `verify`, `restore`, `inheritance` and `copy` serve checks, backups and archives.
//! - `repair/` makes a new store of what is sound in a damaged one, and in its `spare`.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

mod changes;
mod circle;
mod copy;
mod derive;
mod document;
mod draft;
mod erasure;
mod error;
mod folder;
mod identity;
mod inheritance;
mod log;
mod projector;
mod repair;
mod restore;
mod rows;
mod spare;
mod storage;
mod store;
#[cfg(test)]
mod tests;
mod text;
mod verify;
mod work;

pub use changes::Change;
pub use circle::{Access, Member, Role, Scope, WorkAccess};
pub use copy::{Copied, Copier, Copy, Original};
pub use document::{Field, FieldValue, Quarantined, Record};
pub use draft::Draft;
pub use erasure::{Erasure, Withdrawal};
pub use error::{Error, Refusal, Result};
pub use folder::Folder;
pub use identity::{DeviceKey, RecoveryCode, RecoveryKey};
pub use log::{Clock, Entry, Fact, Order, Origin, Parcel, Place, Receipt, Space, Verified};
pub use malote_base::{
    BadId, BlobId, Blobs, DeviceId, EntryId, MAX_BLOB_BYTES, Partial, RecordId, SpaceId, TextId,
    Timestamp, decode, encode,
};
pub use projector::{Applied, Projection, Projector};
pub use repair::{Repair, Salvage};
pub use rows::{Cache, Kept, Key, Local, Row, Scan, State, Table, View};
pub use storage::{FileStorage, Storage};
pub use store::{Authorship, Store};
pub use text::{Prose, Text};
pub use verify::{SpaceReport, Verification};
pub use work::Share;
