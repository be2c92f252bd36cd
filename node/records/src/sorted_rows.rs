//! Sorted lists in the state tables, each with its count.

use malote_store::{Key, Projection, RecordId, Result, Scan, State, Table, View};
use serde::{Serialize, de::DeserializeOwned};

/// Sorted rows in groups, each with its count, so that no list is walked to be measured.
pub struct SortedRows<V> {
    rows: Table<V>,
    counts: Table<u64>,
}

impl<V: Serialize + DeserializeOwned> SortedRows<V> {
    pub const fn new(rows: &'static str, counts: &'static str) -> Self {
        Self { rows: Table::new(rows), counts: Table::new(counts) }
    }

    pub fn get(&self, view: View<'_>, group: impl Key, key: impl Key) -> Result<Option<V>> {
        view.get(self.rows, (group, key))
    }

    pub fn put(
        &self,
        state: &mut Projection<'_>,
        group: impl Key,
        key: impl Key,
        value: &V,
    ) -> Result<()> {
        if self.get(state.view(), &group, &key)?.is_none() {
            state.add(self.counts, &group, 1)?;
        }
        state.put(self.rows, (group, key), value);
        Ok(())
    }

    pub fn remove(&self, state: &mut Projection<'_>, group: impl Key, key: impl Key) -> Result<()> {
        if self.get(state.view(), &group, &key)?.is_some() {
            state.add(self.counts, &group, -1)?;
            state.remove(self.rows, (group, key));
        }
        Ok(())
    }

    pub fn count(&self, view: View<'_>, group: impl Key) -> Result<u64> {
        Ok(view.get(self.counts, group)?.unwrap_or(0))
    }

    /// The rows whose group and key begin with `prefix`.
    pub fn scan<'a>(&self, view: View<'a>, prefix: impl Key) -> Scan<'a, V, State> {
        view.scan(self.rows, prefix)
    }
}

/// Records in total order: those of each task, and all once more under no task.
pub(crate) struct TaskLists(SortedRows<RecordId>);

fn groups(task: Option<RecordId>) -> impl Iterator<Item = Option<RecordId>> {
    [None].into_iter().chain(task.map(Some))
}

impl TaskLists {
    pub const fn new(rows: &'static str, counts: &'static str) -> Self {
        Self(SortedRows::new(rows, counts))
    }

    /// `rank` begins with the order of the record's entry.
    pub fn put(
        &self,
        state: &mut Projection<'_>,
        task: Option<RecordId>,
        rank: impl Key,
        id: RecordId,
    ) -> Result<()> {
        groups(task).try_for_each(|group| self.0.put(state, group, (&rank, id), &id))
    }

    pub fn remove(
        &self,
        state: &mut Projection<'_>,
        task: Option<RecordId>,
        rank: impl Key,
        id: RecordId,
    ) -> Result<()> {
        groups(task).try_for_each(|group| self.0.remove(state, group, (&rank, id)))
    }

    pub fn count(&self, view: View<'_>, task: Option<RecordId>) -> Result<u64> {
        self.0.count(view, task)
    }

    pub fn scan<'a>(&self, view: View<'a>, task: Option<RecordId>) -> Scan<'a, RecordId, State> {
        self.0.scan(view, task)
    }
}

/// A list and its length.
pub type CountedScan<'a> = (u64, Scan<'a, RecordId, State>);
