//! The list of linked folders that the node keeps in the data folder, for hooks to read with no
//! node.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Instant,
};

use malote_base::{BestEffort, platform::NODE_LOCK};
use malote_secrets::Detector;
use malote_worktree::{
    Workplace,
    secrets::{read, roots_at},
};

use crate::Home;

/// It has each folder after a mark, and between zero bytes.
const LINKS: &str = "links";

/// A linked folder, or a work tree of that repository.
#[derive(Clone, PartialEq)]
pub struct LinkedTree {
    /// The folder that was linked.
    pub link: PathBuf,
    pub root: PathBuf,
}

impl Home {
    /// Each folder comes with whether all of its trail is recorded.
    pub fn note_links(&self, folders: &[(PathBuf, bool)]) -> io::Result<()> {
        let listed: Vec<_> = folders
            .iter()
            .map(|(folder, all)| {
                [if *all { b"+" } else { b"-" }, folder.as_os_str().as_encoded_bytes()].concat()
            })
            .collect();
        let listed = listed.join(&0);
        if fs::read(self.path().join(LINKS)).is_ok_and(|held| held == listed) {
            return Ok(());
        }
        // With no list, a hook asks the node; an old one would mislead it.
        self.replace(LINKS, &listed)
            .inspect_err(|_| fs::remove_file(self.path().join(LINKS)).best_effort())
    }

    /// From the list of linked folders: none if the workplace is in no project, and else its
    /// linked folder and whether all of its trail is recorded.
    fn link<'a>(&self, workplace: &'a Workplace) -> io::Result<Option<(&'a Path, bool)>> {
        let listed = fs::read(self.path().join(LINKS))?;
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
        self.link(workplace).map_or_else(|_| self.was_used(), |link| link.is_some())
    }

    /// Whether a node has ever run in it.
    pub fn was_used(&self) -> bool {
        self.path().join(NODE_LOCK).exists()
    }

    pub fn records_all(&self, workplace: &Workplace) -> bool {
        self.link(workplace).is_ok_and(|link| matches!(link, Some((_, true))))
    }

    /// The folders whose env files count for a caller.
    pub fn env_roots(&self, workplace: &Workplace) -> Vec<PathBuf> {
        let linked =
            self.linked_folder(workplace).filter(|&it| Some(it) != workplace.repository.as_deref());
        linked.or(workplace.worktree.as_deref()).map(roots_at).unwrap_or_default()
    }
}

/// For a command that has no node to ask. None if the deadline passes first.
pub fn detector_for(
    home: &Home,
    workplace: &Workplace,
    deadline: Option<Instant>,
) -> Option<Detector> {
    read(&home.env_roots(workplace), deadline)
}
