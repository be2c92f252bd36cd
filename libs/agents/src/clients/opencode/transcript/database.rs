//! `opencode.db`, which OpenCode may be writing meanwhile.

use std::{
    io,
    path::{Path, PathBuf},
};

use malote_base::Timestamp;
use rusqlite::{Connection, OpenFlags, Row};

use super::{MessageSink, Record, Store};
use crate::{
    clients::opencode::OpenCode,
    hooks::clean_json,
    transcripts::{Transcript, is_within, open_file},
};

const SESSIONS: &str = "SELECT id, directory, time_updated FROM session WHERE parent_id IS NULL";
const LAST_MESSAGE: &str =
    "SELECT time_updated FROM message WHERE session_id = ? ORDER BY time_created DESC LIMIT 1";
const MESSAGES: &str =
    "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id";
const PARTS: &str = "SELECT id, data FROM part WHERE message_id = ? ORDER BY id";

pub struct Database(Connection);

impl Database {
    /// All that is read through it is of one moment.
    pub fn open(path: &Path) -> io::Result<Self> {
        // SQLite would wait on a pipe, and does not say why it cannot open a file.
        open_file(path)?;
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY);
        let connection = connection.map_err(io::Error::other)?;
        connection.execute_batch("BEGIN").map_err(io::Error::other)?;
        Ok(Self(connection))
    }

    fn sessions(&self, path: &Path, roots: &[&Path]) -> rusqlite::Result<Vec<Transcript>> {
        let mut sessions = self.0.prepare(SESSIONS)?;
        let mut last_message = self.0.prepare(LAST_MESSAGE)?;
        let mut rows = sessions.query([])?;
        let mut transcripts = Vec::new();
        while let Some(row) = rows.next()? {
            let folder = PathBuf::from(row.get::<_, String>(1)?);
            if !is_within(&folder, roots) {
                continue;
            }
            let session: String = row.get(0)?;
            let written = last_message.query_row([&session], |row| row.get(0)).unwrap_or(0);
            let modified = Timestamp(row.get::<_, i64>(2)?.max(written).unsigned_abs());
            let path = path.to_owned();
            transcripts.push(Transcript { client: &OpenCode, session, path, folder, modified });
        }
        Ok(transcripts)
    }
}

pub fn find(path: &Path, roots: &[&Path]) -> io::Result<Vec<Transcript>> {
    Database::open(path)?.sessions(path, roots).map_err(io::Error::other)
}

fn record(row: &Row) -> rusqlite::Result<Record> {
    let json = row.get_ref(1)?.as_bytes().unwrap_or_default();
    Ok(Record { id: row.get(0)?, json: clean_json(json.to_vec()) })
}

impl Store for Database {
    fn messages(&self, session: &str, sink: MessageSink<'_>) -> io::Result<()> {
        let mut messages = self.0.prepare(MESSAGES).map_err(io::Error::other)?;
        let mut parts = self.0.prepare(PARTS).map_err(io::Error::other)?;
        for message in messages.query_map([session], record).map_err(io::Error::other)? {
            let message = message.map_err(io::Error::other)?;
            let parts = parts.query_map([&message.id], record).and_then(Iterator::collect);
            sink(message, parts.map_err(io::Error::other)?)?;
        }
        Ok(())
    }

    fn revert(&self, session: &str) -> Option<String> {
        let query = "SELECT revert FROM session WHERE id = ?";
        self.0.query_row(query, [session], |row| row.get(0)).ok()
    }
}
