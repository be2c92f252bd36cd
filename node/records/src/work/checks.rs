//! Which of a trail's commands fail now.

use malote_api::work::trail::TrailStep;
use malote_checks::is_check;

/// The failures that no later run has cleared. Both lists have the newest first.
pub fn failing<'a>(commands: &[&'a TrailStep]) -> Vec<&'a TrailStep> {
    let is_last_run = |&(index, step): &(usize, &&TrailStep)| {
        commands[..index].iter().all(|later| later.text != step.text)
    };
    // A search that found nothing also fails, and matters only if the work stopped there.
    let matters = |&(index, step): &(usize, &&TrailStep)| {
        step.failed == Some(true) && (index == 0 || is_check(&step.text))
    };
    commands.iter().enumerate().filter(matters).filter(is_last_run).map(|(_, step)| *step).collect()
}

/// What still fails of a step.
pub struct Failure<'a> {
    pub step: &'a TrailStep,
    /// The check's own words, without the rest of its line.
    pub command: String,
    /// Those that no later run has passed.
    pub tests: Vec<&'a str>,
    /// How many more failed, whose names are not known.
    pub more_tests: u32,
    /// Whether it was run again later, with a result that could not be read.
    pub was_run_again: bool,
}

/// The same as [`failing`], with what to show of each.
pub fn failures<'a>(commands: &[&'a TrailStep]) -> Vec<Failure<'a>> {
    let whole = |step: &'a TrailStep| Failure {
        step,
        command: step.text.clone(),
        tests: Vec::new(),
        more_tests: 0,
        was_run_again: false,
    };
    failing(commands).into_iter().map(whole).collect()
}
