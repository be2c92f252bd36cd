//! Reading a git checkout: its changes, its snapshot and its hash. Nothing here changes a work
//! tree, an index or a ref.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

mod aftermath;
mod capture;
mod commits;
mod dependencies;
mod error;
mod exposure;
mod fate;
mod filters;
mod git;
mod half_applied;
mod index;
mod inside;
pub mod lfs;
mod manifest;
mod names;
mod overlap;
mod patch;
mod refs;
mod repository;
mod respelling;
pub mod secrets;
mod staged;
mod stamp;
mod status;
mod stillness;
mod supplement;
mod tracked;
mod tree;
pub mod workplace;
mod written;

pub use aftermath::{Aftermath, UnrecordedWork};
pub use capture::capture;
pub use error::WorktreeError;
pub use exposure::Exposure;
pub use fate::{CloneRelation, Fate, Judge, LineWork, Staleness};
pub use filters::Filters;
pub use git::Git;
pub use half_applied::HalfApplied;
pub use index::{GitIndex, read_index};
pub use inside::inside;
pub use manifest::{
    BlobPart, ChangedFile, Commit, Content, FileChange, FileKind, FileVersion, KnownVersions,
    LeftOut, Manifest, OmissionReason, check_path, fingerprint, version_of,
};
pub use names::{Spellings, folded, folders, is_listed_as, joined, last_name};
pub use repository::Repository;
pub use secrets::detector_at;
pub use staged::StagedFile;
pub use stamp::{RepositoryStamp, is_repository, made_at};
pub use status::{GitObject, GitStatus, differences};
pub use supplement::supplement;
pub use tree::Tree;
pub use workplace::Workplace;
pub use written::WrittenFiles;

/// The folder in which `malote run` leaves its record when it cannot reach the node.
pub const OUTBOX: &str = ".malote-outbox";
