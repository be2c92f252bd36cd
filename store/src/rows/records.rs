//! The journal's bytes: records, and the mark after the last.
//!
//! Each record is sealed with the seal of the one before it, and the first with the database's,
//! which every write to the database changes. So the chain ends alike at a torn record, at one that
//! redb already has, and at a damaged one. The mark tells the last from the others: it says how far
//! the journal was synced, and a chain that ends before that is damaged.

use memchr::memmem;
use serde_bytes::ByteBuf;

use super::{Area, mend};
use crate::{decode, log};

pub(crate) type Seal = [u8; 32];
/// A row that is set, or else removed.
pub(crate) type Change = (Area, ByteBuf, Option<ByteBuf>);

/// A record is its body's length, its seal and its body. A mark is as long as those two.
pub(super) const HEADER: usize = size_of::<u32>() + size_of::<Seal>();
/// The mark is written twice, a sector apart, as what spoils the last record may spoil the first.
pub(super) const MARKS: usize = 2 * HEADER + 512;
/// The file grows by this much at a time.
pub(super) const GROWTH: usize = 128 << 10;
/// The bytes by which a mark is found: a length of zero, and a hash of the database's seal.
const TAG: usize = 20;
/// How the CBOR of a change to the log begins.
const LOG_CHANGE: &[u8] = b"\x83\x63Log";

/// Returns its seal too.
pub(super) fn record(previous: &Seal, body: &[u8]) -> (Seal, Vec<u8>) {
    let seal: Seal = blake3::keyed_hash(previous, body).into();
    (seal, [&(body.len() as u32).to_be_bytes()[..], &seal, body].concat())
}

/// Says that the records which follow the database's seal `first` are on disk up to `synced`.
fn mark(first: &Seal, synced: usize) -> Vec<u8> {
    let synced = (synced as u32).to_be_bytes();
    let tag = blake3::keyed_hash(first, b"mark");
    let check = blake3::keyed_hash(first, &synced);
    [&[0; 4], &tag.as_bytes()[..TAG - 4], &synced, &check.as_bytes()[..HEADER - TAG - 4]].concat()
}

pub(super) fn marks(first: &Seal, synced: usize) -> Vec<u8> {
    let mark = mark(first, synced);
    [&mark[..], &[0; MARKS - 2 * HEADER], &mark].concat()
}

/// How far the mark of that database says that the journal was synced.
pub(crate) fn synced(journal: &[u8], first: &Seal) -> Option<usize> {
    let read = |at: usize| {
        let synced = u32::from_be_bytes(*journal[at + TAG..].first_chunk()?) as usize;
        journal[at..].starts_with(&mark(first, synced)).then_some(synced)
    };
    memmem::find_iter(journal, &mark(first, 0)[..TAG]).filter_map(read).max()
}

/// The seal and the body that `bytes` begin with, right or not.
fn frame(bytes: &[u8]) -> Option<(Seal, &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (&seal, rest) = rest.split_first_chunk()?;
    let body = rest.get(..u32::from_be_bytes(*length) as usize)?;
    (!body.is_empty()).then_some((seal, body))
}

fn record_after<'a>(previous: &Seal, bytes: &'a [u8]) -> Option<(Seal, &'a [u8])> {
    frame(bytes).filter(|(seal, body)| blake3::keyed_hash(previous, body) == *seal)
}

/// Records that follow each other.
#[derive(Default)]
pub(crate) struct Chain {
    pub changes: Vec<Change>,
    pub(super) end: usize,
    pub(super) seal: Seal,
    records: usize,
}

impl Chain {
    fn extend(&mut self, journal: &[u8]) {
        while let Some((seal, body)) = record_after(&self.seal, &journal[self.end..])
            && let Ok(changes) = decode::<Vec<Change>>(body)
        {
            self.changes.extend(changes);
            self.end += HEADER + body.len();
            self.seal = seal;
            self.records += 1;
        }
    }

