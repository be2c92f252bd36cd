//! What a tool's result says of a command, in the formats that have no record for its end.

use serde_json::value::RawValue;

use crate::{hooks::CommandOutcome, transcripts::LazyObject};

#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    /// With its exit code, if that is told.
    Ended(Option<i64>),
    /// It goes on, as the process with this number.
    Running(u64),
    /// The result does not say whether it has ended.
    Untold,
    /// It was refused or stopped.
    Lost,
}

#[derive(Debug, PartialEq)]
pub struct Report {
    pub progress: Progress,
    pub output: String,
}

/// A code below zero stands for a command that Codex stopped or could not start.
pub fn outcome(exit_code: Option<i64>, output: &str) -> CommandOutcome {
    match exit_code.map(u32::try_from).transpose() {
        Ok(code) => CommandOutcome::exited(code, output),
        Err(_) => CommandOutcome::default(),
    }
}

/// The result of a tool that the model called by itself: a few lines, and then the output.
pub fn of_call(result: &str) -> Report {
    let wrapped = LazyObject::of(result);
    if let Some(code) = wrapped.object("metadata").get("exit_code") {
        let output = wrapped.text("output").unwrap_or_default();
        return Report { progress: Progress::Ended(Some(code)), output };
    }
    // The command, which may have any lines, comes first in some versions.
    let after_command = result.strip_prefix("Command: ").and_then(|it| it.split_once("\nChunk ID"));
    let result = after_command.map_or(result, |(_, rest)| rest);
    let (heading, output) = result.split_once("\nOutput:").unwrap_or((result, ""));
    let progress = heading.lines().find_map(|line| {
        if let Some(process) = line.strip_prefix("Process running with session ID ") {
            return process.parse().ok().map(Progress::Running);
        }
        let code = line.strip_prefix("Process exited with code ");
        Some(Progress::Ended(code.or(line.strip_prefix("Exit code: "))?.parse().ok()))
    });
    let output = output.strip_prefix('\n').unwrap_or(output).to_owned();
    Report { progress: progress.unwrap_or(Progress::Lost), output }
}

/// A report for each of a script's commands, if what it printed can be shared out among them.
pub fn of_script(script: &str, printed: &[String], commands: usize) -> Option<Vec<Report>> {
    let whole: Vec<_> = printed.iter().flat_map(|block| printed_results(block)).collect();
    if whole.len() == commands {
        return Some(whole);
    }
    if commands == 1 {
        return Some(vec![printed_text(script, printed)]);
    }
    let each = printed.len() / commands;
    (each > 0 && printed.len().is_multiple_of(commands))
        .then(|| printed.chunks(each).map(|blocks| printed_text(script, blocks)).collect())
}

/// The results that a script printed as JSON, one or a list of them.
fn printed_results(block: &str) -> Vec<Report> {
    let read = |json: &str| {
        let result = LazyObject::of(json);
        let progress = match result.get("exit_code") {
            Some(code) => Progress::Ended(Some(code)),
            None => Progress::Running(result.get("session_id")?),
        };
        Some(Report { progress, output: result.text("output")? })
    };
    match serde_json::from_str::<Vec<&RawValue>>(block) {
        Ok(list) => list.iter().filter_map(|item| read(item.get())).collect(),
        Err(_) => read(block).or_else(|| cut_result(block)).into_iter().collect(),
    }
}

/// Codex cuts the middle out of a long result, which is then no JSON.
fn cut_result(block: &str) -> Option<Report> {
    let (_, result) = block.split_once("\"wall_time_seconds\":")?;
    let (heading, output) = result.split_once("\"output\":")?;
    if output.contains("\"wall_time_seconds\":") {
        return None;
    }
    let progress = match number_after(heading, "exit_code") {
        Some(code) => Progress::Ended(Some(code)),
        None => Progress::Running(number_after(heading, "session_id")?),
    };
    let output = output.trim_end_matches(['}', '\n']).trim().trim_matches('"');
    let escapes = [("\\n", "\n"), ("\\r", ""), ("\\t", "\t"), ("\\\"", "\""), ("\\u001b", "\x1b")];
    let output = escapes.iter().fold(output.to_owned(), |text, (from, to)| text.replace(from, to));
    Some(Report { progress, output })
}

/// The script chose what to print. A short line at either end may have the code or the process.
fn printed_text(script: &str, blocks: &[String]) -> Report {
    let mut output = blocks.join("\n");
    let mut lines = output.trim().lines();
    let ends = [lines.next_back(), lines.next()].into_iter().flatten();
    let labels: Vec<_> = ends.filter(|line| line.len() < 80).map(str::to_lowercase).collect();
    let told = |field: &str, names: [&str; 3]| {
        let in_label = |label: &String| names.iter().find_map(|name| number_after(label, name));
        labels.iter().find_map(in_label).filter(|_| script.contains(field))
    };
    let process = told(".session_id", ["session_id", "session id", "session"]);
    let code = told(".exit_code", ["exit_code", "exit code", "exit"]);
    let progress = match (process.map(i64::unsigned_abs), code) {
        (Some(process), _) => Progress::Running(process),
        (None, None) if !script.contains(".session_id}") => Progress::Untold,
        (None, code) => Progress::Ended(code),
    };
    // The next poll's output goes on where this one's ends.
    if let (Some(process), [rest @ .., label]) = (process, blocks)
        && !label.contains('\n')
        && label.contains(&process.to_string())
    {
        output = rest.join("\n");
    }
    Report { progress, output }
}

fn number_after<T: std::str::FromStr>(text: &str, label: &str) -> Option<T> {
    let (_, rest) = text.rsplit_once(label)?;
    let rest = rest.trim_start_matches(['"', ':', '=', ' ']);
    rest.split(|letter: char| !letter.is_ascii_digit() && letter != '-').next()?.parse().ok()
}
