//! What a client's hook reports, and what it is to tell the agent.

use std::{path::Path, sync::Arc, time::Duration};

use malote_agents::prompts;
use malote_api::{
    Caller, Code, Result,
    work::{
        activity::{
            ClientHeard, GetRecordingStatus, HookMoment, HookReaction, RecordActivity,
            RecordSession, RecordingStatus,
        },
        settings::{Capture, Sharing},
        trail::{PlanItem, StepKind, TrailStep},
    },
};
use malote_base::fit;
use malote_records::{
    Context,
    memory::{self, MemoryKind},
    projects, tasks,
    work::{
        digest,
        facts::{LineLabel, SessionStage},
        lines, sessions, settings,
        trail::{Batch, WAITING},
        want_snapshot,
    },
};
use malote_secrets::Detector;
use malote_store::{Local, RecordId, SpaceId, Table, Timestamp};
use malote_worktree::{OmissionReason, Workplace};

use super::{
    commands, edits, notices, schedule,
    trail::{self, write_trails},
    watch,
};
use crate::{CallScope, Later, Machine, brief};

/// In the device's space, by client.
const HEARD: Table<ClientHeard, Local> = Table::new("hooks.heard");
const LONGEST_REQUEST: usize = 4000;
const LONGEST_REPLY: usize = 1500;
const LONGEST_COMMAND: usize = 500;
const LONGEST_PATH: usize = 4096;
const LONGEST_PLAN: usize = 50;
const MOST_STEPS: usize = 100;
/// How long steps gather: with news for another line, and without.
const SHORT_BATCH: Duration = Duration::from_secs(2);
const LONG_BATCH: Duration = Duration::from_secs(10);
/// Codex kills its last hook after a second.
const LAST_SNAPSHOT_PATIENCE: Duration = Duration::from_millis(700);
/// A hook has two seconds in all.
const HOOK_GIT_PATIENCE: Duration = Duration::from_millis(600);

fn label_of(activity: &RecordActivity, root: &Path) -> LineLabel {
    match activity.at {
        Some(_) => {
            LineLabel { worktree: root.display().to_string(), branch: activity.branch.clone() }
        }
        None => LineLabel::of(root),
    }
}

/// From the work tree's root, or absolute if they are outside it.
fn edited_paths(activity: &RecordActivity, root: &Path, detector: &Detector) -> Vec<String> {
    let named = |file: &String| {
        let inside = Path::new(file).strip_prefix(root).ok().and_then(Path::to_str);
        let path = inside.unwrap_or(file).replace(std::path::MAIN_SEPARATOR, "/");
        fit::clip(&detector.mask(&path), LONGEST_PATH)
    };
    activity.files.iter().map(named).collect()
}

/// `plan` gives the session's plan so far.
fn steps_of(
    activity: &RecordActivity,
    now: Timestamp,
    edited: Vec<String>,
    capture: Capture,
    plan: impl FnOnce() -> Result<Vec<PlanItem>>,
) -> Result<Vec<TrailStep>> {
    let said = |kind, wanted: bool, most| {
        activity
            .text
            .as_ref()
            .filter(|_| wanted)
            .map(|text| TrailStep::new(now, kind, fit::clip(text, most)))
    };
    let mut steps = Vec::from_iter(match activity.moment {
        HookMoment::Request => activity.text.as_ref().filter(|_| capture.requests).map(|text| {
            TrailStep::new(now, StepKind::Request, prompts::shrink(text, LONGEST_REQUEST))
        }),
        HookMoment::Remark => said(StepKind::Remark, capture.replies, LONGEST_REPLY),
        HookMoment::Compaction => said(StepKind::Summary, capture.replies, LONGEST_REQUEST),
        HookMoment::Abort => Some(TrailStep::new(now, StepKind::Abort, String::new())),
        HookMoment::TurnEnd => said(StepKind::Reply, capture.replies, LONGEST_REPLY),
        HookMoment::UsageLimit => Some(TrailStep::new(now, StepKind::CutOff, String::new())),
        HookMoment::Tool => said(StepKind::Plan, capture.plans, LONGEST_REQUEST),
        _ => None,
    });
    steps.extend(
        edited
            .into_iter()
            .filter(|_| capture.edits)
            .map(|path| TrailStep::new(now, StepKind::Edit, path)),
    );
    let ran = activity.ran.iter().filter(|_| capture.commands);
    steps.extend(ran.map(|ran| commands::step_of(ran, now, capture)));
    let asked = |kind, question: &str, text: &str| TrailStep {
        question: fit::clip(question, LONGEST_COMMAND),
        ..TrailStep::new(now, kind, fit::clip(text, LONGEST_REPLY))
    };
    let answers = activity.answers.iter().filter(|_| capture.requests);
    steps.extend(answers.map(|it| asked(StepKind::Answer, &it.question, &it.answer)));
    steps.extend(activity.delegation.iter().filter(|_| capture.replies).map(|it| {
        let found = it.found.as_deref().unwrap_or_default();
        asked(StepKind::Delegation, it.asked.as_deref().unwrap_or_default(), found)
    }));
    if let Some(given) = activity.plan.as_ref().filter(|_| capture.plans) {
        let known = if given.iter().any(|item| item.id.is_some()) { plan()? } else { Vec::new() };
        steps.push(TrailStep {
            plan: revised(known, given),
            ..TrailStep::new(now, StepKind::Plan, String::new())
        });
    }
    if activity.dropped > 0 {
        let gap = TrailStep::new(now, StepKind::Gap, String::new());
        steps.push(TrailStep { dropped: Some(activity.dropped), ..gap });
    }
    Ok(steps)
}

