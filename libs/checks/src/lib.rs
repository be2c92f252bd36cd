//! Finding the tests, builds and linters in a shell line, and telling whether they passed.
//!
//! [`Line::read`] follows the line as a shell would. [`Line::judge`] weighs its exit code against
//! what it printed. What neither tells is [`Verdict::Unknown`], which is never a pass.

mod check;
mod line;
mod output;
mod paths;
#[cfg(test)]
mod tests;
mod tools;
mod verdict;
mod words;

pub use check::{Check, CheckRun, Fault, Verdict};
pub use line::{Command, Line};
pub use output::explain::gist;
pub use paths::Place;
pub use verdict::{Ending, Judgement};

/// Whether a command tests, builds or lints.
pub fn is_check(command: &str) -> bool {
    Line::read(command, Place::default()).has_check()
}
