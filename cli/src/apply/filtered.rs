//! A snapshot's files under this clone's git filters. An encrypted file is decrypted only where the
//! clone would encrypt it again, so no commit here can hold it in the clear.

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    path::Path,
};

use malote_worktree::{
    FileKind, Filters, Git, GitObject, LeftOut, Manifest, OmissionReason, folders,
};

use super::{LockedCheckout, disk, plan::LocalClone};
use crate::outcome::Result;

const ATTRIBUTES: &str = ".gitattributes";

#[derive(Default)]
pub(super) struct Filtered {
    /// By path: what to write for a file that travelled as git would commit it.
    pub smudged: BTreeMap<String, Vec<u8>>,
    /// Those for which this clone's filter fails, or is missing.
    pub left_out: Vec<LeftOut>,
}

/// Fills `folder` with the attribute files that bear on the snapshot's files, as they will be after
/// the apply.
fn write_coming_attributes(
    ground: &LocalClone<'_>,
    manifest: &Manifest,
    blobs: &Path,
    folder: &Path,
) -> Result<()> {
    let parents = manifest.files.iter().flat_map(|file| folders(&file.path));
    let mut paths: BTreeSet<_> = parents.map(|parent| format!("{parent}/{ATTRIBUTES}")).collect();
    paths.insert(ATTRIBUTES.to_owned());
    let files: BTreeMap<_, _> = manifest.files.iter().map(|file| (&file.path, file)).collect();
    let in_git = |object: &GitObject| ground.git.feed(&["cat-file", "blob", &object.id], b"");
    for path in paths {
        let skipped = ground.index.get(&path).filter(|entry| entry.is_skipped);
        let bytes = match (files.get(&path), ground.moving.get(&path), skipped) {
            (Some(file), ..) => file.content.map(|content| content.part.read(blobs)).transpose()?,
            (None, Some([_, new]), _) => new.as_ref().map(in_git).transpose()?,
            (None, None, Some(entry)) => Some(in_git(&entry.object)?),
            (None, None, None) => disk::read(ground.git.root(), &path)?.map(|(_, bytes)| bytes),
        };
        if let Some(bytes) = bytes {
            let file = folder.join(&path);
            let written = fs::create_dir_all(file.parent().unwrap_or(folder))
                .and_then(|()| fs::write(&file, bytes));
            written.map_err(|error| disk::failure(&file, &error))?;
        }
    }
    Ok(())
}

impl Filtered {
    pub fn of(
        checkout: &LockedCheckout,
        ground: &LocalClone<'_>,
        manifest: &Manifest,
        blobs: &Path,
    ) -> Result<Self> {
        let paths = || manifest.files.iter().map(|file| &file.path);
        let scratch =
            tempfile::tempdir().map_err(|error| disk::failure(&env::temp_dir(), &error))?;
        write_coming_attributes(ground, manifest, blobs, scratch.path())?;
        let ahead = Git::at(scratch.path())
            .with("GIT_DIR", &checkout.git_folder)
            .with("GIT_WORK_TREE", scratch.path())
            .with("GIT_INDEX_FILE", scratch.path().join(".git-index"));
        let coming = Filters::of(&ahead, paths())?;
        let present = Filters::of(ground.git, paths())?;

        let mut filtered = Self::default();
        for file in &manifest.files {
            let path = &file.path;
            let Some(content) = file.content.filter(|it| it.kind != FileKind::Symlink) else {
                continue;
            };
            let fits = if content.cleaned {
                // A filter's command may need the real work tree, as a script in it does.
                let filters =
                    if present.name(path) == coming.name(path) { &present } else { &coming };
                let smudged = filters.smudge(path, &content.part.read(blobs)?).ok();
                smudged.map(|bytes| filtered.smudged.insert(path.clone(), bytes)).is_some()
            } else {
                !coming.is_missing(path)
            };
            if !fits {
                filtered
                    .left_out
                    .push(LeftOut { path: path.clone(), reason: OmissionReason::Filtered });
            }
        }
        Ok(filtered)
    }

    /// The manifest without the files that cannot be laid here.
    pub fn narrow(&self, manifest: &Manifest) -> Manifest {
        let mut manifest = manifest.clone();
        let unfit: BTreeSet<_> = self.left_out.iter().map(|left| &left.path).collect();
        manifest.files.retain(|file| !unfit.contains(&file.path));
        manifest.left_out.splice(..0, self.left_out.iter().cloned());
        manifest
    }
}
