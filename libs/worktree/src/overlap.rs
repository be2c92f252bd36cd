//! How much of some work a branch has, whether it was merged, squashed, rebased or done again
//! there.

use std::{collections::BTreeMap, path::Path};

use crate::{
    error::Result,
    git::Git,
    manifest::ChangedFile,
    patch::LONGEST_COMPARED,
    refs::has_commit_to,
    status::{GitObject, differences},
};

/// A commit, and uncommitted files that lie on it.
pub(crate) struct CodeState<'a> {
    pub head: &'a str,
    pub files: Vec<&'a ChangedFile>,
    /// The folder that holds the files' bytes.
    pub blobs: &'a Path,
    /// When it was so, in seconds since 1970.
    pub time: u64,
}

/// Of the files that the work changes, counted from where it and the branch part.
#[derive(Default)]
pub(crate) struct Overlap {
    /// The branch lacks the change of some file, and could take it.
    pub lacks_some: bool,
    /// A later commit of the branch changes the same lines in another way.
    pub rewrites_some: bool,
}

enum CodeVersion<'a> {
    Committed(Option<GitObject>),
    Uncommitted(&'a ChangedFile),
}

impl Overlap {
    pub fn has_all(&self) -> bool {
        !self.lacks_some && !self.rewrites_some
    }
}

/// The bytes of each object; none for a file that is not there.
fn bytes_of<const N: usize>(
    git: &Git,
    objects: [Option<&GitObject>; N],
) -> Result<[Option<Vec<u8>>; N]> {
    let ids: Vec<_> = objects.iter().flatten().map(|object| object.id.as_str()).collect();
    let mut found = git.blobs(&ids)?.into_iter();
    // The id stands for what the clone lacks, such as a submodule's commit.
    let mut next = |object: &GitObject| found.next().flatten().unwrap_or(object.id.clone().into());
    Ok(objects.map(|object| object.map(&mut next)))
}

/// Whether `theirs` has the change from `base` to `ours`; none if the two changes conflict.
fn has_change([base, ours, theirs]: [Option<Vec<u8>>; 3]) -> Option<bool> {
    if ours == theirs {
        return Some(true);
    }
    let [base, ours, theirs] =
        [base, ours, theirs].map(|bytes| bytes.filter(|it| it.len() <= LONGEST_COMPARED));
    let theirs = theirs?;
    Some(diffy::merge_bytes(&base?, &ours?, &theirs).ok()? == theirs)
}

impl CodeState<'_> {
    pub fn overlap(&self, git: &Git, tip: &str) -> Result<Overlap> {
        // A shallow clone may not reach back to where they part.
        let Ok(base) = git.text(&["merge-base", self.head, tip]) else {
            return Ok(Overlap { lacks_some: true, ..Overlap::default() });
        };
        let mut overlap = Overlap::default();
        let theirs = differences(git, Some(&base), Some(tip))?;
        let mut ours: BTreeMap<_, _> = differences(git, Some(&base), Some(self.head))?
            .into_iter()
            .map(|(path, [_, new])| (path, CodeVersion::Committed(new)))
            .collect();
        ours.extend(
            self.files.iter().map(|&file| (file.path.clone(), CodeVersion::Uncommitted(file))),
        );

        let mut conflicts = Vec::new();
        for (path, version) in &ours {
            let Some([old, new]) = theirs.get(path) else {
                overlap.lacks_some = true;
                continue;
            };
            let versions = match version {
                CodeVersion::Committed(object) if object == new => continue,
                CodeVersion::Committed(object) => {
                    bytes_of(git, [old, object, new].map(Option::as_ref))?
                }
                CodeVersion::Uncommitted(file) => {
                    let [old, new] = bytes_of(git, [old, new].map(Option::as_ref))?;
                    [old, file.content.map(|it| it.part.read(self.blobs)).transpose()?, new]
                }
            };
            match has_change(versions) {
                Some(is_there) => overlap.lacks_some |= !is_there,
                None => conflicts.push(path),
            }
        }
        if !conflicts.is_empty() {
            // Work that conflicts with older commits is only behind them.
            overlap.rewrites_some =
                has_commit_to(git, &[&format!("{base}..{tip}")], conflicts, self.time)?;
            overlap.lacks_some |= !overlap.rewrites_some;
        }
        Ok(overlap)
    }
}
