use std::ops::Bound;

use serde::de::DeserializeOwned;

use super::{Kept, Key, Rows, Table, overlay::prefix_end};
use crate::{Error, Result, SpaceId, decode};

/// Read access to one space, with every write so far.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(crate) rows: &'a Rows,
    pub(crate) space: SpaceId,
    sight: Option<&'a [SpaceId]>,
    is_shared_only: bool,
    /// Whether it sees its own space, which is worked out once and not for each row.
    is_seen: bool,
}

pub struct Row<V> {
    /// The row's key within its table. `Scan::after` resumes from it.
    pub key: Vec<u8>,
    pub value: V,
}

fn decode_row<V: DeserializeOwned>(table: &str, bytes: &[u8]) -> Result<V> {
    decode(bytes).map_err(|cause| Error::Damaged(format!("a row of {table}: {cause}")))
}

impl<'a> View<'a> {
    pub(crate) fn whole(rows: &'a Rows, space: SpaceId) -> Self {
        Self { rows, space, sight: None, is_shared_only: false, is_seen: true }
    }

    pub fn space(self) -> SpaceId {
        self.space
    }

    pub fn of(self, space: SpaceId) -> Self {
        Self { space, is_seen: self.sees(space), ..self }
    }

    /// A view to which all spaces but these, the device's and the circle's are empty, as are the
    /// views that are made from it.
    pub fn seeing(self, sight: Option<&'a [SpaceId]>) -> Self {
        Self { sight, ..self }.of(self.space)
    }

    /// The same, for the spaces that never leave this device.
    pub fn shared_only(self) -> Self {
        Self { is_shared_only: true, ..self }.of(self.space)
    }

    pub fn sees(self, space: SpaceId) -> bool {
        if [SpaceId::DEVICE, SpaceId::CIRCLE].contains(&space) {
            return true;
        }
        // A space is hidden unless it is known to be shared.
        let is_shared = || Self::whole(self.rows, space).is_shared().unwrap_or(false);
        self.sight.is_none_or(|sight| sight.contains(&space))
            && (!self.is_shared_only || is_shared())
    }

    pub fn get<V: DeserializeOwned, K: Kept>(
        self,
        table: Table<V, K>,
        key: impl Key,
    ) -> Result<Option<V>> {
        if !self.is_seen {
            return Ok(None);
        }
        self.rows
            .get(K::AREA, &table.key(self.space, key), |bytes| decode_row(table.name(), bytes))?
            .transpose()
    }

    /// A row that another row refers to.
    pub fn require<V: DeserializeOwned, K: Kept>(
        self,
        table: Table<V, K>,
        key: impl Key,
    ) -> Result<V> {
        self.get(table, key)?
            .ok_or_else(|| Error::Damaged(format!("a row of {} is missing", table.name())))
    }

    /// The rows whose keys begin with `prefix`, in the order of their keys.
    pub fn scan<V, K>(self, table: Table<V, K>, prefix: impl Key) -> Scan<'a, V, K> {
        Scan { view: self, table, prefix: prefix.to_bytes(), after: None, backwards: false }
    }
}

pub struct Scan<'a, V, K> {
    view: View<'a>,
    table: Table<V, K>,
    prefix: Vec<u8>,
    after: Option<Vec<u8>>,
    backwards: bool,
}

impl<'a, V: DeserializeOwned + 'a, K: Kept + 'a> Scan<'a, V, K> {
    pub fn backwards(self) -> Self {
        Self { backwards: true, ..self }
    }

    /// Starts beyond this whole key, in the scan's direction.
    pub fn after(self, key: Option<impl Key>) -> Self {
        Self { after: key.map(|key| key.to_bytes()), ..self }
    }

    pub fn rows(self) -> Result<impl Iterator<Item = Result<Row<V>>> + 'a> {
        let Self { view, table, prefix, after, backwards } = self;
        let first = table.key(view.space, prefix.as_slice());
        let table_length = first.len() - prefix.len();
        let mut low = Bound::Included(first.clone());
        let mut high = prefix_end(&first);
        if !view.is_seen {
            high = Bound::Excluded(first);
        } else if let Some(after) = after.map(|key| table.key(view.space, key.as_slice())) {
            if after.starts_with(&first) {
                *(if backwards { &mut high } else { &mut low }) = Bound::Excluded(after);
            } else if (after < first) == backwards {
                // The start lies beyond the whole range.
                high = Bound::Excluded(first);
            }
        }
        Ok(view.rows.between(K::AREA, low, high, backwards)?.map(move |pair| {
            let (mut key, value) = pair?;
            Ok(Row { key: key.split_off(table_length), value: decode_row(table.name(), &value)? })
        }))
    }

    pub fn values(self) -> Result<impl Iterator<Item = Result<V>> + 'a> {
        Ok(self.rows()?.map(|row| Ok(row?.value)))
    }

    pub fn first(self) -> Result<Option<V>> {
        self.values()?.next().transpose()
    }

    pub fn take(self, most: usize) -> Result<Vec<V>> {
        self.values()?.take(most).collect()
    }

    pub fn all(self) -> Result<Vec<V>> {
        self.values()?.collect()
    }
}
