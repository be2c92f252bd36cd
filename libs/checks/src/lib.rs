//! Telling a check from the other commands of a trail, and finding the error in its output.

use std::sync::LazyLock;

use malote_base::fit;
use regex::Regex;

/// Whether a command tests, builds or lints, to judge by its words.
pub fn is_check(command: &str) -> bool {
    const LOOKERS: &str = "cat cd echo find git grep head ls mkdir rg sed tail test wc which";
    const WORDS: &str = "build check clippy compile ctest e2e eslint gradle gradlew jest lint make \
        mvn mypy nextest phpunit pytest rspec ruff test tests tox tsc typecheck unittest verify \
        vet vitest";
    let is_in = |list: &str, word: &str| list.split(' ').any(|it| it == word);
    command.split(['&', '|', ';', '\n']).any(|part| {
        part.split_whitespace().next().is_some_and(|program| !is_in(LOOKERS, program))
            && part.split(|letter: char| !letter.is_alphanumeric()).any(|word| is_in(WORDS, word))
    })
}

/// About `bytes` of an output: its end, and its first error if that comes earlier.
pub fn gist(output: &str, bytes: usize) -> String {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(concat!(
            r"(?m)^(?:.*(?:Error\b|Exception\b|panicked|FAIL|\b(?:error|fatal)[:\[]|: error ).*",
            r"|E  .*)$",
        ))
        .expect("the pattern is valid")
    });
    let output = output.trim();
    let Some(error) = ERROR.find(output).filter(|it| it.start() + bytes < output.len()) else {
        return fit::tail(output, bytes);
    };
    let line = fit::clip(error.as_str(), bytes * 3 / 4);
    let rest = fit::tail(output[error.end()..].trim_start(), bytes.saturating_sub(line.len()));
    format!("{line}\n{rest}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_check_is_told_from_a_look_around() {
        for command in ["cargo test pay", "cd web && npm run lint", "sh test.sh", "make"] {
            assert!(is_check(command), "{command}");
        }
        for command in ["cat tests/pay.rs", "git log build", "rg check | head", "npm install", ""] {
            assert!(!is_check(command), "{command}");
        }
    }

    #[test]
    fn an_error_outlasts_the_lines_that_follow_it() {
        let output =
            format!("Compiling\nerror[E0308]: mismatched types\n{}done", "é note\n".repeat(90));
        let shown = gist(&output, 100);
        assert!(shown.starts_with("error[E0308]: mismatched types\n…") && shown.ends_with("done"));
        assert!(shown.len() < 110, "{shown}");
        assert_eq!(gist("one\nerror: two\n", 100), "one\nerror: two");
    }
}
