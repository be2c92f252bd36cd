//! What a successor needs at a point of a transcript, by the rules in the samples' README. Nothing
//! here uses the product's reader of checks.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    LastRequest,
    LastInstruction,
    Answers,
    LastWords,
    Files,
    ToDos,
    FailingCheck,
}

impl Kind {
    pub const ALL: [Self; 7] = [
        Self::LastRequest,
        Self::LastInstruction,
        Self::Answers,
        Self::LastWords,
        Self::Files,
        Self::ToDos,
        Self::FailingCheck,
    ];
}

pub enum Seen {
    Prompt(String),
    Answer(String),
    Words(String),
    Edit(String),
    /// All that are open.
    ToDos(Vec<String>),
    /// `is_zero` if it is known to have exited with 0.
    Run {
        command: String,
        output: String,
        is_zero: bool,
    },
}

impl Seen {
    pub fn is_failed_test(&self) -> bool {
        matches!(self, Self::Run { command, output, .. }
            if test_in(command).is_some() && FAILURE.is_match(output))
    }
}

struct Run {
    command: String,
    test: Option<String>,
    has_failed: bool,
    has_passed: bool,
}

#[derive(Default)]
pub struct Facts {
    prompts: Vec<String>,
    answers: Vec<String>,
    words: Option<String>,
    files: Vec<String>,
    to_dos: Vec<String>,
    runs: Vec<Run>,
}

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).unwrap()
}

static RUNNER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?m)(?:^|[;&(] ?)(?:(?:env|time|timeout \d+|npx|bunx|\w+=\S+) )*",
        r"((?:(?:go|cargo|dotnet|make|mvn|gradle) test|(?:npm|pnpm|yarn|bun|mise)(?: run)? test\S*",
        r"|cargo nextest|(?:python3? -m )?pytest|vitest|jest|bats|rspec)\b[^|;&>\n]*)",
    ))
});
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?m)^\s*(?:--- FAIL|FAIL\b|FAILED\b|not ok |Failed!|Com falha!|\(fail\))",
        r"|test result: FAILED|\b[1-9][0-9]* (?:failed|fail|failing)\b|error CS[0-9]+",
        r"|^error: could not compile",
    ))
});
static PASS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^ok\s|^PASS\b|test result: ok|Passed!|Aprovado!|\b[0-9]+ pass(?:ed)?\b")
});

/// The last test runner that a command starts, with its arguments.
pub fn test_in(command: &str) -> Option<String> {
    let found = RUNNER.captures_iter(command).last()?;
    Some(found[1].trim_end_matches(" 2").trim().to_owned())
}

/// With single spaces.
pub fn first_words(text: &str, count: usize) -> String {
    Vec::from_iter(text.split_whitespace().take(count)).join(" ")
}

fn last(all: &[String], count: usize) -> Vec<&String> {
    all.iter().rev().take(count).collect()
}

impl Facts {
    pub fn add(&mut self, seen: Seen) {
        let has_failed = seen.is_failed_test();
        match seen {
            Seen::Prompt(text) => self.prompts.push(text),
            Seen::Answer(text) => self.answers.push(text),
            Seen::Words(text) if text.trim().is_empty() => {}
            Seen::Words(text) => self.words = Some(text),
            Seen::Edit(path) => {
                self.files.retain(|known| *known != path);
                self.files.push(path);
            }
            Seen::ToDos(open) => self.to_dos = open,
            Seen::Run { command, output, is_zero } => {
                let test = test_in(&command);
                let is_plain = is_zero && !command.contains(['|', ';', '\n']);
                let has_passed =
                    !has_failed && (is_plain || (test.is_some() && PASS.is_match(&output)));
                self.runs.push(Run { command, test, has_failed, has_passed });
            }
        }
    }

    pub fn of(&self, kind: Kind) -> Vec<&String> {
        match kind {
            Kind::LastRequest => last(&self.prompts, 1),
            Kind::LastInstruction => {
                Vec::from_iter(self.prompts.iter().rfind(|it| it.trim().chars().count() >= 80))
            }
            Kind::Answers => last(&self.answers, 4),
            Kind::LastWords => Vec::from_iter(&self.words),
            Kind::Files => last(&self.files, 8),
            Kind::ToDos => last(&self.to_dos, 5),
            Kind::FailingCheck => {
                let test = self.runs.iter().rfind(|run| run.test.is_some());
                Vec::from_iter(test.filter(|run| run.has_failed).map(|run| &run.command))
            }
        }
    }

    /// Whether a command that a brief shows as failing has passed: in its own last run, in that of
    /// the same test, or in a later run of all its runner's tests.
    pub fn has_passed(&self, shown: &str) -> bool {
        let start = first_words(shown.split('…').next().unwrap(), usize::MAX);
        let matched = |(index, run): (usize, &Run)| {
            let command = first_words(&run.command, usize::MAX);
            let is_whole = format!("{start} ").starts_with(&format!("{command} "));
            let is_cut = shown.contains('…') && command.starts_with(&start);
            (is_whole || is_cut).then_some((command.len().min(start.len()), index))
        };
        // Its output follows it, so of two commands that begin alike the longer is meant.
        let best = self.runs.iter().enumerate().filter_map(matched).max();
        let Some((_, index)) = best else { return false };
        let run = &self.runs[index];
        // Beside a test that passed, another check may have failed.
        let others = ["build", "check", "clippy", "fmt", "lint", "tsc", "vet"];
        let is_mixed = run.test.is_some() && others.iter().any(|word| run.command.contains(word));
        if run.has_passed && !is_mixed {
            return true;
        }
        let Some(test) = run.test.as_ref().filter(|_| run.has_failed) else { return false };
        let whole_suite = first_words(test, 2);
        let covers =
            |later: &String| later == test || later.trim_end_matches(" ./...") == whole_suite;
        let later = self.runs[index + 1..].iter().filter(|it| it.has_failed || it.has_passed);
        later.rev().find(|it| it.test.as_ref().is_some_and(covers)).is_some_and(|it| it.has_passed)
    }
}
