//! When batches are written and snapshots are taken, off the path of whoever asked.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

use malote_api::{Result, work::snapshots::Snapshot};
use malote_records::{context::SnapshotRequest, work::trail};
use malote_store::{Local, SpaceId, Table, Timestamp, View};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{attendance::ClientSessions, session_record, snapshots, watch::Watch};
use crate::{Later, Machine, Poll};

/// In the device's space, by work tree.
const WANTED: Table<WantedSnapshot, Local> = Table::new("snapshot.wanted");
/// A snapshot waits for this much quiet, and at most for the second.
const QUIET: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(15);
/// How long a command waits for the snapshots in hand.
pub(super) const SNAPSHOT_PATIENCE: Duration = Duration::from_secs(10);
/// After a failed commit. No time to come is further off, unless the clock was turned back.
const RETRY_AFTER: Duration = Duration::from_secs(30);
/// The seconds to each further try at a file that was still being written.
const SETTLING: [u64; 7] = [2, 4, 8, 15, 15, 25, 25];

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct WantedSnapshot {
    shot: SnapshotRequest,
    since: Timestamp,
    due: Timestamp,
    /// How many snapshots in a row have found a file being written.
    #[serde(default)]
    unsettled: usize,
}

pub struct Recorder {
    /// When a batch or a snapshot may next be due.
    next_look: Option<Timestamp>,
    failed_at: Option<Timestamp>,
    must_prune: bool,
    /// False once it is known that none waits, which spares each search a look.
    pub(super) may_have_batches: bool,
    /// The work trees whose wanted snapshot is being taken, and whether another was asked for
    /// since.
    running: BTreeMap<PathBuf, bool>,
    /// Snapshots are numbered as they begin. By work tree: the last number that has ended.
    pub(super) begun: u64,
    pub(super) ended: BTreeMap<PathBuf, u64>,
    /// Why the last snapshot that nobody waited for failed.
    pub fault: Option<String>,
    pub(super) sessions: ClientSessions,
    pub watch: Watch,
}

fn is_due(time: Timestamp, now: Timestamp) -> bool {
    time <= now || time > now + RETRY_AFTER
}

impl Recorder {
    pub fn new(now: Timestamp) -> Self {
        Self {
            next_look: Some(now),
            failed_at: None,
            must_prune: false,
            may_have_batches: true,
            running: BTreeMap::new(),
            begun: 0,
            ended: BTreeMap::new(),
            fault: None,
            sessions: ClientSessions::default(),
            watch: Watch::default(),
        }
    }

    pub fn next_look(&self) -> Option<Timestamp> {
        self.next_look.into_iter().chain(self.watch.next_look).min()
    }

    pub(super) fn look_by(&mut self, time: Timestamp) {
        self.next_look = Some(self.next_look.map_or(time, |next| next.min(time)));
    }

    /// Has old snapshots withdrawn in the next step. Only a step's commit is announced to peers.
    pub fn prune_soon(&mut self, now: Timestamp) {
        self.must_prune = true;
        self.look_by(now);
    }

    /// After a failed commit, which has brought back the rows that were taken for done, and
    /// dropped its step's jobs.
    pub fn start_over(&mut self, now: Timestamp) {
        self.running.clear();
        self.sessions.forget_events();
        self.watch = Watch::default();
        self.may_have_batches = true;
        self.next_look = Some(now + RETRY_AFTER);
        self.failed_at = Some(now);
    }

    pub(super) fn is_backing_off(&self, now: Timestamp) -> bool {
        self.failed_at.is_some_and(|failed| !is_due(failed + RETRY_AFTER, now))
    }

    /// Whether a snapshot is being taken, or is about to be.
    pub fn is_busy(&self, now: Timestamp) -> bool {
        !self.running.is_empty() || self.next_look.is_some_and(|next| next <= now)
    }
}

/// Joins a request to any that waits for the same work tree.
pub(crate) fn schedule(
    machine: &mut Machine,
    mut shot: SnapshotRequest,
    at_once: bool,
) -> Result<()> {
    let now = machine.now;
    let earlier = machine.store.view(SpaceId::DEVICE).get(WANTED, key(&shot.root))?;
    let since = earlier.as_ref().map_or(now, |earlier| earlier.since);
    shot.task = shot.task.or(earlier.and_then(|earlier| earlier.shot.task));
    let due = if at_once { now } else { (now + QUIET).min(since + LONGEST_WAIT) };
    WantedSnapshot { shot, since, due, unsettled: 0 }.keep(machine)
}

pub(super) fn want_now(machine: &mut Machine, shot: SnapshotRequest) -> Result<()> {
    WantedSnapshot { shot, since: machine.now, due: machine.now, unsettled: 0 }.keep(machine)
}

