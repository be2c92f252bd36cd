//! How one change of hands went.

use std::collections::{BTreeMap, BTreeSet};

use malote_store::{RecordId, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    changes::{ARRIVAL, Change},
    events::{Act, Actor, Event},
};
use crate::{
    context::Context,
    error::Result,
    features::{
        governance::Kind,
        served::{Carried, Piece, Served},
        work::is_check,
    },
};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Measured {
    from: Hands,
    to: Hands,
    task_id: Option<RecordId>,
    /// Whether the predecessor's client reported a usage limit.
    cut_off: bool,
    left_at: Timestamp,
    /// The successor's first brief or act.
    arrived_at: Timestamp,
    pub seconds_to: Pace,
    pub regressions: Vec<Regression>,
    /// Null unless the successor was served one on this device.
    pub brief: Option<Brief>,
}

#[derive(Serialize, JsonSchema)]
struct Hands {
    agent: String,
    device: String,
}

/// From the arrival; null for what the successor did not do.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Pace {
    claim: Option<u64>,
    edit: Option<u64>,
    passing_check: Option<u64>,
}

/// A check whose last run by the predecessor passed, and that then failed.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Regression {
    command: String,
    failed_at: Timestamp,
    /// If so, the successor's edits are not the cause.
    before_any_edit: bool,
    /// Whether the successor's last run of it passed.
    fixed: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Brief {
    served_at: Timestamp,
    characters: usize,
    pub held: Pieces,
}

#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Pieces {
    /// Of the predecessor's last checkpoint, or else its plan.
    next_step: Share,
    decisions: Share,
    blockers: Share,
}

#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
struct Share {
    total: usize,
    whole: usize,
    /// Begun, with the call that gives the rest.
    cut: usize,
}

impl Share {
    fn of(pieces: &[Piece], carried: &Carried) -> Self {
        let (whole, rest): (Vec<&Piece>, Vec<_>) =
            pieces.iter().partition(|it| carried.whole.contains(it));
        let cut = rest.into_iter().filter(|it| carried.cut.contains(it)).count();
        Self { total: pieces.len(), whole: whole.len(), cut }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            total: self.total + other.total,
            whole: self.whole + other.whole,
            cut: self.cut + other.cut,
        }
    }
}

impl Pieces {
    pub fn plus(self, other: Self) -> Self {
        Self {
            next_step: self.next_step.plus(other.next_step),
            decisions: self.decisions.plus(other.decisions),
            blockers: self.blockers.plus(other.blockers),
        }
    }

    /// `before` is newest first.
    fn of(change: &Change<'_>, before: &[&Event], carried: &Carried) -> Self {
        let checkpoints = || {
            before.iter().filter_map(|event| match &event.act {
                Act::Checkpoint(checkpoint) => Some(checkpoint),
                _ => None,
            })
        };
        let (last, plan) =
            (checkpoints().next(), before.iter().find(|it| matches!(it.act, Act::Plan)));
        let next_step =
            last.filter(|last| !last.next_step.is_empty()).map(|last| Piece::next_step(last.id));
        let next_step = next_step.or(plan.map(|plan| Piece::plan(plan.at)));

        let (mut decisions, mut said) = (standing(change, before, Kind::Decision), BTreeSet::new());
        for checkpoint in checkpoints() {
            let new = (0..).zip(&checkpoint.decisions).filter(|(_, text)| said.insert(*text));
            decisions.extend(new.map(|(position, _)| Piece::decision(checkpoint.id, position)));
        }
        let mut blockers = standing(change, before, Kind::Blocker);
        if let Some(last) = last {
            blockers
                .extend((0..last.blockers.len()).map(|position| Piece::blocker(last.id, position)));
        }
        Self {
            next_step: Share::of(next_step.as_slice(), carried),
            decisions: Share::of(&decisions, carried),
            blockers: Share::of(&blockers, carried),
        }
    }
}

/// The records of a kind that the predecessor wrote, and that were in force when the successor came.
fn standing(change: &Change<'_>, before: &[&Event], wanted: Kind) -> Vec<Piece> {
    let moved = |event: &Event| match event.act {
        Act::Standing { kind, id, is_live } if kind == wanted => Some((id, is_live)),
        _ => None,
    };
    let written: BTreeSet<_> = before.iter().filter_map(|event| Some(moved(event)?.0)).collect();
    let is_live = |id: &RecordId| {
        change.past().filter_map(moved).find(|it| it.0 == *id).is_some_and(|it| it.1)
    };
    written.into_iter().filter(is_live).map(Piece::record).collect()
}

impl Pace {
    pub fn median(all: impl Iterator<Item = Self> + Clone) -> Self {
        let of = |part: fn(Self) -> Option<u64>| {
            let mut seconds: Vec<_> = all.clone().filter_map(part).collect();
            seconds.sort_unstable();
            let [low, high] = [seconds.len().checked_sub(1)? / 2, seconds.len() / 2];
            Some(seconds[low].midpoint(seconds[high]))
        };
        Self {
            claim: of(|it| it.claim),
            edit: of(|it| it.edit),
            passing_check: of(|it| it.passing_check),
        }
    }
}

/// Its command, and whether it passed.
fn check(event: &Event) -> Option<(&str, bool)> {
    match &event.act {
        Act::Evidence { command, passed } => Some((command, *passed)),
        Act::Command { command, passed } if is_check(command) => Some((command, *passed)),
        _ => None,
    }
}

fn regressions(before: &[&Event], after: &[&Event]) -> Vec<Regression> {
    let mut passing: BTreeMap<_, _> =
        before.iter().rev().filter_map(|event| check(event)).collect();
    let (mut found, mut has_edited) = (Vec::<Regression>::new(), false);
    for event in after {
        has_edited |= matches!(event.act, Act::Edit);
        let Some((command, passed)) = check(event) else { continue };
        if let Some(known) = found.iter_mut().find(|known| known.command == command) {
            known.fixed = passed;
        } else if !passed && passing.remove(command) == Some(true) {
            let (command, failed_at) = (command.to_owned(), event.at);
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
    change: &Change<'_>,
    served: &[Served],
) -> Result<Measured> {
    let (before, after, left_at) = (change.before(), change.after(), change.left().at);
    let first =
        |is_it: fn(&Event) -> bool| after.iter().find(|event| is_it(event)).map(|event| event.at);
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
    Ok(Measured {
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
            let held = Pieces::of(change, &before, brief.carried.as_ref()?);
            Some(Brief { served_at: brief.served_at, characters: brief.characters, held })
        }),
    })
}
