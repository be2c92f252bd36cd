//! What has become of a line's work, by what git shows.
//!
//! Invariant: absence alone proves nothing. Work counts as dropped only in the very clone where it
//! was done, and only if no branch, stash or work tree there still holds it. Any other clone can
//! only find it in a trunk, or find later commits in its way.

use std::{
    cell::OnceCell,
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use malote_base::{Language, RecordId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    capture::unfinished,
    error::Result,
    git::Git,
    manifest::{ChangedFile, Manifest},
    overlap::{CodeState, Overlap},
    refs::{Branch, Refs, has_commit_to},
    status::{GitStatus, differences},
    workplace,
};

/// What a line holds.
pub struct LineWork {
    pub branch: Option<String>,
    /// Its newest snapshot, and the one of when its agent stopped.
    pub newest: Manifest,
    pub stopped: Manifest,
    /// Of each, in seconds since 1970.
    pub newest_at: u64,
    pub stopped_at: u64,
    /// The files that its trail names.
    pub edited: BTreeSet<String>,
    /// Whether it had an agent, whose session is over.
    pub has_agent_left: bool,
    pub is_agent_working: bool,
    /// The folder that holds the snapshots' blobs.
    pub blobs: PathBuf,
}

/// Why the snapshot of a line that is still open should not be laid down unasked.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Staleness {
    BranchDeleted,
    #[serde(other)]
    Overtaken,
}

#[derive(Clone, PartialEq)]
pub enum Fate {
    Live,
    /// It goes on under this branch's name.
    Renamed(String),
    /// It goes on in its work tree, past its snapshot.
    Changed {
        is_overtaken: bool,
    },
    Outdated(Staleness),
    /// This clone had its branch and has deleted that, which says nothing of other clones.
    DeletedHere,
    Landed,
    Dropped,
}

/// How the folder that is looked at relates to the line.
#[derive(Clone, Copy, Serialize)]
pub struct CloneRelation {
    /// Whether it is the line's own work tree.
    pub is_its_tree: bool,
    /// Whether it is the clone in which the work was done; none if that was not noted.
    pub is_its_clone: Option<bool>,
}

impl CloneRelation {
    fn is_at_home(self) -> bool {
        self.is_its_clone.unwrap_or(self.is_its_tree)
    }
}

/// One work tree's view of its repository, shared by the lines that are judged there.
pub struct Judge {
    refs: Refs,
    checked_out: Option<String>,
    changed: OnceCell<Result<BTreeSet<String>>>,
}

impl LineWork {
    /// Of the snapshot's files, those that are the work. An untracked one that the agent did not
    /// write may have been lying there all along.
    fn own_files<'a>(&'a self, manifest: &'a Manifest) -> impl Iterator<Item = &'a ChangedFile> {
        let is_edited = |file: &ChangedFile| self.edited.contains(&file.path);
        let is_told = manifest.files.iter().any(is_edited);
        manifest.files.iter().filter(move |file| !file.added || !is_told || is_edited(file))
    }

    /// The paths that the agent left uncommitted, and any that have joined them since.
    fn uncommitted(&self) -> BTreeSet<String> {
        let known: BTreeSet<_> = self.stopped.files.iter().map(|file| &file.path).collect();
        let later = self.newest.files.iter().filter(|file| !known.contains(&file.path));
        self.own_files(&self.stopped).chain(later).map(|file| file.path.clone()).collect()
    }

    fn code(&self) -> Option<CodeState<'_>> {
        Some(CodeState {
            head: self.newest.head.as_deref()?,
            files: self.own_files(&self.newest).collect(),
            blobs: &self.blobs,
            time: self.newest_at,
        })
    }
}

/// The commit that the work tree was at, also if the snapshot's commits were left out.
fn commit_of(manifest: &Manifest) -> Option<&str> {
    manifest.commits.first().map(|commit| &commit.id).or(manifest.head.as_ref()).map(|id| &**id)
}

impl Judge {
    pub fn at(root: &Path) -> Result<Self> {
        let refs = Refs::read(root)?;
        Ok(Self { refs, checked_out: workplace::branch(root), changed: OnceCell::new() })
    }

    fn git(&self) -> &Git {
        self.refs.git()
    }

