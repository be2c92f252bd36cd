//! Each kind of record, in a file or a folder: its facts, its fold, its reads and its writes.
//!
//! A function here gets a [`Context`], and a write also a [`Writing`]. It has no clock, thread or
//! running state of its own. `folds` lists the folds of all features, and `test_bench` runs a
//! feature in a test.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

pub mod attachments;
pub mod backlog;
pub mod board;
pub mod checkpoints;
pub mod conflicts;
pub mod context;
pub mod devices;
pub mod drafts;
pub mod erasure;
pub mod evidence;
pub mod fields;
pub mod folds;
pub mod governance;
pub mod imports;
pub mod items;
pub mod library;
pub mod mail;
pub mod memory;
pub mod projects;
pub mod resources;
pub mod retired;
pub mod revisions;
pub mod served;
pub mod sessions;
pub mod sorted_rows;
pub mod survey;
pub mod tasks;
#[cfg(test)]
mod test_bench;
pub mod work;
pub mod workflow;

pub use context::{Context, Writing};
