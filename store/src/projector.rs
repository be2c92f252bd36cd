//! The seam between the log and what its entries mean.

use serde::Serialize;

use crate::{Entry, Field, Key, Origin, Result, SpaceId, Table, View, rows::Rows};

/// Keeps the state tables. One projector serves local writes, synced entries and rebuilds.
///
/// An entry comes after its parents, and otherwise in any order. The tables must come out the
/// same whatever that order was, and must not depend on texts, which can be erased.
pub trait Projector: Send + Sync {
    /// Raising it makes every store rebuild its tables when it next opens.
    fn version(&self) -> u32;

    /// The names of the local tables that a repair cannot do without, and of which a second copy
    /// is kept. They must be small, and change seldom.
    fn spared(&self) -> &[&str] {
        &[]
    }

    fn project(&self, state: &mut Projection<'_>, applied: &Applied<'_>) -> Result<()>;
}

pub struct Applied<'a> {
    pub entry: &'a Entry,
    pub origin: Origin,
    /// The document's fields that the entry's change wrote. `View::record` has their values.
    pub fields: Vec<Field>,
    /// Whether its author was losing the right to write it. It then holds no lease and deletes
    /// nothing.
    pub late: bool,
}

/// Write access to the state tables of one space.
pub struct Projection<'a> {
    pub(crate) rows: &'a mut Rows,
    pub(crate) space: SpaceId,
    pub(crate) out_of_order: bool,
}

impl Projection<'_> {
    pub fn view(&self) -> View<'_> {
        self.rows.view(self.space)
    }

    pub fn put<V: Serialize>(&mut self, table: Table<V>, key: impl Key, value: &V) {
        self.rows.put(self.space, table, key, value);
    }

    pub fn remove<V>(&mut self, table: Table<V>, key: impl Key) {
        self.rows.remove(self.space, table, key);
    }

    /// Has the whole space projected again, in total order. It is slow, so it is for an entry
    /// that displaces another in a way that only a faulty device brings about.
    pub fn start_over(&mut self) {
        self.out_of_order = true;
    }

    /// Moves a counter. Zero is stored as no row, so that the way there leaves no trace.
    pub fn add(&mut self, table: Table<u64>, key: impl Key, amount: i64) -> Result<()> {
        match self.view().get(table, &key)?.unwrap_or(0).saturating_add_signed(amount) {
            0 => self.remove(table, key),
            count => self.put(table, key, &count),
        }
        Ok(())
    }
}
