//! When and how the index catches up. Records are read on the core's thread, a few hundred at a
//! time so that calls go on, and are indexed in jobs.

use std::{sync::Arc, time::Duration};

use malote_api::{Code, OpError, Result, kinds::RecordKind};
use malote_index::{
    Searcher,
    fields::IndexedRecord,
    stored,
    stored::{IndexStamp, SearchIndex},
    tail::Tail,
};
use malote_store::{Cache, Change, SpaceId, Table, Timestamp};
use malote_views::search::{documents, documents::KINDS};
use rand::RngExt;
use serde_json::Value;

use crate::{CallScope, Later, Machine, Poll};

/// In the device's space: the last round.
const INDEXED: Table<IndexStamp, Cache> = Table::new("search.indexed");
const FOLDER: &str = "search";
const RECORDS_AT_ONCE: usize = 300;
/// A search waits for a round if more records than this have changed. At half, one begins.
const MOST_IN_TAIL: usize = 256;
const QUIET: Duration = Duration::from_secs(5);
/// The writer stays open this long after a search, for the next.
const LINGER: Duration = Duration::from_secs(30);
/// For a read that can do without the index. A hook has little more than twice that.
const PATIENCE: Duration = Duration::from_millis(600);

#[derive(Default)]
pub struct Indexer {
    /// None while a round has it, and before the first.
    index: Option<SearchIndex>,
    /// None before the first round, and during one that removes words or rebuilds.
    tail: Option<Tail<Change>>,
    /// `Store::marks` and `Store::wants` when the tail last had every change.
    tail_at: Option<(u64, u64)>,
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
    index: SearchIndex,
    stamp: IndexStamp,
    is_rebuild: bool,
    taken: Vec<Change>,
    erasure: Option<u64>,
    _running: Arc<()>,
}

fn failed(error: impl std::fmt::Display) -> OpError {
    OpError::new(
        Code::StorageError,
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

    /// Has the next round rebuild the index.
    fn distrust(&mut self) {
        self.is_damaged = true;
        self.tail = None;
    }

    fn end(&mut self, fault: Option<OpError>) -> Later<Value> {
        if let Some(error) = &fault {
            tracing::warn!(%error, "indexing failed");
            self.distrust();
        }
        self.ended = (self.begun, fault);
        Later::Now(Value::Null)
    }
}

fn entries(machine: &Machine) -> Result<u64> {
    Ok(machine.store.view(SpaceId::DEVICE).spaces()?.iter().map(|space| space.entries()).sum())
}

fn read(machine: &mut Machine, changes: &[Change]) -> Result<Vec<IndexedRecord>> {
    machine.within(&CallScope::of_the_node(), |context| {
        let read = |&(space, id, _): &Change| {
            let project = documents::project_of(context, space)?;
            Ok((project, id, documents::read(&context.in_project(project), id)?))
        };
        changes.iter().map(read).collect()
    })
}

/// A searcher with every write so far, unless that takes a round.
fn with_tail(machine: &mut Machine) -> Result<tantivy::Result<Option<Searcher>>> {
    let Some(mut tail) = machine.indexer.tail.take() else { return Ok(Ok(None)) };
    let view = machine.store.view(SpaceId::DEVICE);
    let at = (machine.store.marks(), machine.store.wants());
    let then = machine.indexer.tail_at.replace(at);
    if then != Some(at) {
        // The store may have gone back to its last commit, and so give the same marks again.
        if then.is_none_or(|(_, wants)| wants != at.1) {
            tail.clear();
        }
        let mut changes = view.changes(None, MOST_IN_TAIL + 1)?;
        if changes.len() > MOST_IN_TAIL || view.unindexed_erasure()?.is_some() {
            return Ok(Ok(None));
        }
        changes.retain(|change| !tail.has(change));
        if let Err(damage) = tail.add(&changes, &read(machine, &changes)?) {
            return Ok(Err(damage));
        }
        machine.meaning.note(&changes, false);
        if tail.size() > MOST_IN_TAIL / 2 && !machine.indexer.is_running() {
            machine.indexer.due = Some(machine.now);
        }
    }
    Ok(Ok(Some(machine.indexer.tail.insert(tail).searcher.clone())))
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
        let records = read(machine, &changes)?;
        let is_last = changes.len() < RECORDS_AT_ONCE;
        let lingers = machine.now.since(machine.indexer.searched_at) < LINGER;
        self.taken.extend(changes);
        self.stamp.entries = entries(machine)?;
        Ok(Later::chain(move || {
            let has_news = self.is_rebuild || !self.taken.is_empty();
            let mut write = || {
                // A line can be in a project's two spaces, and so come twice.
                records.iter().try_for_each(|record| {
                    let is_line = |(kind, _): &(usize, _)| KINDS[*kind].record == RecordKind::Line;
                    self.index
                        .put(record, self.is_rebuild && !record.2.as_ref().is_some_and(is_line))
                })?;
                if is_last && has_news {
                    self.stamp.round += 1;
                    self.index.commit(self.stamp)?;
                }
                if is_last && self.erasure.is_some() {
                    self.index.purge()?;
                }
                if is_last && !lingers {
                    self.index.rest()?;
                }
                is_last
                    .then(|| self.index.searcher(KINDS.iter().map(|kind| kind.weight).collect()))
                    .transpose()
            };
            let written = write();
            Ok(move |machine: &mut Machine| {
                let next = match written {
                    Ok(Some(searcher)) => self.finish(machine, searcher, lingers),
                    Ok(None) => self.go_on(machine),
                    Err(error) => Err(failed(error)),
                };
                Ok(next.unwrap_or_else(|error| machine.indexer.end(Some(error))))
            })
        }))
    }

    fn finish(
        self,
        machine: &mut Machine,
        searcher: Searcher,
        lingers: bool,
    ) -> Result<Later<Value>> {
        machine.store.settle_changes(&self.taken, self.erasure)?;
        machine.store.cache(SpaceId::DEVICE, INDEXED, (), &self.stamp);
        machine.meaning.note(&self.taken, self.erasure.is_some());
        let indexer = &mut machine.indexer;
        indexer.index = Some(self.index);
        indexer.due = indexer.due.or(lingers.then_some(machine.now + LINGER));
        indexer.tail = (!indexer.is_damaged).then(|| Tail::after(searcher));
        indexer.tail_at = None;
        Ok(indexer.end(None))
    }
}

