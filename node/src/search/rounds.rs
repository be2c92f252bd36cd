//! When and how the index catches up. Records are read on the core's thread, a few hundred at a
//! time so that calls go on, and are indexed in jobs.

use std::{sync::Arc, time::Duration};

use malote_store::{Cache, Change, SpaceId, Table, Timestamp};
use rand::RngExt;
use serde_json::Value;
use tantivy::Searcher;

use super::{
    documents,
    index::{self, Index, Stamp},
};
use crate::{
    OpError,
    core::{Machine, Scope},
    error::Result,
    operation::{Later, Poll},
};

/// In the device's space: the last round.
const INDEXED: Table<Stamp, Cache> = Table::new("search.indexed");
const FOLDER: &str = "search";
const RECORDS_AT_ONCE: usize = 300;
const QUIET: Duration = Duration::from_secs(5);
/// The writer stays open this long after a search, for the next.
const LINGER: Duration = Duration::from_secs(30);
/// For a read that can do without the index. A hook has little more than twice that.
const PATIENCE: Duration = Duration::from_millis(600);

#[derive(Default)]
pub(crate) struct Indexer {
    /// None while a round has it, and before the first.
    index: Option<Index>,
    /// A round holds a clone for as long as it lasts, even if its job is dropped.
    running: Arc<()>,
    is_damaged: bool,
    /// `Store::marks` when last looked at.
    marks: Option<u64>,
    due: Option<Timestamp>,
    searched_at: Timestamp,
    begun: u64,
    /// The last round to end, and why it failed.
    ended: (u64, Option<OpError>),
}

struct Round {
    index: Index,
    stamp: Stamp,
    is_rebuild: bool,
    taken: Vec<Change>,
    erasure: Option<u64>,
    _running: Arc<()>,
}

fn failed(error: impl std::fmt::Display) -> OpError {
    OpError::new(
        "storage_error",
        format!("the search index cannot be written: {error}"),
        "Check that the disk has room, then try again.",
    )
}

impl Indexer {
    fn is_running(&self) -> bool {
        Arc::strong_count(&self.running) > 1
    }

    pub fn next_look(&self) -> Option<Timestamp> {
        self.due.filter(|_| !self.is_running())
    }

    fn end(&mut self, fault: Option<OpError>) -> Later<Value> {
        if let Some(error) = &fault {
            tracing::warn!(%error, "indexing failed");
        }
        (self.is_damaged, self.ended) = (fault.is_some(), (self.begun, fault));
        Later::Now(Value::Null)
    }
}

fn entries(machine: &Machine) -> Result<u64> {
    Ok(machine.store.view(SpaceId::DEVICE).spaces()?.iter().map(|space| space.entries()).sum())
}

impl Round {
    /// Reads the next records, and returns the job that indexes them.
    fn go_on(mut self, machine: &mut Machine) -> Result<Later<Value>> {
        let view = machine.store.view(SpaceId::DEVICE);
        let changes = if self.is_rebuild {
            view.all_records(self.taken.last(), RECORDS_AT_ONCE)?
        } else {
            view.changes(self.taken.last(), RECORDS_AT_ONCE)?
        };
        let read = machine.within(&Scope::of_the_node(), |context| {
            let read = |&(space, id, _): &Change| {
                let project = documents::project_of(context, space)?;
                Ok((project, id, documents::read(&context.in_project(project), id)?))
            };
            changes.iter().map(read).collect::<Result<Vec<_>>>()
        })?;
        let (is_last, lingers) = (
            changes.len() < RECORDS_AT_ONCE,
            machine.now.since(machine.indexer.searched_at) < LINGER,
        );
        self.taken.extend(changes);
        self.stamp.entries = entries(machine)?;
        Ok(Later::chain(move || {
            let has_news = self.is_rebuild || !self.taken.is_empty();
            let write = || {
                // A line can be in a project's two spaces, and so come twice.
                read.into_iter().try_for_each(|(space, id, document)| {
                    let is_new = self.is_rebuild
                        && document
                            .as_ref()
                            .is_none_or(|(kind, _)| documents::KINDS[*kind].name != "line");
                    self.index.put(space, id, document, is_new)
                })?;
                if is_last && has_news {
                    self.stamp.round += 1;
                    self.index.commit(self.stamp)?;
                }
                if is_last && self.erasure.is_some() {
                    self.index.purge()?;
                }
                if is_last && !lingers { self.index.rest() } else { Ok(()) }
            };
            let written = write();
            Ok(move |machine: &mut Machine| {
                let next = match written {
                    Ok(()) if is_last => self.finish(machine, lingers),
                    Ok(()) => self.go_on(machine),
                    Err(error) => Err(failed(error)),
                };
                Ok(next.unwrap_or_else(|error| machine.indexer.end(Some(error))))
            })
        }))
    }

    fn finish(self, machine: &mut Machine, lingers: bool) -> Result<Later<Value>> {
        machine.store.settle_changes(&self.taken, self.erasure)?;
        machine.store.cache(SpaceId::DEVICE, INDEXED, (), &self.stamp);
        machine.meaning.note(&self.taken, self.erasure.is_some());
        let indexer = &mut machine.indexer;
        (indexer.index, indexer.due) =
            (Some(self.index), indexer.due.or(lingers.then_some(machine.now + LINGER)));
        Ok(indexer.end(None))
    }
}

