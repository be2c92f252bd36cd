//! Sorting a tool's arguments by what they do to its check.

use super::{
    Invocation,
    known::{COSMETIC, IDLE, Operands, Tool},
};
use crate::{Check, paths};

/// The files that stand for their folder.
const PROJECT_FILES: [&str; 7] =
    [".csproj", ".fsproj", ".sln", ".slnx", "Cargo.toml", "pom.xml", "tsconfig.json"];

pub(super) struct Arguments {
    tool: &'static Tool,
    pub operands: Vec<String>,
    pub paths: Vec<String>,
    pub folder: Option<String>,
    pub check: Check,
}

/// Whether a flag takes a value, if the list has it.
fn find(list: &str, flag: &str) -> Option<bool> {
    list.split(' ').find_map(|it| match it.strip_prefix(flag)? {
        "" => Some(false),
        "=" => Some(true),
        _ => None,
    })
}

impl Tool {
    fn lists(&self) -> [&'static str; 10] {
        [
            self.idle,
            self.naming,
            self.limiting,
            self.extending,
            self.aiming,
            self.moving,
            self.valued,
            self.cosmetic,
            COSMETIC,
            IDLE,
        ]
    }

    fn takes_value(&self, flag: &str) -> Option<bool> {
        self.lists().iter().find_map(|list| find(list, flag))
    }

    /// A word's flag, and the value that is joined to it.
    fn split<'a>(&self, word: &'a str) -> (&'a str, Option<&'a str>) {
        if self.takes_value(word).is_some() {
            return (word, None);
        }
        let joined = word.split_once(['=', ':']);
        let known = joined.filter(|(flag, _)| self.takes_value(flag).is_some());
        // As in `-j4` and `-kname`.
        let short = word.split_at_checked(2).filter(|it| self.takes_value(it.0) == Some(true));
        known.or(short).or(joined).map_or((word, None), |(flag, value)| (flag, Some(value)))
    }

    /// Whether a word is several cosmetic flags in one, as `-xvs` is.
    fn is_cosmetic_cluster(&self, word: &str) -> bool {
        let is_cosmetic = |letter: char| {
            [self.cosmetic, COSMETIC]
                .iter()
                .any(|it| find(it, &format!("-{letter}")) == Some(false))
        };
        word.len() < 8 && word[1..].chars().all(is_cosmetic)
    }
}

impl Arguments {
    /// None if they ask for no check, but for help or a list.
    pub fn read(tool: &'static Tool, words: &[String]) -> Option<Self> {
        let mut read = Self {
            tool,
            operands: Vec::new(),
            paths: Vec::new(),
            folder: None,
            check: Check::default(),
        };
        let mut words = words.iter().map(String::as_str).peekable();
        while let Some(word) = words.next() {
            if !word.starts_with(['-', '+']) {
                read.operands.push(word.to_owned());
                continue;
            }
            let (flag, joined) = tool.split(word);
            let value = joined.or_else(|| match tool.takes_value(flag) {
                Some(true) => words.next_if(|it| !it.starts_with('-')),
                _ => {
                    words.next_if(|it| it.parse::<f32>().is_ok() || ["true", "false"].contains(it))
                }
            });
            read.add(flag, value)?;
        }
        Some(read)
    }

    fn add(&mut self, flag: &str, value: Option<&str>) -> Option<()> {
        let tool = self.tool;
        let is = |list| find(list, flag).is_some();
        let whole = || match (flag, value) {
            ("--package", Some(value)) => format!("-p {value}"),
            ("--all", _) => "--workspace".to_owned(),
            ("--last-failed", _) => "--lf".to_owned(),
            (_, Some(value)) => format!("{flag} {value}"),
            (_, None) => flag.to_owned(),
        };
        if (is(tool.idle) || is(IDLE)) && value != Some("false") {
            return None;
        } else if is("--cov --coverage") {
            // They fail a run only if the project sets a threshold.
            self.check.settings.push(whole());
        } else if is(tool.naming) {
            self.check.names.extend(value.filter(|it| *it != ".").map(str::to_owned));
        } else if is(tool.limiting) || is(tool.extending) {
            self.check.limits.extend(is(tool.limiting).then(whole));
            self.check.extras.extend(is(tool.extending).then(whole));
        } else if is(tool.aiming) {
            self.paths.extend(value.map(str::to_owned));
        } else if is(tool.moving) {
            self.folder = value.map(str::to_owned);
        } else if is(tool.valued)
            || !(is(tool.cosmetic) || is(COSMETIC) || is(IDLE) || tool.is_cosmetic_cluster(flag))
        {
            self.check.options.push(whole());
        }
        Some(())
    }

    pub fn check(mut self, name: &str, invocation: &Invocation<'_>) -> Check {
        let operands = self.tool.operands;
        let folder = paths::join(invocation.folder, self.folder.as_deref().unwrap_or_default());
        for word in self.operands {
            match operands {
                Operands::Names => self.check.names.push(word),
                Operands::Either if word.contains('=') => self.check.limits.push(word),
                Operands::Either if !word.contains(['/', '.']) => self.check.names.push(word),
                _ => self.paths.push(word),
            }
        }
        if self.paths.is_empty() {
            self.paths.push(".".to_owned());
        }
        let target = |word: &String| {
            let is_project = PROJECT_FILES.iter().any(|it| word.ends_with(it));
            let tree = word.strip_suffix("...");
            let path = paths::join(&folder, tree.unwrap_or(word));
            let path = if is_project { paths::join(&path, "..") } else { path };
            match paths::relative(&path, invocation.root) {
                path if operands != Operands::Packages || tree.is_some() => path.to_owned(),
                "" => ".".to_owned(),
                package => format!("{package}/."),
            }
        };
        let mut check = Check {
            tool: name.to_owned(),
            folder: paths::relative(&folder, invocation.root).to_owned(),
            paths: self.paths.iter().map(target).collect(),
            ..self.check
        };
        for list in check.lists() {
            list.sort();
            list.dedup();
        }
        check
    }
}
