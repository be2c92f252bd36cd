//! The log, as what each agent did.

use malote_api::{
    Result,
    checkpoints::{CheckOutcome, Checkpoint, ReportedCheck},
    work::trail::{StepKind, TrailStep},
};
use malote_checks::{Verdict, is_check};
use malote_records::{
    Context,
    checkpoints::{self, CheckpointSaved},
    evidence,
    governance::{GovernedKind, Moved},
    imports, tasks, work,
};
use malote_store::{DeviceId, Entry, RecordId, Timestamp, View};

#[derive(Clone, PartialEq)]
pub(super) struct Actor {
    pub agent: String,
    pub device: DeviceId,
}

pub(super) struct LabEvent {
    pub actor: Actor,
    /// By its device's clock.
    pub at: Timestamp,
    pub task: Option<RecordId>,
    pub line: Option<RecordId>,
    pub act: Act,
}

pub(super) enum Act {
    Claim,
    Checkpoint(Box<Checkpoint>),
    Edit,
    Plan,
    CutOff,
    /// A check in a trail, if it is known how it went.
    Command {
        command: String,
        passed: bool,
    },
    /// Any other step of a trail.
    Step,
    /// What `malote run` saw, or a checkpoint reports.
    Evidence {
        command: String,
        passed: bool,
    },
    /// The event's line takes up this one.
    TakeUp(RecordId),
    /// A decision or a blocker comes into force, or stops being.
    Standing {
        kind: GovernedKind,
        id: RecordId,
        is_live: bool,
    },
}

impl Act {
    /// Whether its actor has the work. The person may run a check or lay down code for an agent.
    pub fn is_hands_on(&self) -> bool {
        !matches!(self, Self::Evidence { .. } | Self::TakeUp(_) | Self::Standing { .. })
    }

    fn of_step(step: TrailStep) -> Self {
        match (step.kind, step.failed) {
            (StepKind::Edit, _) => Self::Edit,
            (StepKind::Plan, _) => Self::Plan,
            (StepKind::CutOff, _) => Self::CutOff,
            (StepKind::Command, Some(failed)) => {
                let verdict = if failed { Verdict::Failed } else { Verdict::Passed };
                let is_old = step.checks.is_empty() && is_check(&step.text);
                let telling = step.checks.into_iter().rfind(|run| run.verdict == verdict);
                let command = telling.map(|run| run.words).or(is_old.then_some(step.text));
                command.map_or(Self::Step, |command| Self::Command { command, passed: !failed })
            }
            _ => Self::Step,
        }
    }

    fn of_check(check: &ReportedCheck) -> Option<Self> {
        let command = check.command.clone();
        let passed = check.outcome == CheckOutcome::Passed;
        (passed || check.outcome == CheckOutcome::Failed)
            .then_some(Self::Evidence { command, passed })
    }
}

pub(super) struct History {
    /// In total order.
    pub events: Vec<LabEvent>,
    pub entries: usize,
    pub is_truncated: bool,
}

/// From the newest `most` entries, those that stay on this device included.
pub(super) fn read(context: &Context<'_>, most: usize) -> Result<History> {
    let mut entries = Vec::new();
    for view in work::both(context.view) {
        for row in view.history(None)?.take(most + 1) {
            let row = row?;
            entries.push((row.key, view, row.value.1));
        }
    }
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    let (older, read) = entries.split_at(entries.len().saturating_sub(most));
    let mut events = Vec::new();
    for (_, view, entry) in read.iter().filter(|(.., entry)| !imports::is_backfill(entry)) {
        add(context, *view, entry, &mut events)?;
    }
    Ok(History { events, entries: read.len(), is_truncated: !older.is_empty() })
}

fn add(
    context: &Context<'_>,
    view: View<'_>,
    entry: &Entry,
    events: &mut Vec<LabEvent>,
) -> Result<()> {
    let actor = Actor { agent: entry.agent.clone(), device: entry.device };
    let event =
        |task, act| LabEvent { actor: actor.clone(), at: entry.time, task, line: None, act };
    events.extend(tasks::claimed(entry).map(|task| event(Some(task), Act::Claim)));
    for saved in entry.facts::<CheckpointSaved>() {
        let Some(checkpoint) = checkpoints::get(context, saved.id)? else { continue };
        let checks: Vec<_> =
            checkpoint.evidence.iter().filter_map(|it| Act::of_check(&it.check)).collect();
        let acts = [Act::Checkpoint(Box::new(checkpoint))].into_iter().chain(checks);
        events.extend(acts.map(|act| event(saved.task, act)));
    }
    if let Some((task, check)) = evidence::observed(view, entry)? {
        events.extend(Act::of_check(&check).map(|act| event(task, act)));
    }
    if let Some((line, task, steps)) = work::traced(view, entry)? {
        let traced = |step: TrailStep| LabEvent {
            at: step.at,
            line: Some(line),
            ..event(task, Act::of_step(step))
        };
        events.extend(steps.into_iter().map(traced));
    }
    if let Some((from, to)) = work::taken_up(entry) {
        events.push(LabEvent { line: Some(to), ..event(None, Act::TakeUp(from)) });
    }
    events.extend(entry.facts().map(|Moved { kind, record, to, .. }| {
        event(None, Act::Standing { kind, id: record, is_live: to.is_live() })
    }));
    Ok(())
}
