//! What compilers and linters print, and the programs that launch checks.

use super::{
    Context,
    Meaning::{self, Error, Failed, Passed},
    Reading,
    counts::{Counts, after_number, labelled, leading},
    sources::*,
};

/// Lines that say all by how they begin, and whether they tell of a pass.
const OPENINGS: [(&str, &Source, bool); 20] = [
    ("error: could not compile", &CARGO, false),
    ("error: aborting due to", &CARGO, false),
    ("error: failed to ", &CARGO, false),
    ("Finished `", &CARGO, true),
    ("Finished dev ", &CARGO, true),
    ("Finished release ", &CARGO, true),
    ("Build succeeded", &DOTNET, true),
    ("Build FAILED", &DOTNET, false),
    ("Build failed with ", &DOTNET, false),
    ("Compilação com êxito", &DOTNET, true),
    ("FALHA da compilação", &DOTNET, false),
    ("Build complete!", &SWIFT, true),
    ("All checks passed!", &RUFF, true),
    ("Success: no issues found", &MYPY, true),
    ("All matched files use Prettier", &PRETTIER, true),
    ("Code style issues found", &PRETTIER, false),
    ("× Some errors were emitted", &BIOME, false),
    ("× Some warnings were emitted", &BIOME, false),
    ("ESLint found too many warnings", &ESLINT, false),
    ("collect2: error:", &COMPILER, false),
];

pub(super) fn read(line: &Context<'_>) -> Reading {
    launcher(line.text).or_else(|| summary(line.text)).or_else(|| error(line))
}

fn launcher(text: &str) -> Reading {
    let starts = |start| text.starts_with(start);
    let has_failed =
        (text.contains(": *** ") && text.contains("make") && !text.ends_with("(ignored)"))
            || starts("ninja: build stopped")
            || starts("npm ERR! ")
            || starts("npm error ")
            || text.contains("ELIFECYCLE")
            || text.contains("ERR_PNPM_RECURSIVE_")
            || starts("error Command failed with exit code")
            || (starts("error: ") && text.contains("\" exited with code "))
            || (starts("error: Recipe `") && text.contains("` failed"))
            || text.ends_with("ERROR task failed")
            || starts("task: Failed to run task")
            || text.ends_with("....Failed");
    has_failed.then_some((&LAUNCHER, Failed(0)))
}

fn of_errors(errors: u32) -> Meaning {
    if errors == 0 { Passed } else { Failed(0) }
}

fn summary(text: &str) -> Reading {
    let text = text.trim_start_matches("[warn] ");
    if let Some((_, source, has_passed)) = OPENINGS.iter().find(|it| text.starts_with(it.0)) {
        return Some((source, of_errors((!has_passed).into())));
    }
    if let Some(rest) = text.strip_prefix("Found ") {
        let errors = labelled(rest, " and ")
            .filter(|_| rest.contains(" warning") && rest.contains(" error"));
        let errors = errors.or_else(|| after_number(rest, " error").and(leading(rest)))?;
        let left = labelled(rest, " fixed,").unwrap_or(errors);
        let source = match rest {
            _ if rest.contains("(checked ") => &MYPY,
            _ if rest.contains(" in ") && !rest.contains("(errors") => &TSC,
            _ => &LINTER,
        };
        return Some((source, of_errors(left)));
    }
    if text.starts_with("[*] ") && text.contains(" fixable with ") {
        return Some((&RUFF, Failed(0)));
    }
    if text.starts_with("Checked ") && text.contains(" file") && text.contains(" in ") {
        return Some((&BIOME, Passed));
    }
    if text.starts_with("✖ ") && text.contains(" problem") {
        return Some((&ESLINT, of_errors(labelled(text, "(")?)));
    }
    let errors = leading(text)?;
    let rest = after_number(text, " ")?;
    match rest {
        "issues." | "issues:" => Some((&GOLANGCI, of_errors(errors))),
        "Error(s)" | "Erro(s)" | "Errores" | "Fehler" | "Erreur(s)" => {
            Some((&DOTNET, of_errors(errors)))
        }
        "error generated." | "errors generated." => Some((&COMPILER, Failed(0))),
        _ if rest.contains(" would be reformatted") => Some((&BLACK, Failed(0))),
        _ if rest.ends_with("would be left unchanged.") || rest.ends_with("already formatted") => {
            Some((&BLACK, Passed))
        }
        _ if rest.contains(" inspected, ") => {
            Some((&RUBOCOP, of_errors((!rest.contains("no offenses")).into())))
        }
        _ => {
            let counts = Counts::of(text).filter(|it| it.has("warning warnings"))?;
            counts.has("error errors").then(|| (&LINTER, of_errors(counts.sum("error errors"))))
        }
    }
}

