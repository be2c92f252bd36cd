//! The folder of early versions: `session/PROJECT/ID.json`, `message/SESSION/ID.json` and
//! `part/MESSAGE/ID.json`.

use std::{
    io,
    path::{Path, PathBuf},
};

use malote_base::Timestamp;

use super::{MessageSink, Record, Store};
use crate::{
    clients::opencode::OpenCode,
    transcripts::{FoundSessions, LazyObject, Transcript, is_within, read_document},
};

pub struct Storage<'a> {
    pub session: LazyObject<'a>,
    /// The session's own file.
    pub path: &'a Path,
}

pub fn find(storage: &Path, roots: &[&Path], found: &mut FoundSessions) -> Vec<Transcript> {
    let paths = found.paths_in(&storage.join("session"), 2).into_iter().filter(|it| is_json(it));
    paths.filter_map(|path| found.or_named(&path, session_in(&path, roots))?).collect()
}

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "json")
}

fn session_in(path: &Path, roots: &[&Path]) -> io::Result<Option<Transcript>> {
    let document = read_document(path)?;
    let session: LazyObject = serde_json::from_str(&document)?;
    let folder = PathBuf::from(session.text("directory").unwrap_or_default());
    let is_wanted = session.raw("parentID").is_none() && is_within(&folder, roots);
    Ok(is_wanted.then(|| Transcript {
        client: &OpenCode,
        session: session.word("id").to_owned(),
        path: path.to_owned(),
        folder,
        modified: Timestamp(session.object("time").get("updated").unwrap_or_default()),
    }))
}

impl Storage<'_> {
    /// The files of this kind that belong to a session or message, in order of id.
    fn records(&self, kind: &str, owner: &str) -> io::Result<Vec<Record>> {
        let is_name = owner.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let Some(storage) = self.path.ancestors().nth(3).filter(|_| is_name) else {
            return Ok(Vec::new());
        };
        let mut listing = FoundSessions::default();
        let mut paths = listing.paths_in(&storage.join(kind).join(owner), 1);
        if let Some((_, error)) = listing.unreadable.pop() {
            return Err(error);
        }
        paths.sort();
        let read = |path: &PathBuf| Record {
            id: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            // One that cannot be read counts as broken.
            json: read_document(path).unwrap_or_default(),
        };
        Ok(paths.iter().filter(|path| is_json(path)).map(read).collect())
    }
}

impl Store for Storage<'_> {
    fn messages(&self, session: &str, sink: MessageSink<'_>) -> io::Result<()> {
        let mut messages = self.records("message", session)?;
        // The time in an id starts again from zero every two years.
        messages
            .sort_by_cached_key(|it| LazyObject::of(&it.json).object("time").get::<u64>("created"));
        for message in messages {
            let parts = self.records("part", &message.id)?;
            sink(message, parts)?;
        }
        Ok(())
    }

    fn revert(&self, _: &str) -> Option<String> {
        self.session.raw("revert").map(str::to_owned)
    }
}
