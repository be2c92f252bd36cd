//! Typed tables over one redb file.
//!
//! A durable commit costs in proportion to the pages it touches, so it writes only the log and
//! the local tables, and a small one goes to a journal. Rows wait in memory, where reads see them,
//! and reach the file in bulk. After a crash, replaying the journal and the log makes them again.

mod checked;
mod database;
mod journal;
mod key;
mod mend;
mod overlay;
pub(crate) mod pages;
pub(crate) mod records;
mod table;
mod view;

pub(crate) use checked::{Findings, Harm};
pub(crate) use database::{BAD_HEADER, Database, NO_DATABASE, PageCheck};
pub(crate) use journal::Journal;
pub use key::Key;
use mend::mend;
pub(crate) use overlay::{Area, Rows, prefix_end};
pub(crate) use records::Seal;
pub use table::{Cache, Kept, Local, State, Table};
pub use view::{Row, Scan, View};
