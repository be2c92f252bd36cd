//! A repository's branches, and what its logs and stash tell of them.

use std::{cell::OnceCell, collections::BTreeSet, path::Path};

use crate::{error::Result, git::Git, status::differences};

/// Work lands on these, and on a remote's default branch.
const TRUNKS: [&str; 4] = ["main", "master", "trunk", "develop"];

pub(crate) struct Branch {
    /// Without its remote's.
    pub name: String,
    pub is_remote: bool,
    pub tip: String,
    /// Of that commit, in seconds since 1970.
    pub time: u64,
}

/// A line of a reflog.
pub(crate) struct RefMove {
    pub to: String,
    /// The ref's short name.
    of: String,
    time: u64,
    pub message: String,
}

/// Read when it is first needed.
type Log = OnceCell<Result<Vec<RefMove>>>;

pub(crate) struct Refs {
    git: Git,
    pub branches: Vec<Branch>,
    trunks: BTreeSet<String>,
    pub stash: Option<String>,
    renames: Log,
    switches: Log,
}

fn remote_branch(name: &str) -> Option<&str> {
    Some(name.strip_prefix("refs/remotes/")?.split_once('/')?.1)
}

impl Refs {
    pub fn read(root: &Path) -> Result<Self> {
        let git = Git::reading(root);
        let format = "--format=%(refname) %(objectname) %(committerdate:unix) %(symref)";
        let listed =
            git.text(&["for-each-ref", format, "refs/heads", "refs/remotes", "refs/stash"])?;
        let mut refs = Self {
            git,
            branches: Vec::new(),
            trunks: TRUNKS.map(Into::into).into(),
            stash: None,
            renames: Log::new(),
            switches: Log::new(),
        };
        for line in listed.lines() {
            let [name, tip, time, target] = line.split(' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            let remote = remote_branch(name);
            match remote.or(name.strip_prefix("refs/heads/")) {
                None => refs.stash = Some(tip.to_owned()),
                Some("HEAD") => refs.trunks.extend(remote_branch(target).map(str::to_owned)),
                Some(name) => refs.branches.push(Branch {
                    name: name.to_owned(),
                    is_remote: remote.is_some(),
                    tip: tip.to_owned(),
                    time: time.parse().unwrap_or(0),
                }),
            }
        }
        if let [only] = &refs.branches[..] {
            refs.trunks.extend((!only.is_remote).then(|| only.name.clone()));
        }
        Ok(refs)
    }

    pub fn git(&self) -> &Git {
        &self.git
    }

    pub fn is_trunk(&self, name: &str) -> bool {
        self.trunks.contains(name)
    }

    pub fn trunks(&self) -> impl Iterator<Item = &Branch> {
        self.branches.iter().filter(|branch| self.is_trunk(&branch.name))
    }

    pub fn local(&self, name: &str) -> Option<&Branch> {
        self.branches.iter().find(|branch| !branch.is_remote && branch.name == name)
    }

    pub fn remotes(&self, name: &str) -> impl Iterator<Item = &Branch> {
        self.branches.iter().filter(move |branch| branch.is_remote && branch.name == name)
    }

    /// Newest first. `selection` is what `git log` is given.
    pub fn moves(&self, selection: &[&str]) -> Result<Vec<RefMove>> {
        let log = ["log", "-g", "--no-show-signature", "--date=unix", "--format=%H %gd %gs"];
        let listed = self.git.text(&[&log, selection, &["--"]].concat())?;
        let read = |line: &str| {
            let (to, rest) = line.split_once(' ')?;
            let (selector, message) = rest.split_once(' ')?;
            let (of, time) = selector.strip_suffix('}')?.rsplit_once("@{")?;
            let time = time.parse().ok()?;
            Some(RefMove { to: to.into(), of: of.into(), time, message: message.into() })
        };
        Ok(listed.lines().filter_map(read).collect())
    }

    fn logged<'a>(&self, cell: &'a Log, selection: &[&str]) -> Result<&'a [RefMove]> {
        Ok(cell.get_or_init(|| self.moves(selection)).as_ref().map_err(Clone::clone)?)
    }

    /// The local branch that has this name, or had it before `git branch --move`.
    pub fn following(&self, name: &str) -> Result<Option<&Branch>> {
        if let Some(branch) = self.local(name) {
            return Ok(Some(branch));
        }
        let renames = self.logged(&self.renames, &["--branches", "--grep-reflog=renamed refs/"])?;
        let wanted = format!("renamed refs/heads/{name} to ");
        Ok(renames
            .iter()
            .filter(|it| it.message.contains(&wanted))
            .find_map(|it| self.local(&it.of)))
    }

    /// Whether this work tree was switched away from a branch, at `since` or later.
    pub fn was_left(&self, name: &str, since: u64) -> bool {
        // A HEAD with no commit has no log.
        let switches = self.logged(&self.switches, &["HEAD", "--grep-reflog=checkout: moving"]);
        let wanted = format!("checkout: moving from {name} to ");
        switches
            .unwrap_or_default()
            .iter()
            .any(|it| it.time >= since && it.message.starts_with(&wanted))
    }

    /// The branch that this work tree was on at a time, if it was switched since.
    pub fn first_left(&self, after: u64) -> Option<String> {
        let switches = self.logged(&self.switches, &["HEAD", "--grep-reflog=checkout: moving"]);
        let first = switches.ok()?.iter().rfind(|it| it.time > after)?;
        let (from, _) = first.message.strip_prefix("checkout: moving from ")?.split_once(' ')?;
        Some(from.to_owned())
    }

    /// Whether a stash that was made at `since` or later has one of these paths.
    pub fn has_stashed(&self, paths: &BTreeSet<String>, since: u64) -> Result<bool> {
        if self.stash.is_none() || paths.is_empty() {
            return Ok(false);
        }
        for RefMove { to, .. } in self.moves(&["refs/stash"])?.iter().filter(|it| it.time >= since)
        {
            let mut changed = differences(&self.git, Some(&format!("{to}^1")), Some(to))?;
            if let Some(untracked) = self.git.commit(&format!("{to}^3")) {
                changed.extend(differences(&self.git, None, Some(&untracked))?);
            }
            if changed.keys().any(|path| paths.contains(path)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn has_branch_with(&self, commit: &str) -> bool {
        let asked =
            ["for-each-ref", "--count=1", "--contains", commit, "refs/heads", "refs/remotes"];
        self.git.text(&asked).is_ok_and(|found| !found.is_empty())
    }
}

/// Whether a commit of `revisions`, made at `since` or later, changes one of these paths.
pub(crate) fn has_commit_to<'a>(
    git: &Git,
    revisions: &[&str],
    paths: impl IntoIterator<Item = &'a String>,
    since: u64,
) -> Result<bool> {
    let paths = paths.into_iter().filter(|path| !path.contains('\n'));
    let paths: String = paths.map(|path| format!("{path}\n")).collect();
    if paths.is_empty() {
        return Ok(false);
    }
    let age = format!("--max-age={since}");
    let asked = [&["rev-list", "--max-count=1", "--full-history", &age], revisions, &["--stdin"]];
    Ok(!git.feed(&asked.concat(), format!("--\n{paths}").as_bytes())?.is_empty())
}
