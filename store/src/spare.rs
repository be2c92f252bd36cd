//! A second copy of the little that no peer can give back, or that is needed in order to ask one.
//!
//! It has the circle, the entries that erase or cut, each space's first entry and its heads, and
//! the local tables that hold links, settings and addresses. Only a repair reads it.

use std::ops::Bound;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{
    Entry, Erasure, Fact, Projector, Result, Space, SpaceId, Text, circle, decode, encode, erasure,
    log::{self, Logged},
    rows::{Area, Rows, prefix_end},
};

/// The store's own.
const TABLES: [&str; 6] = ["unshared", "purged", "erased.kept", "erased.held", "former", "repair"];
/// Enough for a project's name and objective.
const LARGEST_TEXT: usize = 8 << 10;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Spare {
    /// Each with its row of the log.
    pub entries: Vec<(u64, Logged)>,
    pub texts: Vec<Text>,
    pub local: Vec<(ByteBuf, ByteBuf)>,
    pub spaces: Vec<Space>,
}

/// The name of the table that a key is in.
pub(crate) fn table_of(key: &[u8]) -> Option<&str> {
    let name = key.get(size_of::<SpaceId>()..)?.split(|&byte| byte == 0xff).next()?;
    str::from_utf8(name).ok()
}

pub(crate) fn holds_row(projector: &dyn Projector, key: &[u8]) -> bool {
    table_of(key).is_some_and(|name| TABLES.contains(&name) || projector.spared().contains(&name))
}

pub(crate) fn holds_entry(entry: &Entry) -> bool {
    entry.space == SpaceId::CIRCLE
        || entry.parents.is_empty()
        || entry.fact_kinds().any(|kind| [Erasure::KIND, circle::Cut::KIND].contains(&kind))
}

impl Spare {
    pub fn of(rows: &Rows, projector: &dyn Projector) -> Result<Self> {
        let mut spare = Self { spaces: rows.view(SpaceId::DEVICE).spaces()?, ..Self::default() };
        for view in spare.spaces.iter().map(|space| rows.view(space.id)) {
            let most = if view.space() == SpaceId::CIRCLE { usize::MAX } else { 1 };
            let mut sequences = log::orders(view).take(most)?;
            let cuts = circle::cuts(view)?.into_iter().map(|(_, cut)| cut);
            for order in erasure::entries(view)?.into_iter().chain(cuts) {
                sequences.extend(view.locate(order.entry())?.map(|at| at.sequence));
            }
            for sequence in sequences {
                let logged = Logged::load(rows, sequence)?;
                if !logged.parse()?.is_work() {
                    let texts = Logged::texts(rows, sequence)?.into_iter().flatten();
                    spare.texts.extend(texts.filter(|text| text.size() <= LARGEST_TEXT));
                }
                spare.entries.push((sequence, logged));
            }
        }
        // From table to table, since the others are large.
        let mut from = Bound::Unbounded;
        while let Some(pair) = rows.between(Area::Local, from, Bound::Unbounded, false)?.next() {
            let (key, _) = pair?;
            let length = size_of::<SpaceId>() + table_of(&key).map_or(0, str::len) + 1;
            let table = &key[..length.min(key.len())];
            if holds_row(projector, &key) {
                for pair in rows.with_prefix(Area::Local, table)? {
                    spare.local.push(pair.map(|(key, value)| (key.into(), value.into()))?);
                }
            }
            let Bound::Excluded(next) = prefix_end(table) else { break };
            from = Bound::Included(next);
        }
        Ok(spare)
    }

    /// A hash, and the CBOR that it is of.
    pub fn to_bytes(&self) -> Vec<u8> {
        let body = encode(self);
        [blake3::hash(&body).as_bytes(), &body[..]].concat()
    }

    /// None if it is damaged too.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (hash, body) = bytes.split_first_chunk::<32>()?;
        (blake3::hash(body) == *hash).then(|| decode(body).ok())?
    }
}
