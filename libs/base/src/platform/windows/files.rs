pub use std::os::windows::fs::symlink_file as symlink;
use std::{
    ffi::OsString,
    fs::{DirBuilder, File, Metadata, OpenOptions},
    io,
    os::windows::fs::MetadataExt,
    path::Path,
};

use crate::platform::WithMode;

impl WithMode for OpenOptions {
    fn with_mode(&mut self, _: u32) -> &mut Self {
        self
    }
}

impl WithMode for DirBuilder {
    fn with_mode(&mut self, _: u32) -> &mut Self {
        self
    }
}

impl WithMode for tempfile::Builder<'_, '_> {
    fn with_mode(&mut self, _: u32) -> &mut Self {
        self
    }
}

/// No file is executable, as git also has it here.
pub fn mode(found: &Metadata) -> u32 {
    if found.permissions().readonly() { 0o444 } else { 0o644 }
}

pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    let mut permissions = file.metadata()?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    file.set_permissions(permissions)
}

pub fn give_to_owner_of(_: &File, _: &Metadata) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn identity(found: &Metadata) -> u64 {
    found.creation_time()
}

/// A path's canonical form already names its volume.
pub fn volume(_: &Metadata) -> u64 {
    0
}

/// A folder does not open as a file does, and NTFS journals its names.
pub fn sync_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn os_string(bytes: &[u8]) -> OsString {
    String::from_utf8_lossy(bytes).into_owned().into()
}
