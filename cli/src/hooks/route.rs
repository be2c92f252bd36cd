//! Which work tree an event belongs to. An edit belongs to the one that holds its file, wherever
//! the client was started.
//!
//! Within one repository the whole session follows its last edit, so that its requests and its
//! cut-off are on the line that has the code. Another linked folder hears only of the edits in it,
//! and of how their turn ended.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    path::{Path, PathBuf},
    sync::mpsc,
    thread,
    time::{Duration, Instant, UNIX_EPOCH},
};

use malote_agents::hooks::FolderVisit;
use malote_api::{
    Home, LinkedTree, detector_for,
    work::activity::{HookMoment, RecordActivity},
};
use malote_base::{BestEffort, Timestamp};
use malote_secrets::Detector;
use malote_worktree::{Git, GitStatus, Workplace, workplace};
use serde::{Deserialize, Serialize};

use super::{event::ReportedEvent, json_file, session_files};

/// A call takes lists of up to 1,000 items.
const FILES_IN_EVENT: usize = 500;
/// A change that is this near to a command in time is put down to it.
const FRESH: Duration = Duration::from_secs(120);

/// Where a session has worked, if anywhere but in its client's folder.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Trip {
    /// The client's work tree, and the one that the session went to from there.
    away: Option<(PathBuf, PathBuf)>,
    /// The repository's work trees that its commands may change.
    visited: BTreeSet<PathBuf>,
    /// The other linked folders that it has edited in this turn.
    foreign: BTreeSet<PathBuf>,
}

impl Trip {
    /// The work tree that the session is in now. `edited` are those of this event's files, in
    /// order. A visit says whether the session has worked there.
    fn go_on(&mut self, own: &Path, edited: &[&Path], visit: Option<(PathBuf, bool)>) -> PathBuf {
        self.visited.retain(|root| root.join(".git").exists());
        let away = self.away.take().filter(|(from, to)| from == own && self.visited.contains(to));
        let before = away.map_or(own.to_owned(), |(_, to)| to);
        let others = edited.iter().copied().chain(visit.iter().map(|(root, _)| root.as_path()));
        for other in others.filter(|&root| root != own) {
            self.visited.extend([own.to_owned(), other.to_owned()]);
        }
        let has_worked = |(_, has_worked): &(PathBuf, bool)| *has_worked;
        let now = match edited.last() {
            Some(&root) => root.to_owned(),
            None => visit.filter(has_worked).map_or(before, |(root, _)| root),
        };
        self.away = (now != own).then(|| (own.to_owned(), now.clone()));
        now
    }
}

/// When each of a work tree's uncommitted files was last written.
fn change_times(root: &Path, deadline: Option<Instant>) -> Vec<Timestamp> {
    let root = root.to_owned();
    let (answer, answered) = mpsc::channel();
    thread::spawn(move || {
        let written = |path: &String| {
            let modified = root.join(path).symlink_metadata().ok()?.modified().ok()?;
            Some(Timestamp(0) + modified.duration_since(UNIX_EPOCH).ok()?)
        };
        let changes = GitStatus::read(&Git::at(&root)).unwrap_or_default().changes;
        answer.send(changes.keys().filter_map(written).collect())
    });
    let patience =
        deadline.map_or(Duration::MAX, |it| it.saturating_duration_since(Instant::now()));
    answered.recv_timeout(patience).unwrap_or_default()
}

impl ReportedEvent {
    /// One of the same session that says nothing but its moment and its files.
    fn bare(&self, folder: &Path, moment: HookMoment, files: &[String]) -> Self {
        let activity = RecordActivity {
            client: self.activity.client.clone(),
            session: self.activity.session.clone(),
            subagent: self.activity.subagent.clone(),
            at: self.activity.at,
            moment,
            files: files.to_vec(),
            ..RecordActivity::default()
        };
        Self {
            folder: folder.to_owned(),
            agent: self.agent.clone(),
            activity,
            is_beginning: self.is_beginning,
            is_from_transcript: self.is_from_transcript,
            ..Self::default()
        }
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

/// Routes the events of one session. It looks at each thing on the disk once.
pub(super) struct Router<'a> {
    home: &'a Home,
    /// For the slow looks.
    deadline: Option<Instant>,
    file: PathBuf,
    saved: Trip,
    trip: Trip,
    /// Each folder's linked tree, and whether the node would take a call from it.
    folders: BTreeMap<PathBuf, (Option<LinkedTree>, bool)>,
    changes: BTreeMap<PathBuf, Vec<Timestamp>>,
    detectors: BTreeMap<PathBuf, Option<Detector>>,
    /// Where the steps go that were taken outside any linked folder, if anywhere.
    pub began_in: Option<&'a Path>,
    events: VecDeque<ReportedEvent>,
}

impl<'a> Router<'a> {
    pub fn new(home: &'a Home, client: &str, session: &str, deadline: Option<Instant>) -> Self {
        let file = session_files::file(home, client, session, "");
        let trip: Trip = json_file::read(&file).unwrap_or_default();
        Self {
            home,
            deadline,
            file,
            saved: trip.clone(),
            trip,
            folders: BTreeMap::new(),
            changes: BTreeMap::new(),
            detectors: BTreeMap::new(),
            began_in: None,
            events: VecDeque::new(),
        }
    }

