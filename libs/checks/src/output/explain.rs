//! Choosing the lines that say why a command failed.

use std::collections::BTreeSet;

use malote_base::fit;

use super::{Meaning, Signal, lines, signals, unlabelled, without_colours};

const LONGEST_LINE: usize = 240;
/// An output as short as this is kept whole.
const SHORT: usize = 300;
/// How far from a failed test's name its reason may stand.
const REACH: usize = 14;

/// How many lines, from this one on, give a reason.
fn reason_length(line: &str) -> usize {
    let text = unlabelled(line).trim();
    let first = text.split([' ', '\t']).next().unwrap_or_default().trim_end_matches(':');
    let starts = |starts: &[&str]| starts.iter().any(|it| text.starts_with(it));
    let goes_on = usize::from(text.ends_with(':'));
    if text.contains(" panicked at ")
        || starts(&["Failure/Error:", "Error Message:", "Mensagem de erro:"])
    {
        return 2;
    }
    let is_reason = first.ends_with("Error")
        || first.ends_with("Exception")
        || first.contains("_test.go:")
        || (text.contains(".py:") && text.ends_with("Error"))
        || starts(&[
            "E  ",
            "error:",
            "error[",
            "fatal:",
            "fatal error:",
            "panic:",
            "FATAL",
            "ERROR:",
        ])
        || starts(&["[ERROR]   ", "[ERROR] Failed to ", "[ERROR] Plugin ", "Execution failed for"])
        || starts(&["Expected", "Received", "Actual", "expected", "actual", "Assert", "assert"])
        || starts(&[
            "left:",
            "right:",
            "got:",
            "want:",
            "Failed asserting",
            "# (in test file",
            "#   `",
        ]);
    if is_reason { 1 + goes_on } else { 0 }
}

/// Takes lines in turn, each once, while there is room.
struct Choice<'a> {
    lines: &'a [&'a str],
    chosen: BTreeSet<usize>,
    texts: BTreeSet<&'a str>,
    used: usize,
}

impl<'a> Choice<'a> {
    fn text(&self, index: usize) -> &'a str {
        self.lines.get(index).map_or("", |line| unlabelled(line).trim())
    }

    fn take(&mut self, indexes: impl IntoIterator<Item = usize>, room: usize) {
        for index in indexes {
            let text = self.text(index);
            if !text.contains(char::is_alphanumeric) || self.texts.contains(text) {
                continue;
            }
            let size = text.len().min(LONGEST_LINE + 3) + 1;
            if self.used + size > room {
                return;
            }
            self.used += size;
            self.texts.insert(text);
            self.chosen.insert(index);
        }
    }
}

/// At most about `room` bytes of these lines, in their order. `faults` are the signals of failure.
pub(crate) fn explain(lines: &[&str], faults: &[&Signal], room: usize) -> String {
    let size: usize = lines.iter().map(|line| line.len() + 1).sum();
    if size <= if faults.is_empty() { room } else { room.min(SHORT) } {
        return lines.join("\n").trim().to_owned();
    }
    let mut choice = Choice { lines, chosen: BTreeSet::new(), texts: BTreeSet::new(), used: 0 };
    let is_test = |it: &&&Signal| matches!(it.meaning, Meaning::Test(_) | Meaning::BriefTest(_));
    let tests: Vec<_> = faults.iter().filter(is_test).map(|it| it.line).collect();
    // What passing tests have logged is further off.
    let is_near = |index: usize| {
        let next = tests.partition_point(|&test| test + REACH < index);
        tests.get(next).is_some_and(|&test| test <= index + REACH)
    };
    let has_passed = |index: usize| lines.get(index + 1).is_some_and(|it| it.contains("--- PASS"));
    let reasons = (0..lines.len())
        .filter(|&index| !has_passed(index))
        .flat_map(|index| index..index + reason_length(lines[index]));
    let is_certain = |index: usize| lines.get(index).is_some_and(|it| it.starts_with("E  "));
    let (near, far): (Vec<_>, Vec<_>) = reasons.partition(|&it| is_near(it) || is_certain(it));
    let most = room * 3 / 4;
    if faults.is_empty() {
        let end = fit::tail(lines.join("\n").trim(), room);
        let first = far.first().map(|&it| choice.text(it)).filter(|it| !end.contains(it));
        let Some(first) = first.map(|it| fit::clip(it, most.min(LONGEST_LINE))) else { return end };
        let rest = fit::tail(end.trim_start_matches('…'), room.saturating_sub(first.len() + 1));
        return format!("{first}\n{rest}");
    }
    let is_located =
        |it: &&&Signal| matches!(&it.meaning, Meaning::Error(file) if !file.is_empty());
    let pointer = |index: usize| lines.get(index).is_some_and(|it| it.trim().starts_with("--> "));
    let errors = faults.iter().filter(is_located).map(|it| it.line);
    choice.take(near, most);
    choice.take(errors.flat_map(|it| it..=it + usize::from(pointer(it + 1))), most);
    if choice.chosen.is_empty() {
        choice.take(far, most);
    }
    let is_bare = choice.chosen.is_empty();
    let is_count =
        |it: &&&Signal| matches!(it.meaning, Meaning::Failed(1..) | Meaning::FailedIn(_));
    let last = faults.iter().rfind(is_count).or(faults.iter().rfind(|it| it.meaning.is_summary()));
    choice.take(last.map(|it| it.line), room);
    if is_bare {
        choice.take(faults.iter().filter(|it| !is_located(it)).map(|it| it.line), most);
        let end = faults.last().map_or(0, |it| it.line);
        let may_explain = |&index: &usize| {
            tests.is_empty() && !lines[index].starts_with("ok ") && !lines[index].starts_with("? ")
        };
        choice.take((0..end).rev().take(REACH).filter(may_explain), room);
    } else {
        // These may give a reason after the name.
        choice.take(tests.iter().copied().filter(|&it| lines[it].contains(" - ")), room);
    }
    let chosen = choice.chosen.iter().map(|&it| fit::clip(choice.text(it), LONGEST_LINE));
    chosen.collect::<Vec<_>>().join("\n")
}

/// About `bytes` of a failed command's output: what explains the failure, or else its end.
pub fn gist(output: &str, bytes: usize) -> String {
    let output = without_colours(output);
    if output.trim().len() <= bytes {
        return output.trim().to_owned();
    }
    let lines = lines(&output);
    let signals = signals(&lines);
    let faults: Vec<_> = signals.iter().filter(|it| it.meaning.is_failure()).collect();
    match explain(&lines, &faults, bytes) {
        chosen if chosen.is_empty() => explain(&lines, &[], bytes),
        chosen => chosen,
    }
}
