//! Fitting a plan to a disk that takes several spellings for one name.
//!
//! Invariant: afterwards at most one step rewrites each slot, and none a slot whose file stays.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use malote_worktree::{Spellings, folded, folders, joined, last_name};
use serde::{Deserialize, Serialize};

use super::{
    disk,
    plan::{ApplyStep, LocalClone, Wanted},
    slots::Slots,
};
use crate::outcome::Result;

/// A folder that has more than one spelling: on the disk, if it is there, and as it is to be.
#[derive(Serialize, Deserialize)]
pub(super) struct Respelling {
    pub before: Option<String>,
    pub after: String,
}

#[derive(Default)]
pub(super) struct Fitted {
    /// Those that are not written, as another file has their slot.
    pub left_out: Vec<String>,
    /// Local changes that have the slot of one of the snapshot's files.
    pub blocking: Vec<String>,
    /// Each new file whose folder is spelled otherwise here, and where it is.
    pub elsewhere: Vec<(String, String)>,
    /// The outermost first.
    pub folders: Vec<Respelling>,
}

/// The files that are here, as a disk that folds every name would have them.
pub(super) struct Crowding {
    files: HashMap<String, usize>,
    folders: HashSet<String>,
}

impl Crowding {
    pub fn of(ground: &LocalClone<'_>) -> Self {
        let mut crowding = Self { files: HashMap::new(), folders: HashSet::new() };
        for path in ground.present().map(|path| folded(path)) {
            crowding.folders.extend(folders(&path).map(str::to_owned));
            *crowding.files.entry(path).or_default() += 1;
        }
        crowding
    }

    /// Whether such a disk would have no room for this file beside the others.
    pub fn has_twin(&self, path: &str) -> bool {
        let path = folded(path);
        self.files.get(&path).is_some_and(|&count| count > 1)
            || self.folders.contains(&path)
            || folders(&path).any(|folder| self.files.contains_key(folder))
    }
}

/// What the work tree will hold, by slot.
#[derive(Default)]
struct Claims {
    files: HashMap<String, String>,
    /// Each spelling of the folder, with a file that is in it.
    folders: HashMap<String, Vec<(String, String)>>,
}

impl Claims {
    /// The file that has a path's place under another spelling.
    fn rival(&self, path: &str, slot: &str) -> Option<&String> {
        let mut places = folders(slot).zip(folders(path)).chain([(slot, path)]);
        let file = places.find_map(|(slot, ours)| self.files.get(slot).filter(|it| *it != ours));
        let mut spellings = self.folders.get(slot).into_iter().flatten();
        file.or(spellings.find(|(folder, _)| folder != path).map(|(_, inside)| inside))
    }

    fn add(&mut self, path: &str, slot: &str) {
        self.files.insert(slot.to_owned(), path.to_owned());
        for (slot, folder) in folders(slot).zip(folders(path)) {
            let spellings = self.folders.entry(slot.to_owned()).or_default();
            if spellings.iter().all(|(known, _)| known != folder) {
                spellings.push((folder.to_owned(), path.to_owned()));
            }
        }
    }
}

/// Of files that collide, the one that is here wins, and then one that the snapshot has changed.
fn settle(
    ground: &LocalClone<'_>,
    steps: &mut [ApplyStep],
    slots: &mut Slots<'_>,
    fitted: &mut Fitted,
) -> Result<Claims> {
    let planned: BTreeSet<_> = steps.iter().map(|step| step.path.clone()).collect();
    let (tracked, untracked): (Vec<_>, Vec<_>) = ground
        .present()
        .filter(|path| !planned.contains(*path))
        .partition(|path| ground.index.contains_key(*path));
    // An untracked file has its slot, but no say in how its folder is spelled.
    let mut claims = Claims::default();
    let mut local = Claims::default();
    for (paths, claims) in [(tracked, &mut claims), (untracked, &mut local)] {
        for path in paths {
            claims.add(path, &slots.of(path)?);
        }
    }
    let mut written: Vec<_> = steps.iter_mut().filter(|step| step.is_file()).collect();
    written.sort_by_key(|step| {
        (!ground.is_present(&step.path), matches!(step.wanted, Wanted::Committed))
    });
    for step in written {
        let rival = claims.rival(&step.path, &step.slot).or(local.rival(&step.path, &step.slot));
        let Some(rival) = rival else {
            claims.add(&step.path, &step.slot);
            continue;
        };
        if matches!(step.wanted, Wanted::Raw(..)) || ground.moving.contains_key(&step.path) {
            if ground.status.changes.contains_key(rival) && !planned.contains(rival) {
                fitted.blocking.push(rival.clone());
            }
            fitted.left_out.push(step.path.clone());
        }
        step.wanted = Wanted::Nothing;
        step.is_changed = false;
        step.rewrites = false;
        step.is_deletion = false;
    }
    Ok(claims)
}

/// A folder keeps its spelling while any of its files has that one. Returns where each file will
/// be.
fn spell_folders(
    ground: &LocalClone<'_>,
    steps: &[ApplyStep],
    claims: &Claims,
    fitted: &mut Fitted,
) -> HashMap<String, String> {
    let root = ground.git.root();
    let mut spellings = Spellings::at(root);
    let mut places = HashMap::new();
    let mut respelled = BTreeMap::new();
    for step in steps.iter().filter(|step| step.is_file() && step.rewrites) {
        let mut place = String::new();
        for (slot, folder) in folders(&step.slot).zip(folders(&step.path)) {
            let listed = spellings.of(folder);
            let names = || claims.folders[slot].iter().map(|(folder, _)| last_name(folder));
            let kept = names()
                .find(|name| *name == last_name(&listed))
                .filter(|_| names().count() == 1 || disk::has_folder(root, folder));
            place = joined(&place, kept.or(names().next()).unwrap_or_default());
            if kept.is_none() || names().count() > 1 {
                let before = disk::has_folder(root, folder).then_some(listed);
                respelled.insert(slot, Respelling { before, after: place.clone() });
            }
        }
        let place = joined(&place, last_name(&step.path));
        if place != step.path && step.staged[1].is_none() {
            fitted.elsewhere.push((step.path.clone(), place.clone()));
        }
        places.insert(step.slot.clone(), place);
    }
    fitted.folders = respelled.into_values().collect();
    places
}

pub(super) fn fit(
    ground: &LocalClone<'_>,
    steps: &mut [ApplyStep],
    slots: &mut Slots<'_>,
) -> Result<Fitted> {
    let mut fitted = Fitted::default();
    let claims = settle(ground, steps, slots, &mut fitted)?;
    let places = spell_folders(ground, steps, &claims, &mut fitted);
    for step in steps.iter_mut().filter(|step| !step.is_file()) {
        let Some(heir) = claims.files.get(&step.slot) else { continue };
        // Writing the heir takes this file away.
        step.rewrites = false;
        // While the index has the old name, git takes the heir for it, and no commit gets the
        // rename.
        if step.is_deletion && *places.get(&step.slot).unwrap_or(heir) != step.path {
            step.staged[1] = None;
            let change = ground.status.changes.get(&step.path);
            fitted.blocking.extend(change.filter(|it| it.staged_apart).map(|_| step.path.clone()));
        }
    }
    Ok(fitted)
}
