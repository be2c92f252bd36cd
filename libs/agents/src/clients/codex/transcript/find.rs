//! Finding rollouts. Their folders go by date, so only a file's first line tells its project.

use std::{
    collections::HashSet,
    io,
    path::{Path, PathBuf},
};

use super::{header, local_path};
use crate::{
    clients::codex::Codex,
    transcripts::{FoundSessions, LazyObject, Transcript, is_within, last_written},
};

const FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];

pub fn find(home: &Path, roots: &[&Path], found: &mut FoundSessions) {
    let mut paths = rollouts(home, found);
    // A session may go on in a later file, and a file's name begins with when it was made.
    paths.sort_by(|one, other| other.file_name().cmp(&one.file_name()));
    let mut sessions = HashSet::new();
    for path in paths {
        let transcript = found.or_named(&path, session_in(&path, roots)).flatten();
        found.transcripts.extend(transcript.filter(|it| sessions.insert(it.session.clone())));
    }
}

/// The file with this id, in the same Codex home as another.
pub fn beside(other: &Path, id: &str) -> Option<PathBuf> {
    let is_folder = |path: &&Path| FOLDERS.iter().any(|name| path.ends_with(name));
    let home = other.ancestors().find(is_folder)?.parent()?;
    let paths = rollouts(home, &mut FoundSessions::default());
    paths.into_iter().find(|path| stem(path).is_some_and(|stem| stem.ends_with(id)))
}

fn rollouts(home: &Path, found: &mut FoundSessions) -> Vec<PathBuf> {
    let paths = FOLDERS.iter().flat_map(|name| found.paths_in(&home.join(name), 4));
    paths.filter(|path| stem(path).is_some()).collect()
}

fn stem(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    name.strip_suffix(".zst").unwrap_or(name).strip_suffix(".jsonl")
}

fn session_in(path: &Path, roots: &[&Path]) -> io::Result<Option<Transcript>> {
    let Some(header) = header(path)? else { return Ok(None) };
    let meta = serde_json::from_str::<LazyObject>(&header)?.object("payload");
    let folder = local_path(&meta.text("cwd").unwrap_or_default());
    // Reviews, and its own upkeep of memories, have an object here too.
    let source = meta.object("source");
    let is_own = source.raw("subagent").is_none() && source.raw("internal").is_none();
    if !is_own || !is_within(&folder, roots) {
        return Ok(None);
    }
    Ok(Some(Transcript {
        client: &Codex,
        session: meta.text("id").ok_or_else(|| io::Error::other("its header has no id"))?,
        path: path.to_owned(),
        folder,
        modified: last_written(path)?,
    }))
}
