//! The work in hand: the task, the line of work and the checkpoint that a caller has come for.

use std::time::Duration;

use malote_api::{
    Result,
    brief::FocusMode,
    checkpoints::Checkpoint,
    mail::Delivery,
    tasks::Task,
    work::lines::{Line, LineStatus},
};
use malote_records::{
    Context, checkpoints,
    mail::Newest,
    tasks::{self, TaskRow},
};
use malote_store::RecordId;

use super::{
    Sample,
    checkpoints::{best_of, unless_over},
    featured::{self, FeaturedLine},
    mail::CallersMail,
    tasks::{rows, sample},
};

const COMPACTION_LASTS: Duration = Duration::from_secs(12 * 3600);
/// How many checkpoints back to look for unfinished work.
const MOST_RECENT: usize = 30;
/// How many of a task's checkpoints are read, at the least: its first decision still holds.
const WHOLE_TASK: usize = 30;

/// What a caller said that it has come for.
#[derive(Default)]
pub struct Asked {
    pub task: Option<TaskRow>,
    pub line: Option<Line>,
    pub mode: FocusMode,
    /// Its own session, if it has just lost that to a compaction.
    pub session: Option<RecordId>,
}

pub struct WorkInHand {
    /// The task asked for, or the only one that the caller holds.
    pub focus: Option<Task>,
    /// The focus, or else the task where the work last stood.
    pub subject: Option<Task>,
    /// The one to go on from.
    pub checkpoint: Option<Checkpoint>,
    /// The subject's, or else the project's; newest first.
    pub checkpoints: Sample<Checkpoint>,
    /// What the caller saved before a compaction, if that is recent.
    pub compaction: Option<Checkpoint>,
    /// Other open tasks with a recent checkpoint.
    pub unfinished: Sample<Task>,
    pub featured: Vec<FeaturedLine>,
    pub other_lines: Sample<Line>,
}

impl WorkInHand {
    /// `held` are the caller's tasks. Each list has about `most` items.
    pub fn decide(
        context: &Context<'_>,
        Asked { task, line, mode, session }: Asked,
        held: &[TaskRow],
        mail: &CallersMail,
        most: usize,
    ) -> Result<Self> {
        let only_held = held.first().filter(|_| held.len() == 1 && mode == FocusMode::Auto);
        let focus = task.or_else(|| only_held.cloned());
        let recent = recent_subjects(context)?;
        let focus_id = focus.as_ref().map(|task| task.id);
        let (mut featured, other_lines) = featured::lines(context, line, session, focus_id, most)?;
        // Work that was left in the middle is the subject, whether or not it has a task.
        let left = featured::likeliest(&featured, None)
            .map(|index| &featured[index])
            .filter(|it| it.is_to_go_on() && mail.handoffs().items.is_empty());
        let subject = match (&focus, left.map(|it| it.line.task_id)) {
            (Some(_), _) => focus.clone(),
            (None, _) if mode == FocusMode::Project => None,
            (None, Some(None)) => None,
            (None, left) => match rows(context, left.flatten())?.pop() {
                Some(task) if !task.life.status.is_over() => Some(task),
                _ => likely_subject(context, &mail.deliveries, &recent, held)?,
            },
        };
        let subject_id = subject.as_ref().map(|task| task.id);
        let is_taskless = subject.is_none() && mode == FocusMode::Auto && left.is_some();
        if let Some(index) = featured::likeliest(&featured, subject_id) {
            featured[index].is_in_hand = true;
        }

        let checkpoints = match subject_id {
            Some(_) => newest_checkpoints(context, subject_id, most.max(WHOLE_TASK))?,
            // The next step of some task is not that of this work.
            None if is_taskless => checkpoints::taskless(context, most)?.into(),
            None => newest_checkpoints(context, None, most)?,
        };
        let best = best_of(context, checkpoints.items.iter().cloned().map(Ok))?;
        let mut unfinished = rows(context, recent.iter().flatten().copied())?;
        unfinished.retain(|task| !task.life.status.is_over() && Some(task.id) != subject_id);
        let subject = subject.map(|task| tasks::show(context, &task)).transpose()?;
        Ok(Self {
            checkpoint: if focus.is_some() { best } else { unless_over(context, best, |_| true)? },
            focus: focus.and(subject.clone()),
            subject,
            checkpoints,
            compaction: checkpoints::own_compaction(context)?
                .filter(|saved| context.now.since(saved.created_at) < COMPACTION_LASTS),
            unfinished: sample(context, &unfinished, most)?,
            featured,
            other_lines,
        })
    }

