//! One Automerge document for each project, which merges its mutable records field by field.
//!
//! Reads never open a document: each change's fields are copied to a state table as it applies.

mod change;
mod copy;
mod fields;
mod open;

pub use change::Quarantined;
pub(crate) use change::{Outcome, edits, forget};
pub(crate) use copy::ChangeCopier;
pub use fields::{Field, FieldValue, Record};
pub(crate) use open::Documents;
