//! How much of a command's output is left, after the pipes and redirections that follow it.

use crate::{
    paths::program_name,
    words::{choices, is_in, matches},
};

/// Of more filters in a row, nothing is made.
const MOST_FILTERS: usize = 8;

#[derive(Clone)]
pub(crate) enum Filter {
    Head(usize),
    Tail(usize),
    Search {
        choices: Vec<String>,
        is_inverted: bool,
        ignores_case: bool,
    },
    /// Lets everything through.
    Copy,
    /// Lets nothing through, or only a count.
    Hide,
    /// May change or drop any line.
    Other,
}

#[derive(Clone, Default)]
pub(crate) struct View {
    filters: Vec<Filter>,
    /// The file that has the output.
    pub file: Option<String>,
    pub joins_stderr: bool,
    pub hides_stderr: bool,
}

fn line_count(arguments: &[String]) -> Option<usize> {
    let is_by_bytes = arguments.iter().any(|it| it.starts_with("-c") || it.starts_with('+'));
    let number = |word: &String| {
        let word = word.trim_start_matches("--lines=").trim_start_matches("-n");
        word.trim_start_matches('-').parse().ok()
    };
    (!is_by_bytes).then(|| arguments.iter().find_map(number).unwrap_or(10))
}

fn search(program: &str, arguments: &[String]) -> Filter {
    let mut letters = String::new();
    let mut patterns = Vec::new();
    let mut words = arguments.iter().map(String::as_str);
    while let Some(word) = words.next() {
        match word {
            "-e" | "-Pattern" => patterns.extend(words.next()),
            "-A" | "-B" | "-C" | "-Context" => drop(words.next()),
            "--invert-match" | "-NotMatch" => letters.push('v'),
            "--ignore-case" => letters.push('i'),
            "--count" | "--quiet" => letters.push('c'),
            _ if word.starts_with("--") && !word.contains([' ', '|']) => {}
            _ if word.starts_with('-') && !word.contains([' ', '|']) => letters.push_str(word),
            _ if patterns.is_empty() => patterns.push(word),
            _ => {}
        }
    }
    if letters.contains(['c', 'q', 'l']) {
        return Filter::Hide;
    }
    if letters.contains(['m', 'o']) {
        return Filter::Other;
    }
    let is_extended = program != "grep" || letters.contains(['E', 'P']);
    let ignores_case = letters.contains('i') || is_in("select-string sls", program);
    let read = |pattern: &str| {
        let pattern = if ignores_case { pattern.to_lowercase() } else { pattern.to_owned() };
        match is_extended {
            true => choices(&pattern),
            false => pattern.split("\\|").map(|it| it.replace('\\', "")).collect(),
        }
    };
    let choices = patterns.into_iter().take(16).flat_map(read).take(256).collect();
    Filter::Search { choices, is_inverted: letters.contains('v'), ignores_case }
}

impl Filter {
    pub fn of(words: &[String]) -> Self {
        let Some((program, arguments)) = words.split_first() else { return Self::Other };
        let program = program_name(program).to_lowercase();
        let has = |flag: &str| arguments.iter().any(|it| it.eq_ignore_ascii_case(flag));
        let cut = |filter: fn(usize) -> Self| line_count(arguments).map_or(Self::Other, filter);
        match program.as_str() {
            "head" if has("-n") && arguments.last().is_some_and(|it| it.starts_with('-')) => {
                Self::Other
            }
            "head" => cut(Self::Head),
            "tail" => cut(Self::Tail),
            "select-object" | "select" if has("-first") => cut(Self::Head),
            "select-object" | "select" if has("-last") => cut(Self::Tail),
            "grep" | "egrep" | "rg" | "select-string" | "sls" => search(&program, arguments),
            "cat" | "tee" | "tee-object" | "out-string" | "out-host" => Self::Copy,
            "wc" | "out-null" | "out-file" | "measure-object" => Self::Hide,
            _ => Self::Other,
        }
    }

    fn admits(&self, line: &str) -> bool {
        match self {
            Self::Search { choices, is_inverted, ignores_case } => {
                let line = if *ignores_case { line.to_lowercase() } else { line.to_owned() };
                choices.iter().any(|choice| matches(choice, &line)) != *is_inverted
            }
            Self::Hide | Self::Other => false,
            _ => true,
        }
    }
}

impl View {
    /// The view of a command whose output goes through `filters`, and then through this one.
    pub fn after(&self, filters: &[Filter]) -> Self {
        let filters = match filters.len() + self.filters.len() {
            0..=MOST_FILTERS => [filters, &self.filters].concat(),
            _ => vec![Filter::Other],
        };
        Self { filters, ..self.clone() }
    }

    pub fn is_plain(&self) -> bool {
        self.file.is_none() && self.filters.iter().all(|it| matches!(it, Filter::Copy))
    }

    /// Whether it is piped, and only to programs that have no use for a terminal.
    pub fn is_filtered(&self) -> bool {
        !self.filters.is_empty() && !self.filters.iter().any(|it| matches!(it, Filter::Other))
    }

    /// Whether nothing of the output is left.
    pub fn is_hidden(&self) -> bool {
        let hides = self.filters.iter().any(|it| matches!(it, Filter::Hide | Filter::Tail(0)));
        hides || self.file.is_some()
    }

    /// Whether a line such as this one would get past the searches.
    pub fn admits(&self, line: &str) -> bool {
        !self.is_hidden() && self.filters.iter().all(|it| it.admits(line))
    }

    /// Whether it keeps only the lines that match something.
    pub fn selects(&self) -> bool {
        self.filters.iter().any(|it| matches!(it, Filter::Search { is_inverted: false, .. }))
    }

    /// Whether the end may be missing, given how many lines are left.
    pub fn may_lack_end(&self, lines: usize) -> bool {
        self.filters.iter().enumerate().any(|(index, filter)| {
            let Filter::Head(most) = *filter else { return false };
            let is_last = self.filters[index + 1..].iter().all(|it| matches!(it, Filter::Copy));
            // Clients drop blank lines at both ends.
            let margin = if most > 5 && lines > 0 { 2 } else { 0 };
            !is_last || lines + margin >= most
        })
    }

    pub fn has_tail_under(&self, lines: usize) -> bool {
        self.filters.iter().any(|it| matches!(it, Filter::Tail(most) if *most < lines))
    }

    /// The number of last lines that were kept, if there may have been more.
    pub fn filled_tail(&self, lines: usize) -> Option<usize> {
        self.filters.iter().find_map(|filter| match *filter {
            Filter::Tail(most) if lines > 0 && lines + 1 >= most => Some(most),
            _ => None,
        })
    }
}
