//! Reports that are worked out from the records at each call.

pub mod changelog;
pub mod timeline;