    /// Those of `paths` that differ from the last commit in the line's own work tree.
    fn still_changed(
        &self,
        paths: &BTreeSet<String>,
        relation: CloneRelation,
    ) -> Result<BTreeSet<String>> {
        if paths.is_empty() || !relation.is_its_tree {
            return Ok(BTreeSet::new());
        }
        let read = || Ok(GitStatus::read(self.git())?.changes.into_keys().collect());
        let changed = self.changed.get_or_init(read).as_ref().map_err(Clone::clone)?;
        Ok(paths.intersection(changed).cloned().collect())
    }

    pub fn has_checked_out(&self, work: &LineWork, relation: CloneRelation) -> bool {
        relation.is_its_tree && self.checked_out == work.branch
    }

    /// Stands for what `fate` goes by, so that the same line is not judged twice on the same.
    pub fn grounds(&self, work: &LineWork, relation: CloneRelation) -> Result<RecordId> {
        let is_its = |branch: &Branch| Some(&branch.name) == work.branch.as_ref();
        let gone = work.branch.as_deref().filter(|name| self.refs.local(name).is_none());
        let was_left = gone.map(|name| self.refs.was_left(name, work.newest_at));
        let bears = |branch: &&Branch| {
            is_its(branch)
                || (gone.is_some() && relation.is_at_home())
                || self.refs.is_trunk(&branch.name)
                || (relation.is_its_tree && Some(&branch.name) == self.checked_out.as_ref())
        };
        let tips: Vec<_> =
            self.refs.branches.iter().filter(bears).map(|it| (&it.name, &it.tip)).collect();
        // `git status` can be slow, and tells nothing of an agent at work.
        let changed = match work.is_agent_working {
            true => 0,
            false => self.still_changed(&work.uncommitted(), relation)?.len(),
        };
        let tree = (changed, &self.checked_out, unfinished(self.git().root()));
        let line = (was_left, relation, work.is_agent_working, work.has_agent_left);
        Ok(RecordId::derived("grounds", &(tips, &self.refs.stash, tree, line)))
    }

    pub fn fate(&self, work: &LineWork, relation: CloneRelation) -> Result<Fate> {
        if !relation.is_at_home() {
            return self.seen_from_afar(work, None);
        }
        if relation.is_its_tree && unfinished(self.git().root()).is_some() {
            return Ok(Fate::Live);
        }
        let Some(name) = &work.branch else {
            let is_there = !self.still_changed(&work.uncommitted(), relation)?.is_empty();
            return if is_there { Ok(Fate::Live) } else { self.seen_from_afar(work, None) };
        };
        match self.refs.following(name)? {
            Some(_) if work.is_agent_working => Ok(Fate::Live),
            Some(branch) => Ok(match self.on_branch(work, relation, branch)? {
                fate if branch.name == *name => fate,
                Fate::Changed { is_overtaken: true } => Fate::Outdated(Staleness::Overtaken),
                Fate::Live | Fate::Changed { .. } => Fate::Renamed(branch.name.clone()),
                fate => fate,
            }),
            // It has no commit yet.
            None if self.has_checked_out(work, relation) => Ok(Fate::Live),
            None if relation.is_its_clone.is_some() || self.refs.was_left(name, 0) => {
                self.without_branch(work, relation, name)
            }
            None => self.seen_from_afar(work, None),
        }
    }

    /// In the work's own clone, which still has its branch.
    fn on_branch(&self, work: &LineWork, relation: CloneRelation, branch: &Branch) -> Result<Fate> {
        let files = work.uncommitted();
        let left = self.still_changed(&files, relation)?.len();
        if left < files.len() && self.refs.has_stashed(&files, work.stopped_at)? {
            return Ok(Fate::Live);
        }
        let is_open = relation.is_its_tree && self.checked_out.as_ref() == Some(&branch.name);
        if left == 0 {
            if self.has_landed(work, &files, branch)? {
                return Ok(Fate::Landed);
            }
            let was_only_files = !files.is_empty() && work.stopped.commits.is_empty();
            let is_sure = is_open && work.has_agent_left && relation.is_its_clone.is_some();
            if was_only_files && is_sure && !self.is_committed_anywhere(work, &files)? {
                return Ok(Fate::Dropped);
            }
        }
        let has_moved = commit_of(&work.newest).is_some_and(|commit| commit != branch.tip);
        let is_overtaken = match work.code().filter(|_| has_moved) {
            Some(code) => code.overlap(self.git(), &branch.tip)?.rewrites_some,
            None => false,
        };
        if is_open {
            let saved = work.newest.files.iter().map(|file| file.path.clone()).collect();
            let has_changed =
                has_moved || self.still_changed(&saved, relation)?.len() < saved.len();
            return Ok(if has_changed { Fate::Changed { is_overtaken } } else { Fate::Live });
        }
        match () {
            () if is_overtaken => Ok(Fate::Outdated(Staleness::Overtaken)),
            () if left > 0 => Ok(Fate::Live),
            // Its files may have been carried to the branch that is open now.
            () => self.seen_from_afar(work, self.checked_out.as_deref()),
        }
    }

