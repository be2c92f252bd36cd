//! What a shell command wrote, as far as its words tell. No client reports that.

use std::{
    env,
    path::{Path, PathBuf},
};

use regex::Regex;

/// A redirection, a word with its quotes, or a sign that ends a command.
const TOKEN: &str =
    r#"(?s)[0-9&]?>[>|&]?|(?:[^ \t\r\n;&|<>()'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+|[;&|<()\n]"#;
/// Programs, and commands of git, that only look.
const READERS: &str = "
    ls cat head tail wc grep rg find fd tree pwd echo printf stat file diff sed awk sort test
    status log show branch rev-parse blame ls-files";

#[derive(Default)]
pub(super) struct Effects {
    pub files: Vec<PathBuf>,
    /// The last folder that it went to and may have changed.
    pub visit: Option<FolderVisit>,
}

#[derive(Debug, PartialEq)]
pub struct FolderVisit {
    pub folder: PathBuf,
    pub has_committed: bool,
}

/// Without the texts that `<<` brings in, which are not commands.
fn without_documents(command: &str) -> String {
    let mut kept = String::new();
    let mut end = None;
    for line in command.lines() {
        if let Some(word) = end {
            end = (line.trim() != word).then_some(word);
            continue;
        }
        kept.extend([line, "\n"]);
        end = line.split_once("<<").and_then(|(_, rest)| {
            let rest = rest.trim_start_matches(['-', ' ', '\'', '"', '\\']);
            let word = rest.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next();
            word.filter(|word| word.starts_with(|letter: char| !letter.is_ascii_digit()))
        });
    }
    kept.replace("\\\n", " ")
}

fn resolve(folder: &Path, word: &str) -> PathBuf {
    match word.strip_prefix("~/").zip(env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => folder.join(word),
    }
}

/// Output that is put aside to be read, and is no part of the work.
fn is_scratch(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ending == "log")
        || file.parent().is_some_and(|it| it == env::temp_dir() || it == Path::new("/tmp"))
}

impl Effects {
    /// The command began in `start`, and its client is in `folder`.
    pub fn of(command: &str, start: &Path, folder: &Path) -> Self {
        let mut effects = Self::default();
        let Ok(token) = Regex::new(TOKEN) else { return effects };
        let command = without_documents(command);
        let unquoted = |word: &str| shell_words::split(word).ok().and_then(|mut it| it.pop());
        let mut here = start.to_owned();
        let mut outer = Vec::new();
        let mut words = Vec::new();
        let mut tokens = token.find_iter(&command).map(|found| found.as_str());
        while let Some(token) = tokens.next() {
            let sign = token.strip_prefix(|it: char| it == '&' || it.is_ascii_digit());
            match token {
                _ if sign.unwrap_or(token).starts_with('>') => {
                    let target = tokens.next().and_then(unquoted);
                    effects.files.extend(target.map(|word| resolve(&here, &word)));
                }
                "<" => drop(tokens.find(|&next| next != "<")),
                ";" | "&" | "|" | "\n" | "(" | ")" => {
                    effects.run(&std::mem::take(&mut words), &mut here, folder);
                    match token {
                        "(" => outer.push(here.clone()),
                        ")" => here = outer.pop().unwrap_or(here),
                        _ => {}
                    }
                }
                word => words.extend(unquoted(word)),
            }
        }
        effects.files.retain(|file| file.is_file() && !is_scratch(file));
        effects
    }

    /// Follows one simple command.
    fn run(&mut self, words: &[String], here: &mut PathBuf, home: &Path) {
        let is_prefix = |word: &&str| {
            word.contains('=') || ["sudo", "env", "do", "then", "else", "{", "}"].contains(word)
        };
        let words: Vec<_> = words.iter().map(String::as_str).skip_while(is_prefix).collect();
        let (folder, program, arguments) = match words[..] {
            [] => return,
            ["cd" | "pushd", .., target] => {
                *here =
                    Some(resolve(here, target)).filter(|it| it.is_dir()).unwrap_or(here.clone());
                return;
            }
            ["git", "-C", target, command, ref rest @ ..] => (resolve(here, target), command, rest),
            ["git", program, ref rest @ ..] | [program, ref rest @ ..] => {
                (here.clone(), program, rest)
            }
        };
        let (flags, names): (Vec<&str>, Vec<&str>) =
            arguments.iter().partition(|word| word.starts_with('-'));
        let paths: Vec<_> = names.iter().map(|name| resolve(&folder, name)).collect();
        let is_in_place = |flag: &&str| {
            flag.starts_with("--in-place") || (!flag.starts_with("--") && flag.contains('i'))
        };
        match (program, paths.split_last()) {
            ("tee" | "touch", _) => self.files.extend(paths),
            ("sed" | "perl", _) if flags.iter().any(is_in_place) => self.files.extend(paths),
            ("cp" | "mv", Some((target, sources))) if target.is_dir() => self
                .files
                .extend(sources.iter().filter_map(|it| Some(target.join(it.file_name()?)))),
            ("cp" | "mv", Some((target, _))) => self.files.push(target.clone()),
            _ => {}
        }
        if folder != home && !READERS.split_whitespace().any(|reader| reader == program) {
            let earlier = self.visit.take().filter(|visit| visit.folder == folder);
            let has_committed = program == "commit" || earlier.is_some_and(|it| it.has_committed);
            self.visit = Some(FolderVisit { folder, has_committed });
        }
    }
}
