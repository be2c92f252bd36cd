//! Lists that fit both the caller's `limit` and its door's size.

use data_encoding::BASE64URL_NOPAD;
use malote_store::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{OpError, context::Context, error::Result, fit};

const DEFAULT_LIMIT: usize = 100;
const MOST_PASSED: usize = 100_000;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Paging {
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<usize>,
    /// The last page's nextCursor.
    #[schemars(length(max = 400))]
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Page<T> {
    items: Vec<T>,
    total: u64,
    next_cursor: Option<String>,
}

impl<T> Page<T> {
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
        context: &Context<'_>,
        total: u64,
        rows: impl Iterator<Item = malote_store::Result<Row<V>>>,
        mut show: impl FnMut(V) -> Result<T>,
    ) -> Result<Page<T>> {
        let (mut keys, mut rows) = (Vec::new(), rows.fuse());
        let shown = rows.by_ref().take(self.limit()).map(|row| {
            let row = row?;
            keys.push(row.key);
            show(row.value)
        });
        let (items, is_cut) = fill(shown, self.limit(), context.room())?;
        let more = is_cut || rows.next().transpose()?.is_some();
        let next_cursor = more.then(|| BASE64URL_NOPAD.encode(&keys[items.len() - 1]));
        Ok(Page { items, total, next_cursor })
    }

    /// A page of a short list, in the order that it has.
    pub fn page_in_order<V, T: Serialize>(
        &self,
        context: &Context<'_>,
        values: impl IntoIterator<Item = V>,
        show: impl FnMut(V) -> Result<T>,
    ) -> Result<Page<T>> {
        let rows =
            (0u32..).zip(values).map(|(rank, value)| Row { key: rank.to_be_bytes().into(), value });
        self.page_of(context, rows.collect(), show)
    }

    /// A page of a short list that is already in memory.
    pub fn page_of<V, T: Serialize>(
        &self,
        context: &Context<'_>,
        mut rows: Vec<Row<V>>,
        show: impl FnMut(V) -> Result<T>,
    ) -> Result<Page<T>> {
        let (total, after) = (rows.len() as u64, self.after()?);
        rows.retain(|row| after.as_ref().is_none_or(|after| row.key > *after));
        rows.sort_by(|a, b| a.key.cmp(&b.key));
        self.page(context, total, rows.into_iter().map(Ok), show)
    }
}

/// The paging of a replaced tool, which returns a bare array.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Window {
    #[schemars(range(min = 1))]
    limit: Option<usize>,
    offset: Option<usize>,
}

impl Window {
    pub fn list<V, T: Serialize>(
        &self,
        context: &Context<'_>,
        values: impl Iterator<Item = malote_store::Result<V>>,
        mut show: impl FnMut(V) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (offset, limit) = (self.offset.unwrap_or(0), self.limit.unwrap_or(usize::MAX));
        let (items, more) =
            fill(values.skip(offset).map(|value| show(value?)), limit, context.room())?;
        if more && items.len() < limit {
            let next = offset + items.len();
            context.note(format!("The list was cut to fit the size limit. Call again with offset {next} for the rest."));
        }
        Ok(items)
    }
}

/// Takes items while they fit in `room` bytes, and always the first. Also says if any is left.
pub(crate) fn fill<T: Serialize>(
    items: impl Iterator<Item = Result<T>>,
    limit: usize,
    room: usize,
) -> Result<(Vec<T>, bool)> {
    let (mut taken, mut used) = (Vec::new(), 0);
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
