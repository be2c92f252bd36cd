//! Telling a whole file from one that is being written.
//!
//! A file counts as whole if it has not changed for a moment, no program has it open for writing,
//! and it is the same after it was read.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant, SystemTime},
};

use malote_base::platform::files;

use crate::{
    manifest::{FileKind, Manifest, OmissionReason},
    status::PathChange,
};

const QUIET: Duration = Duration::from_millis(100);
/// For a file that was seen to change, or that may have just been truncated.
const LONG_QUIET: Duration = Duration::from_millis(500);
/// After this, a program that keeps a file open is taken to have finished with it.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// The other files of a snapshot wait no longer than this.
const PATIENCE: Duration = Duration::from_secs(1);
const LOOK_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq)]
struct FileStamp {
    size: u64,
    modified: SystemTime,
    identity: u64,
}

/// None where there is no file.
fn stamp(path: &Path) -> Option<FileStamp> {
    let found = path.symlink_metadata().ok().filter(|found| !found.is_dir())?;
    let modified = found.modified().unwrap_or(SystemTime::UNIX_EPOCH);
    Some(FileStamp { size: found.len(), modified, identity: files::identity(&found) })
}

/// The files under `root` that some program has open for writing. Only Linux tells.
fn open_for_writing(root: &Path) -> BTreeSet<PathBuf> {
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    let descriptors = entries("/proc".into()).flat_map(|it| entries(it.path().join("fd")));
    let written = |descriptor: fs::DirEntry| {
        let file = fs::read_link(descriptor.path()).ok().filter(|file| file.starts_with(root))?;
        // The link's own permissions are those that the file was opened with.
        (files::mode(&descriptor.metadata().ok()?) & 0o200 != 0).then_some(file)
    };
    descriptors.filter_map(written).collect()
}

struct WatchedFile {
    stamp: Option<FileStamp>,
    changed_at: SystemTime,
    /// How long it must stay as it is.
    quiet: Duration,
}

pub(crate) struct Stillness<'a> {
    root: &'a Path,
    /// The sizes that the last snapshot found.
    sizes: BTreeMap<&'a str, u64>,
    deadline: Option<Instant>,
    still: BTreeMap<String, Option<FileStamp>>,
    restless: BTreeSet<String>,
}

impl<'a> Stillness<'a> {
    pub fn new(root: &'a Path, previous: Option<&'a Manifest>) -> Self {
        let files = previous.into_iter().flat_map(|manifest| &manifest.files);
        let sizes = files.filter_map(|file| Some((file.path.as_str(), file.content?.part.size)));
        Self {
            root,
            sizes: sizes.collect(),
            deadline: None,
            still: BTreeMap::new(),
            restless: BTreeSet::new(),
        }
    }

    fn watch(&self, path: &str, change: &PathChange, listed_at: SystemTime) -> WatchedFile {
        let file = self.root.join(path);
        let stamp = stamp(&file);
        let now = SystemTime::now();
        let changed_at = match stamp {
            // A time to come is another clock's, and says nothing.
            Some(stamp) if stamp.modified > now => listed_at,
            Some(stamp) => stamp.modified,
            None if change.present && !file.exists() => now,
            // Editors remove a file to write it anew, which its folder's time shows.
            None => {
                let folder = file.parent().and_then(|it| it.metadata().ok()?.modified().ok());
                folder.map_or(SystemTime::UNIX_EPOCH, |time| time.min(listed_at))
            }
        };
        let was = self.sizes.get(path).copied().unwrap_or(1);
        let has_shrunk = stamp.is_some_and(|stamp| stamp.size < was);
        WatchedFile { stamp, changed_at, quiet: if has_shrunk { LONG_QUIET } else { QUIET } }
    }

    /// Waits for the files that git began to list at `listed_at`. Returns whether one has changed
    /// since then, and there is still time to list them again.
    pub fn wait(&mut self, changes: &BTreeMap<String, PathChange>, listed_at: SystemTime) -> bool {
        let deadline = *self.deadline.get_or_insert_with(|| Instant::now() + PATIENCE);
        let mut looked_at = SystemTime::now();
        let files = changes.iter().filter(|(_, change)| !change.nested);
        let mut waiting: BTreeMap<_, _> =
            files.map(|(path, change)| (path, self.watch(path, change, listed_at))).collect();
        let mut is_outdated = false;
        self.still.clear();
        self.restless.clear();
        loop {
            let mut open = None;
            waiting.retain(|&path, watched| {
                let age = looked_at.duration_since(watched.changed_at).unwrap_or_default();
                let mut is_open = || {
                    let open = open.get_or_insert_with(|| open_for_writing(self.root));
                    open.contains(&self.root.join(path))
                };
                if age < watched.quiet || (age < LONGEST_PAUSE && is_open()) {
                    return true;
                }
                let is_newer = watched.changed_at > listed_at;
                is_outdated |= is_newer;
                if is_newer && changes[path].present != watched.stamp.is_some() {
                    self.restless.insert(path.clone());
                }
                self.still.insert(path.clone(), watched.stamp);
                false
            });
            let has_time = Instant::now() < deadline;
            if waiting.is_empty() || !has_time {
                self.restless.extend(waiting.into_keys().cloned());
                return is_outdated && has_time;
            }
            thread::sleep(LOOK_INTERVAL);
            looked_at = SystemTime::now();
            for (path, watched) in &mut waiting {
                let stamp = stamp(&self.root.join(path));
                if stamp != watched.stamp {
                    *watched = WatchedFile { stamp, changed_at: looked_at, quiet: LONG_QUIET };
                }
            }
        }
    }

    pub fn is_restless(&self, path: &str) -> bool {
        self.restless.contains(path)
    }

    /// A file's whole content; none if it is not `present`.
    pub fn read(
        &self,
        path: &str,
        present: bool,
    ) -> Result<Option<(FileKind, Vec<u8>)>, OmissionReason> {
        if self.is_restless(path) {
            return Err(OmissionReason::Changing);
        }
        let file = self.root.join(path);
        let before = self.still.get(path).copied().unwrap_or_else(|| stamp(&file));
        let found = if present { FileKind::read(&file) } else { Ok(None) };
        if stamp(&file) != before {
            return Err(OmissionReason::Changing);
        }
        found.map_err(|_| OmissionReason::Unreadable)
    }
}
