//! What a shell remembers from one command to the next.

use super::{CheckSet, Exit, View};
use crate::paths;

const MOST_VARIABLES: usize = 32;
const LONGEST_VALUE: usize = 1000;
/// Stands for an exit code in a word, between two of these and as its index in `Scope::codes`.
pub(super) const CODE: char = '\u{1}';

#[derive(Clone, Default)]
pub(super) struct Scope {
    pub folder: String,
    earlier_folder: String,
    pub variables: Vec<(String, String)>,
    pub has_pipefail: bool,
    pub stops_at_error: bool,
    /// Of the last pipeline, and of its first stage.
    pub last: Exit,
    pub last_first: Exit,
    codes: Vec<Exit>,
    pub flow: Flow,
}

/// What surrounds a command.
#[derive(Clone, Default)]
pub(super) struct Flow {
    pub view: View,
    pub needs: CheckSet,
    pub follows_failure: Option<Exit>,
    pub is_unsure: bool,
    pub is_in_block: bool,
}

impl Scope {
    pub fn at(folder: String) -> Self {
        Self { folder, ..Self::default() }
    }

    pub fn go(&mut self, target: &str) {
        let folder = match target {
            "-" => self.earlier_folder.clone(),
            _ => paths::join(&self.folder, target),
        };
        if folder.len() <= 4096 {
            self.earlier_folder = std::mem::replace(&mut self.folder, folder);
        }
    }

    pub fn assign(&mut self, name: &str, value: &str) {
        self.variables.retain(|(known, _)| known != name);
        if self.variables.len() < MOST_VARIABLES && name.len() + value.len() <= LONGEST_VALUE {
            self.variables.push((name.to_owned(), value.to_owned()));
        }
    }

    /// Takes the arguments of `set`, or a shell's own.
    pub fn set(&mut self, flags: &[String]) {
        let mut is_on = true;
        for flag in flags {
            if flag.starts_with(['-', '+']) && !flag.starts_with("--") {
                is_on = flag.starts_with('-');
                self.stops_at_error = if flag.contains('e') { is_on } else { self.stops_at_error };
            } else if flag == "pipefail" {
                self.has_pipefail = is_on;
            } else if flag == "errexit" {
                self.stops_at_error = is_on;
            }
        }
    }

    /// The exit code that a word begins with.
    pub fn code_at(&self, word: &str) -> Option<Exit> {
        let index: usize = word.strip_prefix(CODE)?.split(CODE).next()?.parse().ok()?;
        self.codes.get(index).copied()
    }

    /// The value of what follows a `$`, and its length there.
    fn value(&mut self, text: &str, root: &str) -> Option<(String, usize)> {
        let sign =
            |signs: &[&str]| signs.iter().find(|it| text.starts_with(**it)).map(|it| it.len());
        let first = sign(&["{PIPESTATUS[0]}", "{pipestatus[1]}", "pipestatus[1]"]);
        // PowerShell's own commands, such as its filters, leave its variable as it is.
        let first = first.or(sign(&["LASTEXITCODE"])).map(|length| (self.last_first, length));
        if let Some((code, length)) = first.or(sign(&["?"]).map(|length| (self.last, length)))
            && self.codes.len() < MOST_VARIABLES
        {
            self.codes.push(code);
            return Some((format!("{CODE}{}{CODE}", self.codes.len() - 1), length));
        }
        if let Some(length) = sign(&["(pwd)", "PWD", "{PWD}"]) {
            return Some((if self.folder.is_empty() { "." } else { &self.folder }.into(), length));
        }
        if let Some(length) = sign(&["(git rev-parse --show-toplevel)"]) {
            return Some((if root.is_empty() { "." } else { root }.into(), length));
        }
        let braced = text.strip_prefix('{');
        let is_letter = |it: char| it.is_ascii_alphanumeric() || it == '_';
        let name = braced.unwrap_or(text).split(|it| !is_letter(it)).next()?;
        if braced.is_some_and(|it| !it[name.len()..].starts_with('}')) {
            return None;
        }
        let known = self.variables.iter().find(|(known, _)| known == name);
        let value = known.map(|(_, value)| value.as_str()).or((name == "HOME").then_some("~"))?;
        Some((value.to_owned(), name.len() + if braced.is_some() { 2 } else { 0 }))
    }

    /// With the variables that the line itself has set.
    pub fn expand(&mut self, word: &str, root: &str) -> String {
        let mut expanded = String::new();
        let mut rest = word;
        while let Some((before, after)) = rest.split_once('$')
            && expanded.len() < LONGEST_VALUE
        {
            let (value, length) = self.value(after, root).unwrap_or(("$".to_owned(), 0));
            expanded.extend([before, &value]);
            rest = &after[length..];
        }
        expanded + rest
    }
}