/// The file, the number of figures after it, and the message, of `FILE:1:2: message`.
fn located(text: &str) -> Option<(&str, usize, &str)> {
    let (place, message) = text.split_once(": ").filter(|it| !it.0.contains(' '))?;
    let file = place.trim_end_matches(|it: char| it.is_ascii_digit() || it == ':');
    let figures = place[file.len()..].matches(':').count();
    (figures > 0 && file.contains('.')).then_some((file, figures, message))
}

/// Such as `F401`.
fn is_rule(word: &str) -> bool {
    let number = word.trim_start_matches(|it: char| it.is_ascii_uppercase());
    let number = number.trim_end_matches(':');
    number.len() >= 3 && number.len() < word.len() && number.bytes().all(|it| it.is_ascii_digit())
}

fn error(line: &Context<'_>) -> Reading {
    let text = line.text;
    let in_file = |source, file: &str| Some((source, Error(file.trim().to_owned())));
    let pointed = line.next.strip_prefix("--> ").and_then(|it| it.split(':').next());
    if text.starts_with("error[E") || (text.starts_with("error: ") && pointed.is_some()) {
        return in_file(&CARGO, pointed.unwrap_or_default());
    }
    if let Some(file) = pointed.filter(|_| text.split(' ').next().is_some_and(is_rule)) {
        return in_file(&RUFF, file);
    }
    if let Some((place, _)) = text.split_once("error TS").filter(|it| leading(it.1).is_some()) {
        return in_file(&TSC, place.split(['(', ':']).next()?);
    }
    if let Some((place, rest)) = text.split_once(": error ")
        && (rest.starts_with(':') || rest.split(' ').next().is_some_and(is_rule))
    {
        return in_file(&DOTNET, place.split('(').next()?);
    }
    if let Some((place, _)) = text.split_once(" - error: ") {
        return in_file(&LINTER, place.split(':').next().filter(|it| it.contains(".py"))?);
    }
    if let Some(place) = text.strip_prefix("Diff in ") {
        return in_file(&CARGO_FMT, place.split([':', ' ']).next()?);
    }
    if (text.starts_with('^') && text.contains(" SC")) || text.contains("shellcheck.net/wiki/SC") {
        return in_file(&SHELLCHECK, "");
    }
    if let [place, "error", ..] = text.split_whitespace().take(2).collect::<Vec<_>>()[..]
        && after_number(place, ":").and_then(leading).is_some()
    {
        return in_file(&ESLINT, "");
    }
    if text.starts_with("e: ") && text.contains(".kt") {
        return in_file(&GRADLE, "");
    }
    let vetted = text.strip_prefix("vet: ");
    let (file, figures, message) = located(vetted.unwrap_or(text))?;
    if file.ends_with(".go") && figures == 2 && !line.is_indented && !message.starts_with("warning")
    {
        let linter = message.strip_suffix(')').and_then(|it| it.rsplit_once(" ("));
        let is_linted = linter.is_some_and(|it| it.1.bytes().all(|it| it.is_ascii_lowercase()));
        let source = if vetted.is_some() { &GO_VET } else { &GO };
        return in_file(if is_linted { &GOLANGCI } else { source }, file);
    }
    if message.starts_with("error: ") || message.starts_with("fatal error: ") {
        return in_file(if file.ends_with(".py") { &MYPY } else { &COMPILER }, file);
    }
    let is_linted = file.ends_with(".py") && message.split(' ').next().is_some_and(is_rule);
    in_file(&FLAKE8, file).filter(|_| is_linted)
}
