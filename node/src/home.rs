//! The data folder, and the files by which processes find the node.

use std::{
    env, fs,
    fs::File,
    io,
    path::{self, Path, PathBuf},
};

use etcetera::BaseStrategy;
use malote_store::Folder;

use crate::{OpError, Workplace, error::Result, platform::WithMode};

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
                "invalid_config",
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

    pub(crate) fn at(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Makes the folder if need be, and checks that this version can use it.
    pub(crate) fn open(&self) -> Result<Folder> {
        Ok(Folder::open(&self.0)?)
    }

    /// Opens a file that only its user can read, making it if need be.
    pub(crate) fn file(&self, name: &str) -> Result<File> {
        let (folder, path) = (self.open()?, self.0.join(name));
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
    pub(crate) fn replace(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let mut aside = tempfile::NamedTempFile::new_in(&self.0)?;
        io::Write::write_all(&mut aside, bytes)?;
        aside.as_file().sync_all()?;
        aside.persist(self.0.join(name)).map(drop).map_err(|failed| failed.error)
    }

    pub(crate) fn note_links(&self, folders: &[(PathBuf, bool)]) -> io::Result<()> {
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

    pub(crate) fn linked_folder<'a>(&self, workplace: &'a Workplace) -> Option<&'a Path> {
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
        File::open(self.0.join(NODE_LOCK)).is_ok_and(|file| file.try_lock_shared().is_err())
    }
}

/// The linked folders, each after a mark and between zero bytes, for hooks to read with no node.
const LINKS: &str = "links";
/// Held by the node for as long as it runs.
pub(crate) const NODE_LOCK: &str = "node.lock";
/// Held by a client while it starts or replaces the node.
pub(crate) const START_LOCK: &str = "start.lock";
pub(crate) const NODE_LOG: &str = "node.log";
