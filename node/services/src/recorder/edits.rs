//! Noting the files that agents edit, until a snapshot has them.

use std::path::Path;

use malote_api::Result;
use malote_records::work::edits::{REPORTED, Reported, key};
use malote_store::SpaceId;
use malote_worktree::WrittenFiles;

use crate::Machine;

pub(super) fn report(machine: &mut Machine, root: &Path, paths: WrittenFiles) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    machine.write_local(|draft| {
        for (path, at) in paths {
            draft.put_local(SpaceId::DEVICE, REPORTED, (key(root), &path), &(path.clone(), at));
        }
    })
}

/// One that was edited again meanwhile waits for the next snapshot.
pub(super) fn forget_reported(machine: &mut Machine, reported: Reported) -> Result<()> {
    let mut now = Reported::of(machine.store.view(SpaceId::DEVICE), &reported.root)?.files;
    now.retain(|path, at| reported.files.get(path) == Some(at));
    if now.is_empty() {
        return Ok(());
    }
    machine.write_local(|draft| {
        for path in now.keys() {
            draft.remove_local(SpaceId::DEVICE, REPORTED, (key(&reported.root), path));
        }
    })
}
