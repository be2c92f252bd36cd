//! Records and their fields, as reads see them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Order, RecordId, Result, Table, View, decode};

/// By record and field name.
pub(super) const FIELDS: Table<(String, Vec<FieldValue>)> = Table::new("fields");

/// One field of one record. Its key in the document is `kind/record/name`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field {
    pub kind: String,
    pub record: RecordId,
    pub name: String,
}

impl Field {
    pub fn new(kind: &str, record: RecordId, name: &str) -> Self {
        Self { kind: kind.to_owned(), record, name: name.to_owned() }
    }

    pub(super) fn key(&self) -> String {
        format!("{}/{}/{}", self.kind, self.record, self.name)
    }

    pub(super) fn parse(key: &str) -> Option<Self> {
        let (kind, rest) = key.split_once('/')?;
        let (record, name) = rest.split_once('/')?;
        Some(Self::new(kind, record.parse().ok()?, name)).filter(|field| field.key() == key)
    }
}

/// A value that no later write has replaced, and the entry that set it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FieldValue(pub Order, #[serde(with = "serde_bytes")] pub(crate) Vec<u8>);

impl FieldValue {
    /// The value, unless it is not a `T`.
    pub fn get<T: DeserializeOwned>(&self) -> Option<T> {
        decode(&self.1).ok()
    }
}

/// The fields of one record, by name.
pub struct Record(BTreeMap<String, Vec<FieldValue>>);

impl Record {
    /// The value that shows: of those set concurrently, the last in total order.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        self.values(name).last()?.get()
    }

    /// Whether concurrent writes gave a field values that differ.
    pub fn is_disputed(&self, name: &str) -> bool {
        self.values(name).windows(2).any(|pair| pair[0].1 != pair[1].1)
    }

    /// All of a field's values, in total order. Several mean concurrent writes.
    pub fn values(&self, name: &str) -> &[FieldValue] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }
}

impl View<'_> {
    pub fn record(self, id: RecordId) -> Result<Record> {
        self.scan(FIELDS, id).values()?.collect::<Result<_>>().map(Record)
    }
}
