//! Reading what a brief is made of.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use malote_api::{
    Result,
    brief::{FeaturedBecause, FeaturedLine, FocusMode},
    checkpoints::{Checkpoint, NextStepValidity},
    conflicts::Conflict,
    devices::SilentDevice,
    drafts::WorkDraft,
    evidence::Evidence,
    history::LogEntry,
    imports::ImportSource,
    mail::{Delivery, InboxItem, Message},
    projects::Project,
    tasks::{Task, TaskStatus, overlap::TaskOverlap},
    work::lines::Line,
    workflow::WorkflowProgress,
};
use malote_records::{
    Context, checkpoints, devices, drafts, evidence, imports,
    mail::{self, Newest},
    projects,
    tasks::{self, TaskRow, TaskShelf},
    workflow,
};
use malote_store::RecordId;
use malote_worktree::HalfApplied;

use super::{
    featured,
    governing::{self, Governing},
    related::{self, RelatedMemory},
};
use crate::conflicts;

const COMPACTION_LASTS: Duration = Duration::from_secs(12 * 3600);
/// How many checkpoints back to look for unfinished work.
const MOST_RECENT: usize = 30;
/// How many of a task's checkpoints are read, at the least: its first decision still holds.
const WHOLE_TASK: usize = 30;

/// Some of a list, and how long the whole is.
pub(super) struct Sample<T> {
    pub total: u64,
    pub items: Vec<T>,
}

impl<T> From<(u64, Vec<T>)> for Sample<T> {
    fn from((total, items): (u64, Vec<T>)) -> Self {
        Self { total, items }
    }
}

pub(super) struct BriefState {
    pub project: Project,
    /// The task asked for, or the only one that the caller holds.
    pub focus: Option<Task>,
    /// The task that the brief is about: the focus, or else where the work last stood.
    pub subject: Option<Task>,
    pub subject_source: Option<ImportSource>,
    /// The subject's, or else the project's; newest first.
    pub checkpoints: Sample<Checkpoint>,
    pub latest_of_project: Option<Checkpoint>,
    /// The newest that is not on a task that is over.
    ongoing: Option<Checkpoint>,
    /// The caller's own, if it is recent.
    pub compaction: Option<Checkpoint>,
    /// The handoff that was made with the effective checkpoint, to whomever.
    pub handed_on: Option<Delivery>,
    /// Other open tasks with a recent checkpoint.
    pub unfinished: Sample<Task>,
    /// The last checkpoints of the unfinished and the ready tasks.
    pub next_steps: BTreeMap<RecordId, Checkpoint>,
    pub held: Sample<Task>,
    pub held_by_others: Sample<Task>,
    pub ready: Sample<Task>,
    pub blocked: Sample<Task>,
    pub overlaps: Vec<TaskOverlap>,
    pub deliveries: Newest<Delivery>,
    pub inbox: Newest<InboxItem>,
    pub unresolved: Newest<Message>,
    pub drafts: Sample<WorkDraft>,
    pub conflicts: Sample<Conflict>,
    /// Only a brief fills it, since reading it counts as having looked.
    pub changes: Sample<LogEntry>,
    /// Notices, each with its task.
    pub lost_leases: Vec<(RecordId, String)>,
    pub silent_devices: Vec<SilentDevice>,
    pub half_applied: Option<HalfApplied>,
    pub evidence: Vec<Evidence>,
    /// How many older reports and commands were not looked at.
    pub older_evidence: u64,
    pub featured: Vec<FeaturedLine>,
    pub governing: Governing,
    pub related: RelatedMemory,
    pub workflow: WorkflowProgress,
    pub required_evidence: Vec<String>,
    pub other_lines: Sample<Line>,
}

impl BriefState {
    /// The checkpoint to go on from. One that is contested or late comes last.
    pub fn effective(&self) -> Option<&Checkpoint> {
        let all = &self.checkpoints.items;
        let last = all.iter().find(|checkpoint| !checkpoint.contested && !checkpoint.late);
        last.or(all.first()).map(|last| self.unless_over(last))
    }

    /// Open work goes before a task that is over, unless that was asked for.
    fn unless_over<'a>(&'a self, checkpoint: &'a Checkpoint) -> &'a Checkpoint {
        let gives_way = checkpoint.sequel == NextStepValidity::Over && self.focus.is_none();
        self.ongoing.as_ref().filter(|_| gives_way).unwrap_or(checkpoint)
    }

