//! Whether a command's output has the same error as one that was recorded.
//!
//! Each line that matters in the message must be in the output with all its words, and with no
//! other name or number among them. A fix for another error misleads, so in doubt there is no
//! match.

mod wording;

use std::{ops::Range, sync::LazyLock};

use regex::Regex;
use wording::{OutputWord, is_among, pattern, plain, words};

/// A line of nothing but these says only that something failed.
const WRAPPING: &str = "
    0 1 2 above aborting build code command compilation completed details due elifecycle errors exit
    exited fail failed failure finished for found job more non-zero previous process returned run
    script see status task test tests to with";
/// A line of the message with this many words may be on several of the output.
const SHORTEST_WRAPPED: usize = 6;
/// One word will do if it is this long, such as EADDRINUSE.
const SHORTEST_CODE: usize = 10;
/// Of a long message's lines, one in this many may be absent, if it tells of no failure.
const SPARE_LINES: usize = 4;

/// Where the program was, and the code there.
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x-u) ^\s+(?:at|from)\s | ^\s*(?: File\s" | --> | >?\s*\d+\s*\| | -\s+[/~]
        | goroutine\s\d | \.\.\.\s\d+\smore | node:[\w/]+:\d+ | throw\s )"#,
    )
});
/// What tools print around any error: the command, progress, advice and summaries.
static ASIDE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) ^\s*(?: [>$+]\s
        | (?:Compiling|Checking|Building|Downloading|Collecting|Running|Finished)\s
        | (?:=\s)?(?i:help|hint): | note:\srun\swith | For\smore\sinformation
        | Node\.js\sv | Require\sstack: | Traceback\s\(
        | g?make(?:\[\d+\])?:\s\*\*\*\s\[ | error:\scould\snot\scompile )
        | A\scomplete\slog\sof",
    )
});
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)err|fail|fatal|exception|panic|cannot|\bnot?\b|denied|refused|expected|received",
    )
});
/// What whoever recorded a message may have added to it, such as "when running the tests".
static REMARK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(.+?) \(?(when|while|after|during) [A-Za-z ]+\)?\.?$"));

fn has(words: &[OutputWord], word: &OutputWord) -> bool {
    words.iter().any(|it| it.is(word))
}

/// Whether a printed line says `wanted`. Shells put boilerplate in different orders, so only the
/// telling words keep theirs.
fn says(printed: &[OutputWord], wanted: &[OutputWord]) -> bool {
    if !wanted.iter().all(|word| has(printed, word)) {
        return false;
    }
    if !wanted.iter().any(|word| word.is_telling) {
        return printed.iter().all(|word| has(wanted, word));
    }
    let mut start = 0;
    printed.split(|word| word.is_telling && !has(wanted, word)).any(|run| {
        // As in `column "email" of relation "users" does not exist`.
        let is_about_another = start > 0
            && printed[start - 1].quoted.is_some()
            && run.first().is_some_and(|it| it.text() == "of" && !it.opens_clause);
        start += run.len() + 1;
        let mut rest = run.iter();
        !is_about_another
            && wanted.iter().all(|word| has(run, word))
            && wanted.iter().filter(|it| it.is_telling).all(|word| rest.any(|it| it.is(word)))
    })
}

#[derive(PartialEq)]
enum LineRole {
    Statement,
    Frame,
    Aside,
}

struct OutputLine {
    text: String,
    words: Vec<OutputWord>,
    role: LineRole,
}

impl OutputLine {
    fn new(text: String, follows_python_frame: bool) -> Self {
        let words = words(&text);
        let is_exit = words.iter().any(|word| word.text().starts_with("exit"));
        // From 129 on, an exit code names the signal.
        let is_usual_code =
            |word: &OutputWord| is_exit && word.text().parse().is_ok_and(|code: u8| code <= 128);
        let role = match () {
            () if FRAME.is_match(&text) || (follows_python_frame && text.starts_with(' ')) => {
                LineRole::Frame
            }
            () if ASIDE.is_match(&text) => LineRole::Aside,
            () if words.iter().all(|it| is_among(WRAPPING, it.text()) || is_usual_code(it)) => {
                LineRole::Aside
            }
            () => LineRole::Statement,
        };
        Self { text, words, role }
    }

    fn tells(&self) -> bool {
        self.words.iter().any(|word| word.is_telling)
    }

