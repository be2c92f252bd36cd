//! What a trail keeps of a shell command.

use malote_api::work::{
    activity::CommandRun,
    settings::Capture,
    trail::{StepKind, TrailStep},
};
use malote_base::fit;
use malote_checks::{CheckRun, Ending, Judgement, Line, Place, Verdict};
use malote_store::Timestamp;

const LONGEST_COMMAND: usize = 500;
const LONGEST_OUTPUT: usize = 800;
/// Of the paths, names and flags by which a check is known. They cannot be cut, as that would make
/// it another check.
const LARGEST_CHECK: usize = 4000;

fn judge(ran: &CommandRun) -> Judgement {
    let place = Place {
        root: ran.root.as_deref().unwrap_or_default(),
        start: ran.folder.as_deref().unwrap_or_default(),
    };
    let ending = Ending {
        failed: ran.failed,
        exit_code: ran.exit_code,
        output: ran.output.as_deref().unwrap_or_default(),
        is_partly_unread: false,
    };
    Line::read(&ran.command, place).judge(ending, LONGEST_OUTPUT)
}

/// The start of a line; and, if a check comes after that, the check's own words.
fn shortened(command: &str, checks: &[CheckRun]) -> String {
    let start = fit::clip(command, LONGEST_COMMAND);
    let telling = checks.iter().rfind(|run| run.verdict == Verdict::Failed).or(checks.last());
    let is_hidden = |run: &&CheckRun| {
        start != command && !start.contains(run.words.rsplit(" && ").next().unwrap_or_default())
    };
    match telling.filter(is_hidden) {
        Some(CheckRun { words, .. }) => {
            format!("{}\n{words}", fit::clip(command, LONGEST_COMMAND.saturating_sub(words.len())))
        }
        None => start,
    }
}

/// `ran` is masked already.
pub(super) fn step_of(ran: &CommandRun, at: Timestamp, capture: Capture) -> TrailStep {
    let Judgement { verdict, mut checks, mut explanation } = judge(ran);
    for run in &mut checks {
        if fit::weight_of(&run.check) > LARGEST_CHECK {
            run.check = run.check.digested();
        }
        if !capture.output {
            run.faults.clear();
            run.passed_in.clear();
            run.more_faults = None;
        }
    }
    if !capture.output {
        explanation.clear();
    }
    let text = shortened(&ran.command, &checks);
    TrailStep {
        failed: (verdict != Verdict::Unknown).then_some(verdict == Verdict::Failed),
        exit_code: ran.exit_code,
        output: explanation,
        checks,
        ..TrailStep::new(at, StepKind::Command, text)
    }
}

/// What a command printed, if it failed, to be looked for among the solved errors.
pub(super) fn failure_output(ran: &CommandRun) -> Option<String> {
    ran.output.as_ref().filter(|_| judge(ran).verdict == Verdict::Failed).cloned()
}