    fn look_up(&mut self, folder: &Path) -> (Option<LinkedTree>, bool) {
        let look = || (self.home.linked_tree(folder), self.home.may_link(&Workplace::of(folder)));
        self.folders.entry(folder.to_owned()).or_insert_with(look).clone()
    }

    fn has_change_near(&mut self, root: &Path, at: Timestamp) -> bool {
        let look = || change_times(root, self.deadline);
        let times = self.changes.entry(root.to_owned()).or_insert_with(look);
        times.iter().any(|&time| time.since(at).max(at.since(time)) < FRESH)
    }

    /// The work tree of `own`'s repository that the event belongs to.
    fn follow(&mut self, own: &LinkedTree, edited: &[&Path], event: &mut ReportedEvent) -> PathBuf {
        let before = self.trip.away.clone();
        let visit = event.visit.take().and_then(|FolderVisit { folder, has_committed }| {
            let root = self.look_up(&folder).0.filter(|tree| tree.link == own.link)?.root;
            let is_there = root == *before.as_ref().map_or(&own.root, |(_, to)| to);
            let at = event.activity.at.unwrap_or_else(Timestamp::now);
            let may_move = edited.is_empty() && !is_there;
            let has_worked = may_move && (has_committed || self.has_change_near(&root, at));
            Some((root, has_worked))
        });
        let root = self.trip.go_on(&own.root, edited, visit);
        // A sub-agent does not take its session along.
        if event.activity.subagent.is_some() {
            self.trip.away = before;
        }
        root
    }

    /// If the client's folder is in a project, the event itself is the last that this adds.
    pub fn add(&mut self, mut event: ReportedEvent) {
        if let Some(folder) = self.began_in
            && matches!(self.look_up(&event.folder), (None, false))
        {
            event.folder = folder.to_owned();
        }
        let (own, is_linked) = self.look_up(&event.folder);
        let is_kin = |tree: &LinkedTree| own.as_ref().is_some_and(|own| own.link == tree.link);
        let before = self.trip.clone();
        let moment = event.activity.moment;

        let mut by_tree = Vec::<(LinkedTree, Vec<String>)>::new();
        let mut files = Vec::new();
        for file in std::mem::take(&mut event.activity.files) {
            let tree = Path::new(&file).parent().and_then(|folder| self.look_up(folder).0);
            if !tree.as_ref().is_some_and(is_kin) {
                files.push(file.clone());
            }
            let Some(tree) = tree else { continue };
            match by_tree.iter_mut().find(|(known, _)| *known == tree) {
                Some((_, files)) => files.push(file),
                None => by_tree.push((tree, vec![file])),
            }
        }
        let (mut kin, foreign): (Vec<_>, Vec<_>) =
            by_tree.into_iter().partition(|it| is_kin(&it.0));
        for (tree, files) in foreign {
            let edits = event.edits(&tree.root, &files);
            self.events.extend(edits.into_iter().map(ReportedEvent::into_guest));
            self.trip.foreign.insert(tree.root);
        }
        use HookMoment::{Abort, Clear, End, TurnEnd, UsageLimit};
        if matches!(moment, TurnEnd | Abort | UsageLimit | Clear | End) {
            let roots = std::mem::take(&mut self.trip.foreign);
            self.events.extend(roots.iter().map(|root| event.bare(root, moment, &[]).into_guest()));
        }

        // A client that starts is to be briefed on the folder that it starts in.
        if let Some(own) = own.as_ref().filter(|_| moment != HookMoment::Start) {
            let edited: Vec<_> = kin.iter().map(|(tree, _)| tree.root.as_path()).collect();
            let root = self.follow(own, &edited, &mut event);
            files.extend(kin.pop().into_iter().flat_map(|(_, files)| files));
            self.events.extend(kin.iter().flat_map(|(tree, files)| event.edits(&tree.root, files)));
            if self.trip != before || files.is_empty() || event.activity.ran.is_some() {
                let others = self.trip.visited.iter().filter(|&other| *other != root);
                event.activity.other_trees = others.map(|it| it.display().to_string()).collect();
            }
            // There the node knows the env files of that work tree and of the main one, and no
            // others.
            if root != own.root && own.root != own.link {
                let read = || detector_for(self.home, &Workplace::of(&own.root), self.deadline);
                event.conceal(self.detectors.entry(own.root.clone()).or_insert_with(read).as_ref());
            }
            if root != own.root || !is_linked || event.is_from_transcript {
                event.folder.clone_from(&root);
            }
            event.tree = Some(root);
        }
        if is_linked || (own.is_some() && moment != HookMoment::Start) {
            event.activity.files = files.split_off(files.len().saturating_sub(FILES_IN_EVENT));
            self.events.extend(event.edits(&event.folder, &files));
            self.events.push_back(event);
        }
    }

    /// The events to report, in order.
    pub fn finish(mut self) -> VecDeque<ReportedEvent> {
        if self.trip != self.saved {
            // Without it, the next edit finds its work tree all the same.
            json_file::write(&self.file, &self.trip).best_effort();
        }
        // Few transcripts tell of a later branch, and the code is on the one that is checked out.
        let mut branches = BTreeMap::new();
        for event in self.events.iter_mut().filter(|event| event.is_from_transcript) {
            let branch = branches.entry(event.folder.clone());
            event.activity.branch = branch.or_insert_with_key(|it| workplace::branch(it)).clone();
        }
        self.events
    }
}