    fn last_sequence(&self) -> u64 {
        let logged = self.changes.iter().filter(|change| change.0 == Area::Log);
        logged.filter_map(|change| Some(log::place_of(&change.1)?.0)).max().unwrap_or(0)
    }

    fn mend_next(&self, journal: &mut [u8]) -> bool {
        let rest = &mut journal[self.end..];
        let follows = |bytes: &[u8]| record_after(&self.seal, bytes).is_some();
        let span = frame(rest).map_or(0, |(_, body)| HEADER + body.len());
        !follows(rest) && (mend(rest, size_of::<u32>(), follows) || mend(rest, span, follows))
    }

    /// The records beyond this chain's end that follow whatever is before them, of whichever
    /// database.
    fn beyond(&self, journal: &[u8]) -> Self {
        let mut later = Self::default();
        // A length's first byte is zero, and a body is a CBOR array.
        let starts = memmem::find_iter(&journal[self.end..], b"\x83").map(|at| self.end + at);
        for at in
            starts.flat_map(|at| (1..=3).filter_map(move |head| at.checked_sub(HEADER + head)))
        {
            let is_new =
                at >= self.end.max(later.end) && (0x81..=0x99).contains(&journal[at + HEADER]);
            if let Some((seal, body)) = frame(&journal[at..]).filter(|_| is_new)
                && record_after(&seal, &journal[at + HEADER + body.len()..]).is_some()
            {
                later.end = at + HEADER + body.len();
                later.seal = seal;
                later.extend(journal);
            }
        }
        later
    }
}

/// What a journal holds for a database.
#[derive(Default)]
pub(crate) struct Reading {
    pub chain: Chain,
    /// What was wrong and is right again.
    pub mended: Option<String>,
    /// Why the chain ends too soon.
    pub gap: Option<String>,
    /// The changes after the gap that are known to be sound and to belong here.
    pub after_gap: Vec<Change>,
}

impl Reading {
    /// `first` and `last_sequence` are the database's. Flipped bits are mended in `journal`.
    pub fn of(journal: &mut [u8], first: Seal, last_sequence: u64) -> Self {
        let synced = synced(journal, &first);
        let mut reading =
            Self { chain: Chain { seal: first, ..Chain::default() }, ..Self::default() };
        loop {
            reading.chain.extend(journal);
            let chain = &reading.chain;
            let is_short = match synced {
                Some(synced) => chain.end < synced,
                // A power cut can take the mark, and earlier versions wrote none.
                None => {
                    chain.beyond(journal).last_sequence() > chain.last_sequence().max(last_sequence)
                        || (!journal.len().is_multiple_of(GROWTH)
                            && frame(&journal[chain.end..]).is_none())
                }
            };
            let record = format!("record {} of malote.journal", chain.records + 1);
            if !is_short {
                // What lies between here and the mark was torn, or else was synced just before a
                // power cut took the mark that says so.
                let is_marked = journal[chain.end..].starts_with(&mark(&first, chain.end));
                if synced.is_none() || is_marked || !chain.mend_next(journal) {
                    return reading;
                }
            } else if chain.mend_next(journal) {
                reading.mended = Some(format!("{record} had a flipped bit"));
            } else {
                let sure = synced.unwrap_or(0).clamp(chain.end, journal.len());
                reading.after_gap = chain.beyond(&journal[..sure]).changes;
                reading.gap = Some(format!(
                    "{record} is changed or gone, and with it writes that were acknowledged"
                ));
                return reading;
            }
        }
    }
}

/// Every row of the log that can be made out, in a sound record or not.
pub(crate) fn carve_log(journal: &[u8]) -> impl Iterator<Item = (ByteBuf, ByteBuf)> {
    memmem::find_iter(journal, LOG_CHANGE).filter_map(|at| {
        let (_, key, value): Change = decode(&journal[at..]).ok()?;
        Some((key, value?))
    })
}
