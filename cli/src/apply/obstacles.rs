//! The local files that stand where a folder must be, or inside a folder where a file must be.

use std::{collections::BTreeMap, path::Path};

use malote_api::{Code, OpError};
use malote_worktree::folders;

use super::{disk, plan::ApplyStep, slots::Slots};
use crate::outcome::Result;

/// A path that would lead through a link refuses the whole snapshot.
pub(super) fn find(root: &Path, steps: &[ApplyStep], slots: &mut Slots<'_>) -> Result<Vec<String>> {
    // By slot: whether it will hold a file.
    let mut stays: BTreeMap<&str, bool> = BTreeMap::new();
    for step in steps.iter().filter(|step| step.is_file() || step.rewrites || step.is_deletion) {
        *stays.entry(&step.slot).or_default() |= step.is_file();
    }
    let mut found = Vec::new();
    for step in steps.iter().filter(|step| step.is_file() || step.is_deletion) {
        let path = &step.slot;
        let is_written = step.is_file();
        for folder in folders(path) {
            let on_disk = root.join(folder).symlink_metadata().ok();
            let leads_through = match stays.get(folder) {
                Some(&is_there) => is_there && is_written,
                None => on_disk.as_ref().is_some_and(|found| found.is_symlink()),
            };
            if leads_through {
                let message = format!(
                    "the snapshot is refused: the path {:?} leads through the symlink or file \
                     {folder:?}",
                    step.path
                );
                return Err(OpError::new(Code::SnapshotRefused, message, "Nothing was changed."));
            }
            let is_repository = root.join(folder).join(".git").exists();
            match on_disk {
                Some(found) if found.is_dir() && !is_repository => continue,
                Some(_) if is_written && (!stays.contains_key(folder) || is_repository) => {
                    found.push(folder.to_owned())
                }
                _ => {}
            }
            // What lies below is new, but for the folders that other steps make into files.
            if folders(path).all(|deeper| stays.get(deeper) != Some(&true)) {
                break;
            }
        }
        for inside in if is_written { disk::files_under(root, path) } else { Vec::new() } {
            if stays.get(slots.of(&inside)?.as_str()) != Some(&false) {
                found.push(inside);
            }
        }
    }
    Ok(found)
}
