//! What the node does between steps: flushing, scrubbing, sweeping blobs, and dropping what is old.

use std::{collections::BTreeSet, time::Duration};

use malote_api::Result;
use malote_services::{Machine, access, audit, trash};
use malote_store::{SpaceId, Timestamp};

/// After this much quiet, waiting rows are written; after the second, memory is given back.
const FLUSH_AFTER: Duration = Duration::from_secs(1);
const REST_AFTER: Duration = Duration::from_secs(60);
/// How long erased bytes stay in the file of a node that is never quiet.
const SCRUB_WITHIN: Duration = Duration::from_secs(60);
const RETRY_AFTER: Duration = Duration::from_secs(30);
const TRASH_INTERVAL: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub(super) struct Upkeep {
    pub last_busy: Timestamp,
    /// Jobs on other threads. One may be adding a blob that nothing refers to yet.
    pub jobs: usize,
    /// Whether a job or a transfer may have left a file behind.
    pub littered: bool,
    /// `Store::wants` at the last sweep.
    swept: Option<u64>,
    /// Since when the file has held erased bytes.
    dirty_since: Option<Timestamp>,
    /// `last_busy` when memory was last given back.
    rested: Option<Timestamp>,
    trash_checked: Timestamp,
    failed: Option<Timestamp>,
}

impl Upkeep {
    pub fn run(&mut self, machine: &mut Machine) {
        if self.failed.is_none_or(|failed| machine.now.has_waited(RETRY_AFTER, failed)) {
            self.failed = None;
            if let Err(error) = machine.contain(|machine| self.attempt(machine)) {
                tracing::warn!(%error, "upkeep failed");
                machine.protocol.reset(&mut machine.store, machine.now);
                self.failed = Some(machine.now);
            }
        }
    }

    fn attempt(&mut self, machine: &mut Machine) -> Result<()> {
        let now = machine.now;
        audit::write(machine)?;
        if now.has_waited(TRASH_INTERVAL, self.trash_checked) {
            self.trash_checked = now;
            let spaces = machine.store.view(SpaceId::DEVICE).spaces()?;
            spaces.iter().try_for_each(|space| trash::purge_if_due(machine, space.id))?;
            machine.store.expire(now)?;
            machine.recorder.prune_soon(now);
            audit::drop_old_rows(machine)?;
            access::drop_old_sessions(machine)?;
            machine.store.commit()?;
        }
        let quiet = |span| now.has_waited(span, self.last_busy);
        let is_resting = quiet(REST_AFTER);
        if is_resting {
            machine.code.rest();
        }
        let is_quiet = quiet(FLUSH_AFTER);
        let store = &mut machine.store;
        self.dirty_since = store.must_scrub().then(|| self.dirty_since.unwrap_or(now));
        if is_resting && store.has_open_documents() {
            store.rest()?;
        } else if is_quiet || store.must_flush() {
            store.flush()?;
        }
        if is_quiet || self.dirty_since.is_some_and(|since| now.has_waited(SCRUB_WITHIN, since)) {
            self.clean(machine)?;
        }
        // A job may be reading the file, which then cannot be opened again.
        if is_resting && self.jobs == 0 && self.rested != Some(self.last_busy) {
            self.rested = Some(self.last_busy);
            machine.store.drop_cache()?;
            mimalloc::collect(true);
        }
        Ok(())
    }

    /// Removes erased bytes from the database's file and from the blobs.
    pub fn clean(&mut self, machine: &mut Machine) -> Result<()> {
        if self.jobs == 0 && self.must_sweep(machine) {
            let used: BTreeSet<_> = machine
                .store
                .view(SpaceId::DEVICE)
                .blobs(None)?
                .into_iter()
                .map(|(blob, ..)| blob)
                .collect();
            let swept = machine.host.blobs.retain(|blob| used.contains(&blob));
            swept.map_err(|source| malote_store::Error::File { path: "blobs".into(), source })?;
            self.swept = Some(machine.store.wants());
            self.littered = false;
        }
        if machine.store.must_scrub() {
            machine.store.scrub()?;
        }
        self.dirty_since = None;
        Ok(())
    }

    fn must_sweep(&self, machine: &Machine) -> bool {
        self.littered || self.swept != Some(machine.store.wants())
    }

    pub fn next_wake(&self, machine: &Machine) -> Timestamp {
        let store = &machine.store;
        let has_work = !store.is_flushed()
            || self.dirty_since.is_some()
            || (self.jobs == 0 && self.must_sweep(machine));
        let due = [
            has_work.then_some(self.last_busy + FLUSH_AFTER),
            store.has_open_documents().then_some(self.last_busy + REST_AFTER),
        ];
        let due =
            due.into_iter().flatten().fold(self.trash_checked + TRASH_INTERVAL, Timestamp::min);
        self.failed.map_or(due, |failed| failed + RETRY_AFTER)
    }
}
