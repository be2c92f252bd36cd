//! Reading Claude Code's transcript of a session, with those of its sub-agents.

mod calls;
mod conversation;
mod lookahead;
mod output;
mod queue;
mod record;
mod repeats;
mod subagents;
#[cfg(test)]
mod tests;

use std::{
    io,
    path::{Path, PathBuf},
};

use conversation::Conversation;
use lookahead::Lookahead;
use output::{Output, Source};
use record::Record;
use repeats::Repeats;
use serde::{Deserialize, Serialize};
use subagents::Subagents;

use crate::transcripts::{Bookmark, EventSink, Lines, Portion, Reading, Transcript};

/// What the bookmark keeps between readings.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Notes {
    lookahead: Lookahead,
    repeats: Repeats,
    conversation: Conversation,
    subagents: Subagents,
}

/// How much of its portion a reading has used, in all of a session's files.
struct Progress {
    portion: Portion,
    bytes: u64,
    broken_lines: u64,
}

impl Progress {
    fn is_over(&self) -> bool {
        self.bytes > 0 && self.portion.is_over(self.bytes)
    }
}

/// Where a session began; none if it has no record of its own that tells.
pub fn first_folder(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut lines = Lines::open(path)?;
    while let Some(line) = lines.next_line()? {
        let record = Record::parse(line.text).ok().filter(|it| it.subagent().is_none());
        if let Some(folder) = record.and_then(|record| record.cwd.text()) {
            return Ok(Some(folder.as_ref().into()));
        }
    }
    Ok(None)
}

pub fn read(
    transcript: &Transcript,
    bookmark: &mut Bookmark,
    sink: EventSink<'_>,
) -> io::Result<Reading> {
    let resumed = Lines::resume(&transcript.path, bookmark)?;
    let is_restarted = resumed.is_none();
    if is_restarted {
        bookmark.restart();
    }
    let lines = resumed.map_or_else(|| Lines::open(&transcript.path), Ok)?;
    let mut notes = Notes::deserialize(&bookmark.notes).unwrap_or_default();
    let mut progress = Progress { portion: bookmark.portion, bytes: 0, broken_lines: 0 };
    let mut output = Output { transcript, sink };
    let has_ended = notes.read(lines, bookmark, &mut progress, &mut output);
    // Also after an error, since the sink has had the events so far.
    bookmark.notes = serde_json::to_value(&notes)?;
    Ok(Reading { broken_lines: progress.broken_lines, is_restarted, has_more: !has_ended? })
}

impl Notes {
    /// Says whether it got to the end.
    fn read(
        &mut self,
        mut lines: Lines,
        bookmark: &mut Bookmark,
        progress: &mut Progress,
        output: &mut Output<'_>,
    ) -> io::Result<bool> {
        let path = &output.transcript.path;
        if !self.lookahead.catch_up(path, bookmark.offset(), progress.portion.until)? {
            return Ok(false);
        }
        for at in self.lookahead.stops.drain(..) {
            self.conversation.stop_earlier_turn(at, path, output);
        }
        self.subagents.discover(path);
        let mut offset = lines.offset();
        let has_ended = self.read_lines(&mut lines, &mut offset, progress, output);
        progress.broken_lines += lines.too_long;
        if offset == lines.offset() { lines } else { Lines::at(path, offset)? }.mark(bookmark);
        if !has_ended? || !self.subagents.read_until(None, progress, output) {
            return Ok(false);
        }
        self.conversation.end_if_idle(path, output);
        Ok(true)
    }

    /// Keeps `offset` at the first line that is yet to be read.
    fn read_lines(
        &mut self,
        lines: &mut Lines,
        offset: &mut u64,
        progress: &mut Progress,
        output: &mut Output<'_>,
    ) -> io::Result<bool> {
        let path = &output.transcript.path;
        while let Some(line) = lines.next_line()? {
            if progress.is_over() {
                return Ok(false);
            }
            if let Ok(record) = Record::parse(line.text) {
                self.subagents.discover_in(&record, path);
                let at = record.at();
                if at.is_some() && !self.subagents.read_until(at, progress, output) {
                    return Ok(false);
                }
                let has_own_file = record.subagent().is_some_and(|id| self.subagents.has(id));
                if !has_own_file && self.repeats.is_first(&record, path, line.offset)? {
                    let is_withdrawn = self.lookahead.is_withdrawn(line.offset);
                    let source = Source { path, line, record, is_withdrawn };
                    self.conversation.read(&source, output);
                }
            } else {
                progress.broken_lines += 1;
            }
            progress.bytes += lines.offset() - *offset;
            *offset = lines.offset();
        }
        *offset = lines.offset();
        Ok(true)
    }
}