fn revised(mut plan: Vec<PlanItem>, changes: &[PlanItem]) -> Vec<PlanItem> {
    for change in changes {
        let clip =
            |text: &Option<String>| text.as_ref().map(|text| fit::clip(text, LONGEST_COMMAND));
        let id = clip(&change.id);
        let text = clip(&change.text);
        let status = clip(&change.status);
        match plan.iter_mut().find(|item| id.is_some() && item.id == id) {
            Some(item) => {
                *item = PlanItem {
                    id,
                    text: text.or(item.text.take()),
                    status: status.or(item.status.take()),
                }
            }
            None => plan.push(PlanItem { id, text, status }),
        }
    }
    plan.retain(|item| item.text.is_some() && item.status.as_deref() != Some("deleted"));
    plan.split_off(plan.len().saturating_sub(LONGEST_PLAN))
}

/// The session's batch on a line: the one that waits, or a new one that goes on from its last.
/// Also says whether the session has been on that line before.
fn open_batch(
    context: &Context<'_>,
    label: &LineLabel,
    session: RecordId,
) -> Result<(Batch, bool)> {
    let project = context.view.space();
    let line = label.place().line(context.device);
    if let Some(batch) = context.view.of(SpaceId::DEVICE).get(WAITING, (project, line, session))? {
        return Ok((batch, true));
    }
    let last = sessions::last_stage(context.view, line, session)?;
    let agent = context.agent.to_owned();
    let due = context.now + LONG_BATCH;
    let stage = last.unwrap_or(SessionStage::Working);
    Ok((
        Batch {
            project,
            label: label.clone(),
            session,
            agent,
            task: None,
            stage,
            has_work: false,
            steps: Vec::new(),
            due,
        },
        last.is_some(),
    ))
}

fn why_unsaved(step: &TrailStep, is_git: bool, capture: Capture) -> Option<OmissionReason> {
    match step.kind {
        StepKind::Edit if Path::new(&step.text).has_root() => Some(OmissionReason::Outside),
        StepKind::Edit | StepKind::Command if !is_git => Some(OmissionReason::NoGit),
        StepKind::Edit | StepKind::Command if capture.snapshots != Sharing::Synced => {
            Some(OmissionReason::NotSent)
        }
        _ => None,
    }
}

