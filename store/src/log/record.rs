//! The log's rows: entries numbered by arrival, each followed by its texts.
//!
//! New rows always sort last, so a commit touches the same few pages however long the log is.

use std::ops::Bound;

use serde::{Deserialize, Serialize};

use super::{Entry, Signed};
use crate::{
    Error, Key, Result, Timestamp, decode, encode,
    rows::{Area, Rows},
    text::Text,
};

/// More texts than an entry has room to name.
const MOST_PARTS: u32 = 1 << 16;

/// An entry, with what only this device knows about it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Logged {
    pub entry: Signed,
    /// When it was written, by this device's clock: its arrival less its age.
    pub born: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Receipt>,
}

/// Ties a request to the entry that it made, so that a resent request is not done twice.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    pub request: u128,
    /// Whatever the writer needs in order to answer again.
    #[serde(with = "serde_bytes")]
    pub subject: Vec<u8>,
}

/// Part 0 is the entry; its texts count from 1.
fn key(sequence: u64, part: u32) -> Vec<u8> {
    (sequence, part).to_bytes()
}

pub(crate) const KEY_BYTES: usize = 12;

/// The sequence and the part that a key is of.
pub(crate) fn place_of(key: &[u8]) -> Option<(u64, u32)> {
    let (sequence, part) = key.split_first_chunk()?;
    Some((u64::from_be_bytes(*sequence), u32::from_be_bytes(part.try_into().ok()?)))
}

/// Whether these rows follow each other as the log's do, and the entries among them are as
/// they were signed.
pub(crate) fn are_sound<'a>(rows: impl Iterator<Item = Option<(&'a [u8], &'a [u8])>>) -> bool {
    let mut last: Option<(u64, u32)> = None;
    for row in rows {
        let Some((place, value)) = row.and_then(|(key, value)| Some((place_of(key)?, value)))
        else {
            return false;
        };
        let is_sound = match place {
            (sequence, 0) => {
                last.is_none_or(|last| last.0.checked_add(1) == Some(sequence))
                    && Logged::if_signed(value).is_some()
            }
            _ => last.is_none_or(|last| last.0 == place.0 && last.1 < place.1),
        };
        if !is_sound || place.1 > MOST_PARTS {
            return false;
        }
        last = Some(place);
    }
    last.is_some()
}

pub(crate) fn append(rows: &mut Rows, sequence: u64, logged: &Logged, texts: Vec<Option<Text>>) {
    rows.set(Area::Log, key(sequence, 0), Some(encode(logged)));
    for (part, text) in (1..).zip(texts).filter(|(_, text)| text.is_some()) {
        set_text(rows, sequence, part, text);
    }
}

pub(crate) fn set_text(rows: &mut Rows, sequence: u64, part: u32, text: Option<Text>) {
    rows.set(Area::Log, key(sequence, part), text.map(|text| text.0));
}

pub(crate) fn has_text(rows: &Rows, sequence: u64, part: u32) -> Result<bool> {
    Ok(rows.get(Area::Log, &key(sequence, part), |_| ())?.is_some())
}

/// Zero for an empty log.
pub(crate) fn last_sequence(rows: &Rows) -> Result<u64> {
    let last =
        rows.between(Area::Log, Bound::Unbounded, Bound::Unbounded, true)?.next().transpose()?;
    Ok(last.and_then(|(key, _)| key.first_chunk().copied()).map_or(0, u64::from_be_bytes))
}

pub(super) fn text(rows: &Rows, sequence: u64, part: u32) -> Result<Option<Text>> {
    rows.get(Area::Log, &key(sequence, part), |bytes| Text(bytes.to_vec()))
}

impl Logged {
    /// The entry in a row that cannot be trusted, if it is as its author signed it.
    pub fn if_signed(row: &[u8]) -> Option<Self> {
        let logged: Self = decode(row).ok()?;
        let author = logged.entry.parse().ok()?.device;
        crate::identity::has_signed(author, &logged.entry.bytes, &logged.entry.signature)
            .then_some(logged)
    }

    pub fn load(rows: &Rows, sequence: u64) -> Result<Self> {
        let logged = rows
            .get(Area::Log, &key(sequence, 0), decode)?
            .unwrap_or_else(|| Err("it is missing".into()));
        logged.map_err(|cause| Error::Damaged(format!("row {sequence} of the log: {cause}")))
    }

    /// Up to the last that is held.
    pub fn texts(rows: &Rows, sequence: u64) -> Result<Vec<Option<Text>>> {
        let first = key(sequence, 1);
        let next = key(sequence + 1, 0);
        let mut texts = Vec::new();
        for pair in rows.between(Area::Log, Bound::Included(first), Bound::Excluded(next), false)? {
            let (key, bytes) = pair?;
            texts.resize(
                key.last_chunk().map_or(1, |part| u32::from_be_bytes(*part)) as usize - 1,
                None,
            );
            texts.push(Some(Text(bytes)));
        }
        Ok(texts)
    }

    pub fn parse(&self) -> Result<Entry> {
        self.entry
            .parse()
            .map_err(|cause| Error::Damaged(format!("entry {}: {cause}", self.entry.id())))
    }
}
