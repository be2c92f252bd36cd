//! Reading what clients write to disk as they work. A transcript gives the same events as its
//! client's hooks. Its format is the client's own and may change, so what is not understood is
//! passed over.

mod lines;

use std::{
    io,
    path::{Path, PathBuf},
};

pub(crate) use lines::{LineReader, read_lines};
use malote_base::Timestamp;
use serde::{Deserialize, Serialize};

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
}

/// What a reading had to pass over.
#[derive(Debug, Default, PartialEq)]
pub struct Reading {
    pub broken_lines: u64,
}

/// Takes each event as it is read.
pub type EventSink<'a> = &'a mut dyn FnMut(SessionEvent);

impl Transcript {
    /// Gives the events after the bookmark, oldest first, and moves that past them. Their texts are
    /// not masked.
    pub fn read(&self, bookmark: &mut Bookmark, sink: EventSink<'_>) -> io::Result<Reading> {
        self.client.read_transcript(self, bookmark, sink)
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
