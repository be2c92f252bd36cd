//! Which decisions hold.

use std::collections::BTreeSet;

use malote_api::{
    Result, governance::decisions::Decision, library::relations::TargetType, tasks::Task,
};
use malote_records::{
    Context,
    governance::{self, GovernedKind, GovernedShelf},
    library::relations,
    memory, retired,
};
use malote_store::{RecordId, Timestamp};

use super::{Sample, governed};

/// The decisions that the documents related to a task speak of.
fn decisions_of(context: &Context<'_>, task: &Task) -> Result<BTreeSet<RecordId>> {
    let related = relations::to(context.view, task.id)?
        .into_iter()
        .map(|relation| relation.link.source_item_id);
    let mut decisions = BTreeSet::new();
    for item in related.chain(task.required_inputs.iter().filter_map(|input| input.item_id)) {
        let links = relations::from_item(context, item)?.into_iter().map(|relation| relation.link);
        decisions.extend(
            links
                .filter(|link| link.target_type == TargetType::Decision)
                .map(|link| link.target_id),
        );
    }
    Ok(decisions)
}

/// Those that are accepted: first the ones tied to the task, then `bearing`, then the newest.
pub fn in_force(
    context: &Context<'_>,
    task: Option<&Task>,
    bearing: &[RecordId],
    most: usize,
) -> Result<Sample<Decision>> {
    let tied = task.map(|task| decisions_of(context, task)).transpose()?.unwrap_or_default();
    let first = tied.into_iter().chain(bearing.iter().copied()).collect();
    governed::live(context, GovernedKind::Decision, first, most, governance::decision)
}

pub struct AllInForce {
    /// Oldest first.
    pub decisions: Vec<Decision>,
    /// When one last came into force, or went out of it.
    pub changed_at: Option<Timestamp>,
}

pub fn all_in_force(context: &Context<'_>) -> Result<AllInForce> {
    let mut all = AllInForce { decisions: Vec::new(), changed_at: None };
    for id in GovernedKind::Decision.scan(context.view, GovernedShelf::All).values()? {
        let decision = governance::decision(context, id?)?;
        if decision.accepted_by.is_some() {
            all.changed_at = all.changed_at.max(Some(decision.updated_at));
        }
        if decision.status.is_live() {
            all.decisions.push(decision);
        }
    }
    Ok(all)
}

/// Whether a report that gives each decision's status may tell it: it is in force, or still
/// proposed, or was recorded as rejected and so says what not to do.
pub fn is_current(context: &Context<'_>, id: RecordId) -> Result<bool> {
    Ok(!retired::is_retired(context.view, id)? || memory::decisions::is_rejection(context, id)?)
}
