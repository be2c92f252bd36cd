//! What git says has changed: in the work tree, and between two commits.

use std::collections::{BTreeMap, BTreeSet};

use crate::{error::Result, filters, git::Git};

/// A file as git holds it.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct GitObject {
    pub mode: String,
    pub id: String,
}

impl GitObject {
    const ABSENT: &str = "000000";
    pub const SYMLINK: &str = "120000";
    pub const SUBMODULE: &str = "160000";

    pub fn new(mode: &str, id: &str) -> Option<Self> {
        (mode != Self::ABSENT).then(|| Self { mode: mode.to_owned(), id: id.to_owned() })
    }
}

/// A path whose file or index entry is not the last commit's.
#[derive(Default)]
pub struct PathChange {
    pub committed: Option<GitObject>,
    pub staged: Option<GitObject>,
    /// False if git finds no file there.
    pub present: bool,
    /// Whether the index holds a version that is neither the commit's nor the file's.
    pub staged_apart: bool,
    /// Whether it is a submodule, or a repository of its own.
    pub nested: bool,
}

#[derive(Default)]
pub struct GitStatus {
    /// None before the first commit.
    pub head: Option<String>,
    pub branch: Option<String>,
    pub changes: BTreeMap<String, PathChange>,
    /// A folder that is ignored whole ends in a slash.
    pub ignored: Vec<String>,
    /// Paths that are not UTF-8, as near as they can be shown.
    pub unnamable: Vec<String>,
    /// Tracked paths whose place on this disk is taken by another spelling.
    pub shadowed: BTreeSet<String>,
    pub unmerged: bool,
}

impl GitStatus {
    pub fn read(git: &Git) -> Result<Self> {
        Self::read_with(git, &[])
    }

    /// With the changes in submodules that git's settings would hide.
    pub(crate) fn read_all(git: &Git) -> Result<Self> {
        // `--untracked-files` does not reach submodules.
        let git = git.clone().setting("status.showUntrackedFiles", "normal");
        Self::read_with(&git, &["--ignore-submodules=none"])
    }

    fn read_with(git: &Git, flags: &[&str]) -> Result<Self> {
        let arguments = [
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--no-renames",
            "--untracked-files=all",
            "--ignored=matching",
        ];
        let arguments = [&arguments[..], flags].concat();
        // One filter that fails stops all of it. Without any, their files only count as changed.
        let listed = git.feed(&arguments, b"").or_else(|error| {
            let mut unfiltered = git.clone();
            for name in filters::drivers(git).keys() {
                for (part, value) in [("clean", ""), ("process", ""), ("required", "false")] {
                    unfiltered = unfiltered.setting(&format!("filter.{name}.{part}"), value);
                }
            }
            unfiltered.feed(&arguments, b"").map_err(|_| error)
        })?;
        let mut status = Self::default();
        for record in listed.split(|&byte| byte == 0) {
            status.add(&String::from_utf8_lossy(record));
        }
        Ok(status)
    }

    fn add(&mut self, record: &str) {
        let count = match record.as_bytes().first() {
            Some(b'1') => 9,
            Some(b'u') => 11,
            Some(b'#') => 3,
            _ => 2,
        };
        match record.splitn(count, ' ').collect::<Vec<_>>()[..] {
            ["#", "branch.oid", id] if id != "(initial)" => self.head = Some(id.to_owned()),
            ["#", "branch.head", name] if name != "(detached)" => {
                self.branch = Some(name.to_owned())
            }
            ["!", path] => self.ignored.push(path.to_owned()),
            ["1" | "u" | "?", .., path] if path.contains(char::REPLACEMENT_CHARACTER) => {
                self.unnamable.push(path.to_owned())
            }
            ["1", letters, kind, committed_mode, staged_mode, mode, committed, staged, path] => {
                let change = PathChange {
                    committed: GitObject::new(committed_mode, committed),
                    // A file that is only meant to be added has no content in the index.
                    staged: GitObject::new(staged_mode, staged).filter(|_| letters != ".A"),
                    present: mode != GitObject::ABSENT,
                    staged_apart: !letters.contains('.'),
                    nested: kind.starts_with('S'),
                };
                self.changes.insert(path.to_owned(), change);
            }
            ["u", _, kind, _, our_mode, _, mode, _, ours, _, path] => {
                self.unmerged = true;
                let committed = GitObject::new(our_mode, ours);
                let present = mode != GitObject::ABSENT;
                let change = PathChange {
                    committed,
                    present,
                    nested: kind.starts_with('S'),
                    ..PathChange::default()
                };
                self.changes.insert(path.to_owned(), change);
            }
            ["?", path] => {
                let change = self.changes.entry(path.trim_end_matches('/').to_owned()).or_default();
                change.present = true;
                change.nested = path.ends_with('/');
            }
            _ => {}
        }
    }
}

/// Each path that differs between two commits, with its old and its new version. No commit
/// stands for an empty tree.
pub fn differences(
    git: &Git,
    old: Option<&str>,
    new: Option<&str>,
) -> Result<BTreeMap<String, [Option<GitObject>; 2]>> {
    if old == new {
        return Ok(BTreeMap::new());
    }
    let or_empty = |commit: Option<&str>| match commit {
        Some(commit) => Ok(commit.to_owned()),
        None => git.text(&["hash-object", "-t", "tree", "--stdin"]),
    };
    let old = or_empty(old)?;
    let new = or_empty(new)?;
    let output =
        git.feed(&["diff-tree", "-r", "-z", "--no-renames", "--end-of-options", &old, &new], b"")?;
    let output = String::from_utf8_lossy(&output);
    let mut fields = output.split('\0');
    let mut found = BTreeMap::new();
    while let (Some(header), Some(path)) = (fields.next(), fields.next()) {
        if let [old_mode, new_mode, old, new, _] =
            header.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..]
        {
            found.insert(
                path.to_owned(),
                [GitObject::new(old_mode, old), GitObject::new(new_mode, new)],
            );
        }
    }
    Ok(found)
}
