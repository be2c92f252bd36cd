//! Finding a folder's sessions among Claude Code's transcripts.

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
};

use malote_base::Timestamp;

use super::{Claude, transcript::first_folder};
use crate::transcripts::{FoundSessions, Transcript, is_within, real_path};

/// A longer name is cut here, and gets a hash.
const LONGEST_NAME: usize = 200;

/// `projects` has a folder for each one in which a session began.
pub fn find(projects: &Path, roots: &[&Path], found: &mut FoundSessions) {
    let spellings = roots.iter().flat_map(|root| [root.to_path_buf(), real_path(root)]);
    let names: Vec<_> = spellings.map(|root| folder_name(&root)).collect();
    let mut is_ours = HashMap::new();
    for project in entries(projects, found) {
        let name = project.file_name().unwrap_or_default().to_string_lossy();
        // Names are lossy, so the records decide. One that does not fit may be that of a link, so
        // one session is looked at even there.
        let is_likely = names.iter().any(|start| name.starts_with(start));
        let mut unwanted = FoundSessions::default();
        let here = if is_likely { &mut *found } else { &mut unwanted };
        let mut may_have_more = is_likely;
        let mut transcripts = Vec::new();
        for path in entries(&project, here) {
            match transcript(&path) {
                Ok(Some(transcript)) => {
                    let within = || is_within(&transcript.folder, roots);
                    if *is_ours.entry(transcript.folder.clone()).or_insert_with(within) {
                        transcripts.push(transcript);
                        may_have_more = true;
                    } else if !may_have_more {
                        break;
                    }
                }
                Ok(None) => {}
                Err(error) => note(here, &path, error),
            }
        }
        found.transcripts.append(&mut transcripts);
    }
}

/// Each character but an ASCII letter or digit becomes a dash for each of its UTF-16 units.
fn folder_name(folder: &Path) -> String {
    let plain = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    let folder = folder.to_string_lossy();
    let units = folder.encode_utf16().take(LONGEST_NAME);
    units.map(|unit| plain(unit).map_or('-', char::from)).collect()
}

fn entries(folder: &Path, found: &mut FoundSessions) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).and_then(|it| it.map(|entry| Ok(entry?.path())).collect());
    paths.unwrap_or_else(|error| {
        note(found, folder, error);
        Vec::new()
    })
}

fn note(found: &mut FoundSessions, path: &Path, error: io::Error) {
    if !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) {
        found.unreadable.push((path.to_owned(), error));
    }
}

/// None for another kind of file, a sub-agent's, or a session in which nothing was said.
fn transcript(path: &Path) -> io::Result<Option<Transcript>> {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let session = name.strip_suffix(".zst").unwrap_or(name).strip_suffix(".jsonl");
    let Some(session) = session.filter(|session| !session.starts_with("agent-")) else {
        return Ok(None);
    };
    let Some(folder) = first_folder(path)? else { return Ok(None) };
    let modified = jiff::Timestamp::try_from(fs::metadata(path)?.modified()?);
    Ok(Some(Transcript {
        client: &Claude,
        session: session.to_owned(),
        path: path.to_owned(),
        folder,
        modified: modified.map(Timestamp::from).unwrap_or_default(),
    }))
}
