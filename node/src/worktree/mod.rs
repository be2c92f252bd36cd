//! Reading a git checkout. Nothing here changes a work tree, an index or a ref.

mod capture;
mod commits;
mod dependencies;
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
mod respelling;
mod staged;
mod stamp;
mod status;
mod stillness;
mod supplement;
mod tracked;
mod tree;
mod written;

pub(crate) use capture::capture;
pub(crate) use exposure::Exposure;
pub(crate) use fate::{Fate, Judge, Relation, Staleness, Work};
pub use filters::Filters;
pub use git::Git;
pub use half_applied::HalfApplied;
pub use index::{Index, IndexEntry, read_index};
pub(crate) use inside::inside;
pub use manifest::{
    ChangedFile, Commit, Content, FileKind, Known, LeftOut, LfsObject, Manifest, Part, Reason,
    Submodule, Version, check_path, fingerprint, version_of,
};
pub use names::{Spellings, folded, folders, is_listed_as, joined, last_name};
pub use staged::Staged;
pub(crate) use stamp::{Stamp, is_repository, made_at};
pub use status::{Change, Object, Status, differences};
pub(crate) use supplement::supplement;
pub use tree::Tree;
pub use written::Written;

pub use crate::secrets::Suspect;

/// The folder in which `malote run` leaves its record when it cannot reach the node.
pub const OUTBOX: &str = ".malote-outbox";
