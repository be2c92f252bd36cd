//! Whether a check's output shows that it passed, where no exit code does.

use super::shares::affinity;
use crate::{
    Line, Place,
    line::Call,
    output::{
        Meaning, Signal,
        sources::{Source, certain_failure},
        unlabelled,
    },
    tools::Kind,
};

const MOST_PACKAGES: usize = 30;

/// One check's part of the output.
pub(super) struct Sight<'a> {
    pub call: &'a Call,
    pub signals: &'a [&'a Signal],
    /// The lines that it may have printed, and where those begin.
    pub lines: &'a [&'a str],
    pub start: usize,
    /// Whether another command may have printed some of them.
    pub is_shared: bool,
    /// Whether the line is known to have run to its end.
    pub has_ended: bool,
}

/// Whether a line that no reader knows may tell of a failure.
pub(super) fn is_trouble(line: &str) -> bool {
    const SIGNS: [&str; 12] = [
        "error",
        "fail",
        "fatal",
        "panic",
        "not found",
        "no such",
        "cannot",
        "denied",
        "killed",
        "timed out",
        "not recognized",
        "traceback",
    ];
    let line = line[..line.floor_char_boundary(300)].to_lowercase();
    let is_go = line.starts_with("go: ") && !line.starts_with("go: downloading");
    is_go || SIGNS.iter().any(|sign| line.contains(sign))
}

/// The command that a launcher says it runs.
fn announced(line: &str) -> Option<&str> {
    let line = unlabelled(line).trim();
    line.strip_prefix("$ ").or(line.strip_prefix("> "))
}

impl Sight<'_> {
    fn is_script(&self) -> bool {
        self.call.profile.prints.is_none()
    }

    fn lacks_end(&self) -> bool {
        self.call.view.may_lack_end(self.lines.len())
    }

    /// Whether a runner that reports in parts may have had more of them to come.
    fn may_go_on(&self, source: &Source) -> bool {
        let check = &self.call.check;
        let is_one_part = match source.name {
            "go test" => {
                check.paths.iter().all(|it| it.ends_with('.'))
                    && check.paths.len() <= self.signals.len()
            }
            "cargo test" => {
                check.limits.iter().any(|it| it == "--lib" || it.starts_with("--test "))
                    || self.lines.iter().any(|it| it.contains("Doc-tests"))
            }
            _ => true,
        };
        // A tail lets nothing through before the end.
        !self.has_ended && !is_one_part && !self.call.view.has_tail_under(usize::MAX)
    }

    /// Whether a summary is only that of the last of several projects, which .NET tests one by one.
    fn may_be_of_last_project(&self, signal: &Signal) -> bool {
        let line = signal.line.checked_sub(self.start).and_then(|at| self.lines.get(at));
        // Any other folder may hold a solution.
        let is_project = |path: &String| path.ends_with(".Tests") || path.ends_with(".Test");
        signal.source.name == "dotnet test"
            && !line.is_some_and(|line| line.contains("Test summary: "))
            && !matches!(&self.call.check.paths[..], [path] if is_project(path))
    }

    /// The Go packages that have passed.
    pub fn passed_packages(&self) -> Vec<String> {
        let passes = self
            .signals
            .iter()
            .filter(|it| it.source.name == "go test" && it.meaning == Meaning::Passed);
        let lines = passes.filter_map(|it| self.lines.get(it.line.checked_sub(self.start)?));
        let packages = lines.filter_map(|line| unlabelled(line).split_whitespace().nth(1));
        packages
            .filter(|it| it.len() < 200)
            .take(MOST_PACKAGES)
            .map(|it| format!("go:{it}"))
            .collect()
    }

    fn vouches(&self, signal: &Signal) -> bool {
        let source = signal.source;
        let view = &self.call.view;
        let tail = view.filled_tail(self.lines.len());
        // Go and Cargo end with a failure if there was one, whatever the last package held.
        let is_last_part = signal.meaning == Meaning::Empty
            && ["go test", "cargo test"].contains(&source.name)
            && tail.is_some()
            && self.call.check.names.is_empty();
        // That the tests were built says nothing of how they ran.
        let is_apt = match source.kind {
            Kind::Build | Kind::Lint => self.call.profile.kind != Kind::Test,
            _ => true,
        };
        let is_enough = |lines| lines >= source.least_tail && !self.may_be_of_last_project(signal);
        let would_show = source.failures.is_empty()
            || (!self.lacks_end()
                && !self.may_go_on(source)
                && tail.is_none_or(is_enough)
                && source.failures.iter().any(|line| view.admits(line)));
        (signal.meaning == Meaning::Passed || is_last_part) && is_apt && would_show
    }

    /// By a summary. A script may go on to something else, so its end must be seen to be quiet.
    pub fn has_summary_of_pass(&self) -> bool {
        if !self.signals.iter().any(|signal| self.vouches(signal)) {
            return false;
        }
        let last = self.signals.last().map_or(0, |it| it.line + 1);
        let after = self.lines.get(last.saturating_sub(self.start)..).unwrap_or_default();
        let has_tests = self.signals.iter().any(|it| it.source.kind == Kind::Test);
        let is_settled =
            self.call.profile.kind == Kind::Test || has_tests || !self.call.view.selects();
        !self.is_script()
            || (is_settled
                && !self.lacks_end()
                && (self.is_shared || !after.iter().any(|it| is_trouble(it))))
    }

    /// The tool that would have printed something, had it failed. `all` are the output's signals.
    pub fn silent_tool(&self, all: &[Signal], is_in_doubt: bool) -> Option<String> {
        let call = self.call;
        let view = &call.view;
        let is_failure = |it: &Signal| {
            it.line >= self.start
                && (it.line < self.start + self.lines.len() || !view.joins_stderr)
                && it.meaning.is_failure()
                && affinity(call, it.source) > 0
        };
        if !call.is_sure
            || view.hides_stderr
            || !self.signals.is_empty()
            || all.iter().any(is_failure)
        {
            return None;
        }
        let (tool, is_silent) = match self.is_script() {
            true => {
                let command = self.lines.iter().rev().find_map(|it| announced(it))?;
                let mut inner = Line::read(command, Place::default());
                inner.only_checks()?;
                let is_silent = inner.calls.iter().all(|it| it.profile.is_silent);
                (inner.calls.pop()?.check.tool, is_silent)
            }
            false => (call.check.tool.clone(), call.profile.is_silent),
        };
        let would_show = match certain_failure(&tool) {
            // A search among tests' lines is as often for something else.
            Some(line) if view.selects() => call.profile.kind != Kind::Test && view.admits(line),
            Some(line) if !is_silent => {
                call.check.names.is_empty() && !view.admits("ok  \t\0") && view.admits(line)
            }
            _ => is_silent && view.admits("\0"),
        };
        let is_noise = |line: &str| line.is_empty() || announced(line).is_some();
        let is_quiet = match self.is_shared && !is_in_doubt {
            true => !self.lines.iter().any(|it| is_trouble(it)),
            false => self.lines.iter().all(|it| is_noise(it)) && !self.lacks_end(),
        };
        // Errors may end with blank lines.
        (would_show && is_quiet && !view.has_tail_under(3)).then_some(tool)
    }
}
