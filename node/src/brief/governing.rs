//! Reading what binds the work, and what is planned, for a brief.

use std::collections::BTreeSet;

use malote_store::RecordId;

use super::gather::Part;
use crate::{
    context::Context,
    error::Result,
    features::{
        backlog, board,
        governance::{
            self, Approval, Blocker, Decision, Kind, Shelf,
            charter::{self, Charter},
        },
        library::{
            lessons::{self, Lesson},
            relations::{self, TargetType},
        },
        tasks::{self, Status, Task},
    },
};

pub(super) struct Governing {
    pub charter: Option<Charter>,
    /// Those that bear on the task first, and then the newest.
    pub decisions: Part<Decision>,
    pub blockers: Part<Blocker>,
    pub approvals: Part<Approval>,
    pub in_review: Part<Task>,
    pub lessons: Part<Lesson>,
    pub cards: Part<board::Card>,
    pub backlog: Part<backlog::Item>,
}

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

/// The newest live records, with those of `first` that are live before them.
fn live<T>(
    context: &Context<'_>,
    kind: Kind,
    first: Vec<RecordId>,
    most: usize,
    show: fn(&Context<'_>, RecordId) -> Result<T>,
) -> Result<Part<T>> {
    let (mut ids, most) = (Vec::new(), most.max(first.len().min(3 * most)));
    for id in first.into_iter().chain(kind.scan(context.view, Shelf::Live).backwards().take(most)?)
    {
        if ids.len() < most
            && !ids.contains(&id)
            && kind.get(context.view, id)?.is_some_and(|record| record.standing().0.is_live())
        {
            ids.push(id);
        }
    }
    Ok(Part {
        total: kind.count(context.view, Shelf::Live)?,
        items: ids.into_iter().map(|id| show(context, id)).collect::<Result<_>>()?,
    })
}

pub(super) fn gather(
    context: &Context<'_>,
    task: Option<&Task>,
    bearing: &[RecordId],
    most: usize,
) -> Result<Governing> {
    let (view, in_review) = (context.view, tasks::Shelf::Status(Status::InReview));
    let decisions = task.map(|task| decisions_of(context, task)).transpose()?.unwrap_or_default();
    let blockers =
        task.map(|task| governance::about(view, task.id)).transpose()?.unwrap_or_default();
    Ok(Governing {
        charter: charter::current(context)?,
        decisions: live(
            context,
            Kind::Decision,
            decisions.into_iter().chain(bearing.iter().copied()).collect(),
            most,
            governance::decision,
        )?,
        blockers: live(context, Kind::Blocker, blockers, most, governance::blocker)?,
        approvals: governance::newest(
            context,
            Kind::Approval,
            Shelf::Live,
            most,
            governance::approval,
        )?
        .into(),
        in_review: Part {
            total: in_review.count(view)?,
            items: tasks::newest_on(context, in_review, most)?,
        },
        lessons: lessons::newest(context, most)?.into(),
        cards: board::most_pressing(context, most)?.into(),
        backlog: backlog::most_urgent(context, most)?.into(),
    })
}
