//! Telling which check a program's words ask for.

mod arguments;
mod known;
mod scripts;

use arguments::Arguments;
use known::{TOOLS, Tool};

use crate::{Check, line::launchers::after, paths::program_name, words::is_in};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Test,
    Build,
    Lint,
    /// A script that may do all of those.
    Mixed,
}

/// What to expect of a check's output.
#[derive(Clone, Copy)]
pub(crate) struct Profile {
    pub kind: Kind,
    /// The other tools whose lines it prints. None for a script, which may run any.
    pub prints: Option<&'static str>,
    pub is_silent: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Invocation<'a> {
    pub words: &'a [String],
    pub folder: &'a str,
    pub root: &'a str,
}

/// Variables whose value a tool takes as more arguments.
const MORE_ARGUMENTS: [(&str, &str); 2] = [("PYTEST_ADDOPTS", "pytest"), ("GOFLAGS", "go")];

/// None for most commands, and several for `make lint test`.
pub(crate) fn identify<'a>(
    invocation: &Invocation<'_>,
    variables: impl Iterator<Item = (&'a str, &'a str)> + Clone,
) -> Vec<(Check, Profile)> {
    let program = program_name(&invocation.words[0]);
    let is_more = |name| MORE_ARGUMENTS.contains(&(name, program));
    let more = variables.clone().filter(|(name, _)| is_more(*name));
    let more: Vec<_> = more.flat_map(|(_, it)| it.split_whitespace()).map(str::to_owned).collect();
    let mut found = match direct(invocation, &more) {
        Some(found) => vec![found],
        None => scripts::identify(invocation),
    };
    for (check, _) in &mut found {
        check.settings.extend(variables.clone().map(|(name, it)| format!("{name}={it}")));
    }
    found
}

/// A tool that is known by name.
fn direct(invocation: &Invocation<'_>, more: &[String]) -> Option<(Check, Profile)> {
    let program = program_name(invocation.words.first()?);
    // `npx tsc@5`, and the like.
    let program = program.split('@').next().unwrap_or(program);
    let mut tools =
        TOOLS.iter().filter(|it| it.name.starts_with(program) || it.aliases.contains(program));
    let first = tools.next()?;
    let mut words = invocation.words.to_vec();
    words[0] = program.to_owned();
    let mut arguments = Vec::new();
    // These have some of their arguments before the command's name.
    while is_in("cargo go", program) && words.get(1).is_some_and(|it| it.starts_with(['+', '-'])) {
        let length = if words[1] == "-C" { 2 } else { 1 };
        arguments.extend(words.drain(1..words.len().min(1 + length)));
        if arguments.len() > 8 {
            return None;
        }
    }
    let called = |tool: &'static Tool| {
        let mut names = tool.aliases.split(',').chain([tool.name]).filter(|it| !it.is_empty());
        Some((tool, names.find_map(|name| after(&words, name))?))
    };
    let (tool, rest) = [first].into_iter().chain(tools).find_map(called)?;
    arguments.extend(rest.iter().chain(more).cloned());
    // It leaves out the tests in documentation.
    arguments.extend(after(&words, "cargo nextest").map(|_| "--nextest".to_owned()));
    if !tool.needs.is_empty() && !arguments.iter().any(|it| is_in(tool.needs, it)) {
        return None;
    }
    let check = Arguments::read(tool, &arguments)?.check(tool.name, invocation);
    Some((check, Profile { kind: tool.kind, prints: Some(tool.prints), is_silent: tool.is_silent }))
}
