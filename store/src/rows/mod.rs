//! Typed tables over one redb file.
//!
//! A durable commit costs in proportion to the pages it touches, so it writes only the log and
//! the local tables, and a small one goes to a journal. Rows wait in memory, where reads see them,
//! and reach the file in bulk. After a crash, replaying the journal and the log makes them again.

mod database;
mod journal;
mod key;
mod overlay;
mod table;
mod view;

pub(crate) use database::Database;
pub(crate) use journal::{Journal, Seal};
pub use key::Key;
pub(crate) use overlay::{Area, Rows};
pub use table::{Cache, Kept, Local, State, Table};
pub use view::{Row, Scan, View};
