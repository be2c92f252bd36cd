//! What has become of the edits of a session that nobody recorded, so that no snapshot tells.

use std::{collections::BTreeSet, path::Path, time::Duration};

use malote_base::Timestamp;

use crate::{
    error::Result,
    git::Git,
    refs::{Refs, has_commit_to},
    status::GitStatus,
    workplace,
};

/// A first commit only shows that the folder came under git.
const NOT_FIRST: &str = "--min-parents=1";

pub struct UnrecordedWork {
    /// From the work tree's root.
    pub edited: BTreeSet<String>,
    pub began: Timestamp,
    pub stopped: Timestamp,
    /// When its client last wrote of it.
    pub written: Timestamp,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Aftermath {
    /// As far as git tells, the work tree has it.
    Here,
    /// The work tree has left that branch since, or the work was put there.
    OnBranch(String),
    Landed,
    /// It was discarded or stashed, or its branch was deleted.
    Gone,
}

fn seconds(time: Timestamp) -> u64 {
    time.0 / 1000
}

impl UnrecordedWork {
    pub fn aftermath(&self, root: &Path) -> Result<Aftermath> {
        let status = GitStatus::read(&Git::reading(root))?;
        let is_uncommitted = self.edited.iter().any(|path| status.changes.contains_key(path));
        let Some(head) = status.head.filter(|_| !is_uncommitted && !self.edited.is_empty()) else {
            return Ok(Aftermath::Here);
        };
        let refs = Refs::read(root)?;
        let branch = workplace::branch(root);
        let since_stop = seconds(self.stopped);
        let left = refs.first_left(since_stop).filter(|it| Some(it) != branch.as_ref());
        let on_left = left.map(|it| self.on_left_branch(&refs, &it, &head)).transpose()?.flatten();
        // What the branch that was left lacks may have been committed to another.
        let was_left_without = match on_left {
            Some(Aftermath::Gone) => true,
            Some(aftermath) => return Ok(aftermath),
            None => false,
        };
        let commits = [NOT_FIRST, head.as_str()];
        let is_committed = |since| has_commit_to(refs.git(), &commits, &self.edited, since);
        if branch.is_some_and(|name| refs.is_trunk(&name)) && is_committed(since_stop + 1)? {
            return Ok(Aftermath::Landed);
        }
        if is_committed(seconds(self.began))? {
            return Ok(Aftermath::Here);
        }
        let is_gone = was_left_without || self.was_put_back(refs.git())?;
        let rest = if is_gone { Aftermath::Gone } else { Aftermath::Here };
        Ok(self.parked(&refs, &head)?.unwrap_or(rest))
    }

    /// If it was committed to another branch, to be out of the way.
    fn parked(&self, refs: &Refs, head: &str) -> Result<Option<Aftermath>> {
        let began = seconds(self.began);
        let not_here = format!("^{head}");
        for branch in refs.branches.iter().filter(|it| !it.is_remote && it.time >= began) {
            if !refs.is_trunk(&branch.name)
                && has_commit_to(refs.git(), &[&branch.tip, &not_here], &self.edited, began)?
            {
                return Ok(Some(Aftermath::OnBranch(branch.name.clone())));
            }
        }
        Ok(None)
    }

    /// None if the work tree has all of that branch, and is on no trunk.
    fn on_left_branch(&self, refs: &Refs, name: &str, head: &str) -> Result<Option<Aftermath>> {
        let has_work =
            |tip: &str, since| has_commit_to(refs.git(), &[NOT_FIRST, tip], &self.edited, since);
        let is_in = |tip: &str, of: &str| {
            refs.git().text(&["merge-base", "--is-ancestor", tip, of]).is_ok()
        };
        let Some(left) = refs.following(name)? else {
            let has_landed = has_work(head, seconds(self.began))?;
            return Ok(Some(if has_landed { Aftermath::Landed } else { Aftermath::Gone }));
        };
        if !has_work(&left.tip, seconds(self.began))? {
            return Ok(Some(Aftermath::Gone));
        }
        if refs.trunks().any(|trunk| is_in(&left.tip, &trunk.tip)) {
            return Ok(Some(Aftermath::Landed));
        }
        Ok((!is_in(&left.tip, head)).then(|| Aftermath::OnBranch(left.name.clone())))
    }

    /// Whether one of its tracked files was written since, and is now as it was committed.
    fn was_put_back(&self, git: &Git) -> Result<bool> {
        let stop =
            std::time::UNIX_EPOCH + Duration::from_millis(self.written.0.max(self.stopped.0));
        let is_rewritten = |path: &str| {
            let modified = git.root().join(path).symlink_metadata().and_then(|it| it.modified());
            modified.is_ok_and(|modified| modified > stop + Duration::from_millis(1))
        };
        let tracked = git.text(&["ls-files", "-z"])?;
        Ok(tracked.split('\0').any(|path| self.edited.contains(path) && is_rewritten(path)))
    }
}
