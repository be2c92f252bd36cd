//! Transcripts that grow by a line of JSON at a time.

use std::{
    io::{self, BufRead, Read},
    mem,
    path::Path,
};

use serde::de::IgnoredAny;

use super::{Bookmark, EventSink, Reading, files::Bytes, fingerprint};
use crate::hooks::clean_json;

/// A longer line is never held in memory, and counts as broken.
pub const LONGEST_LINE: usize = 64 << 20;
/// By how many of the bytes before a bookmark its file is known again.
const SEALED_BYTES: usize = 1024;

/// Keeps no state between two readings. It names the lines that it still needs, and is given those
/// again first, with their events thrown away.
pub(crate) trait LineReader {
    /// The line begins at `offset`, is UTF-8, and has no space around it. An error costs only that
    /// line.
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
    let mut reading = Reading::default();
    let mut lines = match Lines::resume(path, bookmark)? {
        Some(lines) => lines,
        None => {
            reading.is_restarted = true;
            bookmark.restart();
            Lines::open(path)?
        }
    };
    if !bookmark.needed.is_empty() {
        let mut earlier = Lines::open(path)?;
        for &offset in &bookmark.needed {
            if let Some(line) = earlier.line_at(offset)? {
                let is_broken = reader.read(line.as_bytes(), offset, &mut drop).is_err();
                reading.broken_lines += u64::from(is_broken);
            }
        }
    }

    let start = bookmark.offset;
    // Each reading of a compressed file unpacks it from its start, so those must be few.
    let least = if lines.is_compressed() { start } else { 0 };
    let ended = loop {
        match lines.next_line() {
            Ok(Some(line)) => {
                let is_broken = reader.read(line.text.as_bytes(), line.offset, sink).is_err();
                reading.broken_lines += u64::from(is_broken);
            }
            end => break end.map(drop),
        }
        let bytes = lines.offset - start;
        if bookmark.portion.is_over(if bytes < least { 0 } else { bytes }) {
            reading.has_more = true;
            break Ok(());
        }
    };
    // Also after an error, since the sink has had these lines.
    lines.mark(bookmark);
    bookmark.needed = reader.needed();
    bookmark.needed.sort_unstable();
    bookmark.needed.dedup();
    reading.broken_lines += lines.too_long;
    ended.map(|()| reading)
}

pub(crate) struct Line<'a> {
    pub text: &'a str,
    pub offset: u64,
}

/// The lines of a file, however it was saved, as those of a clean one.
pub(crate) struct Lines {
    bytes: Bytes,
    /// Where the next line begins.
    offset: u64,
    line: String,
    /// The last bytes before `offset`.
    recent: Vec<u8>,
    /// A line was found half written, so the next bytes would not begin one.
    has_ended: bool,
    /// How many lines were passed over for their length.
    pub too_long: u64,
}

impl Lines {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self {
            bytes: Bytes::open(path)?,
            offset: 0,
            line: String::new(),
            recent: Vec::new(),
            has_ended: false,
            too_long: 0,
        })
    }

    /// Those after a bookmark; none if the file has shrunk or been replaced since.
    pub fn resume(path: &Path, bookmark: &Bookmark) -> io::Result<Option<Self>> {
        let lines = Self::at(path, bookmark.offset)?;
        Ok((bookmark.offset == 0 || fingerprint(&lines.recent) == bookmark.seal).then_some(lines))
    }

    /// Those from the one that begins at `offset`.
    pub fn at(path: &Path, offset: u64) -> io::Result<Self> {
        let mut lines = Self::open(path)?;
        let sealed = offset.min(SEALED_BYTES as u64);
        lines.bytes.skip(offset - sealed)?;
        lines.bytes.reader().take(sealed).read_to_end(&mut lines.recent)?;
        lines.offset = offset;
        Ok(lines)
    }

    /// Puts a bookmark after the last line that was given.
    pub fn mark(&self, bookmark: &mut Bookmark) {
        bookmark.offset = self.offset;
        bookmark.seal = fingerprint(&self.recent);
    }

    /// Where the next line begins.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The line that begins there, which must not be before the next.
    pub fn line_at(&mut self, offset: u64) -> io::Result<Option<&str>> {
        let Some(between) = offset.checked_sub(self.offset) else { return Ok(None) };
        self.bytes.skip(between)?;
        self.offset = offset;
        Ok(self.next_line()?.map(|line| line.text))
    }

    /// Passes over blank lines. A last line with no newline counts if it is whole.
    pub fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        while !self.has_ended {
            let mut raw = mem::take(&mut self.line).into_bytes();
            raw.clear();
            let length = self.read_raw(&mut raw)?;
            let is_too_long = length > raw.len() as u64;
            if !(raw.ends_with(b"\n") || !is_too_long && is_whole(&raw)) {
                self.has_ended = true;
                break;
            }
            let offset = self.offset;
            self.offset += length;
            self.recent.extend(&raw[raw.len().saturating_sub(SEALED_BYTES)..]);
            self.recent.drain(..self.recent.len().saturating_sub(SEALED_BYTES));
            if is_too_long {
                self.too_long += 1;
                continue;
            }
            self.line = clean_json(raw);
            if !self.line.is_empty() {
                return Ok(Some(Line { text: &self.line, offset }));
            }
        }
        Ok(None)
    }

    /// Gives the line's length. Of one that is too long, only the end is kept.
    fn read_raw(&mut self, raw: &mut Vec<u8>) -> io::Result<u64> {
        let mut length = 0;
        loop {
            let read = self.bytes.reader().take(LONGEST_LINE as u64).read_until(b'\n', raw)?;
            length += read as u64;
            if read < LONGEST_LINE || raw.ends_with(b"\n") {
                return Ok(length);
            }
            raw.drain(..raw.len() - SEALED_BYTES);
        }
    }

    fn is_compressed(&self) -> bool {
        matches!(self.bytes, Bytes::Compressed(_))
    }
}

fn is_whole(raw: &[u8]) -> bool {
    raw.trim_ascii_end().ends_with(b"}")
        && serde_json::from_str::<IgnoredAny>(&clean_json(raw.to_vec())).is_ok()
}
