//! The three things that only a client's transcript tells. Its format is the client's own and may
//! change, so whatever is not found counts as unknown.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::PathBuf,
};

use serde_json::Value;

use super::payload::field;

const MOST_READ: u64 = 2 << 20;

pub(super) struct Transcript(pub Option<PathBuf>);

impl Transcript {
    /// What `pick` makes of the last line that holds one of `marks` and that it takes.
    fn last<T>(&self, marks: &[&str], pick: impl FnMut(Value) -> Option<T>) -> Option<T> {
        let mut file = File::open(self.0.as_ref().filter(|path| path.is_file())?).ok()?;
        let mut end = Vec::new();
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(MOST_READ))).ok()?;
        file.take(MOST_READ).read_to_end(&mut end).ok()?;
        let lines = end.rsplit(|&byte| byte == b'\n').filter_map(|line| str::from_utf8(line).ok());
        lines
            .filter(|line| marks.iter().any(|mark| line.contains(mark)))
            .filter_map(|line| serde_json::from_str(line).ok())
            .find_map(pick)
    }

    /// Codex's record of a command, which has the exit code that its hook lacks.
    pub fn execution(&self, id: &str) -> Option<Value> {
        self.last(&["\"CommandExecution\""], |line| {
            Some(line["payload"]["item"].clone())
                .filter(|item| item["id"] == id && !item["exit_code"].is_null())
        })
    }

    /// The error with which the last turn of Claude Code or Codex ended, if it did with one.
    pub fn last_error(&self) -> Option<String> {
        let error =
            |line: Value| match (field(&line, &["type"]), field(&line["payload"], &["type"])) {
                (Some("assistant"), _) if line["isSidechain"] != true => {
                    Some(field(&line, &["error"]).map(str::to_owned))
                }
                (_, Some("task_started" | "task_complete")) => {
                    Some(field(&line["payload"]["error"], &["codex_error_info"]).map(str::to_owned))
                }
                _ => None,
            };
        self.last(&["\"assistant\"", "\"task_started\"", "\"task_complete\""], error).flatten()
    }

    /// The size of Gemini's last request. Its fall is the only sign of a compaction.
    pub fn context_tokens(&self) -> Option<u64> {
        self.last(&["\"tokens\""], |line| {
            line["tokens"]["input"].as_u64().filter(|&tokens| tokens > 0)
        })
    }
}
