//! Standard output and standard error. A result that could not be written fails the command.

use std::{
    fmt::Display,
    io::{self, ErrorKind, Write},
    sync::OnceLock,
};

use malote_api::{Code, OpError};
use malote_base::BestEffort;

use crate::render::with_own_styles_only;

/// Why the first write that failed did so.
static UNWRITTEN: OnceLock<io::Error> = OnceLock::new();

/// Takes the result of a write of the command's output. A reader that has left, such as `head`,
/// is no failure.
pub fn note(written: io::Result<()>) {
    if let Some(error) = written.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
        UNWRITTEN.get_or_init(|| error);
    }
}

/// Set if some of the output so far was lost.
pub fn failure() -> Option<OpError> {
    note(io::stdout().flush());
    UNWRITTEN.get().map(|error| {
        OpError::new(
            Code::OutputFailed,
            format!("the output could not be written: {error}"),
            "The command itself was carried out. Check where its output goes, and that the disk \
             has room.",
        )
    })
}

pub fn out(text: impl Display) {
    note(writeln!(anstream::stdout(), "{}", with_own_styles_only(&text.to_string())));
}

/// Unlike `out`, passes escape codes inside the text through as they are.
pub fn out_verbatim(text: impl Display) {
    out_exact(format_args!("{text}\n"));
}

/// The same, with no line break added.
pub fn out_exact(text: impl Display) {
    let mut stdout = io::stdout();
    note(write!(stdout, "{text}").and_then(|()| stdout.flush()));
}

pub fn aside(text: impl Display) {
    writeln!(anstream::stderr(), "{}", with_own_styles_only(&text.to_string())).best_effort();
}