fn begin(machine: &mut Machine) -> Result<Later<Value>> {
    let view = machine.store.view(SpaceId::DEVICE);
    let (erasure, noted, entries) = (
        view.unindexed_erasure()?,
        view.get(INDEXED, ())?.filter(|_| !machine.indexer.is_damaged),
        entries(machine)?,
    );
    let (fresh, folder) = (
        Stamp { epoch: machine.host.rng.random(), round: 0, entries },
        machine.host.folder.as_ref().map(|folder| folder.join(FOLDER)),
    );
    let (held, running) = (machine.indexer.index.take(), machine.indexer.running.clone());
    let round = move |index, noted: Option<Stamp>| Round {
        index,
        stamp: noted.unwrap_or(fresh),
        is_rebuild: noted.is_none(),
        taken: Vec::new(),
        erasure,
        _running: running,
    };
    match (held, noted) {
        (Some(index), Some(_)) => round(index, noted).go_on(machine),
        (stale, _) => Ok(Later::chain(move || {
            drop(stale);
            let opened = match folder
                .as_deref()
                .zip(noted)
                .and_then(|(folder, noted)| Index::open(folder, noted, entries))
            {
                Some(index) => Ok(round(index, noted)),
                None => Index::empty(folder.as_deref()).map(|index| round(index, None)),
            };
            Ok(|machine: &mut Machine| {
                Ok(opened
                    .map_err(failed)
                    .and_then(|round| round.go_on(machine))
                    .unwrap_or_else(|error| machine.indexer.end(Some(error))))
            })
        })),
    }
}

/// Returns the first job of a round, if one is due.
pub(crate) fn chores(machine: &mut Machine) -> Result<Option<Later<Value>>> {
    let (now, marks, indexer) = (machine.now, Some(machine.store.marks()), &mut machine.indexer);
    let is_due = |due: Timestamp| due <= now || due > now + LINGER;
    if std::mem::replace(&mut indexer.marks, marks) != marks
        && machine.host.folder.is_some()
        && !indexer.due.is_some_and(is_due)
    {
        let view = machine.store.view(SpaceId::DEVICE);
        indexer.due = if view.unindexed_erasure()?.is_some() {
            Some(now)
        } else {
            view.changes(None, 1)?.first().map(|_| now + QUIET)
        };
    }
    if indexer.is_running() || indexer.due.take_if(|due| is_due(*due)).is_none() {
        return Ok(None);
    }
    indexer.begun += 1;
    Ok(Some(begin(machine).unwrap_or_else(|error| machine.indexer.end(Some(error)))))
}

impl Machine {
    /// Runs `search` once the index has every write so far. If that fails, it is rebuilt, once.
    pub(super) fn with_index<T: 'static>(
        &mut self,
        search: impl Fn(&mut Self, &Searcher) -> Result<tantivy::Result<T>> + Send + 'static,
    ) -> Result<Later<T>> {
        let is_behind = !self.store.view(SpaceId::DEVICE).changes(None, 1)?.is_empty();
        let (mut wanted, mut may_rebuild) = (
            if is_behind || self.indexer.index.is_none() { self.indexer.begun + 1 } else { 0 },
            true,
        );
        self.indexer.searched_at = self.now;
        if wanted > 0 {
            self.indexer.due = Some(self.now);
        }
        Ok(Later::Wait(Box::new(move |machine| {
            let (now, (ended, fault)) = (machine.now, machine.indexer.ended.clone());
            let fault = match (machine.indexer.index.as_ref().map(Index::searcher), fault) {
                (Some(searcher), _) if ended >= wanted => match search(machine, &searcher)? {
                    Ok(found) => return Ok(Poll::Ready(found)),
                    Err(error) => failed(error),
                },
                (_, Some(fault)) if ended >= wanted => fault,
                _ => {
                    // A failed commit drops a round's job, and so the round.
                    if !machine.indexer.is_running() {
                        machine.indexer.due = Some(now);
                    }
                    return Ok(Poll::Until(now + QUIET));
                }
            };
            if !std::mem::take(&mut may_rebuild) {
                return Err(fault);
            }
            (machine.indexer.is_damaged, machine.indexer.due, wanted) =
                (true, Some(now), machine.indexer.begun + 1);
            Ok(Poll::Until(now + QUIET))
        })))
    }

    /// The scope, with a searcher if one is wanted and the index is soon up to date.
    pub(crate) fn with_index_if_ready(
        &mut self,
        scope: Scope,
        is_wanted: bool,
    ) -> Result<Later<Scope>> {
        let waiting = is_wanted.then(|| self.with_index(|_, searcher| Ok(Ok(searcher.clone()))));
        let Some(Later::Wait(mut poll)) = waiting.transpose()? else {
            return Ok(Later::Now(scope));
        };
        let patience = self.now..self.now + PATIENCE;
        Ok(Later::Wait(Box::new(move |machine| {
            let searcher = match poll(machine) {
                Ok(Poll::Ready(searcher)) => Some(searcher),
                Ok(Poll::Until(_)) if patience.contains(&machine.now) => {
                    return Ok(Poll::Until(patience.end));
                }
                _ => None,
            };
            Ok(Poll::Ready(Scope { searcher, ..scope.clone() }))
        })))
    }

    /// An index that may still hold erased words does not outlast the node.
    pub(crate) fn close_index(&mut self) -> Result<()> {
        self.indexer.index = None;
        let has_erasure = self.store.view(SpaceId::DEVICE).unindexed_erasure()?.is_some();
        self.meaning.close(has_erasure);
        match &self.host.folder {
            Some(folder) if has_erasure => index::remove(&folder.join(FOLDER)).map_err(failed),
            _ => Ok(()),
        }
    }
}
