//! How far the agent got: its edits, commands and words. Steps come newest first.

use std::collections::BTreeSet;

use malote_agents::prompts::is_chatter;
use malote_api::work::{
    digest::{FailingCommand, TrailDigest},
    trail::{StepKind, TrailStep},
};
use malote_worktree::OmissionReason;

use super::{
    git::{self, GitAct},
    wording,
};
use crate::work::failures;

const MOST_REPLIES: usize = 16;
const MOST_FINDINGS: usize = 3;

pub(super) fn add(digest: &mut TrailDigest, steps: &[TrailStep]) {
    add_edits(digest, steps);
    add_commands(digest, steps);
    add_replies(digest, steps);
    add_last_words(digest, steps);
    add_history(digest, steps);
    add_delegations(digest, steps);
    let gaps = of_kind(steps, StepKind::Gap).filter_map(|step| step.dropped);
    digest.steps_dropped = gaps.fold(0, u64::saturating_add);
    // The batches that hold requests mostly have these too.
    if let Some(summary) = of_kind(steps, StepKind::Summary).next() {
        digest.summary = Some(summary.clone());
    }
    if let Some(plan) = of_kind(steps, StepKind::Plan).find(|step| !step.text.is_empty()) {
        digest.approved_plan = Some(plan.clone());
    }
}

fn of_kind(steps: &[TrailStep], kind: StepKind) -> impl Iterator<Item = &TrailStep> {
    steps.iter().filter(move |step| step.kind == kind)
}

/// The first with each text.
fn distinct<'a>(steps: impl Iterator<Item = &'a TrailStep>) -> impl Iterator<Item = &'a TrailStep> {
    let mut seen = BTreeSet::new();
    steps.filter(move |step| seen.insert(step.text.as_str()))
}

fn is_work(step: &TrailStep) -> bool {
    matches!(step.kind, StepKind::Edit | StepKind::Command)
}

fn is_words(step: &TrailStep) -> bool {
    matches!(step.kind, StepKind::Reply | StepKind::Remark) && !step.text.trim().is_empty()
}

fn add_edits(digest: &mut TrailDigest, steps: &[TrailStep]) {
    for step in distinct(of_kind(steps, StepKind::Edit)) {
        if step.unsaved == Some(OmissionReason::Outside) {
            digest.outside_files.push(step.text.clone());
        } else {
            digest.files.push(step.text.clone());
            digest.edited_at = digest.edited_at.max(Some(step.at));
        }
    }
}

fn add_commands(digest: &mut TrailDigest, steps: &[TrailStep]) {
    let commands = Vec::from_iter(of_kind(steps, StepKind::Command));
    let failing = failures(&commands).into_iter().map(|failure| FailingCommand {
        at: failure.step.at,
        command: failure.step.text.clone(),
        check: failure.command,
        exit_code: failure.step.exit_code,
        tests: failure.tests.into_iter().map(str::to_owned).collect(),
        more_tests: failure.more_tests,
        output: failure.step.output.clone(),
        was_run_again: failure.was_run_again,
    });
    digest.failing = failing.collect();
    digest.commands = distinct(commands.into_iter()).cloned().collect();
}

fn add_replies(digest: &mut TrailDigest, steps: &[TrailStep]) {
    let is_since = |step: &&TrailStep| !is_work(step) && step.kind != StepKind::Plan;
    let last = steps.iter().take_while(is_since).find(|step| step.kind == StepKind::Reply);
    digest.reply = last.cloned();
    let earlier = distinct(of_kind(steps, StepKind::Reply));
    let earlier = earlier.filter(|step| last.is_none_or(|last| last.text != step.text));
    digest.earlier_replies = earlier.take(MOST_REPLIES).cloned().collect();
}

fn add_last_words(digest: &mut TrailDigest, steps: &[TrailStep]) {
    let Some(index) = steps.iter().position(|step| is_words(step) && !is_chatter(&step.text))
    else {
        return;
    };
    let last = &steps[index];
    digest.last_words = Some(last.clone());
    digest.steps_since_words = steps[..index].iter().filter(|step| is_work(step)).count();
    // The end of a turn sums that turn up.
    if last.kind == StepKind::Reply {
        return;
    }
    // What was wrong before the last check may have been put right.
    let outdates = |step: &TrailStep| match step.kind {
        StepKind::Request | StepKind::Reply => true,
        StepKind::Command => !step.checks.is_empty(),
        _ => false,
    };
    let before = steps.iter().take_while(|step| !outdates(step)).filter(|step| is_words(step));
    let before = distinct(before).filter(|step| step.text != last.text && !is_chatter(&step.text));
    let findings = before.map(|step| wording::lasting(&step.text)).filter(|text| !text.is_empty());
    digest.findings = findings.take(MOST_FINDINGS).collect();
}

/// What was committed, and what was given up.
fn add_history(digest: &mut TrailDigest, steps: &[TrailStep]) {
    let mut given_up = Vec::new();
    let mut stashes = Vec::new();
    let mut has_edits = false;
    for step in steps.iter().rev() {
        has_edits |= step.kind == StepKind::Edit && step.unsaved != Some(OmissionReason::Outside);
        if is_words(step) {
            given_up.extend(wording::given_up(&step.text).map(str::to_owned));
        }
        if step.kind != StepKind::Command || step.failed == Some(true) {
            continue;
        }
        for act in git::acts(&step.text) {
            match act {
                GitAct::Commit { subject, amends } => {
                    has_edits = false;
                    if amends && !subject.is_empty() {
                        digest.commits.pop();
                    }
                    if !amends || !subject.is_empty() {
                        digest.commits.retain(|known| known.is_empty() || *known != subject);
                        digest.commits.push(subject);
                    }
                }
                // With no edits of its own, an agent only tidies up.
                GitAct::Discard(_) | GitAct::Stash(_) if !has_edits => {}
                GitAct::Discard(command) | GitAct::Revert(command) => given_up.push(command),
                GitAct::Stash(command) => {
                    stashes.push(given_up.len());
                    given_up.push(command);
                }
                GitAct::Unstash => {
                    if let Some(index) = stashes.pop() {
                        given_up.remove(index);
                    }
                }
            }
        }
    }
    digest.commits.reverse();
    let mut seen = BTreeSet::new();
    digest.given_up = given_up.into_iter().rev().filter(|it| seen.insert(it.clone())).collect();
}

/// A sub-agent that ran in the background has a step when it was asked, and one when it reported.
fn add_delegations(digest: &mut TrailDigest, steps: &[TrailStep]) {
    let mut asked = BTreeSet::new();
    let all = of_kind(steps, StepKind::Delegation);
    let all = all.filter(|step| !step.question.is_empty() || !step.text.is_empty());
    let all = all.filter(|step| step.question.is_empty() || asked.insert(&step.question));
    digest.delegations = all.take(MOST_REPLIES).cloned().collect();
}
