//! Programs that only start another.

use crate::{paths::program_name, words::is_in};

/// Their words, and those of their flags that take a value.
const LAUNCHERS: &[(&str, &str)] = &[
    ("env", "-u -C"),
    ("sudo", "-u -g"),
    ("time", "-f -o"),
    ("timeout", "-k -s --signal --kill-after"),
    ("gtimeout", "-k -s"),
    ("nice", "-n"),
    ("nohup", ""),
    ("exec", ""),
    ("command", ""),
    ("stdbuf", ""),
    ("xvfb-run", "-s -n"),
    ("xcrun", "--sdk"),
    ("caffeinate", ""),
    ("cross-env", ""),
    ("dotenv", "-e"),
    ("corepack", ""),
    ("rtk", ""),
    ("malote run", "--task"),
    ("uv run", "--with --python -p --extra --group --package --project --directory --env-file"),
    ("uv tool run", "--with --from --python"),
    ("uvx", "--with --from --python"),
    ("pipx run", "--spec"),
    ("poetry run", ""),
    ("pipenv run", ""),
    ("pdm run", ""),
    ("rye run", ""),
    ("conda run", "-n -p --name"),
    ("micromamba run", "-n -p --name"),
    ("coverage run", "--source --rcfile"),
    ("npx", "-p --package"),
    ("bunx", "-p --package"),
    ("pnpx", ""),
    ("bun x", ""),
    ("npm exec", "-p --package"),
    ("pnpm exec", ""),
    ("pnpm dlx", ""),
    ("yarn exec", ""),
    ("yarn dlx", ""),
    ("bundle exec", ""),
    ("go tool", ""),
    ("c8", ""),
    ("nyc", ""),
];
/// Those whose own arguments end at `--` or `-c`.
const ENVIRONMENTS: [&str; 4] = ["mise exec", "mise x", "nix develop", "devbox run"];

pub(super) struct Launched<'a> {
    /// The program and its arguments.
    pub words: &'a [String],
    /// Each as `NAME=value`.
    pub variables: Vec<&'a str>,
    pub folder: Option<&'a str>,
    pub has_time_limit: bool,
}

pub(super) fn assignment(word: &str) -> Option<(&str, &str)> {
    let (name, value) = word.split_once('=')?;
    let name = name.strip_prefix("$env:").or(name.strip_prefix('$')).unwrap_or(name);
    let is_name =
        !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
    is_name.then_some((name, value))
}

pub(crate) fn is_python(program: &str) -> bool {
    is_in("python py pypy", program.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.'))
}

/// The words after `name`, if they begin with it.
pub(crate) fn after<'a>(words: &'a [String], name: &str) -> Option<&'a [String]> {
    let mut rest = words;
    for (index, part) in name.split(' ').enumerate() {
        let (first, others) = rest.split_first()?;
        if part != if index == 0 { program_name(first) } else { first } {
            return None;
        }
        rest = others;
    }
    Some(rest)
}

impl<'a> Launched<'a> {
    pub fn of(words: &'a [String]) -> Self {
        let mut launched =
            Self { words, variables: Vec::new(), folder: None, has_time_limit: false };
        while let Some(rest) = launched.unwrap_one() {
            launched.words = rest;
        }
        launched
    }

    fn unwrap_one(&mut self) -> Option<&'a [String]> {
        let (first, rest) = self.words.split_first()?;
        if assignment(first).is_some() {
            self.variables.push(first);
            return Some(rest);
        }
        let program = program_name(first);
        if is_python(program) {
            let is_early = |word: &&String| word.starts_with('-') || word.len() < 8;
            let flag = rest.iter().take(6).take_while(is_early).position(|it| it == "-m")?;
            return Some(&rest[flag + 1..]);
        }
        if program == "php" && rest.first().is_some_and(|it| it.contains("vendor/bin/")) {
            return Some(rest);
        }
        if let Some(rest) = ENVIRONMENTS.iter().find_map(|name| after(self.words, name)) {
            return Some(&rest[rest.iter().position(|it| it == "--" || it == "-c")? + 1..]);
        }
        let mut known = LAUNCHERS.iter().filter(|(name, _)| name.starts_with(program));
        let (mut rest, valued) =
            known.find_map(|(name, valued)| Some((after(self.words, name)?, *valued)))?;
        while let [flag, others @ ..] = rest
            && flag.starts_with('-')
        {
            // It only asks where the program is.
            if program == "command" && flag.eq_ignore_ascii_case("-v") {
                return None;
            }
            rest = others;
            if is_in(valued, flag) {
                if is_in("-C --directory", flag) {
                    self.folder = rest.first().map(String::as_str);
                }
                rest = rest.get(1..)?;
            }
        }
        self.has_time_limit |= program.ends_with("timeout");
        rest.get(usize::from(program.ends_with("timeout"))..)
    }

    /// The line that it gives to another shell, and that shell's flags.
    pub fn script(&self) -> Option<(String, &'a [String])> {
        let (program, arguments) = self.words.split_first()?;
        let program = program_name(program);
        if is_in("sh bash zsh dash ksh fish", program) {
            let takes_line =
                |it: &String| it.starts_with('-') && !it.starts_with("--") && it.contains('c');
            let flag = arguments.iter().position(takes_line)?;
            let is_line = |it: &String| !it.starts_with('-') && it != "pipefail";
            let line = flag + arguments[flag..].iter().position(is_line)?;
            return Some((arguments[line].clone(), &arguments[..line]));
        }
        if !is_in("pwsh powershell cmd", program) {
            return None;
        }
        let flag = arguments.iter().position(|it| is_in("-c -command /c", &it.to_lowercase()))?;
        Some((arguments[flag + 1..].join(" "), &[]))
    }
}
