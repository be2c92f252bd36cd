//! Unwritten changes, laid over a snapshot of the file.

use std::{cmp::Ordering, collections::BTreeMap, iter, ops::Bound};

use redb::{ReadOnlyTable, ReadableTable};
use serde::{Deserialize, Serialize};

use super::{Kept, Key, Table, View};
use crate::{Error, Result, SpaceId, encode};

/// One table of redb, which holds many of ours.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Area {
    Log,
    Local,
    Cache,
    State,
}

impl Area {
    pub(crate) const ALL: [Self; 4] = [Self::Log, Self::Local, Self::Cache, Self::State];
    pub(crate) const DURABLE: [Self; 2] = [Self::Log, Self::Local];
    pub(crate) const DERIVED: [Self; 2] = [Self::Cache, Self::State];
}

pub(super) type Stored = ReadOnlyTable<&'static [u8], &'static [u8]>;
pub(super) type Changes = BTreeMap<Vec<u8>, Option<Vec<u8>>>;
pub(crate) type Pairs<'a> = Box<dyn Iterator<Item = Result<(Vec<u8>, Vec<u8>)>> + 'a>;

#[derive(Default)]
pub(crate) struct Rows {
    /// One for each area; none while the file is closed.
    pub(super) stored: Vec<Stored>,
    pub(super) changes: [Changes; 4],
    pub(super) changed_bytes: [usize; 4],
    /// The changes to durable areas that are in neither the file nor the journal.
    pub(super) uncommitted: Vec<(Area, Vec<u8>)>,
    /// Counts the changes to records, for `changes`.
    pub marks: u64,
}

impl Rows {
    pub fn view(&self, space: SpaceId) -> View<'_> {
        View::whole(self, space)
    }

    pub fn put<V: Serialize, K: Kept>(
        &mut self,
        space: SpaceId,
        table: Table<V, K>,
        key: impl Key,
        value: &V,
    ) {
        self.set(K::AREA, table.key(space, key), Some(encode(value)));
    }

    pub fn remove<V, K: Kept>(&mut self, space: SpaceId, table: Table<V, K>, key: impl Key) {
        self.set(K::AREA, table.key(space, key), None);
    }

    pub fn clear<V, K: Kept>(&mut self, space: SpaceId, table: Table<V, K>) -> Result<()> {
        self.remove_prefix(K::AREA, &table.key(space, ()))
    }

    pub fn set(&mut self, area: Area, key: Vec<u8>, value: Option<Vec<u8>>) {
        // The constant stands for the map's own overhead.
        let fixed = 64 + key.len();
        let is_durable = Area::DURABLE.contains(&area);
        let size = |value: &Option<Vec<u8>>| fixed + value.as_ref().map_or(0, Vec::len);
        self.changed_bytes[area as usize] += size(&value);
        if is_durable {
            self.uncommitted.push((area, key.clone()));
        }
        // The count of durable bytes only grows, which is how a commit knows that it has work.
        if let Some(old) = self.changes[area as usize].insert(key, value).filter(|_| !is_durable) {
            self.changed_bytes[area as usize] -= size(&old);
        }
    }

    pub fn remove_prefix(&mut self, area: Area, prefix: &[u8]) -> Result<()> {
        let keys =
            self.with_prefix(area, prefix)?.map(|pair| Ok(pair?.0)).collect::<Result<Vec<_>>>()?;
        keys.into_iter().for_each(|key| self.set(area, key, None));
        Ok(())
    }

    /// The keys of the local rows that the next commit writes.
    pub fn uncommitted_local(&self) -> impl Iterator<Item = &[u8]> {
        self.uncommitted.iter().filter(|(area, _)| *area == Area::Local).map(|(_, key)| &key[..])
    }

    /// Roughly the memory that the unwritten rows of these areas take.
    pub fn unwritten(&self, areas: [Area; 2]) -> usize {
        areas.iter().map(|&area| self.changed_bytes[area as usize]).sum()
    }

    pub fn get<T>(
        &self,
        area: Area,
        key: &[u8],
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<Option<T>> {
        match self.changes[area as usize].get(key) {
            Some(changed) => Ok(changed.as_deref().map(read)),
            None => Ok(self.stored(area)?.get(key)?.map(|value| read(value.value()))),
        }
    }

    pub fn with_prefix(&self, area: Area, prefix: &[u8]) -> Result<Pairs<'_>> {
        self.between(area, Bound::Included(prefix.to_vec()), prefix_end(prefix), false)
    }

    pub fn between(
        &self,
        area: Area,
        low: Bound<Vec<u8>>,
        high: Bound<Vec<u8>>,
        backwards: bool,
    ) -> Result<Pairs<'_>> {
        let bounds = (low.as_ref().map(Vec::as_slice), high.as_ref().map(Vec::as_slice));
        let stored = self.stored(area)?.range_owned(bounds)?.map(|pair| {
            let (key, value) = pair?;
            Ok((key.value().to_vec(), value.value().to_vec()))
        });
        let changed = self.changes[area as usize].range((low, high));
        Ok(match backwards {
            false => Box::new(merge(stored, changed, Ordering::Less)),
            true => Box::new(merge(stored.rev(), changed.rev(), Ordering::Greater)),
        })
    }

    fn stored(&self, area: Area) -> Result<&Stored> {
        self.stored
            .get(area as usize)
            .ok_or_else(|| Error::Database("it is closed after a fault".into()))
    }
}

/// The least key that is above all keys with this prefix.
pub(crate) fn prefix_end(prefix: &[u8]) -> Bound<Vec<u8>> {
    match prefix.iter().rposition(|&byte| byte != 0xff) {
        Some(last) => Bound::Excluded([&prefix[..last], &[prefix[last] + 1]].concat()),
        None => Bound::Unbounded,
    }
}

/// Joins two runs that are sorted the same way; `sooner` is how an earlier key compares.
fn merge<'a>(
    stored: impl Iterator<Item = Result<(Vec<u8>, Vec<u8>)>> + 'a,
    changed: impl Iterator<Item = (&'a Vec<u8>, &'a Option<Vec<u8>>)> + 'a,
    sooner: Ordering,
) -> impl Iterator<Item = Result<(Vec<u8>, Vec<u8>)>> + 'a {
    let mut stored = stored.peekable();
    let mut changed = changed.peekable();
    iter::from_fn(move || {
        loop {
            let stored_is = match (stored.peek(), changed.peek()) {
                (Some(Ok((old, _))), Some((new, _))) => Some(old.cmp(new)),
                (None, Some(_)) => None,
                _ => return stored.next(),
            };
            if stored_is == Some(sooner) {
                return stored.next();
            }
            if stored_is == Some(Ordering::Equal) {
                stored.next();
            }
            if let (key, Some(value)) = changed.next()? {
                return Some(Ok((key.clone(), value.clone())));
            }
        }
    })
}
