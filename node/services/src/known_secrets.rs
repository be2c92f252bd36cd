//! The secrets that are known of each folder: those of its env files, and of the environments of
//! the commands that ran in it.
//!
//! Invariant: they stay in memory. One that has left its file is kept until the node stops, since
//! output and old commits may still show it.

use std::{
    collections::{BTreeSet, VecDeque},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use malote_base::{SendIfOpen, workers::Workers};
use malote_secrets::{Detector, EnvFiles, Environment};
use malote_worktree::secrets::roots_at;

/// The one that was used longest ago makes room.
const MOST_FOLDERS: usize = 16;

struct FolderSecrets {
    files: EnvFiles,
    /// The variables of all the callers so far.
    judged: Environment,
    values: BTreeSet<String>,
    detector: Detector,
}

type SharedFolder = Arc<Mutex<FolderSecrets>>;

#[derive(Clone, Default)]
pub struct KnownSecrets(Arc<Mutex<VecDeque<(PathBuf, SharedFolder)>>>);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl FolderSecrets {
    fn learn(&mut self, root: &Path, given: &Environment) {
        let was_cut = self.files.is_cut();
        let count = self.values.len();
        self.values.extend(self.files.refresh(None).unwrap_or_default());
        if !self.judged.includes(given) {
            self.values.extend(given.secrets());
            self.judged.add(given);
        }
        if self.values.len() > count {
            self.detector = Detector::knowing(self.values.iter().cloned());
        }
        if self.files.is_cut() && !was_cut {
            let root = root.display();
            tracing::warn!(%root, "env files are looked for only in the 50,000 shallowest folders");
        }
    }
}

impl KnownSecrets {
    fn folder(&self, root: &Path) -> SharedFolder {
        let mut folders = lock(&self.0);
        let held = folders.iter().position(|(path, _)| path == root);
        let (path, folder) = held.and_then(|index| folders.remove(index)).unwrap_or_else(|| {
            let files = EnvFiles::watching(root);
            let folder = FolderSecrets {
                files,
                judged: Environment::default(),
                values: BTreeSet::new(),
                detector: Detector::default(),
            };
            (root.to_owned(), Arc::new(Mutex::new(folder)))
        });
        folders.truncate(MOST_FOLDERS - 1);
        folders.push_front((path, folder.clone()));
        folder
    }

    /// None if that would take a wait.
    fn at_once(&self, roots: &[PathBuf], given: &Environment) -> Option<Detector> {
        roots.iter().try_fold(Detector::default(), |all, root| {
            let folder = self.folder(root);
            let mut folder = folder.try_lock().ok()?;
            let is_current = folder.files.is_surely_current() && folder.judged.includes(given);
            is_current.then(|| all.and(&folder.detector))
        })
    }

    fn after_reading(&self, roots: &[PathBuf], given: &Environment) -> Detector {
        roots.iter().fold(Detector::default(), |all, root| {
            let folder = self.folder(root);
            let mut folder = lock(&folder);
            folder.learn(root, given);
            all.and(&folder.detector)
        })
    }

    /// For a job, since it may walk the folder.
    pub fn at(&self, root: &Path) -> Detector {
        // A node that has just started has heard from no caller, but has the environment of one.
        self.after_reading(&roots_at(root), &Environment::of_this_process())
    }

    /// For a call that has just arrived. Whatever is slow is done off the core's thread.
    pub async fn for_call(
        &self,
        roots: &[PathBuf],
        given: &Environment,
        readers: &Workers,
    ) -> std::io::Result<Detector> {
        if roots.is_empty() {
            return Ok(Detector::knowing(given.secrets()));
        }
        if let Some(detector) = self.at_once(roots, given) {
            return Ok(detector);
        }
        let known = self.clone();
        let roots = roots.to_vec();
        let given = given.clone();
        let (sender, detector) = tokio::sync::oneshot::channel();
        readers.run(move || sender.send_if_open(known.after_reading(&roots, &given)));
        detector.await.map_err(std::io::Error::other)
    }
}
