//! Sub-agents' own files, whose steps go among the session's by their times.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
};

use malote_base::Timestamp;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::{
    Progress,
    calls::Calls,
    output::{Output, Source},
    record::Record,
};
use crate::transcripts::{Bookmark, Lines};

/// How the ids begin of the client's own helpers, whose files copy the session's records.
const HELPERS: [&str; 3] = ["acompact-", "aprompt_suggestion", "aside_question"];
/// A workflow's agents are in folders of their own.
const DEEPEST_FOLDER: usize = 3;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Subagents {
    /// By id.
    files: BTreeMap<String, Subagent>,
    /// Those with unread lines, by the time of the next.
    #[serde(skip)]
    due: BTreeMap<(Timestamp, String), PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Subagent {
    bookmark: Bookmark,
    calls: Calls,
    /// No unread line is older.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_at: Option<Timestamp>,
}

impl Subagents {
    /// Finds the files in the session's own folder.
    pub fn discover(&mut self, transcript: &Path) {
        let folder = transcript.with_extension("").join("subagents");
        for entry in WalkDir::new(folder).max_depth(DEEPEST_FOLDER).into_iter().flatten() {
            let name = entry.file_name().to_str().unwrap_or_default();
            let id = name.strip_prefix("agent-").and_then(|name| name.strip_suffix(".jsonl"));
            if let Some(id) = id.filter(|id| !HELPERS.iter().any(|it| id.starts_with(it))) {
                self.add(id, entry.path());
            }
        }
    }

    /// In early versions they lie among all sessions' files, and only a call's result names one.
    pub fn discover_in(&mut self, record: &Record<'_>, transcript: &Path) {
        if !record.tool_use_result.json().contains("\"agentId\"") {
            return;
        }
        let id = record.tool_use_result.inner().agent_id.word();
        let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if is_plain && !self.due.keys().any(|(_, due)| due == id) {
            self.add(id, &transcript.with_file_name(format!("agent-{id}.jsonl")));
        }
    }

    fn add(&mut self, id: &str, path: &Path) {
        let Some(file) = path.metadata().ok().filter(|file| file.is_file()) else { return };
        let subagent = self.files.entry(id.to_owned()).or_default();
        if subagent.bookmark.offset() != file.len() {
            self.due.insert((subagent.next_at.unwrap_or_default(), id.to_owned()), path.to_owned());
        }
    }

    pub fn has(&self, id: &str) -> bool {
        self.files.contains_key(id)
    }

    /// Gives their steps up to this time, or all; and says whether the portion was enough for that.
    pub fn read_until(
        &mut self,
        until: Option<Timestamp>,
        progress: &mut Progress,
        output: &mut Output<'_>,
    ) -> bool {
        let until = until.unwrap_or(Timestamp(u64::MAX));
        while let Some(first) = self.due.first_entry().filter(|first| first.key().0 < until) {
            if progress.is_over() {
                return false;
            }
            let ((_, id), path) = first.remove_entry();
            let rival = self.due.keys().next().map_or(Timestamp(u64::MAX), |(at, _)| *at);
            let last = rival.min(Timestamp(until.0 - 1));
            let subagent = self.files.entry(id.clone()).or_default();
            let next_at = subagent.read(&id, &path, last, progress, output);
            // A file that cannot be read must not cost the session's own steps.
            progress.broken_lines += u64::from(next_at.is_err());
            subagent.next_at = next_at.unwrap_or_default();
            self.due.extend(subagent.next_at.map(|at| ((at, id), path)));
        }
        true
    }
}

impl Subagent {
    /// Reads the lines up to the time `last`, and gives the time of the next, if there is one.
    fn read(
        &mut self,
        id: &str,
        path: &Path,
        last: Timestamp,
        progress: &mut Progress,
        output: &mut Output<'_>,
    ) -> io::Result<Option<Timestamp>> {
        let mut lines = match Lines::resume(path, &self.bookmark)? {
            Some(lines) => lines,
            None => {
                *self = Self::default();
                Lines::open(path)?
            }
        };
        while let Some(line) = lines.next_line()? {
            let record = Record::parse(line.text);
            let at = record.as_ref().ok().and_then(Record::at).unwrap_or_default();
            if at > last || progress.is_over() {
                Lines::at(path, line.offset)?.mark(&mut self.bookmark);
                return Ok(Some(at));
            }
            progress.bytes += line.text.len() as u64;
            match record {
                // A fork of the session begins with copies of its records.
                Ok(record) if record.subagent().is_some_and(|it| it == id || it == "sidechain") => {
                    let blocks = record.message.inner().content.blocks();
                    let source = Source { path, line, record, is_withdrawn: false };
                    self.calls.read(&source, &blocks, output);
                }
                Ok(_) => {}
                Err(_) => progress.broken_lines += 1,
            }
        }
        progress.broken_lines += lines.too_long;
        lines.mark(&mut self.bookmark);
        Ok(None)
    }
}
