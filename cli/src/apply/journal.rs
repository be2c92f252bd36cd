//! Making a planned change so that it can be taken back: at once if it fails, by the next run if
//! the process dies, or by `--undo`.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use malote_api::{Code, OpError};
use malote_base::{BestEffort, platform::files::sync_folder};
use malote_worktree::{
    FileKind, FileVersion, Git, GitObject, HalfApplied, Spellings, is_listed_as, last_name,
    version_of,
};
use serde::{Deserialize, Serialize};

use super::{
    LockedCheckout, disk, in_the_way,
    plan::{ApplyPlan, ApplyStep, Wanted},
    target::{ApplyTarget, Position},
    twins::Respelling,
};
use crate::outcome::Result;

/// In the git folder: the last change that was completed, and the one under way. Each holds
/// `INDEX`, and a copy of each replaced file under its number.
const DONE: &str = "malote-undo";
pub(super) const UNDER_WAY: &str = HalfApplied::FOLDER;
const INDEX: &str = HalfApplied::JOURNAL;
pub(super) const REFLOG: &str = "malote resume";

#[derive(Serialize, Deserialize)]
pub(super) struct Journal {
    pub line_id: String,
    pub before: Position,
    pub target: ApplyTarget,
    pub paths: Vec<Saved>,
    #[serde(default)]
    pub folders: Vec<Respelling>,
    /// Whether all of it was once laid. It is under way again while it is being undone.
    #[serde(default)]
    pub was_laid: bool,
    #[serde(skip)]
    pub is_complete: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    pub path: String,
    /// How the disk spelled the file that was there, if not as `path`.
    #[serde(default)]
    spelled: Option<String>,
    rewrites: bool,
    staged: [Option<GitObject>; 2],
    #[serde(default)]
    skipped: [bool; 2],
    pub before: FileVersion,
    pub mode: Option<u32>,
    /// None where git checks the file out.
    pub after: Option<[FileVersion; 1]>,
}

impl Saved {
    pub fn old_path(&self) -> &str {
        self.spelled.as_ref().unwrap_or(&self.path)
    }

    /// Without an empty folder, git takes a submodule for deleted.
    pub fn new_submodule(&self) -> Option<String> {
        let [was, is] = self
            .staged
            .each_ref()
            .map(|it| it.as_ref().is_some_and(|it| it.mode == GitObject::SUBMODULE));
        (is && !was && !self.skipped[1]).then(|| format!("{}/", self.path))
    }
}

pub(super) fn write_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = File::create(path)
        .and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_data()));
    written.map_err(|error| disk::failure(path, &error))
}

pub(super) fn remove_folder(path: &Path) -> Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(disk::failure(path, &error)),
        _ => Ok(()),
    }
}

impl Journal {
    pub fn folder(&self, checkout: &LockedCheckout) -> PathBuf {
        checkout.git_folder.join(if self.is_complete { DONE } else { UNDER_WAY })
    }

    pub fn discard(checkout: &LockedCheckout) -> Result<()> {
        remove_folder(&checkout.git_folder.join(DONE))
    }

