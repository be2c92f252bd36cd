//! Which tasks are open, held, ready or stalled, and in what order.

use std::{collections::BTreeSet, time::Duration};

use malote_api::{
    Result,
    tasks::{Task, TaskStatus},
};
use malote_records::{
    Context, checkpoints,
    tasks::{self, TaskRow, TaskShelf},
};
use malote_store::{RecordId, Timestamp};

use super::Sample;

/// The statuses of a task that was begun and is not over, in the order in which they are listed.
pub const STARTED: [TaskStatus; 3] =
    [TaskStatus::InProgress, TaskStatus::Blocked, TaskStatus::InReview];
const OVER: [TaskStatus; 2] = [TaskStatus::Done, TaskStatus::Cancelled];
const STALLED_AFTER: Duration = Duration::from_secs(5 * 60);

fn open_statuses() -> impl Iterator<Item = TaskStatus> {
    STARTED.into_iter().chain([TaskStatus::Todo])
}

pub fn count(context: &Context<'_>, status: TaskStatus) -> Result<u64> {
    Ok(TaskShelf::Status(status).count(context.view)?)
}

/// Newest first.
pub fn ids<'a>(
    context: &Context<'a>,
    status: TaskStatus,
) -> Result<impl Iterator<Item = malote_store::Result<RecordId>> + use<'a>> {
    Ok(TaskShelf::Status(status).scan(context.view).backwards().values()?)
}

/// The newest `most`.
pub fn with_status(context: &Context<'_>, status: TaskStatus, most: usize) -> Result<Sample<Task>> {
    let items = tasks::newest_on(context, TaskShelf::Status(status), most)?;
    Ok(Sample { total: count(context, status)?, items })
}

/// Those that are not over, by status and then the newest first.
pub fn open(context: &Context<'_>, most_of_a_status: usize) -> Result<Sample<Task>> {
    let mut open = Sample { total: 0, items: Vec::new() };
    for status in open_statuses() {
        let part = with_status(context, status, most_of_a_status)?;
        open.total += part.total;
        open.items.extend(part.items);
    }
    Ok(open)
}

/// The open ones in the same order, and then those that are over.
pub fn all(context: &Context<'_>, most: usize) -> Result<Sample<Task>> {
    let mut items = Vec::new();
    for status in open_statuses().chain(OVER) {
        items.extend(with_status(context, status, most - items.len())?.items);
    }
    Ok(Sample { total: TaskShelf::All.count(context.view)?, items })
}

pub(super) fn rows(
    context: &Context<'_>,
    ids: impl IntoIterator<Item = RecordId>,
) -> Result<Vec<TaskRow>> {
    let rows = ids.into_iter().filter_map(|id| tasks::row(context.view, id).transpose());
    Ok(rows.collect::<malote_store::Result<_>>()?)
}

/// The first `most` of them.
pub(super) fn sample(context: &Context<'_>, rows: &[TaskRow], most: usize) -> Result<Sample<Task>> {
    let items = rows.iter().take(most).map(|row| tasks::show(context, row));
    Ok(Sample { total: rows.len() as u64, items: items.collect::<Result<_>>()? })
}

/// Those that someone holds now, newest first.
pub fn under_lease(context: &Context<'_>) -> Result<Vec<Task>> {
    let mut held = Vec::new();
    for id in ids(context, TaskStatus::InProgress)? {
        if let Some(task) = tasks::row(context.view, id?)?
            && tasks::is_held(context, &task)?
        {
            held.push(tasks::show(context, &task)?);
        }
    }
    Ok(held)
}

/// How the tasks that can be claimed now differ from the shelf of ready ones.
struct Claimable {
    /// Those whose lease has run out, which no entry says.
    lapsed: Vec<TaskRow>,
    /// Those on the shelf that lack a required input.
    lacking: BTreeSet<RecordId>,
}

impl Claimable {
    fn read(context: &Context<'_>) -> Result<Self> {
        let (shelved, begun): (Vec<_>, Vec<_>) = tasks::lacking_inputs(context)?
            .into_iter()
            .partition(|task| task.life.status == TaskStatus::Todo);
        let begun: BTreeSet<_> = begun.iter().map(|task| task.id).collect();
        let mut lapsed = tasks::lapsed(context)?;
        lapsed.retain(|task| !task.waiting && !begun.contains(&task.id));
        Ok(Self { lapsed, lacking: shelved.iter().map(|task| task.id).collect() })
    }

    fn most_urgent(self, context: &Context<'_>, most: usize) -> Result<Sample<Task>> {
        let Self { lapsed: mut ready, lacking } = self;
        let total = TaskShelf::Ready.count(context.view)? + ready.len() as u64;
        let shelved = TaskShelf::Ready.scan(context.view).take(most + lacking.len())?;
        ready.extend(rows(context, shelved.into_iter().filter(|id| !lacking.contains(id)))?);
        ready.sort_by_cached_key(|task| task.rank(TaskShelf::Ready));
        let total = total.saturating_sub(lacking.len() as u64);
        Ok(Sample { total, ..sample(context, &ready, most)? })
    }
}

/// Those that can be claimed now, the most urgent first. One whose lease has run out is among them.
pub fn ready(context: &Context<'_>, most: usize) -> Result<Sample<Task>> {
    Claimable::read(context)?.most_urgent(context, most)
}

/// The tasks that are in progress or ready, as one caller sees them. Each is in one list.
pub struct CallersTasks {
    pub held: Sample<Task>,
    /// Those that another holds, or that nobody holds and nobody can claim yet.
    pub out_of_reach: Sample<Task>,
    pub ready: Sample<Task>,
}

/// `held` are the caller's.
pub fn of_caller(context: &Context<'_>, held: &[TaskRow], most: usize) -> Result<CallersTasks> {
    let claimable = Claimable::read(context)?;
    let in_reach: BTreeSet<_> = held.iter().chain(&claimable.lapsed).map(|task| task.id).collect();
    let mut others =
        ids(context, TaskStatus::InProgress)?.collect::<malote_store::Result<Vec<_>>>()?;
    others.retain(|id| !in_reach.contains(id));
    let shown = others.iter().take(most).map(|&id| tasks::show_id(context, id));
    Ok(CallersTasks {
        held: sample(context, held, most)?,
        out_of_reach: Sample { total: others.len() as u64, items: shown.collect::<Result<_>>()? },
        ready: claimable.most_urgent(context, most)?,
    })
}

/// A task whose lease ran out a while ago, and on which its last holder saved no checkpoint.
pub struct Stall {
    pub task: Task,
    pub holder: String,
    pub since: Timestamp,
}

fn stall(context: &Context<'_>, task: Task) -> Result<Option<Stall>> {
    let lease = task.assignee.clone().zip(task.lease_until);
    let Some((holder, since)) = lease.filter(|it| context.now.since(it.1) >= STALLED_AFTER) else {
        return Ok(None);
    };
    for origin in checkpoints::origins(context.view, Some(task.id))? {
        if origin?.agent == holder {
            return Ok(None);
        }
    }
    Ok(Some(Stall { task, holder, since }))
}

/// The oldest task first.
pub fn stalled(context: &Context<'_>) -> Result<Vec<Stall>> {
    let mut stalls = Vec::new();
    for task in tasks::lapsed(context)?.iter().rev() {
        stalls.extend(stall(context, tasks::show(context, task)?)?);
    }
    Ok(stalls)
}
