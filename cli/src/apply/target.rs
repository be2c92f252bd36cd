//! Which branch and commit a work tree goes to for a snapshot. No commit is ever dropped from a
//! branch, unless the snapshot grew from that very commit and has rewritten it.

use malote_api::{Code, OpError};
use malote_worktree::{Git, GitStatus, KnownVersions, Manifest, fingerprint};
use serde::{Deserialize, Serialize};

use crate::outcome::Result;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Position {
    /// None if detached.
    pub branch: Option<String>,
    /// None before the first commit.
    pub commit: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ApplyTarget {
    pub position: Position,
    /// Where its branch is now; none if it does not exist.
    pub tip: Option<String>,
}

fn diverged(what: &str) -> OpError {
    OpError::new(
        Code::BranchDiverged,
        format!("{what} has commits that the snapshot lacks, and the snapshot has others"),
        "Nothing was changed. Add --worktree DIR to get the work beside this one, and merge the \
         two.",
    )
}

/// `is_new` is for a work tree made for the snapshot, which takes another name where a branch is in
/// the way.
pub(super) fn choose(
    git: &Git,
    status: &GitStatus,
    manifest: &Manifest,
    known: &KnownVersions,
    is_new: bool,
) -> Result<ApplyTarget> {
    let at = |branch: Option<&str>, commit: Option<&String>, tip| ApplyTarget {
        position: Position { branch: branch.map(str::to_owned), commit: commit.cloned() },
        tip,
    };
    let stay = at(status.branch.as_deref(), status.head.as_ref(), status.head.clone());
    let Some(head) = &manifest.head else { return Ok(stay) };
    let leads_to =
        |older: &str, newer: &str| git.text(&["merge-base", "--is-ancestor", older, newer]).is_ok();

    if let (None, Some(detached)) = (&status.branch, &status.head) {
        let is_kept = leads_to(detached, head)
            || known.contains(&fingerprint("", detached))
            || !git.text(&["for-each-ref", "--count=1", "--contains", detached])?.is_empty();
        if !is_kept {
            return Err(diverged("the detached HEAD"));
        }
    }
    let Some(wanted) = &manifest.branch else {
        return Ok(if status.head.as_ref() == Some(head) {
            stay
        } else {
            at(None, Some(head), None)
        });
    };
    if wanted.starts_with('-')
        || wanted == "HEAD"
        || git.text(&["check-ref-format", &format!("refs/heads/{wanted}")]).is_err()
    {
        return Err(OpError::new(
            Code::SnapshotRefused,
            format!("the snapshot is refused: {wanted:?} is no branch name"),
            "Nothing was changed.",
        ));
    }

    let worktrees = git.text(&["worktree", "list", "--porcelain"])?;
    let is_elsewhere = |name: &str| {
        status.branch.as_deref() != Some(name)
            && worktrees.lines().any(|line| line.strip_prefix("branch refs/heads/") == Some(name))
    };
    if is_elsewhere(wanted) && status.branch.is_some() && status.head.as_ref() == Some(head) {
        return Ok(stay);
    }
    let others = (1..).map(|number| {
        if number == 1 { format!("{wanted}-resumed") } else { format!("{wanted}-resumed-{number}") }
    });
    for name in [wanted.clone()].into_iter().chain(others).filter(|name| !is_elsewhere(name)) {
        let Some(tip) = git.commit(&format!("refs/heads/{name}")) else {
            return Ok(at(Some(&name), Some(head), None));
        };
        let is_theirs = name == *wanted && !is_new;
        match () {
            () if leads_to(&tip, head) || known.contains(&fingerprint(wanted, &tip)) => {
                return Ok(at(Some(&name), Some(head), Some(tip)));
            }
            () if is_theirs && leads_to(head, &tip) => {
                return Ok(at(Some(&name), Some(&tip), Some(tip.clone())));
            }
            () if is_theirs => return Err(diverged(&format!("the branch {name} here"))),
            () => {}
        }
    }
    unreachable!("the names never run out")
}
