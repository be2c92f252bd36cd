//! Finding a folder's sessions among Claude Code's transcripts.

use std::{collections::HashMap, io, path::Path};

use super::{Claude, transcript::first_folder};
use crate::transcripts::{FoundSessions, Transcript, is_within, last_written, real_path};

/// A longer name is cut here, and gets a hash.
const LONGEST_NAME: usize = 200;

/// `projects` has a folder for each one in which a session began.
pub fn find(projects: &Path, roots: &[&Path], found: &mut FoundSessions) {
    let spellings = roots.iter().flat_map(|root| [root.to_path_buf(), real_path(root)]);
    let names: Vec<_> = spellings.map(|root| folder_name(&root)).collect();
    let mut is_ours = HashMap::new();
    for project in found.paths_in(projects, 1) {
        let name = project.file_name().unwrap_or_default().to_string_lossy();
        // Names are lossy, so the records decide. One that does not fit may be that of a link, so
        // one session is looked at even there.
        let is_likely = names.iter().any(|start| name.starts_with(start));
        let mut here = FoundSessions::default();
        for path in here.paths_in(&project, 1) {
            let Some(transcript) = here.or_named(&path, transcript(&path)).flatten() else {
                continue;
            };
            let within = || is_within(&transcript.folder, roots);
            if *is_ours.entry(transcript.folder.clone()).or_insert_with(within) {
                here.transcripts.push(transcript);
            } else if !is_likely && here.transcripts.is_empty() {
                break;
            }
        }
        if is_likely || !here.transcripts.is_empty() {
            found.transcripts.append(&mut here.transcripts);
            found.unreadable.append(&mut here.unreadable);
        }
    }
}

/// Each character but an ASCII letter or digit becomes a dash for each of its UTF-16 units.
fn folder_name(folder: &Path) -> String {
    let plain = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    let folder = folder.to_string_lossy();
    let units = folder.encode_utf16().take(LONGEST_NAME);
    units.map(|unit| plain(unit).map_or('-', char::from)).collect()
}

/// None for another kind of file, a sub-agent's, or a session in which nothing was said.
fn transcript(path: &Path) -> io::Result<Option<Transcript>> {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let session = name.strip_suffix(".zst").unwrap_or(name).strip_suffix(".jsonl");
    let Some(session) = session.filter(|session| !session.starts_with("agent-")) else {
        return Ok(None);
    };
    let Some(folder) = first_folder(path)? else { return Ok(None) };
    Ok(Some(Transcript {
        client: &Claude,
        session: session.to_owned(),
        path: path.to_owned(),
        folder,
        modified: last_written(path)?,
    }))
}
