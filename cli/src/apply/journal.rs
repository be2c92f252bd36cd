//! Making a planned change so that it can be taken back: at once if it fails, by the next run if
//! the process dies, or by `--undo`.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use malote_node::{
    OpError,
    platform::files::sync_folder,
    worktree::{FileKind, Git, Object, Status, Version, version_of},
};
use serde::{Deserialize, Serialize};

use super::{
    Checkout, Undone, disk, in_the_way,
    plan::{Step, Wanted},
    target::{Position, Target},
};
use crate::outcome::{Result, aside};

/// In the git folder: the last change that was completed, and the one under way. Each holds
/// `INDEX`, and a copy of each replaced file under its number.
const DONE: &str = "malote-undo";
const UNDER_WAY: &str = "malote-applying";
const INDEX: &str = "journal.json";
const REFLOG: &str = "malote resume";

#[derive(Serialize, Deserialize)]
pub(super) struct Journal {
    line_id: String,
    before: Position,
    target: Target,
    paths: Vec<Saved>,
    #[serde(skip)]
    pub is_complete: bool,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    path: String,
    rewrites: bool,
    staged: [Option<Object>; 2],
    before: Version,
    mode: Option<u32>,
    /// None where git checks the file out.
    after: Option<[Version; 1]>,
}

fn write_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = File::create(path)
        .and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_data()));
    written.map_err(|error| disk::failure(path, &error))
}

fn remove_folder(path: &Path) -> Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(disk::failure(path, &error)),
        _ => Ok(()),
    }
}

impl Journal {
    fn folder(&self, checkout: &Checkout) -> PathBuf {
        checkout.git_folder.join(if self.is_complete { DONE } else { UNDER_WAY })
    }

    pub fn discard(checkout: &Checkout) -> Result<()> {
        remove_folder(&checkout.git_folder.join(DONE))
    }

    pub fn read(checkout: &Checkout) -> Result<Option<Self>> {
        for (name, is_complete) in [(UNDER_WAY, false), (DONE, true)] {
            let path = checkout.git_folder.join(name).join(INDEX);
            match fs::read(&path)
                .and_then(|bytes| serde_json::from_slice(&bytes).map_err(io::Error::other))
            {
                Ok(journal) => return Ok(Some(Self { is_complete, ..journal })),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => return Err(disk::failure(&path, &error)),
            }
        }
        Ok(None)
    }

    pub fn carry_out(
        checkout: &Checkout,
        line_id: String,
        before: Position,
        target: Target,
        steps: Vec<Step>,
    ) -> Result<()> {
        let mut journal = Self { line_id, before, target, paths: Vec::new(), is_complete: false };
        let (folder, done) = (journal.folder(checkout), checkout.git_folder.join(DONE));
        if let Err(error) = journal.begin(checkout, &steps) {
            return remove_folder(&folder).and(Err(error));
        }
        let finish = || {
            journal.forward(&checkout.git, &steps)?;
            remove_folder(&done)?;
            fs::rename(&folder, &done).map_err(|error| disk::failure(&done, &error))
        };
        finish().map_err(|error| match journal.backward(checkout) {
            Ok(()) => {
                OpError { hint: "Nothing was changed. Fix that, and try again.".into(), ..error }
            }
            Err(second) => OpError {
                hint: format!(
                    "It could not be taken back ({}). Fix that, and run `malote resume --undo`.",
                    second.message
                ),
                ..error
            },
        })
    }

    fn begin(&mut self, checkout: &Checkout, steps: &[Step]) -> Result<()> {
        let (root, folder) = (checkout.git.root(), self.folder(checkout));
        remove_folder(&folder)?;
        fs::create_dir(&folder).map_err(|error| disk::failure(&folder, &error))?;
        for (number, step) in steps.iter().enumerate() {
            let old = if step.rewrites { disk::read(root, &step.path)? } else { None };
            old.iter().try_for_each(|(_, bytes)| {
                write_durably(&folder.join(number.to_string()), bytes)
            })?;
            self.paths.push(Saved {
                path: step.path.clone(),
                rewrites: step.rewrites,
                staged: step.staged.clone(),
                before: old.and_then(|(kind, bytes)| version_of(kind, &bytes)),
                mode: disk::mode(root, &step.path),
                after: match &step.wanted {
                    Wanted::Nothing => Some([None]),
                    Wanted::Raw(kind, bytes) => Some([version_of(*kind, bytes)]),
                    Wanted::Committed => None,
                },
            });
        }
        // Only a whole index has its name, and nothing is changed before it has.
        let aside = folder.join("journal.new");
        write_durably(&aside, &serde_json::to_vec(self).unwrap_or_default())?;
        fs::rename(&aside, folder.join(INDEX))
            .and_then(|()| sync_folder(&folder))
            .map_err(|error| disk::failure(&aside, &error))
    }

