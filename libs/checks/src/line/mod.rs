//! What a shell line runs, and what its exit code can tell of the checks among that.

pub(crate) mod launchers;
mod scope;
mod syntax;
mod view;
mod walk;

pub(crate) use view::View;

use crate::{Check, Place, tools::Profile};

/// Some of a line's checks, with a bit for each.
pub(crate) type CheckSet = u64;

/// A line's further checks are not followed, and it is then never said to have passed.
pub(crate) const MOST_CHECKS: usize = CheckSet::BITS as usize;

/// A simple command.
pub struct Command {
    pub folder: String,
    /// The program and its arguments, without the launchers before them.
    pub words: Vec<String>,
    /// The files that it is redirected to.
    pub writes: Vec<String>,
}

/// What an exit code tells.
#[derive(Clone, Copy, Default)]
pub(crate) struct Exit {
    /// The checks that have passed if it is 0.
    pub proves: CheckSet,
    /// Those that may be why it is not.
    pub blames: CheckSet,
    /// Whether a search that found nothing may be why.
    pub has_search: bool,
    /// Whether any other command may be.
    pub has_other: bool,
    pub is_never_zero: bool,
    /// Whether the shell ends there.
    pub is_final: bool,
}

/// A check, as it stands in its line.
pub(crate) struct Call {
    pub check: Check,
    pub profile: Profile,
    pub typed: String,
    /// Among the line's commands.
    pub position: usize,
    pub view: View,
    /// The checks that have passed if this one ran.
    pub needs: CheckSet,
    /// Whether it runs to its end unless a command before it fails.
    pub is_sure: bool,
    /// Whether it runs while the work is stashed, and so on other code.
    pub is_aside: bool,
}

/// An `echo`, by which the output can be divided among the commands.
pub(crate) struct Mark {
    pub position: usize,
    /// Up to the first variable.
    pub text: String,
    pub is_whole: bool,
    /// The exit code that follows the text.
    pub shows: Option<Exit>,
    /// The checks that have passed if it is printed.
    pub needs: CheckSet,
    /// What has failed if it is printed.
    pub follows_failure: Option<Exit>,
}

#[derive(Default)]
pub struct Line {
    pub commands: Vec<Command>,
    pub(crate) root: String,
    pub(crate) calls: Vec<Call>,
    pub(crate) has_more_checks: bool,
    pub(crate) marks: Vec<Mark>,
    pub(crate) exit: Exit,
    /// The positions of the commands that are no checks, and may print or change something.
    pub(crate) others: Vec<usize>,
}

impl Line {
    pub fn read(text: &str, place: Place<'_>) -> Self {
        walk::read(text, place)
    }

    pub fn has_check(&self) -> bool {
        !self.calls.is_empty()
    }

    /// Its checks, if it does nothing else.
    pub fn only_checks(&self) -> Option<Vec<&Check>> {
        let is_only = self.has_check() && self.others.is_empty() && !self.has_more_checks;
        is_only.then(|| self.calls.iter().map(|call| &call.check).collect())
    }

    /// Whether a check is piped to a filter, so that only the output tells how it went.
    pub fn filters_a_check(&self) -> bool {
        let is_unproved = |index: usize| self.exit.proves & 1 << index == 0;
        self.calls.iter().enumerate().any(|(index, it)| is_unproved(index) && it.view.is_filtered())
    }
}
