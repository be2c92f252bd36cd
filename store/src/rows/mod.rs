//! Typed tables over one redb file.
//!
//! A durable commit costs in proportion to the pages it touches, so it writes only the log and
//! the local tables. Derived rows wait in memory, where reads see them, and reach the file in
//! bulk. A crash loses them, and replaying the log makes them again.

mod database;
mod key;
mod overlay;
mod table;
mod view;

pub(crate) use database::Database;
pub use key::Key;
pub(crate) use overlay::{Area, Rows};
pub use table::{Cache, Kept, Local, State, Table};
pub use view::{Row, Scan, View};
