//! Which files the next snapshot of a work tree is to take first, and to answer for. A reported
//! edit waits in a local row until a snapshot has looked at its file. From then on the manifests
//! know.

use std::path::{Path, PathBuf};

use malote_api::Result;
use malote_store::{Local, RecordId, SpaceId, Table, Timestamp, View};
use malote_worktree::WrittenFiles;

use super::snapshots::{self, Lineage};

/// In the device's space, by work tree and path.
pub const REPORTED: Table<(String, Timestamp), Local> = Table::new("snapshot.edits");

pub fn key(root: &Path) -> RecordId {
    RecordId::derived("work tree", &root.to_string_lossy())
}

/// Those that waited when a snapshot began.
pub struct Reported {
    pub root: PathBuf,
    pub files: WrittenFiles,
}

impl Reported {
    pub fn of(view: View<'_>, root: &Path) -> Result<Self> {
        let rows = view.of(SpaceId::DEVICE).scan(REPORTED, key(root)).all()?;
        Ok(Self { root: root.to_owned(), files: rows.into_iter().collect() })
    }

    pub fn latest(&self) -> Option<Timestamp> {
        self.files.values().copied().max()
    }

    /// With those that the snapshots before it knew of.
    pub fn with_earlier(&self, view: View<'_>) -> Result<WrittenFiles> {
        let mut written = WrittenFiles::new();
        for parent in Lineage::of(view, &self.root)?.parents {
            let Some(stored) = snapshots::get(view, parent)? else { continue };
            let Some(mut manifest) = stored.manifest()? else { continue };
            // What another work tree left behind is not this one's to answer for.
            let label = stored.view.read(stored.taken.label)?;
            if label.is_none_or(|label| Path::new(&label.worktree) != self.root) {
                for left in &manifest.left_out {
                    manifest.written.remove(&left.path);
                }
            }
            written.append(&mut manifest.written);
        }
        written.extend(self.files.clone());
        Ok(written)
    }
}
