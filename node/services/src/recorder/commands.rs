//! What a trail keeps of a shell command.

use malote_api::work::{
    activity::CommandRun,
    settings::Capture,
    trail::{StepKind, TrailStep},
};
use malote_base::fit;
use malote_store::Timestamp;

const LONGEST_COMMAND: usize = 500;
const LONGEST_OUTPUT: usize = 800;

/// `ran` is masked already.
pub(super) fn step_of(ran: &CommandRun, at: Timestamp, capture: Capture) -> TrailStep {
    let output = ran.output.as_ref().filter(|_| capture.output && ran.failed == Some(true));
    TrailStep {
        failed: ran.failed,
        exit_code: ran.exit_code,
        output: output.map(|output| fit::tail(output, LONGEST_OUTPUT)).unwrap_or_default(),
        ..TrailStep::new(at, StepKind::Command, fit::clip(&ran.command, LONGEST_COMMAND))
    }
}

/// What a command printed, if it failed, to be looked for among the solved errors.
pub(super) fn failure_output(ran: &CommandRun) -> Option<String> {
    ran.output.clone().filter(|_| ran.failed == Some(true))
}
