//! Which work tree an event belongs to. An edit belongs to the one that holds its file, wherever
//! the client was started.
//!
//! Within one repository the whole session follows its last edit, so that its requests and its
//! cut-off are on the line that has the code. Another linked folder hears only of the edits in it,
//! and of how their turn ended.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use data_encoding::HEXLOWER;
use malote_agents::hooks::FolderVisit;
use malote_api::{
    Home, LinkedTree, detector_for,
    work::activity::{HookMoment, RecordActivity},
};
use malote_base::BestEffort;
use malote_worktree::{Git, GitStatus, Workplace};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{event::ReportedEvent, json_file};

/// A call takes lists of up to 1,000 items.
const FILES_IN_EVENT: usize = 500;
const REMEMBERED_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
/// A change that is this fresh is put down to the command that has just run there.
const FRESH: Duration = Duration::from_secs(120);
/// For each slow look at the disk.
const PATIENCE: Duration = Duration::from_millis(400);

/// Where a session has worked, if anywhere but in its client's folder. Each hook is a process of
/// its own, so this is kept in a file.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Trip {
    /// The client's work tree, and the one that the session went to from there.
    away: Option<(PathBuf, PathBuf)>,
    /// The repository's work trees that its commands may change.
    visited: BTreeSet<PathBuf>,
    /// The other linked folders that it has edited in this turn.
    foreign: BTreeSet<PathBuf>,
}

fn age(file: &Path) -> Option<Duration> {
    file.symlink_metadata().ok()?.modified().ok()?.elapsed().ok()
}

impl Trip {
    fn file(home: &Home, activity: &RecordActivity) -> PathBuf {
        let name = Sha256::digest(format!("{} {}", activity.client, activity.session));
        home.path().join("sessions").join(HEXLOWER.encode(&name[..16]))
    }

    fn read(file: &Path) -> Self {
        json_file::read(file).unwrap_or_default()
    }

    fn write(&self, file: &Path) -> std::io::Result<()> {
        json_file::write(file, self)?;
        for old in fs::read_dir(file.parent().unwrap_or(file))?.flatten().map(|entry| entry.path())
        {
            if age(&old).is_some_and(|age| age > REMEMBERED_FOR) {
                fs::remove_file(old).best_effort();
            }
        }
        Ok(())
    }

    /// The work tree that the session is in now. `edited` are those of this event's files, in
    /// order.
    fn go_on(&mut self, own: &Path, edited: &[&Path], visit: Option<(PathBuf, bool)>) -> PathBuf {
        self.visited.retain(|root| root.join(".git").exists());
        let away = self.away.take().filter(|(from, to)| from == own && self.visited.contains(to));
        let before = away.map_or(own.to_owned(), |(_, to)| to);
        let others = edited.iter().copied().chain(visit.iter().map(|(root, _)| root.as_path()));
        for other in others.filter(|&root| root != own) {
            self.visited.extend([own.to_owned(), other.to_owned()]);
        }
        let has_worked = |(root, has_committed): &(PathBuf, bool)| {
            *root != before && (*has_committed || has_fresh_change(root))
        };
        let now = match edited.last() {
            Some(&root) => root.to_owned(),
            None => visit.filter(has_worked).map_or(before, |(root, _)| root),
        };
        self.away = (now != own).then(|| (own.to_owned(), now.clone()));
        now
    }
}

fn has_fresh_change(root: &Path) -> bool {
    let root = root.to_owned();
    let (answer, answered) = mpsc::channel();
    thread::spawn(move || {
        let changes = GitStatus::read(&Git::at(&root)).unwrap_or_default().changes;
        answer.send(changes.keys().any(|it| age(&root.join(it)).is_some_and(|age| age < FRESH)))
    });
    answered.recv_timeout(PATIENCE).unwrap_or(false)
}

impl ReportedEvent {
    /// One of the same session that says nothing but its moment and its files.
    fn bare(&self, folder: &Path, moment: HookMoment, files: &[String]) -> Self {
        let activity = RecordActivity {
            client: self.activity.client.clone(),
            session: self.activity.session.clone(),
            moment,
            files: files.to_vec(),
            ..RecordActivity::default()
        };
        Self { folder: folder.to_owned(), agent: self.agent.clone(), activity, visit: None }
    }

