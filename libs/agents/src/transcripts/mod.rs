//! Reading what clients write to disk as they work. A transcript gives the same events as its
//! client's hooks. Its format is the client's own and may change, so what is not understood is
//! passed over.

mod files;
mod lines;
mod object;
mod search;
mod seen;
mod sightings;
#[cfg(test)]
mod tests;

use std::{
    io,
    path::{Path, PathBuf},
    time::Instant,
};

pub(crate) use files::{end_of_file, is_within, open_file, real_path};
pub use lines::LONGEST_LINE;
pub(crate) use lines::{Line, LineReader, Lines, read_lines};
use malote_base::Timestamp;
pub(crate) use object::LazyObject;
pub(crate) use search::{last_written, read_document};
pub(crate) use seen::{Seen, key_of};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
pub use sightings::Sightings;

use crate::{AgentClient, Places, clients, hooks::SessionEvent};

/// One session, as its client keeps it.
#[derive(Clone)]
pub struct Transcript {
    pub client: &'static dyn AgentClient,
    /// The client's own id, which its hooks send too.
    pub session: String,
    /// A file, or a database that also holds other sessions.
    pub path: PathBuf,
    /// Where the session began.
    pub folder: PathBuf,
    pub modified: Timestamp,
}

/// How far a transcript has been read. It is kept on disk, so it holds none of the text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Bookmark {
    /// Where the next line begins.
    offset: u64,
    /// Where the earlier lines begin without which later ones cannot be understood.
    needed: Vec<u64>,
    /// The fingerprint of the last bytes that were read, which tells if the file was replaced.
    seal: u32,
    /// What else the client's reader must remember, such as ids and offsets.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub(crate) notes: Value,
    /// How far the present reading may go.
    #[serde(skip)]
    pub(crate) portion: Portion,
}

impl Bookmark {
    /// Where the next line begins.
    pub(crate) fn offset(&self) -> u64 {
        self.offset
    }

    pub(crate) fn restart(&mut self) {
        *self = Self { portion: self.portion, ..Self::default() };
    }
}

/// How much to read at once; by default, all. A reading always gets a little further, and stops
/// between two records.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Portion {
    /// Of the transcript.
    pub bytes: u64,
    pub until: Option<Instant>,
}

impl Default for Portion {
    fn default() -> Self {
        Self { bytes: u64::MAX, until: None }
    }
}

impl Portion {
    pub(crate) fn is_over(&self, bytes_read: u64) -> bool {
        bytes_read >= self.bytes || self.until.is_some_and(|until| Instant::now() >= until)
    }
}

/// The same in every build, so that it can be kept on disk.
pub(crate) fn fingerprint(bytes: &[u8]) -> u32 {
    let hash = Sha256::digest(bytes);
    u32::from_le_bytes([hash[0], hash[1], hash[2], hash[3]])
}

/// How a reading went.
#[derive(Debug, Default, PartialEq)]
pub struct Reading {
    /// Those that are not JSON, or are longer than [`LONGEST_LINE`].
    pub broken_lines: u64,
    /// The file had shrunk or been replaced, and was read from its start again.
    pub is_restarted: bool,
    /// It stopped at the end of its portion, and more may follow.
    pub has_more: bool,
}

/// Takes each event as it is read.
pub type EventSink<'a> = &'a mut dyn FnMut(SessionEvent);

impl Transcript {
    /// Gives the events after the bookmark, oldest first, and moves that past them. Their texts are
    /// not masked.
    pub fn read(&self, bookmark: &mut Bookmark, sink: EventSink<'_>) -> io::Result<Reading> {
        self.read_portion(bookmark, Portion::default(), sink)
    }

    /// The same, but it may stop before the end. The bookmark is then where it stopped.
    pub fn read_portion(
        &self,
        bookmark: &mut Bookmark,
        portion: Portion,
        sink: EventSink<'_>,
    ) -> io::Result<Reading> {
        bookmark.portion = portion;
        let reading = self.client.read_transcript(self, bookmark, sink);
        bookmark.portion = Portion::default();
        reading
    }
}

/// What a search for sessions found.
#[derive(Default)]
pub struct FoundSessions {
    pub transcripts: Vec<Transcript>,
    /// The files and folders that may hold more.
    pub unreadable: Vec<(PathBuf, io::Error)>,
}

/// Every client's sessions that began in one of these folders or below it, the last written first.
/// A sub-agent's is not one of them.
pub fn find(places: &Places, roots: &[&Path]) -> FoundSessions {
    let mut found = FoundSessions::default();
    for client in clients::all() {
        client.find_transcripts(places, roots, &mut found);
    }
    found.transcripts.sort_by_key(|transcript| std::cmp::Reverse(transcript.modified));
    found
}