    fn rewritten(&self) -> impl Iterator<Item = (usize, &Saved)> {
        self.paths.iter().enumerate().filter(|(_, saved)| saved.rewrites)
    }

    /// `side` is 0 for the entries as they were, and 1 for the new ones.
    fn stage(&self, git: &Git, side: usize) -> Result<()> {
        let changing = || self.paths.iter().filter(|saved| saved.staged[0] != saved.staged[1]);
        let removals =
            changing().filter(|saved| saved.staged[side].is_none()).filter_map(|saved| {
                Some(format!("0 {}\t{}\0", saved.staged[1 - side].as_ref()?.id, saved.path))
            });
        let entries = changing().filter_map(|saved| {
            saved.staged[side]
                .as_ref()
                .map(|Object { mode, id }| format!("{mode} {id}\t{}\0", saved.path))
        });
        match removals.chain(entries).collect::<String>() {
            lines if lines.is_empty() => Ok(()),
            lines => git.feed(&["update-index", "-z", "--index-info"], lines.as_bytes()).map(drop),
        }
    }

    fn forward(&self, git: &Git, steps: &[Step]) -> Result<()> {
        let root = git.root();
        self.stage(git, 1)?;
        self.rewritten().try_for_each(|(_, saved)| disk::remove(root, &saved.path))?;
        self.rewritten()
            .filter(|(_, saved)| saved.after == Some([None]))
            .for_each(|(_, saved)| disk::prune_folders(root, &saved.path));
        let committed: String = self
            .rewritten()
            .filter(|(_, saved)| saved.after.is_none())
            .map(|(_, saved)| format!("{}\0", saved.path))
            .collect();
        if !committed.is_empty() {
            git.feed(
                &["checkout-index", "--force", "--index", "-z", "--stdin"],
                committed.as_bytes(),
            )?;
        }
        for (number, saved) in self.rewritten() {
            if let Wanted::Raw(kind, bytes) = &steps[number].wanted {
                disk::write(root, &saved.path, *kind, bytes, saved.mode)?;
            }
        }
        let Target { position, tip } = &self.target;
        if let (Some(branch), Some(commit)) = (&position.branch, &position.commit)
            && position.commit != *tip
        {
            git.text(&[
                "update-ref",
                "-m",
                REFLOG,
                &format!("refs/heads/{branch}"),
                commit,
                tip.as_deref().unwrap_or_default(),
            ])?;
        }
        if position.branch.is_none() || position.branch != self.before.branch {
            point_head(git, position)
        } else {
            Ok(())
        }
    }

    /// Works from any point of `forward`, and of itself.
    fn backward(&self, checkout: &Checkout) -> Result<()> {
        let (git, root, folder) = (&checkout.git, checkout.git.root(), self.folder(checkout));
        let mut changed = Vec::new();
        for (number, saved) in self.rewritten() {
            if disk::version(root, &saved.path)? != saved.before {
                disk::remove(root, &saved.path)?;
                changed.push((number, saved));
            }
        }
        self.rewritten()
            .filter(|(_, saved)| saved.before.is_none())
            .for_each(|(_, saved)| disk::prune_folders(root, &saved.path));
        for (number, saved) in changed {
            if let Some((kind, _)) = saved.before {
                let copy = folder.join(number.to_string());
                disk::write(
                    root,
                    &saved.path,
                    kind,
                    &fs::read(&copy).map_err(|error| disk::failure(&copy, &error))?,
                    saved.mode,
                )?;
            }
        }
        self.stage(git, 0)?;
        let Target { position, tip } = &self.target;
        if git.branch() != self.before.branch
            || (self.before.branch.is_none() && git.commit("HEAD") != self.before.commit)
        {
            point_head(git, &self.before)?;
        }
        if let Some(name) = position
            .branch
            .as_ref()
            .map(|branch| format!("refs/heads/{branch}"))
            .filter(|name| position.commit != *tip && git.commit(name) == position.commit)
        {
            match tip {
                Some(tip) => git.text(&["update-ref", "-m", REFLOG, &name, tip])?,
                None => git.text(&["update-ref", "-d", &name])?,
            };
        }
        remove_folder(&folder)
    }

