//! Lists that fit both the caller's `limit` and its door's size.

use data_encoding::BASE64URL_NOPAD;
use malote_base::fit;
use malote_store::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{OpError, Result};

const DEFAULT_LIMIT: usize = 100;
const MOST_PASSED: usize = 100_000;

/// Whom a list is for.
pub trait ListReader {
    /// The bytes that a result may take at their door.
    fn room(&self) -> usize;
    /// Tells them something beside the result.
    fn note(&self, note: String);
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Paging {
    #[schemars(range(min = 1, max = 1000))]
    pub limit: Option<usize>,
    /// The last page's nextCursor.
    #[schemars(length(max = 400))]
    pub cursor: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListPage<T> {
    pub items: Vec<T>,
    pub total: u64,
    pub next_cursor: Option<String>,
}

impl<T> ListPage<T> {
    /// For a list of which only the start was read.
    pub fn out_of(self, total: u64) -> Self {
        Self { total, ..self }
    }
}

impl Paging {
    pub fn limit(&self) -> usize {
        self.limit.unwrap_or(DEFAULT_LIMIT)
    }

    /// The key after which this page begins.
    pub fn after(&self) -> Result<Option<Vec<u8>>> {
        let decode = |cursor: &String| BASE64URL_NOPAD.decode(cursor.as_bytes());
        self.cursor
            .as_ref()
            .map(decode)
            .transpose()
            .map_err(|_| OpError::invalid("cursor", "is not a nextCursor of this list"))
    }

    /// How many values `page_in_order` needs, to fill this page and tell whether there is another.
    pub fn reach(&self) -> Result<usize> {
        let passed = self
            .after()?
            .and_then(|key| key.try_into().ok())
            .map_or(0, |rank| u32::from_be_bytes(rank) as usize + 1);
        Ok(passed.min(MOST_PASSED) + self.limit() + 1)
    }

    /// `rows` must begin after `self.after()`.
    pub fn page<V, T: Serialize>(
        &self,
        reader: &dyn ListReader,
        total: u64,
        rows: impl Iterator<Item = malote_store::Result<Row<V>>>,
        mut show: impl FnMut(V) -> Result<T>,
    ) -> Result<ListPage<T>> {
        let mut keys = Vec::new();
        let mut rows = rows.fuse();
        let shown = rows.by_ref().take(self.limit()).map(|row| {
            let row = row?;
            keys.push(row.key);
            show(row.value)
        });
        let (items, is_cut) = fill(shown, self.limit(), reader.room())?;
        let more = is_cut || rows.next().transpose()?.is_some();
        let next_cursor = more.then(|| BASE64URL_NOPAD.encode(&keys[items.len() - 1]));
        Ok(ListPage { items, total, next_cursor })
    }

    /// A page of a short list, in the order that it has.
    pub fn page_in_order<V, T: Serialize>(
        &self,
        reader: &dyn ListReader,
        values: impl IntoIterator<Item = V>,
        show: impl FnMut(V) -> Result<T>,
    ) -> Result<ListPage<T>> {
        let rows =
            (0u32..).zip(values).map(|(rank, value)| Row { key: rank.to_be_bytes().into(), value });
        self.page_of(reader, rows.collect(), show)
    }

    /// A page of a short list that is already in memory.
    pub fn page_of<V, T: Serialize>(
        &self,
        reader: &dyn ListReader,
        mut rows: Vec<Row<V>>,
        show: impl FnMut(V) -> Result<T>,
    ) -> Result<ListPage<T>> {
        let total = rows.len() as u64;
        let after = self.after()?;
        rows.retain(|row| after.as_ref().is_none_or(|after| row.key > *after));
        rows.sort_by(|a, b| a.key.cmp(&b.key));
        self.page(reader, total, rows.into_iter().map(Ok), show)
    }
}

/// The paging of a replaced tool, which returns a bare array.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Window {
    #[schemars(range(min = 1))]
    pub limit: Option<usize>,
    pub offset: Option<usize>,
}

impl Window {
    pub fn list<V, T: Serialize>(
        &self,
        reader: &dyn ListReader,
        values: impl Iterator<Item = malote_store::Result<V>>,
        mut show: impl FnMut(V) -> Result<T>,
    ) -> Result<Vec<T>> {
        let offset = self.offset.unwrap_or(0);
        let limit = self.limit.unwrap_or(usize::MAX);
        let (items, more) =
            fill(values.skip(offset).map(|value| show(value?)), limit, reader.room())?;
        if more && items.len() < limit {
            let next = offset + items.len();
            reader.note(format!(
                "The list was cut to fit the size limit. Call again with offset {next} for the \
                 rest."
            ));
        }
        Ok(items)
    }
}

/// Takes items while they fit in `room` bytes, and always the first. Also says if any is left.
pub fn fill<T: Serialize>(
    items: impl Iterator<Item = Result<T>>,
    limit: usize,
    room: usize,
) -> Result<(Vec<T>, bool)> {
    let mut taken = Vec::new();
    let mut used = 0;
    for item in items {
        let item = item?;
        used += fit::weight_of(&item) + 1;
        if taken.len() == limit || (used > room && !taken.is_empty()) {
            return Ok((taken, true));
        }
        taken.push(item);
    }
    Ok((taken, false))
}
