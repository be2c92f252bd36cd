//! Taking back what a journal records.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use malote_api::{Code, OpError};
use malote_base::Timestamp;
use malote_worktree::{Git, GitStatus, Spellings, folders};

use super::{
    LockedCheckout, Position, disk, in_the_way,
    journal::{Journal, REFLOG, Saved, UNDER_WAY, point_head, remove_folder, write_durably},
    target::ApplyTarget,
};
use crate::outcome::{Result, aside};

pub struct Undone {
    pub line_id: String,
    pub position: Position,
    pub changed: Vec<String>,
    /// False if the apply had died before its end.
    pub was_laid: bool,
}

impl Journal {
    fn restore_files(&self, root: &Path, copies: &Path) -> Result<()> {
        // A folder that was being renamed has its files under neither name.
        for (number, folder) in self.folders.iter().enumerate() {
            disk::respell_folder(root, folder.before.as_ref().unwrap_or(&folder.after), number)?;
        }
        let mut spellings = Spellings::at(root);
        let mut changed = Vec::new();
        for (number, saved) in self.rewritten() {
            if disk::version(root, &saved.path)? != saved.before
                || (saved.before.is_some() && spellings.of(&saved.path) != saved.old_path())
            {
                changed.push((number, saved));
            }
        }
        changed.iter().try_for_each(|(_, saved)| disk::remove(root, &saved.path))?;
        let added = self.rewritten().filter(|(_, saved)| saved.before.is_none());
        let submodules = self.paths.iter().filter_map(Saved::new_submodule);
        for path in added.map(|(_, saved)| saved.path.clone()).chain(submodules) {
            disk::prune_folders(root, &path);
        }
        for (number, saved) in changed {
            if let Some((kind, _)) = saved.before {
                let copy = copies.join(number.to_string());
                let bytes = fs::read(&copy).map_err(|error| disk::failure(&copy, &error))?;
                disk::write(root, saved.old_path(), kind, &bytes, saved.mode)?;
            }
        }
        Ok(())
    }

    /// Works from any point of `forward`, and of itself.
    pub fn backward(&self, checkout: &LockedCheckout) -> Result<()> {
        let git = &checkout.git;
        let folder = self.folder(checkout);
        self.restore_files(git.root(), &folder)?;
        self.stage(git, 0)?;
        self.mark(git, 0, false)?;
        self.mark(git, 0, true)?;
        let ApplyTarget { position, tip } = &self.target;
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
    fn edited_since(&self, git: &Git, status: &GitStatus) -> Result<Vec<&Saved>> {
        let mut edited = Vec::new();
        for (_, saved) in self.rewritten() {
            let now = disk::version(git.root(), &saved.path)?;
            let is_clean = self.is_complete && !status.changes.contains_key(&saved.path);
            let is_as_laid = saved.after.map_or(is_clean, |after| after == [now]);
            if !is_as_laid && now != saved.before && (self.is_complete || now.is_some()) {
                edited.push(saved);
            }
        }
        Ok(edited)
    }

    /// The files that have come where one must be put back, or where its folder must.
    fn come_between(&self, root: &Path) -> Vec<String> {
        let mut spellings = Spellings::at(root);
        let ours: BTreeSet<_> = self.paths.iter().map(|saved| spellings.of(&saved.path)).collect();
        let mut found = Vec::new();
        for (_, saved) in self.rewritten().filter(|(_, saved)| saved.before.is_some()) {
            let path = spellings.of(&saved.path);
            let outer = folders(&path).find(|folder| !disk::has_folder(root, folder));
            let file = outer.filter(|folder| root.join(folder).symlink_metadata().is_ok());
            found.extend(file.map(str::to_owned));
            found.extend(disk::files_under(root, &path));
        }
        found.retain(|path| !ours.contains(path));
        found
    }

    /// Whether HEAD is somewhere that the change does not pass through.
    fn is_overtaken(&self, now: &Position) -> bool {
        let ends = [&self.before, &self.target.position];
        ends.iter().all(|end| end.branch != now.branch)
            || ends.iter().all(|end| end.commit != now.commit)
    }

    /// None if an apply died, and git has been used to go on since: there is then no way back.
    pub fn undo(mut self, checkout: &LockedCheckout) -> Result<Option<Undone>> {
        let git = &checkout.git;
        let status = GitStatus::read(&checkout.git)?;
        let now = Position { branch: status.branch.clone(), commit: status.head.clone() };
        let folder = self.folder(checkout);
        let edited = self.edited_since(git, &status)?;
        let rename = |to: &Path| fs::rename(&folder, to).map_err(|it| disk::failure(&folder, &it));
        if !self.is_complete && self.is_overtaken(&now) {
            let rescued = rescue_folder(checkout);
            rename(&rescued)?;
            aside(format_args!(
                "HEAD has moved since, so it is not taken back, and no longer counts as half \
                 applied. \
                 The files that it replaced are in {}.",
                rescued.display()
            ));
            return Ok(None);
        }
        if self.is_complete && now != self.target.position {
            return Err(OpError::new(
                Code::BranchDiverged,
                "HEAD has moved since the snapshot was applied",
                "Nothing was changed. Use git to go back.",
            ));
        }
        let mut paths = self.come_between(git.root());
        paths.extend(edited.iter().filter(|_| self.is_complete).map(|it| it.path.clone()));
        if !paths.is_empty() {
            return Err(in_the_way(
                paths,
                "these have changed since the snapshot was applied",
                "Nothing was changed. Undoing would lose those changes.",
            ));
        }
        let was_laid = self.is_complete || self.was_laid;
        if self.is_complete {
            // If this dies in turn, the work tree is known to be half applied.
            let under_way = checkout.git_folder.join(UNDER_WAY);
            remove_folder(&under_way)?;
            rename(&under_way)?;
            self.is_complete = false;
        } else {
            rescue(checkout, &edited)?;
        }
        self.backward(checkout)?;
        let names = self.rewritten().flat_map(|(_, saved)| [saved.old_path(), saved.path.as_str()]);
        let changed = BTreeSet::from_iter(names).into_iter().map(str::to_owned).collect();
        Ok(Some(Undone { line_id: self.line_id, position: self.before, changed, was_laid }))
    }
}

fn rescue_folder(checkout: &LockedCheckout) -> PathBuf {
    checkout.git_folder.join(format!("malote-rescued-{}", Timestamp::now().0))
}

/// After a death in the middle, a half-written file cannot be told from one that was edited since.
fn rescue(checkout: &LockedCheckout, edited: &[&Saved]) -> Result<()> {
    let folder = rescue_folder(checkout);
    for saved in edited {
        if let Some((_, bytes)) = disk::read(checkout.git.root(), &saved.path)? {
            let copy = folder.join(&saved.path);
            fs::create_dir_all(copy.parent().unwrap_or(&folder))
                .map_err(|error| disk::failure(&copy, &error))?;
            write_durably(&copy, &bytes)?;
        }
    }
    if folder.exists() {
        aside(format_args!(
            "Some files may have been edited since the interruption. Copies are in {}.",
            folder.display()
        ));
    }
    Ok(())
}
