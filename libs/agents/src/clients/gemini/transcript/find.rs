//! Finding chats. They do not name their folder: the one that holds them stands for it.

use std::{
    cell::LazyCell,
    cmp::Reverse,
    collections::{HashMap, HashSet},
    env, io,
    path::{Path, PathBuf},
};

use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

use super::header;
use crate::{
    clients::gemini::Gemini,
    transcripts::{
        FoundSessions, LazyObject, Transcript, is_within, last_written, read_document, real_path,
    },
};

/// A hash can only be guessed, so folders down to this far below a root are tried.
const DEEPEST_GUESS: usize = 3;

pub fn find(home: &Path, roots: &[&Path], found: &mut FoundSessions) {
    let by_hash = LazyCell::new(|| hashed_folders(roots));
    let mut transcripts = Vec::new();
    for project in found.paths_in(&home.join("tmp"), 1) {
        let name = project.file_name().unwrap_or_default().to_string_lossy();
        let marker = project.join(".project_root");
        let folder = match found.or_named(&marker, read_document(&marker)) {
            Some(folder) => Some(folder.into()),
            None if name.len() == 64 => by_hash.get(&*name).cloned(),
            None => listed_folder(home, &name),
        };
        let Some(folder) = folder.filter(|folder| is_within(folder, roots)) else { continue };
        // Sub-agents' chats lie a folder deeper.
        for path in found.paths_in(&project.join("chats"), 1) {
            if path.extension().is_some_and(|ending| ending == "json" || ending == "jsonl") {
                transcripts.extend(found.or_named(&path, session_in(&path, &folder)).flatten());
            }
        }
    }
    // A session that is resumed leaves a stub, or its old document, beside the file that goes on.
    transcripts.sort_by_key(|transcript| Reverse(transcript.modified));
    let mut sessions = HashSet::new();
    transcripts.retain(|transcript| sessions.insert(transcript.session.clone()));
    found.transcripts.extend(transcripts);
}

fn listed_folder(home: &Path, name: &str) -> Option<PathBuf> {
    let list = read_document(&home.join("projects.json")).ok()?;
    let projects = LazyObject::of(&list).object("projects");
    projects.names().find(|folder| projects.word(folder) == name).map(PathBuf::from)
}

fn hashed_folders(roots: &[&Path]) -> HashMap<String, PathBuf> {
    let is_likely = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_source = !name.starts_with('.') && name != "node_modules" && name != "target";
        entry.depth() == 0 || (entry.file_type().is_dir() && is_source)
    };
    let below = |root| WalkDir::new(root).max_depth(DEEPEST_GUESS).into_iter();
    let folders = roots
        .iter()
        .flat_map(|root| below(real_path(root)).filter_entry(is_likely).flatten())
        .map(DirEntry::into_path)
        .chain(roots.iter().map(PathBuf::from))
        .chain(env::current_dir());
    let hash = |folder: &Path| Sha256::digest(folder.as_os_str().as_encoded_bytes());
    folders.map(|folder| (HEXLOWER.encode(&hash(&folder)), folder)).collect()
}

fn session_in(path: &Path, folder: &Path) -> io::Result<Option<Transcript>> {
    let text = header(path)?.map_or_else(|| read_document(path), Ok)?;
    if text.is_empty() {
        return Ok(None);
    }
    let header: LazyObject = serde_json::from_str(&text)?;
    let session = header.text("sessionId").filter(|_| header.word("kind") != "subagent");
    let modified = last_written(path)?;
    Ok(session.map(|session| Transcript {
        client: &Gemini,
        session,
        path: path.to_owned(),
        folder: folder.to_owned(),
        modified,
    }))
}
