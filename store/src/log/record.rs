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
    pub fn load(rows: &Rows, sequence: u64) -> Result<Self> {
        let logged = rows
            .get(Area::Log, &key(sequence, 0), decode)?
            .unwrap_or_else(|| Err("it is missing".into()));
        logged.map_err(|cause| Error::Damaged(format!("row {sequence} of the log: {cause}")))
    }

    /// Up to the last that is held.
    pub fn texts(rows: &Rows, sequence: u64) -> Result<Vec<Option<Text>>> {
        let (first, next, mut texts) = (key(sequence, 1), key(sequence + 1, 0), Vec::new());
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
