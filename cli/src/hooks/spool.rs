//! Events that the node did not take in time. They wait in the data folder, masked, until a hook, a
//! command or the node itself delivers them.
//!
//! Invariant: they arrive in the order in which they happened. A full spool drops only old steps
//! that edited nothing, and leaves their count in their place.

use std::{
    collections::{BTreeMap, VecDeque},
    fs::{self, File, TryLockError},
    io,
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use malote_api::{
    Code, Home, OpError, detector_for,
    work::activity::{HookMoment, RecordActivity},
};
use malote_base::{BestEffort, Timestamp, platform::WithMode};
use malote_worktree::Workplace;

use super::{delivery::Courier, event::ReportedEvent, json_file};

/// How many minor events may wait, and how many are left when there were more.
const MOST_MINOR: usize = 2000;
const MINOR_KEPT: usize = 1800;
/// Ends the name of an event that is never dropped, so that it need not be read to know.
const KEPT: &str = "-kept.json";
const LOCK_INTERVAL: Duration = Duration::from_millis(10);
/// For another process that is delivering them to get one further.
const LOCK_PATIENCE: Duration = Duration::from_secs(10);
const WATCH_INTERVAL: Duration = Duration::from_secs(2);

fn folder(home: &Home) -> PathBuf {
    home.path().join("spool")
}

/// Oldest first.
fn waiting(home: &Home) -> Vec<PathBuf> {
    let files = fs::read_dir(folder(home)).into_iter().flatten().flatten().map(|file| file.path());
    let mut files: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|ending| ending == "json")).collect();
    files.sort();
    files
}

/// Held by whoever takes events out.
fn lock(home: &Home) -> Result<File, TryLockError> {
    let path = home.path().join("spool.lock");
    let file = File::options().write(true).create(true).truncate(false).with_mode(0o600).open(path);
    let file = file.map_err(TryLockError::Error)?;
    file.try_lock().map(|()| file)
}

/// Whether the same call may work later.
pub(super) fn is_passing(error: &OpError) -> bool {
    matches!(
        error.code,
        Code::NodeFailed
            | Code::NodeUnresponsive
            | Code::Sandboxed
            | Code::StorageError
            | Code::DamagedData
            | Code::ReadOnly
            | Code::NewerFormat
    )
}

fn is_minor(activity: &RecordActivity) -> bool {
    let is_plain_call = activity.moment == HookMoment::Tool
        && activity.files.is_empty()
        && activity.plan.is_none()
        && activity.text.is_none()
        && activity.answers.is_empty()
        && activity.delegation.is_none();
    is_plain_call || matches!(activity.moment, HookMoment::Remark | HookMoment::Quota)
}

/// `at` is when those happened that do not say.
pub(super) fn keep(
    home: &Home,
    mut events: VecDeque<ReportedEvent>,
    at: Timestamp,
    deadline: Instant,
) -> io::Result<()> {
    events.retain(|event| event.activity.moment != HookMoment::Start || event.is_beginning);
    if events.is_empty() {
        return Ok(());
    }
    let earlier = waiting(home);
    // The clock may have been turned back.
    let last = earlier.last().and_then(|file| file.file_name()?.to_str()?.get(..16)?.parse().ok());
    let first = last.map_or(at.0, |last: u64| at.0.max(last + 1));
    let mut detectors = BTreeMap::new();
    for (place, mut event) in (first..).zip(events) {
        let workplace = Workplace::of(&event.folder);
        let tree = home.linked_tree(&event.folder).map(|tree| Workplace::of(&tree.root));
        let branch = tree.as_ref().unwrap_or(&workplace).branch();
        let at = event.activity.at.or(Some(at));
        event.activity = RecordActivity { listening: false, at, branch, ..event.activity };
        // Only the node knows which parts are off, and no text is kept before the env files are
        // read.
        let read = || {
            let records_all = home.records_all(&workplace);
            records_all.then(|| detector_for(home, &workplace, Some(deadline))).flatten()
        };
        if event.activity.moment != HookMoment::Quota {
            event.conceal(detectors.entry(event.folder.clone()).or_insert_with(read).as_ref());
        }
        let ending = if is_minor(&event.activity) && !event.is_beginning { ".json" } else { KEPT };
        let file = folder(home).join(format!("{place:016}-{}{ending}", std::process::id()));
        json_file::write(&file, &event)?;
    }
    make_room(home, earlier).best_effort();
    Ok(())
}

/// Puts one event that counts them in the place of the oldest minor ones of each session and line.
fn make_room(home: &Home, mut files: Vec<PathBuf>) -> io::Result<()> {
    files.retain(|file| !file.to_string_lossy().ends_with(KEPT));
    let Some(_lock) = (files.len() >= MOST_MINOR).then(|| lock(home).ok()).flatten() else {
        return Ok(());
    };
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for file in &files[..files.len() - MINOR_KEPT] {
        if let Some(event) =
            json_file::read::<ReportedEvent>(file).filter(|event| is_minor(&event.activity))
        {
            let RecordActivity { session, branch, .. } = &event.activity;
            let line = (session.clone(), event.folder.clone(), branch.clone());
            groups.entry(line).or_default().push((file, event));
        }
    }
    for mut group in groups.into_values() {
        let dropped = group.iter().map(|(_, event)| event.activity.dropped.max(1)).sum();
        let Some((file, mut gap)) = group.pop() else { continue };
        let event_id = Some(format!("{dropped} before {}", file.display()));
        let moment = HookMoment::Tool;
        gap.activity =
            RecordActivity { dropped, event_id, moment, ran: None, text: None, ..gap.activity };
        json_file::write(file, &gap)?;
        group.iter().try_for_each(|(file, _)| fs::remove_file(file))?;
    }
    Ok(())
}

async fn deliver_in_order(home: &Home, files: Vec<PathBuf>) -> bool {
    let mut courier = Courier::new(home);
    for file in files {
        let mut event = VecDeque::from_iter(json_file::read::<ReportedEvent>(&file));
        if courier.deliver(&mut event).await.is_err() {
            return false;
        }
        if fs::remove_file(file).is_err_and(|error| error.kind() != io::ErrorKind::NotFound) {
            return false;
        }
    }
    true
}

/// Returns whether none is left.
pub async fn deliver(home: &Home) -> bool {
    let mut oldest = None;
    let mut since = Instant::now();
    while let Some(first) = waiting(home).into_iter().next() {
        if oldest.as_ref() != Some(&first) {
            oldest = Some(first);
            since = Instant::now();
        }
        match lock(home) {
            Err(TryLockError::WouldBlock) if since.elapsed() > LOCK_PATIENCE => return false,
            Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_INTERVAL).await,
            // A lock that cannot be made, as on a full disk, is no reason to hold them back.
            _held if deliver_in_order(home, waiting(home)).await => {}
            _ => return false,
        }
    }
    true
}

/// For the node's own process. After a usage limit no further hook comes to deliver it.
pub fn watch(home: Home) {
    thread::spawn(move || {
        let mut had_any = false;
        loop {
            thread::sleep(WATCH_INTERVAL);
            let has_any = !waiting(&home).is_empty();
            // A hook gets the first turn, since its client's environment may hold more secrets.
            if std::mem::replace(&mut had_any, has_any)
                && has_any
                && let Some(runtime) = super::runtime()
            {
                runtime.block_on(deliver(&home));
            }
        }
    });
}
