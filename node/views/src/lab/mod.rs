//! The resume lab: how each change of agent or device went, read from the project's own history.

mod changes;
mod events;
mod measures;

use malote_api::{
    Result,
    lab::{GetResumeLab, Lab, LabSummary, Pace, Pieces},
};
use malote_records::{Context, served};

const DEFAULT_CHANGES: usize = 20;
const DEFAULT_ENTRIES: usize = 10_000;

pub fn get_resume_lab(context: &Context<'_>, input: GetResumeLab) -> Result<Lab> {
    let history = events::read(context, input.entries.unwrap_or(DEFAULT_ENTRIES))?;
    let all = changes::find(&history.events);
    let served = served::briefs(context.view)?;
    let newest = all.iter().rev().take(input.limit.unwrap_or(DEFAULT_CHANGES));
    let changes: Vec<_> =
        newest.map(|change| measures::measure(context, change, &served)).collect::<Result<_>>()?;
    let briefs = || changes.iter().filter_map(|change| change.brief.as_ref());
    let summary = LabSummary {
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