    pub fn read(checkout: &LockedCheckout) -> Result<Option<Self>> {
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
        checkout: &LockedCheckout,
        line_id: String,
        before: Position,
        target: ApplyTarget,
        plan: ApplyPlan,
    ) -> Result<()> {
        let ApplyPlan { steps, right, fitted, .. } = plan;
        let mut journal = Self {
            line_id,
            before,
            target,
            paths: Vec::new(),
            folders: fitted.folders,
            was_laid: false,
            is_complete: false,
        };
        let folder = journal.folder(checkout);
        let done = checkout.git_folder.join(DONE);
        if let Err(error) = journal.begin(checkout, &steps) {
            return remove_folder(&folder).and(Err(error));
        }
        let mut finish = || {
            journal.forward(&checkout.git, &steps)?;
            journal.check(checkout.git.root(), &right)?;
            journal.was_laid = true;
            journal.write(&folder)?;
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
                )
                .into(),
                ..error
            },
        })
    }

    fn begin(&mut self, checkout: &LockedCheckout, steps: &[ApplyStep]) -> Result<()> {
        let root = checkout.git.root();
        let folder = self.folder(checkout);
        remove_folder(&folder)?;
        fs::create_dir(&folder).map_err(|error| disk::failure(&folder, &error))?;
        let mut spellings = Spellings::at(root);
        for (number, step) in steps.iter().enumerate() {
            let old = if step.rewrites { disk::read(root, &step.path)? } else { None };
            old.iter().try_for_each(|(_, bytes)| {
                write_durably(&folder.join(number.to_string()), bytes)
            })?;
            self.paths.push(Saved {
                path: step.path.clone(),
                spelled: old
                    .as_ref()
                    .map(|_| spellings.of(&step.path))
                    .filter(|it| *it != step.path),
                rewrites: step.rewrites,
                staged: step.staged.clone(),
                skipped: step.skipped,
                before: old.and_then(|(kind, bytes)| version_of(kind, &bytes)),
                mode: disk::mode(root, &step.path),
                after: match &step.wanted {
                    Wanted::Nothing => Some([None]),
                    Wanted::Raw(kind, bytes) => Some([version_of(*kind, bytes)]),
                    Wanted::Committed => None,
                },
            });
        }
        self.write(&folder)
    }

    fn write(&self, folder: &Path) -> Result<()> {
        // Only a whole index has its name, and nothing is changed before it has.
        let aside = folder.join("journal.new");
        write_durably(&aside, &serde_json::to_vec(self).unwrap_or_default())?;
        fs::rename(&aside, folder.join(INDEX))
            .and_then(|()| sync_folder(folder))
            .map_err(|error| disk::failure(&aside, &error))
    }

    pub fn rewritten(&self) -> impl Iterator<Item = (usize, &Saved)> {
        self.paths.iter().enumerate().filter(|(_, saved)| saved.rewrites)
    }

    /// `side` is 0 for the entries as they were, and 1 for the new ones.
    pub fn stage(&self, git: &Git, side: usize) -> Result<()> {
        let changing = || self.paths.iter().filter(|saved| saved.staged[0] != saved.staged[1]);
        let removals =
            changing().filter(|saved| saved.staged[side].is_none()).filter_map(|saved| {
                Some(format!("0 {}\t{}\0", saved.staged[1 - side].as_ref()?.id, saved.path))
            });
        let entries = changing().filter_map(|saved| {
            saved.staged[side]
                .as_ref()
                .map(|GitObject { mode, id }| format!("{mode} {id}\t{}\0", saved.path))
        });
        let lines: String = removals.chain(entries).collect();
        if !lines.is_empty() {
            git.feed(&["update-index", "-z", "--index-info"], lines.as_bytes())?;
        }
        Ok(())
    }

    /// Sets or clears `skip-worktree` as that side has it. A new entry has no mark, and git takes
    /// it off a file that it finds; so marks are cleared before the files change, and set after.
    pub fn mark(&self, git: &Git, side: usize, is_skipped: bool) -> Result<()> {
        let marked = self.paths.iter().filter(|saved| {
            saved.skipped != [false; 2]
                && saved.skipped[side] == is_skipped
                && saved.staged[side].is_some()
        });
        let paths: String = marked.map(|saved| format!("{}\0", saved.path)).collect();
        if paths.is_empty() {
            return Ok(());
        }
        let flag = if is_skipped { "--skip-worktree" } else { "--no-skip-worktree" };
        git.feed(&["update-index", flag, "-z", "--stdin"], paths.as_bytes())?;
        Ok(())
    }

    /// In a partial clone, git's status needs the committed version of a file that is laid outside
    /// the sparse checkout, and a snapshot fetches nothing. Offline, git's next command will.
    fn fetch_originals(&self, git: &Git) {
        let seen = self.paths.iter().filter(|saved| !saved.skipped[1]);
        let objects = seen.filter_map(|saved| saved.staged[1].as_ref());
        let blobs = objects.filter(|object| object.mode != GitObject::SUBMODULE);
        let ids: String = blobs.map(|blob| format!("{}\n", blob.id)).collect();
        git.feed(&["cat-file", "--batch-check"], ids.as_bytes()).best_effort();
    }

    fn forward(&self, git: &Git, steps: &[ApplyStep]) -> Result<()> {
        let root = git.root();
        self.stage(git, 1)?;
        self.mark(git, 1, false)?;
        self.fetch_originals(git);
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
        for folder in self.paths.iter().filter_map(Saved::new_submodule) {
            disk::make_folders(root, &folder)
                .map_err(|error| disk::failure(&root.join(&folder), &error))?;
        }
        for (number, folder) in self.folders.iter().enumerate() {
            disk::respell_folder(root, &folder.after, number)?;
        }
        self.mark(git, 1, true)?;
        let ApplyTarget { position, tip } = &self.target;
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

    /// Compares the work tree with the plan, and notes each file as the disk has kept it.
    fn check(&mut self, root: &Path, right: &[(String, FileVersion)]) -> Result<()> {
        let mut spellings = Spellings::at(root);
        // Some disks have no bit for a file that is executable.
        let bytes =
            |version: FileVersion| version.map(|(kind, hash)| (kind == FileKind::Symlink, hash));
        let mut wrong = Vec::new();
        for saved in self.paths.iter_mut().filter(|saved| saved.rewrites) {
            let now = disk::version(root, &saved.path)?;
            let is_named =
                is_listed_as(last_name(&saved.path), last_name(&spellings.of(&saved.path)));
            let is_planned =
                saved.after.map_or(now.is_some(), |[after]| bytes(after) == bytes(now));
            if !is_planned || (now.is_some() && !is_named) {
                wrong.push(saved.path.clone());
            }
            saved.after = saved.after.map(|_| [now]);
        }
        for (path, version) in right {
            if disk::version(root, path)? != *version {
                wrong.push(path.clone());
            }
        }
        if wrong.is_empty() {
            return Ok(());
        }
        let error = in_the_way(wrong, "after writing, these were not as the snapshot has them", "");
        Err(OpError { code: Code::ApplyFailed, ..error })
    }
}

pub(super) fn point_head(git: &Git, position: &Position) -> Result<()> {
    match (&position.branch, &position.commit) {
        (Some(branch), _) => {
            git.text(&["symbolic-ref", "-m", REFLOG, "HEAD", &format!("refs/heads/{branch}")])?;
        }
        (None, Some(commit)) => {
            git.text(&["update-ref", "-m", REFLOG, "--no-deref", "HEAD", commit])?;
        }
        (None, None) => {}
    }
    Ok(())
}
