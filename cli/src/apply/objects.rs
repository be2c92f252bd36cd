//! Getting the commit that a snapshot lies on. What a peer sent stays outside the repository
//! until the whole snapshot has passed its checks.

use std::path::Path;

use malote_api::{Code, OpError};
use malote_base::Language;
use malote_worktree::{Git, Manifest};
use tempfile::TempDir;

use super::fetch;
use crate::outcome::Result;

/// It also refuses a tree with `.git` or `..` in it.
const IMPORT: [&str; 3] = ["index-pack", "--stdin", "--fsck-objects"];

pub(super) struct Objects {
    /// Sees the repository's objects and the snapshot's.
    git: Git,
    quarantined: Option<(Vec<u8>, TempDir)>,
    pub has_fetched: bool,
}

impl Objects {
    pub fn held(git: &Git) -> Self {
        Self { git: git.clone(), quarantined: None, has_fetched: false }
    }

    pub fn gather(git: &Git, manifest: &Manifest, blobs: &Path, may_prompt: bool) -> Result<Self> {
        let Some(head) = &manifest.head else { return Ok(Self::held(git)) };
        let pack = manifest.pack.map(|pack| pack.read(blobs)).transpose()?;
        let branch = manifest.branch.as_deref();
        let find = || Self::with(git, head, pack.as_ref());
        let find_whole = || find().ok().filter(|it| !fetch::is_cut_off_from(&it.git, branch, head));
        if let Some(objects) = find_whole() {
            return Ok(objects);
        }
        let asking =
            if may_prompt { git.clone() } else { git.clone().with("GIT_TERMINAL_PROMPT", "0") };
        let fetched = fetch::until(&asking, branch, || find_whole().is_some());
        let objects = find().map_err(|error| {
            let cause = match (manifest.commits_left_out, fetched) {
                (_, Err(failed)) => failed.message,
                (Some(reason), _) => {
                    format!("its commits were left out ({})", reason.words(Language::English))
                }
                (None, _) => error.message,
            };
            OpError::new(
                Code::CommitMissing,
                format!("the snapshot's commit {head:.12} cannot be had: {cause}"),
                "Nothing was changed. Push that branch from the other clone, or fetch it from \
                 there, and try again.",
            )
        })?;
        Ok(Self { has_fetched: true, ..objects })
    }

    fn with(git: &Git, head: &str, pack: Option<&Vec<u8>>) -> Result<Self> {
        let mut objects = Self::held(git);
        if let Some(pack) = pack.filter(|_| git.commit(head).is_none()) {
            let (quarantine, folder) = git.with_scratch_objects()?;
            objects.git = quarantine;
            objects.git.feed(&IMPORT, pack)?;
            // Fails if an object is missing, but for those that a partial clone can fetch.
            let walk = ["rev-list", "--objects", "--quiet", "--missing=allow-promisor"];
            objects.git.text(&[&walk[..], &[head, "--not", "--all", "--"]].concat())?;
            objects.quarantined = Some((pack.clone(), folder));
        }
        match objects.git.commit(head) {
            Some(found) if found == head => Ok(objects),
            _ => Err(OpError::invalid("it", "is not in this clone, nor on its remotes")),
        }
    }

    pub fn git(&self) -> &Git {
        &self.git
    }

    /// Puts the snapshot's objects in the repository.
    pub fn keep(&self, git: &Git) -> Result<()> {
        if let Some((pack, _)) = &self.quarantined {
            git.feed(&["unpack-objects", "-q"], pack)?;
        }
        Ok(())
    }
}
