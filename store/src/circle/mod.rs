//! Which devices belong together, and what each may do.
//!
//! Invariant: an entry is judged at the circle heads that it names, so its validity never
//! depends on the order of arrival, and a valid entry is never dropped.

mod access;
mod cuts;
mod facts;
mod rights;
mod roster;

pub use access::{Access, Role, Scope, WorkAccess};
pub(crate) use cuts::{Cut, cuts, mark_if_late, note_cuts};
pub(crate) use rights::remember_access;
pub use roster::Member;
pub(crate) use roster::project;