    /// The files that hold something which is neither what was there nor what was laid.
    fn edited_since(&self, git: &Git, status: &Status) -> Result<Vec<(usize, &Saved)>> {
        let mut edited = Vec::new();
        for (number, saved) in self.rewritten() {
            let now = disk::version(git.root(), &saved.path)?;
            let is_as_laid = saved
                .after
                .map_or(self.is_complete && !status.changes.contains_key(&saved.path), |after| {
                    after == [now]
                });
            edited.extend(
                (!is_as_laid && now != saved.before && (self.is_complete || now.is_some()))
                    .then_some((number, saved)),
            );
        }
        Ok(edited)
    }

    pub fn undo(self, checkout: &Checkout) -> Result<Undone> {
        let (git, status) = (&checkout.git, Status::read(&checkout.git)?);
        let edited = self.edited_since(git, &status)?;
        if !self.is_complete {
            rescue(checkout, &edited)?;
        } else if (Position { branch: status.branch.clone(), commit: status.head.clone() })
            != self.target.position
        {
            return Err(OpError::new(
                "branch_diverged",
                "HEAD has moved since the snapshot was applied",
                "Nothing was changed. Use git to go back.",
            ));
        } else {
            let mut paths: Vec<_> = edited.iter().map(|(_, saved)| saved.path.clone()).collect();
            let restored = self.rewritten().filter(|(_, saved)| saved.before.is_some());
            let inside = restored.flat_map(|(_, saved)| disk::files_under(git.root(), &saved.path));
            paths.extend(inside.filter(|path| self.paths.iter().all(|saved| saved.path != *path)));
            if !paths.is_empty() {
                return Err(in_the_way(
                    paths,
                    "these have changed since the snapshot was applied",
                    "Nothing was changed. Undoing would lose those changes.",
                ));
            }
        }
        self.backward(checkout)?;
        let changed = self.rewritten().map(|(_, saved)| saved.path.clone()).collect();
        Ok(Undone { line_id: self.line_id, position: self.before, changed })
    }
}

fn point_head(git: &Git, position: &Position) -> Result<()> {
    match (&position.branch, &position.commit) {
        (Some(branch), _) => git
            .text(&["symbolic-ref", "-m", REFLOG, "HEAD", &format!("refs/heads/{branch}")])
            .map(drop),
        (None, Some(commit)) => {
            git.text(&["update-ref", "-m", REFLOG, "--no-deref", "HEAD", commit]).map(drop)
        }
        (None, None) => Ok(()),
    }
}

/// After a death in the middle, a half-written file cannot be told from one that was edited since.
fn rescue(checkout: &Checkout, edited: &[(usize, &Saved)]) -> Result<()> {
    let folder =
        checkout.git_folder.join(format!("malote-rescued-{}", malote_node::Timestamp::now().0));
    for (number, saved) in edited {
        if let Some((_, bytes)) = disk::read(checkout.git.root(), &saved.path)?
            .filter(|(kind, _)| *kind != FileKind::Symlink)
        {
            fs::create_dir_all(&folder).map_err(|error| disk::failure(&folder, &error))?;
            write_durably(&folder.join(number.to_string()), &bytes)?;
        }
    }
    if folder.exists() {
        let index = checkout.git_folder.join(UNDER_WAY).join(INDEX);
        fs::copy(&index, folder.join(INDEX)).map_err(|error| disk::failure(&index, &error))?;
        aside(format_args!(
            "An earlier --apply died half way, and is taken back. What its files held is in {}.",
            folder.display()
        ));
    }
    Ok(())
}