fn begin(machine: &mut Machine) -> Result<Later<Value>> {
    let view = machine.store.view(SpaceId::DEVICE);
    let erasure = view.unindexed_erasure()?;
    let noted = view.get(INDEXED, ())?.filter(|_| !machine.indexer.is_damaged);
    let entries = entries(machine)?;
    machine.indexer.is_damaged = false;
    // A file goes only once no reader has it.
    machine.indexer.tail.take_if(|_| erasure.is_some() || noted.is_none());
    let fresh = IndexStamp { epoch: machine.host.rng.random(), round: 0, entries };
    let folder = machine.host.folder.as_ref().map(|folder| folder.join(FOLDER));
    let held = machine.indexer.index.take();
    let running = machine.indexer.running.clone();
    let round = move |index, noted: Option<IndexStamp>| Round {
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
                .and_then(|(folder, noted)| SearchIndex::open(folder, noted, entries))
            {
                Some(index) => Ok(round(index, noted)),
                None => SearchIndex::empty(folder.as_deref()).map(|index| round(index, None)),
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
pub(super) fn chores(machine: &mut Machine) -> Result<Option<Later<Value>>> {
    let now = machine.now;
    let marks = Some(machine.store.marks());
    let indexer = &mut machine.indexer;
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
        self.indexer.searched_at = self.now;
        // A round that begins from now on has all that this search must find.
        let mut wanted = self.indexer.begun + 1;
        let mut may_rebuild = true;
        Ok(Later::Wait(Box::new(move |machine| {
            let now = machine.now;
            let indexer = &machine.indexer;
            let has_ended = indexer.ended.0 >= wanted;
            let fault = indexer.ended.1.clone().filter(|_| has_ended);
            let ready = match indexer.tail.as_ref().filter(|_| has_ended) {
                Some(tail) => Ok(Some(tail.searcher.clone())),
                None => with_tail(machine)?,
            };
            let fault = match (ready, fault) {
                (Ok(Some(searcher)), _) => match search(machine, &searcher)? {
                    Ok(found) => return Ok(Poll::Ready(found)),
                    Err(damage) => failed(damage),
                },
                (Err(damage), _) => failed(damage),
                (_, Some(fault)) => fault,
                (Ok(None), None) => {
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
            machine.indexer.distrust();
            machine.indexer.due = Some(now);
            wanted = machine.indexer.begun + 1;
            Ok(Poll::Until(now + QUIET))
        })))
    }

    /// The scope, with a searcher if one is wanted and the index is soon up to date.
    pub(crate) fn with_index_if_ready(
        &mut self,
        scope: CallScope,
        is_wanted: bool,
    ) -> Result<Later<CallScope>> {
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
            Ok(Poll::Ready(CallScope { searcher, ..scope.clone() }))
        })))
    }

    /// An index that may still hold erased words does not outlast the node.
    pub fn close_index(&mut self) -> Result<()> {
        self.indexer.index = None;
        self.indexer.tail = None;
        let has_erasure = self.store.view(SpaceId::DEVICE).unindexed_erasure()?.is_some();
        self.meaning.close(has_erasure);
        match &self.host.folder {
            Some(folder) if has_erasure => stored::remove(&folder.join(FOLDER)).map_err(failed),
            _ => Ok(()),
        }
    }
}
