//! A project's records, for an export.

pub mod markdown;
pub mod records;