    fn edits(&self, folder: &Path, files: &[String]) -> Vec<Self> {
        files
            .chunks(FILES_IN_EVENT)
            .map(|files| self.bare(folder, HookMoment::Tool, files))
            .collect()
    }

    /// The node would otherwise move the session there, with all that was asked of it.
    fn into_guest(mut self) -> Self {
        self.activity.session += &format!(" in {}", self.folder.display());
        self
    }
}

/// The events to report, in order. If the client's folder is in a project, its own is the last.
pub(super) fn events(
    home: &Home,
    workplace: &Workplace,
    mut event: ReportedEvent,
) -> Vec<ReportedEvent> {
    let own = home.linked_tree(&event.folder);
    let is_linked = home.may_link(workplace);
    let is_kin = |tree: &LinkedTree| own.as_ref().is_some_and(|own| own.link == tree.link);
    let file = Trip::file(home, &event.activity);
    let before = Trip::read(&file);
    let mut trip = before.clone();
    let mut events = Vec::new();
    let moment = event.activity.moment;

    let mut by_tree = Vec::<(LinkedTree, Vec<String>)>::new();
    let mut files = Vec::new();
    for file in std::mem::take(&mut event.activity.files) {
        let tree = Path::new(&file).parent().and_then(|folder| home.linked_tree(folder));
        if !tree.as_ref().is_some_and(is_kin) {
            files.push(file.clone());
        }
        let Some(tree) = tree else { continue };
        match by_tree.iter_mut().find(|(known, _)| *known == tree) {
            Some((_, files)) => files.push(file),
            None => by_tree.push((tree, vec![file])),
        }
    }
    let (mut kin, foreign): (Vec<_>, Vec<_>) = by_tree.into_iter().partition(|it| is_kin(&it.0));
    for (tree, files) in foreign {
        events.extend(event.edits(&tree.root, &files).into_iter().map(ReportedEvent::into_guest));
        trip.foreign.insert(tree.root);
    }
    if matches!(moment, HookMoment::TurnEnd | HookMoment::UsageLimit | HookMoment::End) {
        let roots = std::mem::take(&mut trip.foreign);
        events.extend(roots.iter().map(|root| event.bare(root, moment, &[]).into_guest()));
    }

    // A client that starts is to be briefed on the folder that it starts in.
    if let Some(own) = own.as_ref().filter(|_| moment != HookMoment::Start) {
        let visit = event.visit.take().and_then(|FolderVisit { folder, has_committed }| {
            Some((home.linked_tree(&folder).filter(is_kin)?.root, has_committed))
        });
        let edited: Vec<_> = kin.iter().map(|(tree, _)| tree.root.as_path()).collect();
        let root = trip.go_on(&own.root, &edited, visit);
        files.extend(kin.pop().into_iter().flat_map(|(_, files)| files));
        events.extend(kin.iter().flat_map(|(tree, files)| event.edits(&tree.root, files)));
        if trip != before || files.is_empty() || event.activity.ran.is_some() {
            let others = trip.visited.iter().filter(|&other| *other != root);
            event.activity.other_trees = others.map(|it| it.display().to_string()).collect();
        }
        // There the node knows the env files of that work tree and of the main one, and no others.
        if root != own.root && own.root != own.link {
            event.conceal(detector_for(home, workplace, Some(Instant::now() + PATIENCE)));
        }
        if root != own.root || !is_linked {
            event.folder = root;
        }
    }
    if trip != before {
        // Without it, the next edit finds its work tree all the same.
        trip.write(&file).best_effort();
    }
    if is_linked || (own.is_some() && moment != HookMoment::Start) {
        event.activity.files = files.split_off(files.len().saturating_sub(FILES_IN_EVENT));
        events.extend(event.edits(&event.folder, &files));
        events.push(event);
    }
    events
}
