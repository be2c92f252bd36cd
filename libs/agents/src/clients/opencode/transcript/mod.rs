//! OpenCode's sessions. It has kept them in a folder of JSON files and then in SQLite, and exports
//! one as a document. All three have the same messages and parts, which are changed in place.

mod database;
mod export;
mod reader;
mod storage;
#[cfg(test)]
mod tests;
mod tools;

use std::{
    collections::HashSet,
    io::{self, Read},
    path::Path,
};

use database::Database;
use export::Export;
use reader::Reader;
use storage::Storage;

use crate::{
    Places,
    transcripts::{
        Bookmark, EventSink, FoundSessions, LazyObject, Reading, Seen, Transcript, open_file,
        read_document,
    },
};

/// A message or a part.
struct Record {
    id: String,
    json: String,
}

type MessageSink<'a> = &'a mut dyn FnMut(Record, Vec<Record>) -> io::Result<()>;

trait Store {
    /// Gives each of a session's messages with its parts, oldest first.
    fn messages(&self, session: &str, sink: MessageSink<'_>) -> io::Result<()>;

    /// The JSON that tells from where on the person has undone a session's messages.
    fn revert(&self, session: &str) -> Option<String>;
}

pub fn find(places: &Places, roots: &[&Path], found: &mut FoundSessions) {
    let home = places.moved_by("XDG_DATA_HOME", ".local/share").join("opencode");
    // Each channel of releases has its own database.
    let mut databases = found.paths_in(&home, 1);
    databases.retain(|path| path.extension().is_some_and(|ending| ending == "db"));
    databases.extend((places.variables)("OPENCODE_DB").filter(|path| path.exists()));
    let mut transcripts = Vec::new();
    for path in databases {
        transcripts.extend(found.or_named(&path, database::find(&path, roots)).unwrap_or_default());
    }
    // The files stay behind when their sessions move to the database.
    transcripts.extend(storage::find(&home.join("storage"), roots, found));
    let mut sessions = HashSet::new();
    transcripts.retain(|transcript| sessions.insert(transcript.session.clone()));
    found.transcripts.extend(transcripts);
}

pub fn read(
    transcript: &Transcript,
    bookmark: &mut Bookmark,
    sink: EventSink<'_>,
) -> io::Result<Reading> {
    let path = &transcript.path;
    let mut start = Vec::new();
    open_file(path)?.take(15).read_to_end(&mut start)?;
    let document;
    let store: Box<dyn Store> = if start == b"SQLite format 3" {
        Box::new(Database::open(path)?)
    } else {
        document = read_document(path)?;
        let session: LazyObject = serde_json::from_str(&document)?;
        match session.raw("messages") {
            Some(_) => Box::new(Export { session, id: &transcript.session }),
            None => Box::new(Storage { session, path }),
        }
    };
    let mut reader = Reader::new(transcript, &*store, Seen::from(bookmark));
    let ended = reader.session(sink);
    let broken_lines = reader.broken;
    reader.seen.keep_in(bookmark);
    ended.map(|()| Reading { broken_lines, ..Reading::default() })
}
