//! The lines by which test runners, compilers and linters say how they did.

mod compilers;
mod counts;
pub(crate) mod explain;
mod runners;
pub(crate) mod sources;

use std::borrow::Cow;

use sources::Source;

use crate::Fault;

/// No tool's summary is longer, and a longer line is read only that far.
const LONGEST_LINE: usize = 600;

#[derive(Clone, PartialEq)]
pub(crate) enum Meaning {
    Passed,
    /// With the number of failed tests, or 0 if it gives none.
    Failed(u32),
    /// It ran no test.
    Empty,
    /// The check does not exist, or its program does not.
    NotStarted,
    Test(Fault),
    /// A failed test, which the runner names better elsewhere.
    BriefTest(Fault),
    /// An error in this file.
    Error(String),
    /// The failed tests before it are in this place, and so is an error if there were none.
    FailedIn(String),
}

pub(crate) struct Signal {
    pub line: usize,
    pub source: &'static Source,
    pub meaning: Meaning,
}

impl Meaning {
    fn test(name: &str, place: &str) -> Self {
        Self::Test(Fault { name: name.trim().to_owned(), place: place.to_owned() })
    }

    fn brief_test(name: &str) -> Self {
        Self::BriefTest(Fault { name: name.trim().to_owned(), place: String::new() })
    }

    /// Of a summary.
    fn counted(failed: u32, passed: u32) -> Self {
        match (failed, passed) {
            (0, 0) => Self::Empty,
            (0, _) => Self::Passed,
            _ => Self::Failed(failed),
        }
    }

    pub fn is_failure(&self) -> bool {
        !matches!(self, Self::Passed | Self::Empty | Self::NotStarted)
    }

    pub fn is_summary(&self) -> bool {
        matches!(self, Self::Passed | Self::Failed(_) | Self::Empty | Self::FailedIn(_))
    }
}

type Reading = Option<(&'static Source, Meaning)>;

/// One line, with what the lines before it have told.
#[derive(Default)]
struct Context<'a> {
    /// Without the blanks around it.
    text: &'a str,
    is_indented: bool,
    /// The last line that was not blank.
    previous: &'a str,
    next: &'a str,
    /// The file whose tests are being listed.
    file: &'a str,
    /// The number of tests that a TAP stream began by promising.
    planned: Option<u32>,
    /// Whether Cargo is listing the names of failed tests.
    is_listing: bool,
}

pub(crate) fn without_colours(output: &str) -> Cow<'_, str> {
    match output.contains('\u{1b}') {
        true => anstream::adapter::strip_str(output).to_string().into(),
        false => output.into(),
    }
}

/// As a terminal would leave them.
pub(crate) fn lines(output: &str) -> Vec<&str> {
    let output = output.trim_start_matches('\u{feff}').trim_end();
    output.lines().map(|line| line.trim_end().rsplit('\r').next().unwrap_or_default()).collect()
}

/// Without the label that a task runner or `grep -n` puts before each line.
pub(crate) fn unlabelled(line: &str) -> &str {
    let numbered = line.trim_start_matches(|it: char| it.is_ascii_digit());
    if numbered.len() < line.len()
        && let Some(rest) = numbered.strip_prefix([':', '-'])
        && !rest.starts_with(|it: char| it.is_ascii_digit())
    {
        return rest;
    }
    let Some((label, rest)) = line.split_once(' ') else { return line };
    let is_task = |name: &str| name.starts_with(|it: char| it.is_ascii_lowercase() || it == '@');
    let is_bracketed = label.strip_prefix('[').is_some_and(is_task) && label.ends_with(']');
    let ends_as_task = |it| label.ends_with(it) && is_task(label);
    if is_bracketed || [":test:", ":build:", ":lint:", ":typecheck:"].into_iter().any(ends_as_task)
    {
        return rest;
    }
    let task =
        ["test: ", "build: ", "lint: ", "typecheck: "].iter().find_map(|it| rest.strip_prefix(it));
    task.filter(|_| label.contains('/')).unwrap_or(line)
}

pub(crate) fn signals(lines: &[&str]) -> Vec<Signal> {
    let mut signals = Vec::new();
    let mut context = Context::default();
    for (index, line) in lines.iter().enumerate() {
        let line = &line[..line.floor_char_boundary(LONGEST_LINE)];
        let bare = unlabelled(line);
        context.text = bare.trim();
        if context.text.is_empty() {
            continue;
        }
        context.is_indented = bare.starts_with([' ', '\t']);
        context.next = lines.get(index + 1).map_or("", |next| unlabelled(next).trim());
        let reading = runners::read(&mut context).or_else(|| compilers::read(&context));
        signals.extend(reading.map(|(source, meaning)| Signal { line: index, source, meaning }));
        context.previous = context.text;
    }
    signals
}
