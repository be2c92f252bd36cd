//! Records that the client writes again, as some versions do at a resume or a compaction.

use std::{
    collections::{HashSet, VecDeque},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    io,
    path::Path,
};

use malote_base::Timestamp;
use serde::{Deserialize, Serialize};

use super::record::Record;
use crate::transcripts::Lines;

const MOST_RECENT: usize = 24;

/// The bookmark keeps only the last few ids. A repeat has its first time too, so only a record that
/// is older than those has the file searched.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Repeats {
    recent: VecDeque<(String, Timestamp)>,
    /// The latest time of the records before those.
    horizon: Option<Timestamp>,
    #[serde(skip)]
    reading: Option<Seen>,
}

/// What one reading knows.
struct Seen {
    keys: HashSet<u64>,
    /// Records up to this time may be missing from `keys`.
    unknown_until: Option<Timestamp>,
}

fn key(id: &str, at: Timestamp) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((id, at))
}

/// Of a record that may give an event.
fn identity<'a>(record: &Record<'a>) -> Option<(&'a str, Timestamp)> {
    let is_telling = record.is_spoken()
        || record.kind.word() == "system"
        || record.attachment.json().contains("\"queued_command\"");
    let id = Some(record.uuid.word()).filter(|id| is_telling && !id.is_empty())?;
    Some((id, record.at()?))
}

impl Repeats {
    /// Whether no line before `offset` has this record.
    pub fn is_first(&mut self, record: &Record<'_>, path: &Path, offset: u64) -> io::Result<bool> {
        let Some((id, at)) = identity(record) else { return Ok(true) };
        let seen = self.reading.get_or_insert_with(|| Seen {
            keys: self.recent.iter().map(|(id, at)| key(id, *at)).collect(),
            unknown_until: self.horizon,
        });
        if seen.unknown_until.take_if(|until| at <= *until).is_some() {
            let mut lines = Lines::open(path)?;
            while let Some(line) = lines.next_line()?.filter(|line| line.offset < offset) {
                let earlier = Record::parse(line.text).ok().and_then(|record| identity(&record));
                seen.keys.extend(earlier.map(|(id, at)| key(id, at)));
            }
        }
        if !seen.keys.insert(key(id, at)) {
            return Ok(false);
        }
        self.recent.push_back((format!("{id:.64}"), at));
        if self.recent.len() > MOST_RECENT {
            self.horizon = self.horizon.max(self.recent.pop_front().map(|(_, at)| at));
        }
        Ok(true)
    }
}
