use std::marker::PhantomData;

use super::{Area, Key};
use crate::SpaceId;

/// Rows of `V` in each space, kept as `K` says.
pub struct Table<V, K = State> {
    name: &'static str,
    marker: PhantomData<fn() -> (V, K)>,
}

/// Derived from the log, and the same on all devices that hold the same entries.
pub enum State {}
/// This device's own, and as durable as the log.
pub enum Local {}
/// This device's own, and expendable: a crash or a rebuild may lose it.
pub enum Cache {}

/// How a table is kept.
pub trait Kept {
    #[doc(hidden)]
    const AREA: Area;
}

impl Kept for State {
    const AREA: Area = Area::State;
}

impl Kept for Local {
    const AREA: Area = Area::Local;
}

impl Kept for Cache {
    const AREA: Area = Area::Cache;
}

impl<V, K> Table<V, K> {
    /// The name is stored in each key, and must be the table's alone.
    pub const fn new(name: &'static str) -> Self {
        Self { name, marker: PhantomData }
    }

    pub(crate) fn name(self) -> &'static str {
        self.name
    }

    pub(crate) fn key(self, space: SpaceId, key: impl Key) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(96);
        (space, self.name, key).write(&mut bytes);
        bytes
    }
}

impl<V, K> Clone for Table<V, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V, K> Copy for Table<V, K> {}
