//! Weighing a line's exit code against its output.

mod faults;
mod passes;
mod shares;

use std::ops::Range;

use malote_base::fit;
use passes::Sight;
use shares::{Marks, Shares, members};

use crate::{
    CheckRun, Line, Verdict,
    line::{CheckSet, Exit},
    output::{self, Meaning, Signal, explain::explain},
    tools::Kind,
};

const LONGEST_WORDS: usize = 300;
/// As a shell reports an interrupt, and a pipe that was closed.
const CUT_SHORT: [u32; 2] = [130, 141];

/// How a line ended. By default nothing is known.
#[derive(Clone, Copy, Default)]
pub struct Ending<'a> {
    /// By its exit code, or by its client's word.
    pub failed: Option<bool>,
    pub exit_code: Option<u32>,
    pub output: &'a str,
    /// Whether some of the output went where it could not be read.
    pub is_partly_unread: bool,
}

impl<'a> Ending<'a> {
    pub fn exited(code: u32, output: &'a str) -> Self {
        Self { failed: Some(code != 0), exit_code: Some(code), output, is_partly_unread: false }
    }
}

pub struct Judgement {
    /// Of the whole line.
    pub verdict: Verdict,
    pub checks: Vec<CheckRun>,
    /// Of a failure: the lines that explain it.
    pub explanation: String,
}

struct Trial<'a> {
    line: &'a Line,
    ending: Ending<'a>,
    lines: &'a [&'a str],
    ranges: &'a [Range<usize>],
    signals: &'a [Signal],
    shares: Shares<'a>,
}

/// What a client adds to an output, or puts in the place of an empty one.
fn is_clients_note(line: &str) -> bool {
    line.ends_with(" completed with no output)")
        || line.starts_with("Shell cwd was reset to ")
        || ["(no output)", "(empty)", "Output: (empty)"].contains(&line)
}

impl Line {
    /// `room` is the bytes that the explanation may take.
    pub fn judge(&self, ending: Ending<'_>, room: usize) -> Judgement {
        let is_read = self.has_check() || ending.failed == Some(true);
        let text = output::without_colours(if is_read { ending.output } else { "" });
        let mut lines = output::lines(&text);
        lines.retain(|line| !is_clients_note(line));
        let marks = Marks::find(self, &lines);
        let mut signals = output::signals(&lines);
        signals.retain(|signal| !marks.is_on(signal.line));
        let ranges: Vec<_> =
            self.calls.iter().map(|it| marks.lines_of(it.position, lines.len())).collect();
        let proved = marks.proved | if ending.failed == Some(false) { self.exit.proves } else { 0 };
        let shares = shares::divide(&self.calls, &lines, &ranges, &signals, proved);
        let trial =
            Trial { line: self, ending, lines: &lines, ranges: &ranges, signals: &signals, shares };

        let mut checks: Vec<_> = (0..self.calls.len()).map(|it| trial.read(it, &marks)).collect();
        let was_cut_short = ending.exit_code.is_some_and(|code| CUT_SHORT.contains(&code));
        let has_failed = ending.failed == Some(true) && !(was_cut_short && self.has_check());
        for &exit in marks.failures.iter().chain(has_failed.then_some(&self.exit)) {
            trial.blame(exit, &mut checks);
        }
        for (call, run) in self.calls.iter().zip(&mut checks) {
            if call.is_aside {
                *run = CheckRun {
                    check: run.check.clone(),
                    words: run.words.clone(),
                    ..CheckRun::default()
                };
            }
        }
        let verdict = trial.verdict(&checks, has_failed);
        let explanation = match verdict {
            Verdict::Failed => trial.explanation(&checks, room),
            _ => String::new(),
        };
        Judgement { verdict, checks, explanation }
    }
}