/// Whether a snapshot of a work tree is to be taken, or is being taken.
pub(super) fn is_wanted(view: View<'_>, root: &Path) -> Result<bool> {
    Ok(view.of(SpaceId::DEVICE).get(WANTED, key(root))?.is_some())
}

fn key(root: &Path) -> &[u8] {
    root.as_os_str().as_encoded_bytes()
}

impl WantedSnapshot {
    fn keep(self, machine: &mut Machine) -> Result<()> {
        machine
            .recorder
            .running
            .entry(self.shot.root.clone())
            .and_modify(|asked_again| *asked_again = true);
        machine.recorder.look_by(self.due);
        machine.write_local(|draft| {
            draft.put_local(SpaceId::DEVICE, WANTED, key(&self.shot.root), &self)
        })
    }

    fn begin(self, machine: &mut Machine) -> Result<Later<Value>> {
        let root = self.shot.root.clone();
        let capture = snapshots::begin_snapshot(machine, self.shot.clone())?;
        machine.recorder.running.insert(root.clone(), false);
        Ok(Later::job(move || {
            let finish = capture();
            Ok(move |machine: &mut Machine| {
                let asked_again = machine.recorder.running.remove(&root) == Some(true);
                let now = machine.now;
                machine.recorder.look_by(now);
                let taken = finish(machine);
                let is_unsettled = taken.as_ref().is_ok_and(Snapshot::is_unsettled);
                let retry = SETTLING.get(self.unsettled).filter(|_| is_unsettled).map(|&seconds| {
                    let due = now + Duration::from_secs(seconds);
                    WantedSnapshot { due, unsettled: self.unsettled + 1, ..self }
                });
                machine.recorder.fault = taken.err().map(|error| error.message);
                if let Some(fault) = &machine.recorder.fault {
                    tracing::warn!(fault, "a snapshot failed");
                }
                let next = machine
                    .store
                    .view(SpaceId::DEVICE)
                    .get(WANTED, key(&root))?
                    .filter(|_| asked_again)
                    .or(retry);
                machine.write_local(|draft| match next {
                    Some(next) => draft.put_local(
                        SpaceId::DEVICE,
                        WANTED,
                        key(&root),
                        &WantedSnapshot { since: now, ..next },
                    ),
                    None => draft.remove_local(SpaceId::DEVICE, WANTED, key(&root)),
                })?;
                Ok(Value::Null)
            })
        }))
    }
}

impl Machine {
    /// Has every snapshot that is wanted taken now.
    pub(super) fn hurry_snapshots(&mut self) -> Result<()> {
        let now = self.now;
        for wanted in self.store.view(SpaceId::DEVICE).scan(WANTED, ()).all()? {
            self.defer(|draft| {
                draft.put_local(
                    SpaceId::DEVICE,
                    WANTED,
                    key(&wanted.shot.root),
                    &WantedSnapshot { due: now, ..wanted.clone() },
                )
            });
            self.recorder.look_by(now);
        }
        Ok(())
    }

    /// Until when to wait for the snapshots in hand; none once they are in, or at the deadline.
    pub(super) fn await_snapshots(&self, deadline: Timestamp) -> Option<Timestamp> {
        (self.recorder.is_busy(self.now) && !is_due(deadline, self.now)).then_some(deadline)
    }
}

/// A result that waits, for at most `patience`, until the snapshots in hand are in the log.
pub(super) fn after_snapshots<T: Default>(machine: &Machine, patience: Duration) -> Later<T> {
    let deadline = machine.now + patience;
    Later::Wait(Box::new(move |machine| {
        Ok(machine.await_snapshots(deadline).map_or_else(|| Poll::Ready(T::default()), Poll::Until))
    }))
}

/// Writes the batches that are due, and returns the jobs of the snapshots that are.
pub(super) fn chores(machine: &mut Machine) -> Result<Vec<Later<Value>>> {
    let now = machine.now;
    let mut jobs = Vec::new();
    if machine.recorder.next_look.is_none_or(|next| !is_due(next, now)) {
        return Ok(jobs);
    }
    machine.recorder.next_look = None;
    for batch in trail::waiting(machine.store.view(SpaceId::DEVICE))? {
        if is_due(batch.due, now) {
            super::trail::write_batch(machine, batch)?
        } else {
            machine.recorder.look_by(batch.due)
        }
    }
    for wanted in machine.store.view(SpaceId::DEVICE).scan(WANTED, ()).all()? {
        match () {
            () if machine.recorder.running.contains_key(&wanted.shot.root) => {}
            () if is_due(wanted.due, now) => jobs.push(wanted.begin(machine)?),
            () => machine.recorder.look_by(wanted.due),
        }
    }
    if std::mem::take(&mut machine.recorder.must_prune)
        && let Err(error) =
            snapshots::prune_old_snapshots(machine).and(session_record::prune(machine))
    {
        tracing::warn!(%error, "old snapshots or sessions could not be pruned");
    }
    Ok(jobs)
}
