//! Codex's transcripts, which it calls rollouts.

mod calls;
mod command;
mod end;
mod find;
mod output;
mod reader;
mod script;
mod subagents;
#[cfg(test)]
mod tests;

use std::{
    io,
    path::{Path, PathBuf},
};

pub use end::{command_outcome, last_limit};
pub use find::find;
use reader::Reader;
use serde::Deserialize;
use serde_json::json;

use crate::transcripts::{Bookmark, EventSink, LazyObject, Lines, Reading, Transcript, read_lines};

/// Only files that name each other in a ring have more.
const MOST_BASES: usize = 256;

pub fn read(
    transcript: &Transcript,
    bookmark: &mut Bookmark,
    sink: EventSink<'_>,
) -> io::Result<Reading> {
    read_file(transcript, &mut vec![transcript.path.clone()], u64::MAX, bookmark, sink)
}

/// Reads the last of `chain` up to `end`. A fork, or a session that was taken back to an earlier
/// turn, does not copy what came before: its header names the file that has that.
fn read_file(
    transcript: &Transcript,
    chain: &mut Vec<PathBuf>,
    end: u64,
    bookmark: &mut Bookmark,
    sink: EventSink<'_>,
) -> io::Result<Reading> {
    let path = chain[chain.len() - 1].clone();
    let base = if bookmark.offset() > 0 { None } else { base_of(&path, &transcript.session)? };
    let base = base.filter(|(base, _)| !chain.contains(base) && chain.len() < MOST_BASES);
    let is_sequel = base.is_some();
    let mut broken_lines = 0;
    if let Some((base, base_end)) = base {
        chain.push(base);
        let mut base_mark = Bookmark::deserialize(&bookmark.notes).unwrap_or_default();
        base_mark.portion = bookmark.portion;
        let reading = read_file(transcript, chain, base_end, &mut base_mark, sink);
        bookmark.notes = json!(base_mark);
        let reading = reading?;
        if reading.has_more && base_mark.offset() < base_end {
            return Ok(reading);
        }
        bookmark.notes.take();
        broken_lines = reading.broken_lines;
    }
    bookmark.portion.bytes = bookmark.portion.bytes.min(end.saturating_sub(bookmark.offset()));
    let mut reading =
        read_lines(&path, bookmark, &mut Reader::new(transcript, end, is_sequel), sink)?;
    reading.broken_lines += broken_lines;
    Ok(reading)
}

/// The file that has what came before this one, and where that ends in it.
fn base_of(path: &Path, session: &str) -> io::Result<Option<(PathBuf, u64)>> {
    let header = header(path)?.unwrap_or_default();
    let meta = LazyObject::of(&header).object("payload");
    let base = meta.object("history_base");
    let id = base.text("thread_id").filter(|id| !id.is_empty() && !is_of_subagent(&meta, session));
    Ok(id.and_then(|id| find::beside(path, &id)).zip(base.get("end_byte_offset")))
}

/// None until it is written.
fn header(path: &Path) -> io::Result<Option<String>> {
    let mut lines = Lines::open(path)?;
    Ok(lines.next_line()?.map(|line| line.text.to_owned()))
}

/// A sub-agent's hooks name its own file, and its parent's session.
fn is_of_subagent(meta: &LazyObject, session: &str) -> bool {
    meta.object("source").raw("subagent").is_some()
        && meta.word("id") != session
        && [meta.word("session_id"), meta.word("parent_thread_id")].contains(&session)
}

/// Later versions write a folder as a URL.
fn local_path(written: &str) -> PathBuf {
    let Some(path) = written.strip_prefix("file://") else { return written.into() };
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    let has_drive = path.as_bytes().get(2) == Some(&b':');
    path.strip_prefix('/').filter(|_| has_drive).unwrap_or(&path).into()
}
