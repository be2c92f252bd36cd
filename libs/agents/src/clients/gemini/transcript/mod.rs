//! Gemini CLI's transcripts: one document in early versions, and then lines.

mod end;
mod find;
mod reader;
#[cfg(test)]
mod tests;

use std::{io, path::Path};

pub use end::{context_tokens, last_words};
pub use find::find;
use reader::Reader;

use crate::transcripts::{
    Bookmark, EventSink, LazyObject, Lines, Reading, Seen, Transcript, read_document, read_lines,
};

pub fn read(
    transcript: &Transcript,
    bookmark: &mut Bookmark,
    sink: EventSink<'_>,
) -> io::Result<Reading> {
    let mut reader = Reader::new(transcript, Seen::from(bookmark));
    let reading = if bookmark.offset() > 0 || header(&transcript.path)?.is_some() {
        read_lines(&transcript.path, bookmark, &mut reader, sink)
    } else {
        let document = read_document(&transcript.path)?;
        if !document.is_empty() {
            reader.record(&serde_json::from_str(&document)?, sink);
        }
        Ok(Reading::default())
    };
    if reading.as_ref().is_ok_and(|reading| !reading.has_more) {
        reader.end_turn(sink);
    }
    reader.seen.keep_in(bookmark);
    reading
}

/// The first line, unless the file is one document.
fn header(path: &Path) -> io::Result<Option<String>> {
    let first = Lines::open(path)?.next_line()?.map(|line| line.text.to_owned());
    let is_header = |line: &String| match serde_json::from_str::<LazyObject>(line) {
        Ok(record) => record.raw("messages").is_none(),
        Err(_) => line != "{" && path.extension().is_some_and(|ending| ending == "jsonl"),
    };
    Ok(first.filter(is_header))
}
