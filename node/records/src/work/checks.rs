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