fn trace(
    machine: &mut Machine,
    scope: &CallScope,
    input: &RecordActivity,
    checkout: &projects::Checkout,
    session: RecordId,
    task: Option<RecordId>,
) -> Result<()> {
    let root = &checkout.root;
    let now = machine.now;
    let capture = settings::capture_of(machine.store.view(scope.space))?;
    let label = label_of(input, root);
    let known = machine.recorder.sessions.get(session, now);
    let edited = edited_paths(input, root, &scope.caller.detector);
    let has_news = edited.iter().filter(|&path| known.edited.insert(path.clone())).count() > 0;
    if capture.trail == Sharing::Off {
        return Ok(());
    }
    let mut carried = Vec::new();
    if let Some((old, steps)) = known.move_to(scope.space, &label, capture) {
        let (batch, _) = machine.within(scope, |context| open_batch(context, &old, session))?;
        trail::write_batch(machine, Batch { stage: SessionStage::Moved, ..batch })?;
        carried = steps;
    }

    let (mut batch, is_known) =
        machine.within(scope, |context| open_batch(context, &label, session))?;
    let key = trail::batch_key(machine, &batch);
    let before = batch.stage;
    let plan = || match batch.steps.iter().chain(&carried).find(|step| step.kind == StepKind::Plan)
    {
        Some(step) => Ok(step.plan.clone()),
        None => Ok(digest::plan_of(machine.store.view(scope.space), key.1, session)?
            .map(|step| step.plan)
            .unwrap_or_default()),
    };
    let mut steps = steps_of(input, input.at.unwrap_or(now), edited, capture, plan)?;
    for step in &mut steps {
        step.unsaved = why_unsaved(step, checkout.is_git, capture);
    }
    machine.recorder.sessions.get(session, now).remember(&steps);
    batch.stage = match (input.moment, before) {
        (HookMoment::End | HookMoment::UsageLimit, SessionStage::CutOff) => return Ok(()),
        (HookMoment::End, _)
            if carried.is_empty()
                && (!is_known
                    || (batch.steps.is_empty()
                        && lines::has_moved_on(
                            machine.store.view(scope.space),
                            key.1,
                            session,
                        )?)) =>
        {
            return Ok(());
        }
        (HookMoment::End, SessionStage::Working | SessionStage::Interrupted) => {
            SessionStage::Interrupted
        }
        (HookMoment::End, _) => SessionStage::Ended,
        (HookMoment::UsageLimit, _) => SessionStage::CutOff,
        (HookMoment::TurnEnd, _) => SessionStage::Waiting,
        _ => SessionStage::Working,
    };
    let is_work = input.has_worked();
    if steps.is_empty() && carried.is_empty() && is_known && batch.stage == before && !is_work {
        return Ok(());
    }
    carried.into_iter().chain(steps).for_each(|step| batch.add(step));
    batch.task = task.or(batch.task);
    batch.has_work = batch.has_work || is_work;
    if batch.stage != SessionStage::Working || batch.steps.len() >= MOST_STEPS {
        return trail::write_batch(machine, batch);
    }
    if has_news
        || input.moment == HookMoment::Request
        || input.ran.as_ref().is_some_and(|ran| ran.failed == Some(true))
    {
        batch.due = batch.due.min(now + SHORT_BATCH);
    }
    machine.recorder.look_by(batch.due);
    machine.recorder.may_have_batches = true;
    machine.write_local(|draft| draft.put_local(SpaceId::DEVICE, WAITING, key, &batch))
}

/// Asks for a snapshot of each work tree that the session may have changed.
fn want_snapshots(
    machine: &mut Machine,
    scope: &CallScope,
    input: &RecordActivity,
    checkout: &projects::Checkout,
    task: Option<RecordId>,
) -> Result<()> {
    let capture = settings::capture_of(machine.store.view(scope.space))?;
    if checkout.is_git && capture.edits && capture.snapshots != Sharing::Off {
        let mut edited = edited_paths(input, &checkout.root, &scope.caller.detector);
        // The names of files outside the project go no further than the trail does.
        edited.retain(|path| capture.trail == Sharing::Synced || !Path::new(path).has_root());
        edits::report(machine, &checkout.root, edited, input.at.unwrap_or(machine.now))?;
    }
    for root in &input.other_trees {
        let mut there = scope.clone();
        Arc::make_mut(&mut there.caller).workplace = Arc::new(Workplace::of(Path::new(root)));
        machine.within(&there, |context| want_snapshot(context, None, input.ran.is_none()))?;
    }
    machine.within(scope, |context| want_snapshot(context, task, input.moment != HookMoment::Tool))
}

fn release_leases(machine: &mut Machine, scope: &CallScope) -> Result<()> {
    let mut draft = machine.draft();
    machine.within(scope, |context| tasks::release_at_cut_off(context, &mut draft))?;
    match machine.write_as(scope.space, &scope.agent, "release_task", draft) {
        // A device that may no longer write just lets its leases run out.
        Err(error) if error.code == Code::Forbidden => Ok(()),
        written => written,
    }
}