    fn is_in(&self, printed: &[&[OutputWord]]) -> bool {
        printed.iter().any(|line| says(line, &self.words))
            || self.is_wrapped_in(printed)
            || self.is_in_without_remark(printed)
    }

    fn is_wrapped_in(&self, printed: &[&[OutputWord]]) -> bool {
        let is_it = |stretch: &[&OutputWord]| stretch.iter().zip(&self.words).all(|(a, b)| a.is(b));
        self.words.len() >= SHORTEST_WRAPPED
            && self.tells()
            && Vec::from_iter(printed.iter().copied().flatten())
                .windows(self.words.len())
                .any(is_it)
    }

    /// A printed line that goes on in the same way shows that it was no remark.
    fn is_in_without_remark(&self, printed: &[&[OutputWord]]) -> bool {
        let Some(found) = REMARK.captures(&self.text) else { return false };
        let wanted = words(&found[1]);
        let ends_sooner = |line: &[OutputWord]| line.iter().all(|word| word.text() != &found[2]);
        wanted.len() > 1
            && wanted.iter().any(|word| word.is_telling)
            && printed.iter().any(|line| ends_sooner(line) && says(line, &wanted))
    }
}

/// The lines of a recorded message that must be printed again.
fn essentials(message: &str) -> Vec<OutputLine> {
    let mut lines = Vec::<OutputLine>::new();
    for text in message.lines().flat_map(|line| line.split(" ... ")) {
        let follows_frame =
            lines.last().is_some_and(|it| it.text.trim_start().starts_with("File \""));
        lines.push(OutputLine::new(plain(text), follows_frame));
    }
    lines.retain(|line| line.role != LineRole::Aside && !line.words.is_empty());
    // A bare `AssertionError` is known only by where it was raised.
    if lines.iter().any(|line| line.role == LineRole::Statement && line.tells()) {
        lines.retain(|line| line.role == LineRole::Statement);
    }
    let count: usize = lines.iter().map(|line| line.words.len()).sum();
    if count < 2 && message.len() < SHORTEST_CODE { Vec::new() } else { lines }
}

/// A command's output: each line's words, and where it ends.
pub struct CommandOutput(Vec<(usize, Vec<OutputWord>)>);

impl CommandOutput {
    pub fn of(text: &str) -> Self {
        let mut end = 0;
        let read = |line: &str| {
            end += line.len();
            (end, words(&plain(line)))
        };
        Self(text.split_inclusive(['\n', '\r']).map(read).collect())
    }

    /// The lines that have any of these bytes.
    pub fn lines_at(&self, bytes: Range<usize>) -> Range<usize> {
        let line = |at: usize| self.0.partition_point(|&(end, _)| end <= at);
        line(bytes.start)..(line(bytes.end) + 1).min(self.0.len())
    }

    pub fn has(&self, message: &str, lines: Range<usize>) -> bool {
        let printed = Vec::from_iter(self.0[lines].iter().map(|(_, words)| words.as_slice()));
        let wanted = essentials(message);
        let mut spare = wanted.len() / SPARE_LINES;
        let mut may_lack = |line: &OutputLine| {
            let may =
                spare > 0 && line.role == LineRole::Statement && !FAILURE.is_match(&line.text);
            spare = spare.saturating_sub(1);
            may
        };
        !wanted.is_empty() && wanted.iter().all(|line| line.is_in(&printed) || may_lack(line))
    }
}

#[cfg(test)]
mod tests {
    use super::CommandOutput;

    /// Each case is a recorded message, then outputs that have it (`#=`) and that do not (`#!`).
    const CASES: &str = include_str!("errors.txt");

    #[test]
    fn what_tells_two_errors_apart_must_match_and_what_varies_need_not() {
        let mut tried = 0;
        let mut wrong = Vec::new();
        for case in CASES.replace("<ESC>", "\x1b").split("\n\n") {
            let mut parts = case.split("\n#");
            let message = parts.next().unwrap();
            for part in parts {
                let (mark, printed) = part.split_at(2);
                let text = format!("Exit code 1\n> shop@1.0.0 check\n{printed}\nDone in 2.1s");
                let output = CommandOutput::of(&text);
                if output.has(message, output.lines_at(0..text.len())) != (mark == "= ") {
                    wrong.push(format!("{message}\n#{part}"));
                }
                tried += 1;
            }
        }
        assert!(tried > 100 && wrong.is_empty(), "{}", wrong.join("\n\n"));
    }
}