    /// Whether a record of this task, or of none, belongs to the work in hand.
    pub fn is_in_hand(&self, task: Option<RecordId>) -> bool {
        task == self.subject.as_ref().map(|subject| subject.id)
            && self.subject.as_ref().is_none_or(|it| self.focus.is_some() || !it.status.is_over())
    }

    /// As Axon Works picks it: the focus task's, with no fallback; or with no focus, the project's.
    pub fn checkpoint_in_focus(&self) -> Option<&Checkpoint> {
        if self.focus.is_some() {
            self.effective()
        } else {
            self.latest_of_project.as_ref().map(|it| self.unless_over(it))
        }
    }
}

pub(super) fn gather(
    context: &Context<'_>,
    asked: Option<TaskRow>,
    line: Option<Line>,
    mode: FocusMode,
    most: usize,
) -> Result<BriefState> {
    let view = context.view;
    let show = |rows: &[TaskRow]| {
        rows.iter().take(most).map(|row| tasks::show(context, row)).collect::<Result<Vec<_>>>()
    };
    let held = tasks::held_tasks(context)?;
    let deliveries = mail::newest_deliveries(context, most)?;
    let latest_of_project = latest(context, None)?;
    let ongoing = checkpoints::newest_ongoing(context, |_| true)?;

    let only_held = held.first().filter(|_| held.len() == 1 && mode == FocusMode::Auto);
    let focus = asked.or_else(|| only_held.cloned());
    let mut recent = checkpoints::recent_subjects(view, MOST_RECENT)?;
    recent.extend(ongoing.as_ref().map(|it| it.task_id).filter(|task| !recent.contains(task)));
    let mut unfinished = rows(context, recent.iter().flatten().copied().collect())?;
    unfinished.retain(|task| !task.life.status.is_over());
    let focus_id = focus.as_ref().map(|task| task.id);
    let (mut featured, other_lines) = featured::lines(context, line, focus_id, most)?;
    // Work that was left in the middle is the subject, whether or not it has a task.
    let left = featured::likeliest(&featured, None)
        .map(|index| &featured[index])
        .filter(|it| it.claim < FeaturedBecause::Recent && deliveries.open.is_empty());
    let subject = match (&focus, left.map(|it| it.line.task_id)) {
        (None, _) if mode == FocusMode::Project => None,
        (None, Some(None)) => None,
        (None, left) => match rows(context, Vec::from_iter(left.flatten()))?.pop() {
            Some(task) if !task.life.status.is_over() => Some(task),
            _ => likely_subject(context, &deliveries, &recent, &held)?,
        },
        (Some(_), _) => focus.clone(),
    };
    let subject_id = subject.as_ref().map(|task| task.id);
    let is_taskless = subject.is_none() && mode == FocusMode::Auto && left.is_some();
    let in_hand = featured::likeliest(&featured, subject_id);
    in_hand.inspect(|&index| featured[index].is_in_hand = true);
    let (mut total, newest) = checkpoints::newest_first(context, subject_id)?;
    let wanted = if subject.is_some() { most.max(WHOLE_TASK) } else { most };
    let newest = newest.take(wanted).map(|it| checkpoints::as_it_stands(context, it?));
    let mut newest = newest.collect::<Result<Vec<_>>>()?;
    if is_taskless {
        // The next step of some task is not that of this work.
        (total, newest) = checkpoints::taskless(context, wanted)?;
    }

    let lapsed = tasks::lapsed(context)?;
    let known: BTreeSet<_> = held.iter().chain(&lapsed).map(|task| task.id).collect();
    let mut others = TaskShelf::Status(TaskStatus::InProgress).scan(view).backwards().all()?;
    others.retain(|id| !known.contains(id));
    let others_total = others.len() as u64;
    others.truncate(most);
    let others = rows(context, others)?;
    let (ready_total, ready) = ready(context, lapsed, most)?;
    let blocked = TaskShelf::Status(TaskStatus::Blocked);

    let mut overlaps = Vec::new();
    for task in focus.as_ref().map_or(held.as_slice(), std::slice::from_ref).iter().take(most) {
        overlaps.extend(tasks::overlaps(context, task)?);
    }
    let subject = subject.map(|task| tasks::show(context, &task)).transpose()?;
    let mut next_steps = BTreeMap::new();
    unfinished.retain(|task| Some(task.id) != subject_id);
    for task in unfinished.iter().chain(&ready).take(2 * most) {
        next_steps.extend(latest(context, Some(task.id))?.map(|last| (task.id, last)));
    }
    let related =
        related::gather(context, subject.as_ref(), in_hand.map(|index| &featured[index]))?;
    let (older_evidence, evidence) = evidence::latest(context, subject_id, 2 * most)?;
    let mut state = BriefState {
        governing: governing::gather(context, subject.as_ref(), &related.decisions.ids, most)?,
        related,
        subject_source: subject_id.map(|id| imports::source(view, id)).transpose()?.flatten(),
        workflow: workflow::progress(context, None)?,
        required_evidence: workflow::required_commands(context)?,
        unfinished: Sample { total: unfinished.len() as u64, items: show(&unfinished)? },
        next_steps,
        handed_on: None,
        compaction: checkpoints::own_compaction(context)?
            .filter(|saved| context.now.since(saved.created_at) < COMPACTION_LASTS),
        project: projects::show(context)?,
        focus: subject.clone().filter(|_| focus.is_some()),
        subject,
        checkpoints: Sample { total, items: newest },
        latest_of_project,
        ongoing,
        held: Sample { total: held.len() as u64, items: show(&held)? },
        held_by_others: Sample { total: others_total, items: show(&others)? },
        ready: Sample { total: ready_total, items: show(&ready)? },
        blocked: Sample {
            total: blocked.count(view)?,
            items: show(&rows(context, blocked.scan(view).backwards().take(most)?)?)?,
        },
        overlaps,
        deliveries,
        inbox: mail::newest_messages(context, most)?,
        unresolved: mail::unresolved(context, most)?,
        drafts: drafts::of_all_agents(context, subject_id, most)?.into(),
        conflicts: conflicts::open(context, most)?.into(),
        changes: Sample { total: 0, items: Vec::new() },
        lost_leases: tasks::lost_leases(context)?
            .into_iter()
            .map(|lost| (lost.task, lost.notice))
            .collect(),
        silent_devices: devices::silent(context)?,
        half_applied: projects::checkout(context)?.and_then(|here| HalfApplied::at(&here.root)),
        evidence,
        older_evidence,
        featured,
        other_lines,
    };
    state
        .conflicts
        .items
        .iter_mut()
        .try_for_each(|it| conflicts::withhold_retired_text(it, context))?;
    let delivery = state.effective().and_then(|checkpoint| checkpoint.delivery);
    state.handed_on = delivery.map(|id| mail::delivery_for_sender(context, id)).transpose()?;
    Ok(state)
}

