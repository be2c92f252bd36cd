//! How one change of hands went.

use std::collections::{BTreeMap, BTreeSet};

use malote_api::{
    Result,
    lab::{BriefCoverage, Coverage, Hands, MeasuredChange, Pace, Pieces, Regression},
    served::{Carried, Piece, ServedContext},
};
use malote_records::{Context, governance::GovernedKind};
use malote_store::{RecordId, Timestamp};

use super::{
    changes::{ARRIVAL, ChangeOfHands},
    events::{Act, Actor, LabEvent},
};

/// `before` is newest first.
fn pieces_of(change: &ChangeOfHands<'_>, before: &[&LabEvent], carried: &Carried) -> Pieces {
    let checkpoints = || {
        before.iter().filter_map(|event| match &event.act {
            Act::Checkpoint(checkpoint) => Some(checkpoint),
            _ => None,
        })
    };
    let last = checkpoints().next();
    let plan = before.iter().find(|it| matches!(it.act, Act::Plan));
    let next_step =
        last.filter(|last| !last.next_step.is_empty()).map(|last| Piece::next_step(last.id));
    let next_step = next_step.or(plan.map(|plan| Piece::plan(plan.at)));

    let mut decisions = standing(change, before, GovernedKind::Decision);
    let mut said = BTreeSet::new();
    for checkpoint in checkpoints() {
        let new = (0..).zip(&checkpoint.decisions).filter(|(_, text)| said.insert(*text));
        decisions.extend(new.map(|(position, _)| Piece::decision(checkpoint.id, position)));
    }
    let mut blockers = standing(change, before, GovernedKind::Blocker);
    if let Some(last) = last {
        blockers.extend((0..last.blockers.len()).map(|position| Piece::blocker(last.id, position)));
    }
    Pieces {
        next_step: Coverage::of(next_step.as_slice(), carried),
        decisions: Coverage::of(&decisions, carried),
        blockers: Coverage::of(&blockers, carried),
    }
}

/// The records of a kind that the predecessor wrote, and that were in force when the successor
/// came.
fn standing(change: &ChangeOfHands<'_>, before: &[&LabEvent], wanted: GovernedKind) -> Vec<Piece> {
    let moved = |event: &LabEvent| match event.act {
        Act::Standing { kind, id, is_live } if kind == wanted => Some((id, is_live)),
        _ => None,
    };
    let written: BTreeSet<_> = before.iter().filter_map(|event| Some(moved(event)?.0)).collect();
    let is_live = |id: &RecordId| {
        change.past().filter_map(moved).find(|it| it.0 == *id).is_some_and(|it| it.1)
    };
    written.into_iter().filter(is_live).map(Piece::record).collect()
}

/// Its command, and whether it passed.
fn check(event: &LabEvent) -> Option<(&str, bool)> {
    match &event.act {
        Act::Evidence { command, passed } | Act::Command { command, passed } => {
            Some((command, *passed))
        }
        _ => None,
    }
}

fn regressions(before: &[&LabEvent], after: &[&LabEvent]) -> Vec<Regression> {
    let mut passing: BTreeMap<_, _> =
        before.iter().rev().filter_map(|event| check(event)).collect();
    let mut found = Vec::<Regression>::new();
    let mut has_edited = false;
    for event in after {
        has_edited |= matches!(event.act, Act::Edit);
        let Some((command, passed)) = check(event) else { continue };
        if let Some(known) = found.iter_mut().find(|known| known.command == command) {
            known.fixed = passed;
        } else if !passed && passing.remove(command) == Some(true) {
            let command = command.to_owned();
            let failed_at = event.at;
            found.push(Regression {
                command,
                failed_at,
                before_any_edit: !has_edited,
                fixed: false,
            });
        }
    }
    found
}

/// `served` is oldest first.
pub(super) fn measure(
    context: &Context<'_>,
    change: &ChangeOfHands<'_>,
    served: &[ServedContext],
) -> Result<MeasuredChange> {
    let before = change.before();
    let after = change.after();
    let left_at = change.left().at;
    let first = |is_it: fn(&LabEvent) -> bool| {
        after.iter().find(|event| is_it(event)).map(|event| event.at)
    };
    let edited = first(|event| matches!(event.act, Act::Edit));
    // A trail's steps reach the log in batches, so they can follow what came later.
    let began = after.iter().map(|event| event.at).min().unwrap_or(left_at);
    // Another device's clock cannot say which brief came after the predecessor left.
    let earliest = if change.from().device == context.device {
        left_at.max(began - ARRIVAL)
    } else {
        began - ARRIVAL
    };
    let in_time = earliest..=edited.unwrap_or(began + ARRIVAL);
    let brief = served.iter().find(|brief| {
        (brief.agent.as_str(), context.device) == (&change.to().agent, change.to().device)
            && in_time.contains(&brief.served_at)
    });
    let arrived_at = brief.map_or(began, |brief| brief.served_at.min(began));
    let seconds = |at: Option<Timestamp>| at.map(|at| at.since(arrived_at).as_secs());
    let hands = |Actor { agent, device }: &Actor| {
        context.device_name(*device).map(|device| Hands { agent: agent.clone(), device })
    };
    let last_step = before.iter().find(|event| event.line.is_some());
    Ok(MeasuredChange {
        from: hands(change.from())?,
        to: hands(change.to())?,
        task_id: change.task,
        cut_off: last_step.is_some_and(|event| matches!(event.act, Act::CutOff)),
        left_at,
        arrived_at,
        seconds_to: Pace {
            claim: seconds(first(|event| matches!(event.act, Act::Claim))),
            edit: seconds(edited),
            passing_check: seconds(first(|event| check(event).is_some_and(|(_, passed)| passed))),
        },
        regressions: regressions(&before, &after),
        brief: brief.and_then(|brief| {
            let held = pieces_of(change, &before, brief.carried.as_ref()?);
            Some(BriefCoverage { served_at: brief.served_at, characters: brief.characters, held })
        }),
    })
}
