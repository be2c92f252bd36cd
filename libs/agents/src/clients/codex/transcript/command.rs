//! A shell command, from its call to its end.

use std::path::PathBuf;

use malote_checks::{Ending, Line, Place, Verdict};
use serde_json::Value;

use super::output::{self, Progress, Report};
use crate::hooks::{CommandOutcome, field, tail};

#[derive(Clone)]
pub struct Command {
    pub line: String,
    /// From the session's folder.
    pub start: PathBuf,
}

impl Command {
    /// From a tool's input or the record of its end, where it may be a list of words.
    pub fn of(line: &Value, start: impl Into<PathBuf>) -> Option<Self> {
        let words = || line.as_array().map(|words| words.iter().filter_map(Value::as_str));
        let words: Vec<_> =
            line.as_str().map(|it| vec![it]).or_else(|| Some(words()?.collect()))?;
        let line = match words[..] {
            [line] | [_, "-c" | "-lc", line] | [.., "-Command" | "/c", line] => line.to_owned(),
            _ => shell_words::join(words),
        };
        Some(Self { line, start: start.into() })
    }

    pub fn called(input: &Value) -> Option<Self> {
        let line = input.get("cmd").or(input.get("command"))?;
        Self::of(line, field(input, &["workdir"]).unwrap_or_default())
    }

    /// Whether the start of its output already shows a check to fail.
    pub fn is_failing(&self, output: &str) -> bool {
        let line = Line::read(&self.line, Place::default());
        line.has_check() && {
            let output = tail(output).unwrap_or_default();
            let ending = Ending { output: &output, ..Ending::default() };
            line.judge(ending, 0).verdict == Verdict::Failed
        }
    }

    pub fn outcome(&self, report: &Report) -> CommandOutcome {
        let so_far = || CommandOutcome::exited(None, &report.output);
        match report.progress {
            Progress::Ended(code) => output::outcome(code, &report.output),
            Progress::Untold => so_far(),
            Progress::Running(_) if self.is_failing(&report.output) => so_far(),
            Progress::Running(_) | Progress::Lost => CommandOutcome::default(),
        }
    }
}

/// A command that was still running when its call returned.
pub struct Process {
    pub number: u64,
    pub id: String,
    pub command: Command,
    /// The output of its call and of the last polls, with the lines that have each.
    pub chunks: Vec<(String, Vec<u64>)>,
    /// It has a step already, and gets another only if its end is told.
    pub is_told: bool,
    pub has_failed: bool,
}

impl Process {
    pub fn lines(&self) -> Vec<u64> {
        self.chunks.iter().flat_map(|(_, lines)| lines).copied().collect()
    }

    pub fn output(&self) -> String {
        self.chunks.iter().map(|(text, _)| text.as_str()).collect()
    }
}