/// How many tasks can be claimed now, and the `most` urgent. Those whose lease has run out count.
fn ready(
    context: &Context<'_>,
    mut lapsed: Vec<TaskRow>,
    most: usize,
) -> Result<(u64, Vec<TaskRow>)> {
    let lacking = tasks::lacking_inputs(context)?;
    let lacking_todo = lacking.iter().filter(|task| task.life.status == TaskStatus::Todo).count();
    let lacking: BTreeSet<_> = lacking.iter().map(|task| task.id).collect();
    lapsed.retain(|task| !task.waiting && !lacking.contains(&task.id));
    let total = (TaskShelf::Ready.count(context.view)? + lapsed.len() as u64)
        .saturating_sub(lacking_todo as u64);

    let mut todo = TaskShelf::Ready.scan(context.view).take(most + lacking_todo)?;
    todo.retain(|id| !lacking.contains(id));
    let mut ready = [lapsed, rows(context, todo)?].concat();
    ready.sort_by_cached_key(|task| task.rank(TaskShelf::Ready));
    ready.truncate(most);
    Ok((total, ready))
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

/// A task's newest checkpoint, or the project's, as it stands.
fn latest(context: &Context<'_>, task: Option<RecordId>) -> Result<Option<Checkpoint>> {
    let newest = checkpoints::newest_first(context, task)?.1.next();
    newest.map(|it| checkpoints::as_it_stands(context, it?)).transpose()
}

fn rows(context: &Context<'_>, ids: Vec<RecordId>) -> Result<Vec<TaskRow>> {
    ids.into_iter()
        .filter_map(|id| tasks::row(context.view, id).map_err(Into::into).transpose())
        .collect()
}