    /// Whether work that has no uncommitted file left was committed to a trunk, or merged into one.
    fn has_landed(
        &self,
        work: &LineWork,
        files: &BTreeSet<String>,
        branch: &Branch,
    ) -> Result<bool> {
        let stopped_on = commit_of(&work.stopped);
        let changes = |paths: &BTreeSet<String>| {
            let changed = differences(self.git(), stopped_on, Some(&branch.tip));
            changed.is_ok_and(|changed| changed.keys().any(|path| paths.contains(path)))
        };
        // Commits that were made here, since the branch was at `since`.
        let has_own_commits = |since: Option<&str>| -> Result<bool> {
            let moves = self.refs.moves(&[&format!("refs/heads/{}", branch.name)])?;
            let mut later = moves.iter().take_while(|it| Some(it.to.as_str()) != since);
            Ok(later.any(|it| it.message.starts_with("commit")))
        };
        let is_trunk = self.refs.is_trunk(&branch.name);
        let is_committed = match (files.is_empty(), is_trunk) {
            (false, _) => changes(files),
            // To push what the agent committed, or to pull, is not to finish its work.
            (true, true) => {
                stopped_on.is_some() && changes(&work.edited) && has_own_commits(stopped_on)?
            }
            (true, false) => {
                let has_code = !work.edited.is_empty() || !work.stopped.commits.is_empty();
                has_code && has_own_commits(None)?
            }
        };
        Ok(is_committed && (is_trunk || self.is_merged(work, branch, Overlap::has_all)?))
    }

