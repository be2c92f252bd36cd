//! Reading what a brief is made of: where the work stands, and what surrounds it.

use std::collections::BTreeMap;

use malote_api::{
    Result,
    backlog::BacklogItem,
    board::Card,
    checkpoints::Checkpoint,
    conflicts::Conflict,
    devices::SilentDevice,
    drafts::WorkDraft,
    evidence::Evidence,
    governance::{approvals::Approval, blockers::Blocker, charter::Charter, decisions::Decision},
    history::LogEntry,
    imports::ImportSource,
    library::lessons::Lesson,
    mail::Delivery,
    projects::Project,
    tasks::{Task, overlap::TaskOverlap},
    workflow::WorkflowProgress,
};
use malote_records::{
    Context, backlog, board, devices, drafts, evidence,
    governance::charter,
    imports,
    library::lessons,
    mail, projects,
    tasks::{self, TaskRow},
    workflow,
};
use malote_store::RecordId;
use malote_worktree::HalfApplied;

use super::related::{self, RelatedMemory};
use crate::{
    conflicts,
    standing::{
        self, Sample, checkpoints, decisions,
        in_hand::{Asked, WorkInHand},
        mail::CallersMail,
        obstacles,
        tasks::CallersTasks,
        waiting,
    },
};

pub struct BriefState {
    pub project: Project,
    pub charter: Option<Charter>,
    pub work: WorkInHand,
    pub subject_source: Option<ImportSource>,
    pub latest_of_project: Option<Checkpoint>,
    /// The handoff that was made with the checkpoint to go on from, to whomever.
    pub handed_on: Option<Delivery>,
    pub tasks: CallersTasks,
    /// The checkpoints to go on from, of the unfinished and the ready tasks.
    pub next_steps: BTreeMap<RecordId, Checkpoint>,
    pub blocked: Sample<Task>,
    pub in_review: Sample<Task>,
    pub overlaps: Vec<TaskOverlap>,
    pub decisions: Sample<Decision>,
    pub blockers: Sample<Blocker>,
    pub approvals: Sample<Approval>,
    pub mail: CallersMail,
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
    pub related: RelatedMemory,
    pub lessons: Sample<Lesson>,
    pub cards: Sample<Card>,
    pub backlog: Sample<BacklogItem>,
    pub workflow: WorkflowProgress,
    pub required_evidence: Vec<String>,
}

/// Those of the focus, or with none, of the tasks that the caller holds.
fn overlaps(
    context: &Context<'_>,
    focus: Option<&Task>,
    held: &[TaskRow],
    most: usize,
) -> Result<Vec<TaskOverlap>> {
    let focus = focus.map(|task| tasks::row(context.view, task.id)).transpose()?.flatten();
    let mut overlaps = Vec::new();
    for task in focus.as_ref().map_or(held, std::slice::from_ref).iter().take(most) {
        overlaps.extend(tasks::overlaps(context, task)?);
    }
    Ok(overlaps)
}

fn open_conflicts(context: &Context<'_>, most: usize) -> Result<Sample<Conflict>> {
    let mut open = Sample::from(conflicts::open(context, most)?);
    for conflict in &mut open.items {
        conflicts::withhold_retired_text(conflict, context)?;
    }
    Ok(open)
}

/// Reads about `most` of each kind of thing.
pub fn gather(context: &Context<'_>, asked: Asked, most: usize) -> Result<BriefState> {
    let held = tasks::held_tasks(context)?;
    let callers_mail = CallersMail::read(context, most)?;
    let callers_tasks = standing::tasks::of_caller(context, &held, most)?;
    let work = WorkInHand::decide(context, asked, &held, &callers_mail, most)?;
    let subject = work.subject.as_ref();
    let subject_id = subject.map(|task| task.id);
    let mut next_steps = BTreeMap::new();
    for task in work.unfinished.items.iter().chain(&callers_tasks.ready.items) {
        next_steps.extend(checkpoints::of_task(context, task.id)?.map(|last| (task.id, last)));
    }
    let related = related::gather(context, subject, work.featured.iter().find(|it| it.is_in_hand))?;
    let (older_evidence, evidence) = evidence::latest(context, subject_id, 2 * most)?;
    let source = subject_id.map(|id| imports::source(context.view, id));
    let delivery = work.checkpoint.as_ref().and_then(|checkpoint| checkpoint.delivery);
    let lost_leases = tasks::lost_leases(context)?.into_iter();
    Ok(BriefState {
        project: projects::show(context)?,
        charter: charter::current(context)?,
        subject_source: source.transpose()?.flatten(),
        latest_of_project: checkpoints::latest(context)?,
        handed_on: delivery.map(|id| mail::delivery_for_sender(context, id)).transpose()?,
        tasks: callers_tasks,
        next_steps,
        blocked: obstacles::blocked_tasks(context, most)?,
        in_review: waiting::tasks_in_review(context, most)?,
        overlaps: overlaps(context, work.focus.as_ref(), &held, most)?,
        decisions: decisions::in_force(context, subject, &related.decisions.ids, most)?,
        blockers: obstacles::blockers(context, subject_id, most)?,
        approvals: waiting::approvals(context, most)?,
        mail: callers_mail,
        drafts: drafts::of_all_agents(context, subject_id, most)?.into(),
        conflicts: open_conflicts(context, most)?,
        changes: Sample { total: 0, items: Vec::new() },
        lost_leases: lost_leases.map(|lost| (lost.task, lost.notice)).collect(),
        silent_devices: devices::silent(context)?,
        half_applied: projects::checkout(context)?.and_then(|here| HalfApplied::at(&here.root)),
        evidence,
        older_evidence,
        related,
        lessons: lessons::newest(context, most)?.into(),
        cards: board::most_pressing(context, most)?.into(),
        backlog: backlog::most_urgent(context, most)?.into(),
        workflow: workflow::progress(context, None)?,
        required_evidence: workflow::required_commands(context)?,
        work,
    })
}