    /// Whether a record of this task, or of none, belongs to it.
    pub fn includes(&self, task: Option<RecordId>) -> bool {
        task == self.subject.as_ref().map(|subject| subject.id)
            && self.subject.as_ref().is_none_or(|it| self.focus.is_some() || !it.status.is_over())
    }

    /// Whether the agent that holds this task stopped in the middle of it. The task may have a new
    /// holder, who took it over from the one that stopped.
    pub fn has_holder_stopped(&self, task: &Task) -> bool {
        let holder = task.lease.as_ref().map(|lease| (&lease.agent, &lease.device));
        self.featured.iter().map(|it| &it.line).any(|line| {
            line.task_id == Some(task.id)
                && line.status.is_unfinished()
                && holder == Some((&line.agent, &line.device))
        })
    }

    /// The line that has the work in hand if that was left undone, or else the newest.
    pub fn line_to_go_on_from(&self) -> Option<&FeaturedLine> {
        let all = || self.featured.iter();
        let is_open = |FeaturedLine { line, .. }: &&FeaturedLine| {
            line.resumed_by.as_ref().is_none_or(|by| by.here) && line.status != LineStatus::Saved
        };
        let is_taken_up_here = |line: &Line| line.resumed_by.as_ref().is_some_and(|by| by.here);
        all()
            .find(|it| it.is_in_hand && it.is_to_go_on())
            .filter(is_open)
            .or(all().filter(is_open).max_by_key(|it| it.line.order))
            .or(all().find(|it| !it.line.here))
            .filter(|it| it.line.retired.is_none() || is_taken_up_here(&it.line))
    }
}

/// What the recent checkpoints are on, newest first; and last the newest open work, at any age.
fn recent_subjects(context: &Context<'_>) -> Result<Vec<Option<RecordId>>> {
    let mut recent = checkpoints::recent_subjects(context.view, MOST_RECENT)?;
    let ongoing = checkpoints::newest_ongoing(context, |_| true)?;
    recent.extend(ongoing.map(|it| it.task_id).filter(|task| !recent.contains(task)));
    Ok(recent)
}

/// A task's or the project's, as they stand.
fn newest_checkpoints(
    context: &Context<'_>,
    task: Option<RecordId>,
    most: usize,
) -> Result<Sample<Checkpoint>> {
    let (total, newest) = checkpoints::newest_first(context, task)?;
    let items = newest.take(most).map(|it| checkpoints::as_it_stands(context, it?));
    Ok(Sample { total, items: items.collect::<Result<_>>()? })
}

/// What an agent with no focus most likely came to do: an open task that it was handed, or else
/// the latest work that is neither done nor someone else's. `None` is the project as a whole.
fn likely_subject(
    context: &Context<'_>,
    deliveries: &Newest<Delivery>,
    recent: &[Option<RecordId>],
    held: &[TaskRow],
) -> Result<Option<TaskRow>> {
    let handed =
        deliveries.open.iter().chain(&deliveries.closed).filter_map(|delivery| delivery.task_id);
    let mut fallback: Option<TaskRow> = None;
    for candidate in handed.map(Some).chain(recent.iter().copied()) {
        let Some(task) = candidate.map(|id| tasks::row(context.view, id)).transpose()?.flatten()
        else {
            return Ok(None);
        };
        let is_open = !task.life.status.is_over();
        if is_open
            && (held.iter().any(|mine| mine.id == task.id) || !tasks::is_held(context, &task)?)
        {
            return Ok(Some(task));
        }
        if recent.contains(&candidate)
            && fallback.as_ref().is_none_or(|earlier| is_open && earlier.life.status.is_over())
        {
            fallback = Some(task);
        }
    }
    Ok(fallback)
}