pub fn record_activity(
    machine: &mut Machine,
    scope: CallScope,
    mut input: RecordActivity,
) -> Result<Later<HookReaction>> {
    input.mask(&scope.caller.detector);
    let now = machine.now;
    let moment = input.moment;
    let session = RecordId::derived("session", &(&input.client, &input.session));
    let checkout = machine.within(&scope, projects::checkout)?;
    let Some(checkout) =
        checkout.filter(|_| machine.recorder.sessions.get(session, now).is_first_report(&input))
    else {
        return Ok(Later::Now(HookReaction::default()));
    };
    machine.defer(|draft| {
        draft.put_local(
            SpaceId::DEVICE,
            HEARD,
            &input.client,
            &ClientHeard { client: input.client.clone(), last_recorded_at: now },
        )
    });

    let line = label_of(&input, &checkout.root).place().line(machine.store.device());
    let was_cut_off = std::mem::replace(
        &mut machine.recorder.sessions.get(session, now).is_cut_off,
        moment == HookMoment::UsageLimit,
    );
    // A session that is closed long after its limit must not release its successor's lease.
    let releases = moment == HookMoment::UsageLimit
        && !was_cut_off
        && sessions::last_stage(machine.store.view(scope.space), line, session)?
            != Some(SessionStage::CutOff);
    let is_last = matches!(moment, HookMoment::UsageLimit | HookMoment::End);
    if input.listening {
        machine.attend(&scope, false)?;
    }
    let is_aside = matches!(moment, HookMoment::Start | HookMoment::Compaction | HookMoment::Quota);
    if !is_aside || input.text.is_some() {
        let task = machine
            .within(&scope, |context| Ok(tasks::held_tasks(context)?.last().map(|task| task.id)))?;
        trace(machine, &scope, &input, &checkout, session, task)?;
        if is_last || moment == HookMoment::TurnEnd || input.has_worked() {
            want_snapshots(machine, &scope, &input, &checkout, task)?;
        }
    }
    if releases {
        release_leases(machine, &scope)?;
    }
    if is_last {
        return Ok(schedule::after_snapshots(machine, LAST_SNAPSHOT_PATIENCE));
    }

    let known = machine.recorder.sessions.get(session, now);
    known.note_compaction(&input);
    if !input.listening {
        return Ok(Later::Now(HookReaction::default()));
    }
    let needs_brief = std::mem::take(&mut known.needs_brief);
    if needs_brief {
        notices::untold(machine, &scope, session, &checkout.root, None)?;
        write_trails(machine)?;
        let compacted = (moment != HookMoment::Start).then_some(session);
        return watch::after_git(machine, scope.space, HOOK_GIT_PATIENCE)?.then(
            machine,
            move |machine, ()| {
                brief::consult(machine, scope, move |context| {
                    Ok(HookReaction {
                        context: Some(malote_views::brief::for_hook(context, compacted)?),
                    })
                })
            },
        );
    }
    let failure = input.ran.as_ref().and_then(commands::failure_output).unwrap_or_default();
    let may_be_known = !failure.is_empty()
        && memory::count(machine.store.view(scope.space), MemoryKind::Solution, None)? > 0;
    machine.with_index_if_ready(scope, may_be_known)?.then(machine, move |machine, scope| {
        let news = notices::untold(machine, &scope, session, &checkout.root, Some(&failure))?;
        Ok(Later::Now(HookReaction { context: news }))
    })
}

pub fn record_session(
    machine: &mut Machine,
    scope: CallScope,
    input: RecordSession,
) -> Result<Later<HookReaction>> {
    let mut reaction = Later::Now(HookReaction::default());
    for step in input.steps {
        reaction = record_activity(machine, scope.clone(), step)?;
    }
    Ok(reaction)
}

pub fn get_recording_status(
    machine: &mut Machine,
    _: GetRecordingStatus,
) -> Result<Later<RecordingStatus>> {
    let clients = machine.store.view(SpaceId::DEVICE).scan(HEARD, ()).all()?;
    Ok(Later::Now(RecordingStatus { clients, snapshot_fault: machine.recorder.fault.clone() }))
}

/// The recorder's status does not say which project it is about, so an outsider gets it only while
/// no work is kept local.
pub fn censor_status(
    machine: &Machine,
    caller: &Caller,
    status: &mut serde_json::Value,
) -> Result<()> {
    if !machine.hidden_from(caller)?.is_empty() {
        *status = serde_json::json!({ "clients": [], "snapshotFault": null });
    }
    Ok(())
}
