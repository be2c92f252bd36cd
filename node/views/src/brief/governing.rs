//! Reading what binds the work, and what is planned, for a brief.

use std::collections::BTreeSet;

use malote_api::{
    Result,
    backlog::BacklogItem,
    board::Card,
    governance::{approvals::Approval, blockers::Blocker, charter::Charter, decisions::Decision},
    library::{lessons::Lesson, relations::TargetType},
    tasks::{Task, TaskStatus},
};
use malote_records::{
    Context, backlog, board,
    governance::{self, GovernedKind, GovernedShelf, charter},
    library::{lessons, relations},
    tasks::{self, TaskShelf},
};
use malote_store::RecordId;

use super::gather::Sample;

pub(super) struct Governing {
    pub charter: Option<Charter>,
    /// Those that bear on the task first, and then the newest.
    pub decisions: Sample<Decision>,
    pub blockers: Sample<Blocker>,
    pub approvals: Sample<Approval>,
    pub in_review: Sample<Task>,
    pub lessons: Sample<Lesson>,
    pub cards: Sample<Card>,
    pub backlog: Sample<BacklogItem>,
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
    kind: GovernedKind,
    first: Vec<RecordId>,
    most: usize,
    show: fn(&Context<'_>, RecordId) -> Result<T>,
) -> Result<Sample<T>> {
    let mut ids = Vec::new();
    let most = most.max(first.len().min(3 * most));
    for id in first
        .into_iter()
        .chain(kind.scan(context.view, GovernedShelf::Live).backwards().take(most)?)
    {
        if ids.len() < most
            && !ids.contains(&id)
            && kind.get(context.view, id)?.is_some_and(|record| record.standing().0.is_live())
        {
            ids.push(id);
        }
    }
    Ok(Sample {
        total: kind.count(context.view, GovernedShelf::Live)?,
        items: ids.into_iter().map(|id| show(context, id)).collect::<Result<_>>()?,
    })
}

pub(super) fn gather(
    context: &Context<'_>,
    task: Option<&Task>,
    bearing: &[RecordId],
    most: usize,
) -> Result<Governing> {
    let view = context.view;
    let in_review = TaskShelf::Status(TaskStatus::InReview);
    let decisions = task.map(|task| decisions_of(context, task)).transpose()?.unwrap_or_default();
    let blockers =
        task.map(|task| governance::about(view, task.id)).transpose()?.unwrap_or_default();
    Ok(Governing {
        charter: charter::current(context)?,
        decisions: live(
            context,
            GovernedKind::Decision,
            decisions.into_iter().chain(bearing.iter().copied()).collect(),
            most,
            governance::decision,
        )?,
        blockers: live(context, GovernedKind::Blocker, blockers, most, governance::blocker)?,
        approvals: governance::newest(
            context,
            GovernedKind::Approval,
            GovernedShelf::Live,
            most,
            governance::approval,
        )?
        .into(),
        in_review: Sample {
            total: in_review.count(view)?,
            items: tasks::newest_on(context, in_review, most)?,
        },
        lessons: lessons::newest(context, most)?.into(),
        cards: board::most_pressing(context, most)?.into(),
        backlog: backlog::most_urgent(context, most)?.into(),
    })
}
