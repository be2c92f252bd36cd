//! Which checkpoint to go on from, and whether its next step still holds.
//!
//! A checkpoint never changes, but its task moves on. Whatever tells an agent what to do next reads
//! checkpoints through here; the lists of checkpoints give them as they were written.

use malote_api::{
    Result,
    checkpoints::{Checkpoint, NextStepValidity},
    tasks::{Reopening, TaskStatus},
};
use malote_store::{Entry, Order, Projection, RecordId, View};

use super::{CHECKPOINTS, LISTS, show_id};
use crate::{
    Context,
    sorted_rows::SortedRows,
    tasks::{self, reopening},
};

/// By order: the checkpoints that are on no task, or on one that is neither done nor cancelled.
pub(super) const ONGOING: SortedRows<RecordId> =
    SortedRows::new("checkpoint.ongoing", "checkpoint.ongoing.count");
/// A longer next step says something, however it begins.
const MOST_EMPTY_WORDS: usize = 8;

fn is_ongoing(view: View<'_>, task: Option<RecordId>) -> malote_store::Result<bool> {
    let task = task.map(|id| tasks::row(view, id)).transpose()?.flatten();
    Ok(task.is_none_or(|task| !task.life.status.is_over()))
}

pub(super) fn file(
    state: &mut Projection<'_>,
    task: Option<RecordId>,
    rank: (Order, RecordId),
) -> malote_store::Result<()> {
    match is_ongoing(state.view(), task)? {
        true => ONGOING.put(state, (), rank, &rank.1),
        false => ONGOING.remove(state, (), rank),
    }
}

/// Files the checkpoints of a task again when an entry ends it or opens it.
pub(super) fn follow_tasks(state: &mut Projection<'_>, entry: &Entry) -> malote_store::Result<()> {
    let rank = |view: View<'_>, id: RecordId| {
        view.require(CHECKPOINTS, id).map(|row| (row.origin.order, id))
    };
    for task in tasks::moves(entry).map(|moved| Some(moved.task)) {
        let Some(first) = LISTS.scan(state.view(), task).first()? else { continue };
        let is_filed = ONGOING.get(state.view(), (), rank(state.view(), first)?)?.is_some();
        if is_filed != is_ongoing(state.view(), task)? {
            for id in LISTS.scan(state.view(), task).all()? {
                let rank = rank(state.view(), id)?;
                file(state, task, rank)?;
            }
        }
    }
    Ok(())
}

/// Such as "Nothing; the task is done." or "None".
fn says_nothing(next_step: &str) -> bool {
    const OPENINGS: &str = "\
        nothing,none,n a,no further,no more,no next,no action,no follow,done,all done,finished,\
        complete,completed,task is done,the task is done,task complete,task done,nada,nenhum,\
        nenhuma";
    let lower = next_step.to_lowercase();
    let words: Vec<_> =
        lower.split(|letter: char| !letter.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
    let opens = |opening: &str| {
        let opening = Vec::from_iter(opening.split(' '));
        // "Complete the migration" is a step.
        words.starts_with(&opening) && (words.len() == 1 || opening != ["complete"])
    };
    words.is_empty() || (words.len() <= MOST_EMPTY_WORDS && OPENINGS.split(',').any(opens))
}

/// The checkpoint without what its task has outdated.
pub fn as_it_stands(context: &Context<'_>, mut checkpoint: Checkpoint) -> Result<Checkpoint> {
    let view = context.view;
    let Some(task) = checkpoint.task_id.map(|id| tasks::row(view, id)).transpose()?.flatten()
    else {
        return Ok(checkpoint);
    };
    let entry = view.require(CHECKPOINTS, checkpoint.id)?.origin.order;
    let life = &task.life;
    let asked = tasks::status_asked(view, task.id, entry)?;
    if life.status.is_over() {
        let finished_it =
            life.checkpoint == Some(checkpoint.id) && asked != Some(TaskStatus::InReview);
        if !finished_it || says_nothing(&checkpoint.next_step) {
            checkpoint.next_step.clear();
        }
        if !finished_it {
            checkpoint.blockers.clear();
        }
        checkpoint.sequel = NextStepValidity::Over;
    } else if !life.reopenings.first().map_or(Ok(true), |&reopening| view.saw(entry, reopening))? {
        let reopenings = reopening::reopenings_of(context, &task)?;
        if asked == Some(TaskStatus::Blocked)
            || reopenings.iter().any(|it| it.from_status == TaskStatus::Blocked)
        {
            checkpoint.blockers.clear();
        }
        checkpoint.next_step = Reopening::tell(context.language, &reopenings);
        checkpoint.sequel = NextStepValidity::Reopened;
    } else if asked.is_some_and(TaskStatus::is_over) {
        // Its ending lost a conflict.
        checkpoint.next_step.clear();
    }
    Ok(checkpoint)
}

/// The newest checkpoint of the work that is still open, of those that are wanted, as it stands.
pub fn newest_ongoing(
    context: &Context<'_>,
    is_wanted: impl Fn(&Checkpoint) -> bool,
) -> Result<Option<Checkpoint>> {
    for id in ONGOING.scan(context.view, ()).backwards().values()? {
        let checkpoint = show_id(context, id?)?;
        if !checkpoint.contested && !checkpoint.late && is_wanted(&checkpoint) {
            return as_it_stands(context, checkpoint).map(Some);
        }
    }
    Ok(None)
}
