//! The Git LFS objects that came with a snapshot's commits.

use std::{fs, io::Write, path::Path};

use data_encoding::HEXLOWER;
use malote_base::platform::WithMode;
use malote_worktree::{
    Git, Manifest, check_path,
    lfs::{LONGEST_POINTER, LfsFolder, pointed_at},
};
use sha2::{Digest, Sha256};

use super::disk;
use crate::outcome::Result;

/// Puts them where Git LFS looks, as a fetch would. Each goes under the hash of the bytes that
/// came.
pub(super) fn store(git: &Git, manifest: &Manifest, blobs: &Path) -> Result<()> {
    if manifest.lfs.is_empty() {
        return Ok(());
    }
    let storage = LfsFolder::of(git)?;
    for object in &manifest.lfs {
        let bytes = object.part.read(blobs)?;
        let file = storage.file(&HEXLOWER.encode(&Sha256::digest(&bytes)));
        let Some(folder) = file.parent().filter(|_| !file.exists()) else { continue };
        let write = || {
            fs::create_dir_all(folder)?;
            let mut aside = tempfile::Builder::new().with_mode(0o666).tempfile_in(folder)?;
            aside.write_all(&bytes)?;
            aside.as_file().sync_data()?;
            aside.persist(&file).map_err(|failed| failed.error)
        };
        write().map_err(|error| disk::failure(&file, &error))?;
    }
    Ok(())
}

/// Those of `paths` that hold a pointer in place of their content.
pub(super) fn pointers<'a>(root: &Path, paths: impl Iterator<Item = &'a String>) -> Vec<String> {
    let is_pointer = |path: &&String| {
        check_path(path).is_ok()
            && root.join(path).symlink_metadata().is_ok_and(|it| it.len() < LONGEST_POINTER)
            && disk::read(root, path)
                .is_ok_and(|file| file.is_some_and(|(_, bytes)| pointed_at(&bytes).is_some()))
    };
    let mut found: Vec<_> = paths.filter(is_pointer).cloned().collect();
    found.sort();
    found.dedup();
    found
}
