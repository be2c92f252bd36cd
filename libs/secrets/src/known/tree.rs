//! The env files under a folder, kept current at little cost.
//!
//! Invariant: after [`EnvFiles::refresh`], every env file that was written before that call has
//! been read. The tree is walked once. Then only a folder that has changed is listed again, which
//! the system tells, or else the folder's time.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet, VecDeque},
    fs::{self, File},
    io::{ErrorKind, Read},
    path::{Path, PathBuf},
    time::{Duration, Instant, SystemTime},
};

use super::{secrets_in_env_file, watch::Watch};
use crate::{bytes::is_among, paths::sets_variables};

/// Other people's code, and what tools keep for themselves.
const SKIPPED: &str = "
    .git .hg .svn .jj node_modules bower_components vendor .pnpm-store .yarn site-packages .venv
    __pycache__ .tox .mypy_cache .pytest_cache .ruff_cache .gradle .terraform .direnv .cache .next
    .nuxt .svelte-kit .turbo .parcel-cache pods";
/// The same, whatever its name, is a folder with one of these in it.
const SKIP_MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
/// Every file under a folder of these names is an env file.
const ENV_FOLDERS: [&str; 2] = [".env", ".envs"];
/// The shallowest are taken first.
const MOST_FOLDERS: usize = 50_000;
const LARGEST_FILE: u64 = 1 << 20;
/// A second change within this time may leave a file's time as it was.
const CLOCK_STEP: Duration = Duration::from_secs(2);
/// How many files and folders a look that must be quick may ask the disk about.
const MOST_IN_GLANCE: usize = 64;

/// A file's or a folder's time and size.
#[derive(Clone, Copy, PartialEq)]
struct Stamp(SystemTime, u64);

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let found = fs::metadata(path).ok()?;
        Some(Self(found.modified().ok()?, found.len()))
    }

    /// None while it is too new to show the next change.
    fn settled(path: &Path) -> Option<Self> {
        let age = |time: SystemTime| time.elapsed().unwrap_or_else(|ahead| ahead.duration());
        Self::of(path).filter(|stamp| age(stamp.0) > CLOCK_STEP)
    }

    fn holds(stamp: Option<Self>, path: &Path) -> bool {
        stamp.is_some() && stamp == Self::of(path)
    }
}

#[derive(Default)]
struct Folder {
    stamp: Option<Stamp>,
    watch: Option<i32>,
    children: Vec<PathBuf>,
}

impl Folder {
    /// One that is watched is due already if it has changed.
    fn is_unchanged(&self, path: &Path) -> bool {
        self.watch.is_some() || Stamp::holds(self.stamp, path)
    }
}

pub struct EnvFiles {
    root: PathBuf,
    folders: BTreeMap<PathBuf, Folder>,
    /// How many of those have no watch.
    unwatched: usize,
    files: BTreeMap<PathBuf, Option<Stamp>>,
    /// The folders to list.
    due: VecDeque<PathBuf>,
    watch: Option<Watch>,
    is_cut: bool,
}

impl EnvFiles {
    /// For many looks. It reads nothing yet.
    pub fn watching(root: &Path) -> Self {
        Self { watch: Watch::new(), ..Self::new(root) }
    }

