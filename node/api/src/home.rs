//! The data folder, and the files by which processes find the node.

use std::{
    env,
    fs::{self, File},
    io,
    path::{self, Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use etcetera::BaseStrategy;
use malote_base::platform::{self, NODE_LOCK, WithMode};
use malote_secrets::Detector;
use malote_store::Folder;
use malote_worktree::{
    Workplace,
    secrets::{read, roots_at},
};

use crate::{Code, OpError, Result};

#[derive(Clone, Debug)]
pub struct Home(PathBuf);

/// A linked folder, or a work tree of that repository.
#[derive(PartialEq)]
pub struct LinkedTree {
    /// The folder that was linked.
    pub link: PathBuf,
    pub root: PathBuf,
}

impl Home {
    /// `MALOTE_HOME`, or else the platform's data folder.
    pub fn from_environment() -> Result<Self> {
        let unknown = |cause: String| {
            OpError::new(
                Code::InvalidConfig,
                format!("there is no data folder: {cause}"),
                "Set MALOTE_HOME.",
            )
        };
        let path = match env::var_os("MALOTE_HOME").filter(|path| !path.is_empty()) {
            Some(path) => path.into(),
            None => etcetera::base_strategy::choose_native_strategy()
                .map_err(|error| unknown(error.to_string()))?
                .data_dir()
                .join("malote"),
        };
        path::absolute(path).map(Self).map_err(|error| unknown(error.to_string()))
    }

    pub fn at(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Makes the folder if need be, and checks that this version can use it.
    pub fn open(&self) -> Result<Folder> {
        Ok(Folder::open(&self.0)?)
    }

    /// Opens a file that only its user can read, making it if need be.
    pub fn file(&self, name: &str) -> Result<File> {
        let folder = self.open()?;
        let path = self.0.join(name);
        Ok(File::options()
            // Windows locks no file that is only appended to.
            .read(true)
            .append(true)
            .create(true)
            .with_mode(0o600)
            .open(&path)
            .map_err(|error| folder.fault(&path, error))?)
    }

    /// Replaces a file of the data folder in one step.
    pub fn replace(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let mut aside = tempfile::NamedTempFile::new_in(&self.0)?;
        io::Write::write_all(&mut aside, bytes)?;
        aside.as_file().sync_all()?;
        aside.persist(self.0.join(name)).map(drop).map_err(|failed| failed.error)
    }

    pub fn note_links(&self, folders: &[(PathBuf, bool)]) -> io::Result<()> {
        let listed: Vec<_> = folders
            .iter()
            .map(|(folder, all)| {
                [if *all { b"+" } else { b"-" }, folder.as_os_str().as_encoded_bytes()].concat()
            })
            .collect();
        let listed = listed.join(&0);
        if fs::read(self.0.join(LINKS)).is_ok_and(|held| held == listed) {
            return Ok(());
        }
        // With no list, a hook asks the node; an old one would mislead it.
        self.replace(LINKS, &listed).inspect_err(|_| drop(fs::remove_file(self.0.join(LINKS))))
    }

    /// From the list of linked folders: none if the workplace is in no project, and else its
    /// linked folder and whether all of its trail is recorded.
    fn link<'a>(&self, workplace: &'a Workplace) -> io::Result<Option<(&'a Path, bool)>> {
        let listed = fs::read(self.0.join(LINKS))?;
        let links: Vec<_> =
            listed.split(|&byte| byte == 0).filter_map(<[u8]>::split_first).collect();
        let find = |folder: &'a Path| {
            let name = folder.as_os_str().as_encoded_bytes();
            let (mark, _) = links.iter().find(|(_, linked)| *linked == name)?;
            Some((folder, **mark == b'+'))
        };
        Ok(workplace.candidates().find_map(find))
    }

    pub fn linked_folder<'a>(&self, workplace: &'a Workplace) -> Option<&'a Path> {
        self.link(workplace).ok()?.map(|(folder, _)| folder)
    }

    /// The one that holds a folder, which may be in a nested repository. It needs no node.
    pub fn linked_tree(&self, folder: &Path) -> Option<LinkedTree> {
        let workplace = Workplace::of(folder);
        let link = self.linked_folder(&workplace);
        let root = match &workplace.worktree {
            Some(root) if link.is_some() && link == workplace.repository.as_deref() => root,
            Some(root) if link.is_none_or(|link| !link.starts_with(root)) => {
                return self.linked_tree(root.parent()?);
            }
            _ => link?,
        };
        Some(LinkedTree { link: link?.to_owned(), root: root.to_owned() })
    }

    /// False if the workplace is surely in no project. It needs no node.
    pub fn may_link(&self, workplace: &Workplace) -> bool {
        self.link(workplace).map_or_else(|_| self.0.join(NODE_LOCK).exists(), |link| link.is_some())
    }

    pub fn records_all(&self, workplace: &Workplace) -> bool {
        self.link(workplace).is_ok_and(|link| matches!(link, Some((_, true))))
    }

    /// A seal on some bytes that only a reader of this data folder can make.
    pub fn seal(&self, bytes: &[u8]) -> io::Result<String> {
        let key = blake3::derive_key("malote seal", &fs::read(self.0.join("device.key"))?);
        Ok(blake3::keyed_hash(&key, bytes).to_string())
    }

    pub fn log(&self) -> PathBuf {
        self.0.join(NODE_LOG)
    }

    /// Whether a node holds the folder.
    pub fn has_node(&self) -> bool {
        platform::has_node(&self.0)
    }
}

/// The linked folders, each after a mark and between zero bytes, for hooks to read with no node.
const LINKS: &str = "links";
/// Held by a client while it starts or replaces the node.
pub(crate) const START_LOCK: &str = "start.lock";
pub(crate) const NODE_LOG: &str = "node.log";

/// A client that looks whether a node runs holds the lock for an instant.
const LOCK_PATIENCE: Duration = Duration::from_millis(300);

pub fn lock(home: &Home) -> Result<File> {
    let file = home.file(NODE_LOCK)?;
    let started = Instant::now();
    while file.try_lock().is_err() {
        if started.elapsed() > LOCK_PATIENCE {
            let message = format!("a node is already running for {}", home.path().display());
            return Err(OpError::new(
                Code::NodeRunning,
                message,
                "Stop it first, with `malote node stop`.",
            ));
        }
        thread::sleep(Duration::from_millis(5));
    }
    Ok(file)
}

/// The folders whose env files count for a caller.
pub fn roots_of(home: &Home, workplace: &Workplace) -> Vec<PathBuf> {
    let linked =
        home.linked_folder(workplace).filter(|&it| Some(it) != workplace.repository.as_deref());
    linked.or(workplace.worktree.as_deref()).map(roots_at).unwrap_or_default()
}

/// For a command that has no node to ask. None if the deadline passes first.
pub fn detector_for(
    home: &Home,
    workplace: &Workplace,
    deadline: Option<Instant>,
) -> Option<Detector> {
    read(&roots_of(home, workplace), deadline)
}
