//! What another clone needs besides the changed files and the commits.

use std::{collections::BTreeSet, path::Path};

use malote_base::Blobs;
use malote_secrets::Detector;

use crate::{
    error::{Result, WorktreeError},
    git::Git,
    half_applied::HalfApplied,
    lfs,
    manifest::{FileKind, LeftOut, Manifest, OmissionReason, Submodule},
    names::{folded, folders},
    status::{GitObject, differences},
};

/// `previous` spares reading the same LFS objects again. `scratch` is a name that no other copy
/// has.
pub fn supplement(
    mut manifest: Manifest,
    root: &Path,
    blobs: &Blobs,
    scratch: &str,
    previous: Option<&Manifest>,
    detector: &Detector,
) -> Result<Manifest> {
    // An apply may have begun while the files were read.
    HalfApplied::refuse(root)?;
    let git = Git::reading(root);
    let earlier = previous.iter().flat_map(|previous| &previous.lfs);
    let held = earlier.filter(|it| blobs.has(it.part.blob)).map(|it| (it.hash.as_str(), it.part));
    let store = |bytes: &[u8]| {
        let stored = blobs.add_bytes(scratch, bytes);
        stored.map_err(|source| WorktreeError::file("blobs", source))
    };
    let mut left_out = drop_misleading_links(&mut manifest);
    left_out.extend(note_submodules(&git, &mut manifest)?);
    left_out.extend(lfs::carry(&git, &mut manifest, &held.collect(), store, detector)?);
    manifest.left_out.splice(..0, left_out);
    Ok(manifest)
}

/// Beside `docs/new.md`, a link `Docs` would get the whole snapshot refused.
fn drop_misleading_links(manifest: &mut Manifest) -> Vec<LeftOut> {
    let present = manifest.files.iter().filter(|file| file.content.is_some());
    let parents: BTreeSet<_> = present.flat_map(|file| folders(&file.path)).map(folded).collect();
    let links = manifest.files.extract_if(.., |file| {
        file.content.is_some_and(|content| content.kind == FileKind::Symlink)
            && parents.contains(&folded(&file.path))
    });
    links.map(|link| LeftOut { path: link.path, reason: OmissionReason::Collision }).collect()
}

/// Records each submodule that was moved on with no commit to say so. Returns those that hold
/// commits of their own, which git's status does not show once the bump is committed.
fn note_submodules(git: &Git, manifest: &mut Manifest) -> Result<Vec<LeftOut>> {
    let mut left_out = Vec::new();
    if !git.root().join(".gitmodules").exists() {
        return Ok(left_out);
    }
    for (path, [_, object]) in differences(git, None, manifest.head.as_deref())? {
        let Some(recorded) = object.filter(|it| it.mode == GitObject::SUBMODULE) else { continue };
        let folder = git.root().join(&path);
        if !folder.join(".git").exists() {
            continue;
        }
        let inside = Git::reading(&folder);
        let head_beyond = |others: &[&str]| {
            let arguments = [&["rev-list", "--max-count=1", "HEAD", "--not"], others].concat();
            inside.text(&arguments).ok().filter(|commit| !commit.is_empty())
        };
        if head_beyond(&["--remotes", "--tags", "--min-parents=1"]).is_some()
            && manifest.left_out.iter().all(|left| left.path != path)
        {
            left_out.push(LeftOut { path: path.clone(), reason: OmissionReason::NestedRepository });
        }
        // One that is only behind has not been moved.
        manifest
            .submodules
            .extend(head_beyond(&[&recorded.id]).map(|commit| Submodule { path, commit }));
    }
    Ok(left_out)
}
