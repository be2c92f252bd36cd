//! How much of a session's transcript is recorded. The file holds none of its text.
//!
//! Invariant: whoever reads the transcript holds the file's lock, and saves it only once the node
//! or the spool has the steps.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Read, Seek, Write},
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use malote_agents::{
    hooks::{HookMoment, SessionEvent},
    transcripts::{Bookmark, Portion, Reading, Sightings, Transcript},
};
use malote_api::Home;
use malote_base::{Timestamp, platform::WithMode};
use serde::{Deserialize, Serialize};

use super::{event::ReportedEvent, json_file, session_files};

const ENDING: &str = "read";
const LOCK_INTERVAL: Duration = Duration::from_millis(1);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// A session can go on in another file.
    file_name: String,
    bookmark: Bookmark,
    pub sightings: Sightings,
    /// Whether the node has been given the transcript's beginning.
    has_begun: bool,
    /// Whether the last reading stopped before the end.
    pub is_behind: bool,
    /// Numbers the steps that have no id, so that the node knows one that is sent again.
    steps: u64,
    pub hooked_at: Option<Timestamp>,
}

pub struct Ledger {
    file: File,
    length: usize,
    pub progress: Progress,
}

fn path(home: &Home, transcript: &Transcript) -> PathBuf {
    session_files::file(home, transcript.client.name(), &transcript.session, ENDING)
}

/// The same when the file is compressed.
fn file_name(transcript: &Transcript) -> String {
    transcript.path.file_prefix().unwrap_or_default().to_string_lossy().into_owned()
}

/// A reading from a transcript's start that was made before anything was recorded.
pub struct ReadAhead {
    pub events: Vec<SessionEvent>,
    pub bookmark: Bookmark,
}

impl Progress {
    /// As it was last saved, without waiting for the lock.
    pub fn peek(home: &Home, transcript: &Transcript) -> Option<Self> {
        json_file::read(&path(home, transcript))
    }

    /// Adds the next portion's events to `fresh`, but for those that are recorded already.
    pub fn read(
        &mut self,
        home: &Home,
        transcript: &Transcript,
        portion: Portion,
        fresh: &mut Vec<SessionEvent>,
    ) -> io::Result<Reading> {
        if self.file_name != file_name(transcript) {
            self.file_name = file_name(transcript);
            self.bookmark = Bookmark::default();
            self.has_begun = false;
        }
        let mut read = Vec::new();
        let mut bookmark = self.bookmark.clone();
        let reading = transcript.read_portion(&mut bookmark, portion, &mut |it| read.push(it))?;
        if reading.is_restarted {
            self.has_begun = false;
        }
        self.bookmark = bookmark;
        self.is_behind = reading.has_more;
        self.sift(home, read, fresh);
        Ok(reading)
    }

    /// Takes it for its own first reading, unless it has made one.
    pub fn adopt(
        &mut self,
        home: &Home,
        transcript: &Transcript,
        ahead: ReadAhead,
        fresh: &mut Vec<SessionEvent>,
    ) {
        if self.file_name.is_empty() {
            self.file_name = file_name(transcript);
            self.bookmark = ahead.bookmark;
            self.sift(home, ahead.events, fresh);
        }
    }

    fn sift(&mut self, home: &Home, read: Vec<SessionEvent>, fresh: &mut Vec<SessionEvent>) {
        // A fork keeps what the person said before it, as its own brief needs that.
        let is_recorded_copy = |event: &SessionEvent| {
            let is_the_persons = event.step.moment == HookMoment::Request
                || !event.step.answers.is_empty()
                || event.step.moment == HookMoment::Tool && event.step.text.is_some();
            let source = event.copied_from.as_ref().filter(|_| !is_the_persons);
            source.is_some_and(|it| session_files::file(home, &event.client, it, ENDING).exists())
        };
        for event in read.into_iter().filter(|event| !is_recorded_copy(event)) {
            self.sightings.add_read(event, fresh);
        }
    }

    /// The events that were read, as the node is to get them.
    pub fn report(&mut self, fresh: Vec<SessionEvent>, agent: Option<&str>) -> Vec<ReportedEvent> {
        let mut events: Vec<_> = fresh.into_iter().map(|it| ReportedEvent::of(it, agent)).collect();
        for event in &mut events {
            self.steps += 1;
            event.is_from_transcript = true;
            event.activity.listening = false;
            event.activity.event_id.get_or_insert_with(|| format!("step {}", self.steps));
            event.is_beginning = !std::mem::replace(&mut self.has_begun, true);
        }
        self.has_begun |= !self.is_behind;
        events
    }
}

impl Ledger {
    /// None if another process still holds it at the deadline.
    pub fn open(
        home: &Home,
        transcript: &Transcript,
        deadline: Instant,
    ) -> io::Result<Option<Self>> {
        let path = path(home, transcript);
        let mut options = File::options();
        options.read(true).write(true).with_mode(0o600);
        let mut file = options.open(&path).or_else(|_| {
            // Not its parents: a data folder that was deleted stays so.
            match fs::DirBuilder::new().with_mode(0o700).create(session_files::folder(home)) {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                _ => session_files::sweep(home),
            }
            options.create(true).open(&path)
        })?;
        loop {
            match file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if Instant::now() >= deadline => return Ok(None),
                Err(TryLockError::WouldBlock) => thread::sleep(LOCK_INTERVAL),
            }
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        // If it is damaged, the transcript is read again, and the node passes over what it has.
        let progress = serde_json::from_slice(&bytes).unwrap_or_default();
        Ok(Some(Self { file, length: bytes.len(), progress }))
    }

    /// In place, as the lock is on the file; and in one write, as a hook can end at any time.
    pub fn save(mut self) -> io::Result<()> {
        let mut bytes = serde_json::to_vec(&self.progress)?;
        bytes.resize(bytes.len().max(self.length), b' ');
        self.file.rewind()?;
        self.file.write_all(&bytes)
    }
}