impl Trial<'_> {
    fn sight(&self, index: usize, marks: &Marks) -> Sight<'_> {
        let call = &self.line.calls[index];
        let range = &self.ranges[index];
        let is_beside = |position: usize| marks.lines_of(position, self.lines.len()) == *range;
        let mut positions =
            self.line.calls.iter().map(|it| it.position).chain(self.line.others.iter().copied());
        Sight {
            call,
            signals: &self.shares.of[index],
            lines: &self.lines[range.clone()],
            start: range.start,
            has_ended: self.ending.failed.is_some(),
            is_shared: positions.any(|it| it != call.position && is_beside(it)),
        }
    }

    /// By the output, and by an exit code of 0.
    fn read(&self, index: usize, marks: &Marks) -> CheckRun {
        let sight = self.sight(index, marks);
        let Sight { call, signals, .. } = sight;
        let is_script = call.profile.prints.is_none();
        let is_proved = self.shares.proved & 1 << index != 0;
        let has_passed = !self.ending.is_partly_unread && sight.has_summary_of_pass();
        let is_test = |it: &&&Signal| it.source.kind == Kind::Test;
        let last = signals.iter().filter(is_test).rfind(|it| it.meaning.is_summary());
        // What comes before a summary of the whole run was printed by tests that passed.
        let is_final = |it: &Signal| it.meaning == Meaning::Passed && it.source.failures.is_empty();
        let is_excused = |it: &Signal| match it.meaning {
            Meaning::Error(_) if it.source.kind != Kind::Test => {
                has_passed && (call.profile.kind == Kind::Test || !is_script)
            }
            Meaning::Test(_) | Meaning::BriefTest(_) => {
                last.is_some_and(|last| is_final(last) && last.line > it.line)
            }
            _ => false,
        };
        let has_failed = match is_proved {
            // A script may have lost the exit code of its runner.
            true => last.is_some_and(|it| it.meaning.is_failure()),
            false => signals.iter().any(|it| it.meaning.is_failure() && !is_excused(it)),
        };
        let mut summaries = signals.iter().filter(is_test).filter(|it| it.meaning.is_summary());
        // A name that matched no test was mistyped.
        let has_missed = !call.check.names.is_empty()
            && last.is_some()
            && summaries.all(|it| it.meaning == Meaning::Empty);
        let is_suspect = self.shares.suspects & 1 << index != 0;
        let silent = || {
            let ended = self.ending.failed.filter(|_| !self.ending.is_partly_unread)?;
            let is_in_doubt = ended && !self.line.exit.has_search;
            sight.silent_tool(self.signals, ended).filter(|_| !is_in_doubt)
        };
        let mut runners = Vec::new();
        let verdict = if signals.iter().any(|it| it.meaning == Meaning::NotStarted) && !is_proved {
            Verdict::Unknown
        } else if has_failed {
            Verdict::Failed
        } else if has_missed {
            Verdict::Unknown
        } else {
            runners.extend(silent());
            let is_pass = is_proved || (!is_suspect && (has_passed || !runners.is_empty()));
            if is_pass { Verdict::Passed } else { Verdict::Unknown }
        };
        let telling = signals.iter().filter(|it| it.meaning.is_failure() == has_failed);
        runners.extend(telling.map(|it| it.source.name.to_owned()));
        runners.retain(|it| is_script && !it.is_empty());
        runners.sort();
        runners.dedup();
        let (faults, more) = match verdict {
            Verdict::Failed => faults::faults(signals, &call.check.folder, &self.line.root),
            _ => (Vec::new(), 0),
        };
        CheckRun {
            check: call.check.clone(),
            words: fit::clip(&call.typed, LONGEST_WORDS),
            verdict,
            is_suspect: is_suspect && verdict == Verdict::Unknown,
            faults,
            more_faults: Some(more).filter(|&it| it > 0),
            passed_in: match verdict {
                Verdict::Unknown => sight.passed_packages(),
                _ => Vec::new(),
            },
            runners,
        }
    }

    /// Finds the cause of an exit code that is not 0.
    fn blame(&self, exit: Exit, checks: &mut [CheckRun]) {
        let with = |verdict| {
            members(exit.blames)
                .filter(|&it| checks[it].verdict == verdict)
                .fold(0, |set: CheckSet, it| set | 1 << it)
        };
        let is_astray = |line: &&str| line.contains("cd: ") || line.contains("cd:1: ");
        if with(Verdict::Failed) != 0
            || exit.has_other
            || (exit.has_search && self.ending.exit_code.is_none_or(|code| code <= 1))
            || self.lines.iter().any(is_astray)
        {
            return;
        }
        let open = with(Verdict::Unknown);
        // A runner may fail after its summary, as for want of coverage.
        let suspects = if open == 0 { with(Verdict::Passed) & !self.shares.proved } else { open };
        let is_idle = |index: usize| {
            let share = &self.shares.of[index];
            share.iter().any(|it| it.meaning == Meaning::NotStarted)
                || (!share.is_empty() && share.iter().all(|it| it.meaning == Meaning::Empty))
        };
        if members(suspects).any(is_idle) {
            return;
        }
        for index in members(suspects) {
            let is_alone = suspects.count_ones() == 1;
            checks[index].verdict = if is_alone { Verdict::Failed } else { Verdict::Unknown };
            checks[index].is_suspect = !is_alone;
        }
    }

    fn verdict(&self, checks: &[CheckRun], has_failed: bool) -> Verdict {
        let exit = self.line.exit;
        let is_search = exit.has_search && !exit.has_other && self.line.has_check();
        let has_passed = match checks.is_empty() {
            true => self.ending.failed == Some(false),
            false => checks.iter().all(|it| it.verdict == Verdict::Passed),
        };
        if (has_failed && !is_search)
            || checks.iter().any(|it| it.verdict == Verdict::Failed || it.is_suspect)
        {
            Verdict::Failed
        } else if has_passed && !self.line.has_more_checks {
            Verdict::Passed
        } else {
            Verdict::Unknown
        }
    }

    fn explanation(&self, checks: &[CheckRun], room: usize) -> String {
        let failed = (0..checks.len()).filter(|&it| checks[it].verdict == Verdict::Failed);
        let mut faults: Vec<_> = failed.flat_map(|it| self.shares.of[it].iter().copied()).collect();
        if faults.is_empty() {
            faults.extend(self.signals);
        }
        faults.retain(|it| it.meaning.is_failure());
        faults.sort_by_key(|it| it.line);
        explain(self.lines, &faults, room)
    }
}
