//! Transcripts that grow by a line of JSON at a time.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek, SeekFrom},
    path::Path,
};

use super::{Bookmark, EventSink, Reading};

/// Keeps no state between two readings. It names the lines that it still needs, and is given those
/// again first, with their events thrown away.
pub(crate) trait LineReader {
    /// The line begins at `offset`. An error costs only that line.
    fn read(&mut self, line: &[u8], offset: u64, sink: EventSink<'_>) -> serde_json::Result<()>;

    /// The offsets of such lines as the header, and the calls that have no result yet.
    fn needed(&self) -> Vec<u64>;
}

pub(crate) fn read_lines(
    path: &Path,
    bookmark: &mut Bookmark,
    reader: &mut dyn LineReader,
    sink: EventSink<'_>,
) -> io::Result<Reading> {
    let mut file = BufReader::new(File::open(path)?);
    let mut reading = Reading::default();
    let mut line = Vec::new();
    for &offset in &bookmark.needed {
        file.seek(SeekFrom::Start(offset))?;
        line.clear();
        file.read_until(b'\n', &mut line)?;
        reading.broken_lines += u64::from(reader.read(&line, offset, &mut drop).is_err());
    }
    file.seek(SeekFrom::Start(bookmark.offset))?;
    loop {
        line.clear();
        file.read_until(b'\n', &mut line)?;
        // The rest of it is still being written.
        if !line.ends_with(b"\n") {
            break;
        }
        reading.broken_lines += u64::from(reader.read(&line, bookmark.offset, sink).is_err());
        bookmark.offset += line.len() as u64;
    }
    bookmark.needed = reader.needed();
    bookmark.needed.sort_unstable();
    bookmark.needed.dedup();
    Ok(reading)
}
