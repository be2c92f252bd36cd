//! The resume lab: how each change of agent or device went, read from the project's own history.

mod changes;
mod events;
mod measures;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::served;
use crate::{Operation, context::Context, error::Result};
use measures::{Measured, Pace, Pieces};

const DEFAULT_CHANGES: usize = 20;
const DEFAULT_ENTRIES: usize = 10_000;

pub(super) fn operations() -> Vec<Operation> {
    vec![Operation::read("get_resume_lab", get_resume_lab).after_trails()]
}

/// Measure each change of agent or device on a task or a line of work, newest first: how soon the
/// successor claimed, edited and passed a check, which checks broke, and how much of what the
/// predecessor left was in the successor's brief.
#[derive(Deserialize, JsonSchema)]
struct GetResumeLab {
    /// How many changes. Defaults to 20.
    #[schemars(range(min = 1, max = 200))]
    limit: Option<usize>,
    /// How many of the newest entries to read. Defaults to 10000.
    #[schemars(range(min = 1, max = 100_000))]
    entries: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Lab {
    changes: Vec<Measured>,
    /// How many changes the entries have.
    total: usize,
    entries_read: usize,
    /// Whether there are older entries.
    truncated: bool,
    /// Of the changes that are listed.
    summary: Summary,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Summary {
    median_seconds_to: Pace,
    regressions: usize,
    /// How many briefs `held` adds up.
    briefs: usize,
    held: Pieces,
}

fn get_resume_lab(context: &Context<'_>, input: GetResumeLab) -> Result<Lab> {
    let history = events::read(context, input.entries.unwrap_or(DEFAULT_ENTRIES))?;
    let (all, served) = (changes::find(&history.events), served::briefs(context.view)?);
    let newest = all.iter().rev().take(input.limit.unwrap_or(DEFAULT_CHANGES));
    let changes: Vec<_> =
        newest.map(|change| measures::measure(context, change, &served)).collect::<Result<_>>()?;
    let briefs = || changes.iter().filter_map(|change| change.brief.as_ref());
    let summary = Summary {
        median_seconds_to: Pace::median(changes.iter().map(|change| change.seconds_to)),
        regressions: changes.iter().map(|change| change.regressions.len()).sum(),
        briefs: briefs().count(),
        held: briefs().fold(Pieces::default(), |sum, brief| sum.plus(brief.held)),
    };
    Ok(Lab {
        changes,
        total: all.len(),
        entries_read: history.entries,
        truncated: history.is_truncated,
        summary,
    })
}