    fn is_merged(
        &self,
        work: &LineWork,
        branch: &Branch,
        is_enough: impl Fn(&Overlap) -> bool,
    ) -> Result<bool> {
        let code = CodeState {
            head: &branch.tip,
            files: Vec::new(),
            blobs: &work.blobs,
            time: branch.time,
        };
        for trunk in self.refs.trunks() {
            if is_enough(&code.overlap(self.git(), &trunk.tip)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether any branch has got a commit to one of these paths since the agent stopped.
    fn is_committed_anywhere(&self, work: &LineWork, paths: &BTreeSet<String>) -> Result<bool> {
        let known = commit_of(&work.stopped).and_then(|commit| self.git().commit(commit));
        let known = known.map(|commit| format!("^{commit}"));
        let revisions: Vec<_> =
            ["--branches", "--remotes"].into_iter().chain(known.as_deref()).collect();
        has_commit_to(self.git(), &revisions, paths, work.stopped_at)
    }

    /// In the work's own clone, where its branch was deleted.
    fn without_branch(&self, work: &LineWork, relation: CloneRelation, name: &str) -> Result<Fate> {
        let mut paths = work.uncommitted();
        let commit = commit_of(&work.newest);
        let mut on_disk = self.still_changed(&paths, relation)?;
        let is_all_there = on_disk.len() == paths.len();
        let is_heir = |branch: &&Branch| {
            let has_files = !paths.is_empty() && self.checked_out.as_ref() == Some(&branch.name);
            let is_in = |trunk: &Branch| {
                self.git().text(&["merge-base", "--is-ancestor", &branch.tip, &trunk.tip]).is_ok()
            };
            let has_commits = !work.newest.commits.is_empty()
                && commit == Some(&branch.tip)
                && !self.refs.trunks().any(is_in);
            !branch.is_remote
                && !self.refs.is_trunk(&branch.name)
                && ((has_files && is_all_there) || has_commits)
        };
        if let Some(heir) = self.refs.branches.iter().find(is_heir) {
            return Ok(Fate::Renamed(heir.name.clone()));
        }
        // Any other file may have been changed before the agent came, and stay so for good.
        on_disk.retain(|path| work.edited.contains(path));
        let mut is_kept = self.refs.has_stashed(&paths, work.stopped_at)?
            || (!on_disk.is_empty() && !self.is_committed_anywhere(work, &on_disk)?);
        for pushed in self.refs.remotes(name) {
            is_kept |= !self.is_merged(work, pushed, |overlap| !overlap.lacks_some)?;
        }
        if is_kept {
            return Ok(Fate::Outdated(Staleness::BranchDeleted));
        }
        let is_merged = paths.is_empty() && commit.is_some_and(|it| self.refs.has_branch_with(it));
        paths.extend(work.edited.iter().cloned());
        if let Some(oldest) = work.newest.commits.last() {
            let committed = differences(self.git(), Some(&format!("{}^", oldest.id)), commit);
            paths.extend(committed.unwrap_or_default().into_keys());
        }
        let has_landed = is_merged || self.is_committed_anywhere(work, &paths)?;
        Ok(if has_landed { Fate::Landed } else { Fate::Dropped })
    }

    /// By the snapshot alone. Later commits count on a trunk, on the work's branch as it was
    /// pushed, and on the local branch `also`.
    fn seen_from_afar(&self, work: &LineWork, also: Option<&str>) -> Result<Fate> {
        let (Some(code), false) = (work.code(), work.is_agent_working) else {
            return Ok(Fate::Live);
        };
        let name = work.branch.as_deref().unwrap_or("HEAD");
        let is_on_trunk = self.refs.is_trunk(name);
        // A local branch of the work's name may have got it by an apply, which can be undone.
        let trunks = self.refs.trunks().filter(|trunk| trunk.is_remote || trunk.name != name);
        let others = self.refs.remotes(name).chain(also.and_then(|also| self.refs.local(also)));
        let mut rivals: Vec<_> = trunks.chain(others).collect();
        let mut tips = BTreeSet::new();
        rivals.retain(|branch| tips.insert(&branch.tip));

        let mut git = self.git().clone();
        let mut _scratch = None;
        if git.commit(code.head).is_none() {
            rivals.retain(|branch| branch.time >= code.time);
            if let Some(pack) = work.newest.pack.filter(|_| !rivals.is_empty()) {
                let (seeing_more, folder) = git.with_scratch_objects()?;
                seeing_more.feed(&["index-pack", "--stdin"], &pack.read(&work.blobs)?)?;
                git = seeing_more;
                _scratch = Some(folder);
            }
        }
        // A snapshot also carries unpushed commits that were there before the agent came.
        let last_commit = differences(&git, Some(&format!("{}^", code.head)), Some(code.head));
        let has_commits = !is_on_trunk
            && !work.newest.commits.is_empty()
            && last_commit.is_ok_and(|files| files.keys().any(|path| work.edited.contains(path)));
        let mut fate = Fate::Live;
        for branch in rivals {
            let overlap = code.overlap(&git, &branch.tip)?;
            let is_in_trunk = overlap.has_all() && (has_commits || !code.files.is_empty());
            if is_in_trunk && self.refs.is_trunk(&branch.name) {
                return Ok(Fate::Landed);
            }
            if overlap.rewrites_some {
                fate = Fate::Outdated(Staleness::Overtaken);
            }
        }
        let was_deleted_here = fate == Fate::Live
            && self.refs.branches.iter().all(|branch| branch.name != name)
            && self.refs.was_left(name, code.time)
            && self.refs.following(name)?.is_none();
        Ok(if was_deleted_here { Fate::DeletedHere } else { fate })
    }
}

impl Staleness {
    pub fn words(self, language: Language) -> &'static str {
        match self {
            Self::BranchDeleted => {
                language.pick("its branch was deleted", "seu branch foi apagado")
            }
            Self::Overtaken => language.pick(
                "later commits have rewritten its files",
                "commits posteriores reescreveram seus arquivos",
            ),
        }
    }
}
