//! Permissions, links, and names as bytes.

pub use std::os::unix::fs::symlink;
use std::{
    ffi::OsString,
    fs::{DirBuilder, File, Metadata, OpenOptions, Permissions},
    io,
    os::unix::{
        ffi::OsStringExt,
        fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown},
    },
    path::Path,
};

use crate::platform::WithMode;

impl WithMode for OpenOptions {
    fn with_mode(&mut self, mode: u32) -> &mut Self {
        self.mode(mode)
    }
}

impl WithMode for DirBuilder {
    fn with_mode(&mut self, mode: u32) -> &mut Self {
        self.mode(mode)
    }
}

impl WithMode for tempfile::Builder<'_, '_> {
    fn with_mode(&mut self, mode: u32) -> &mut Self {
        self.permissions(Permissions::from_mode(mode))
    }
}

pub fn mode(found: &Metadata) -> u32 {
    found.mode() & 0o777
}

pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(mode))
}

pub fn give_to_owner_of(file: &File, other: &Metadata) -> io::Result<()> {
    fchown(file, Some(other.uid()), Some(other.gid()))
}

/// Tells a file from another that takes its name.
pub fn identity(found: &Metadata) -> u64 {
    found.ino()
}

/// Tells one mounted file system from another.
pub fn volume(found: &Metadata) -> u64 {
    found.dev()
}

/// Makes the names in a folder durable.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

/// The reverse of `OsStr::as_encoded_bytes`.
pub fn os_string(bytes: &[u8]) -> OsString {
    OsString::from_vec(bytes.to_vec())
}