    /// For one look.
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            folders: BTreeMap::new(),
            unwatched: 0,
            files: BTreeMap::new(),
            due: VecDeque::from([root.to_owned()]),
            watch: None,
            is_cut: false,
        }
    }

    /// Whether the tree has more folders than are searched.
    pub fn is_cut(&self) -> bool {
        self.is_cut
    }

    /// True if nothing has changed, as far as a few quick questions to the system can tell.
    pub fn is_surely_current(&mut self) -> bool {
        self.hear();
        self.due.is_empty()
            && !self.folders.is_empty()
            && self.unwatched + self.files.len() <= MOST_IN_GLANCE
            && (self.unwatched == 0 || self.folders.iter().all(|(path, it)| it.is_unchanged(path)))
            && self.files.iter().all(|(path, stamp)| Stamp::holds(*stamp, path))
    }

    /// The secrets of the env files that are new or have changed. With a deadline, there are none
    /// if that passes first.
    pub fn refresh(&mut self, deadline: Option<Instant>) -> Option<BTreeSet<String>> {
        self.hear();
        let changed = self.folders.iter().filter(|(path, folder)| !folder.is_unchanged(path));
        self.due.extend(changed.map(|(path, _)| path.clone()));
        if !self.folders.contains_key(&self.root) && self.due.is_empty() {
            self.due.push_back(self.root.clone());
        }
        while let Some(folder) = self.due.pop_front() {
            self.list(folder);
            if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return None;
            }
        }
        self.unwatched = self.folders.values().filter(|folder| folder.watch.is_none()).count();
        Some(self.read_changed())
    }

    fn hear(&mut self) {
        let Some(news) = self.watch.as_ref().map(Watch::news) else { return };
        if news.changed.is_empty() && !news.is_incomplete {
            return;
        }
        let changed: HashSet<_> = news.changed.into_iter().collect();
        let is_changed = |folder: &Folder| {
            news.is_incomplete || folder.watch.is_some_and(|id| changed.contains(&id))
        };
        let folders = self.folders.iter().filter(|(_, folder)| is_changed(folder));
        self.due.extend(folders.map(|(path, _)| path.clone()));
    }

    /// Drops a folder's own record, and gives back the folders that were in it.
    fn take_out(&mut self, path: &Path) -> Vec<PathBuf> {
        let folder = self.folders.remove(path).unwrap_or_default();
        if let Some((watch, id)) = self.watch.as_mut().zip(folder.watch) {
            watch.remove(id);
        }
        folder.children
    }

    fn forget(&mut self, mut paths: Vec<PathBuf>) {
        while let Some(path) = paths.pop() {
            paths.extend(self.take_out(&path));
        }
    }

    fn list(&mut self, path: PathBuf) {
        let mut former = self.take_out(&path);
        if self.folders.len() >= MOST_FOLDERS {
            self.is_cut = true;
            return self.forget(former);
        }
        // Both come before the listing, so that a change during it is not missed.
        let watch = match self.is_env_folder(&path) {
            // A watch passes over files whose names say nothing.
            true => None,
            false => self.watch.as_mut().and_then(|watch| watch.add(&path)),
        };
        let stamp = watch.is_none().then(|| Stamp::settled(&path)).flatten();
        let (children, files) = self.entries(&path);
        let kept: HashSet<_> = children.iter().collect();
        former.retain(|child| !kept.contains(child));
        self.forget(former);
        self.due.extend(children.iter().filter(|it| !self.folders.contains_key(*it)).cloned());
        for file in files {
            self.files.entry(file).or_default();
        }
        if watch.is_some() || path.is_dir() {
            self.folders.insert(path, Folder { stamp, watch, children });
        }
    }

    fn is_env_folder(&self, path: &Path) -> bool {
        let inside = path.strip_prefix(&self.root).unwrap_or(path);
        inside.iter().any(|name| ENV_FOLDERS.iter().any(|it| name == *it))
    }

    /// The folders in a folder, and its env files. A link to a folder is not followed.
    fn entries(&self, path: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let is_env_folder = self.is_env_folder(path);
        let mut folders = Vec::new();
        let mut files = Vec::new();
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            let name = entry.file_name();
            if path != self.root && SKIP_MARKS.iter().any(|mark| name == *mark) {
                return Default::default();
            }
            let name = name.as_encoded_bytes();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.extend((!is_among(name, SKIPPED)).then(|| entry.path()));
            } else if is_env_folder || sets_variables(name) {
                files.push(entry.path());
            }
        }
        (folders, files)
    }

    fn read_changed(&mut self) -> BTreeSet<String> {
        let mut secrets = BTreeSet::new();
        self.files.retain(|path, stamp| {
            if Stamp::holds(*stamp, path) {
                return true;
            }
            *stamp = Stamp::settled(path);
            let mut content = Vec::new();
            // Opening a pipe would wait for ever.
            if path.is_file()
                && let Err(error) = File::open(path)
                    .and_then(|file| file.take(LARGEST_FILE).read_to_end(&mut content))
                && error.kind() != ErrorKind::PermissionDenied
            {
                // It is read again next time, or its secrets would go unmasked until it changes.
                *stamp = None;
            }
            secrets.extend(secrets_in_env_file(&content));
            path.symlink_metadata().is_ok()
        });
        secrets
    }
}
