//! What a client's hook reports, and what it is to tell the agent.

use std::{path::Path, sync::Arc, time::Duration};

use malote_store::{Local, RecordId, SpaceId, Table, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    PlanItem, Step, digest, edits,
    facts::{Label, Stage},
    lines, notices, recorder, sessions,
    settings::{Capture, Sharing},
    trail::{Batch, StepKind, WAITING},
    want_snapshot, write_trails,
};
use crate::{
    Workplace, brief,
    context::Context,
    core::{Machine, Scope},
    error::Result,
    features::{memory, projects, tasks},
    fit,
    operation::Later,
    secrets::Detector,
    worktree::Reason,
};

/// In the device's space, by client.
const HEARD: Table<Heard, Local> = Table::new("hooks.heard");
const LONGEST_REQUEST: usize = 4000;
const LONGEST_REPLY: usize = 1500;
const LONGEST_COMMAND: usize = 500;
const LONGEST_PATH: usize = 4096;
const LONGEST_OUTPUT: usize = 800;
const LONGEST_PLAN: usize = 50;
const MOST_STEPS: usize = 100;
/// How long steps gather: with news for another line, and without.
const SHORT_BATCH: Duration = Duration::from_secs(2);
const LONG_BATCH: Duration = Duration::from_secs(10);
/// Codex kills its last hook after a second.
const LAST_SNAPSHOT_PATIENCE: Duration = Duration::from_millis(700);
/// A hook has two seconds in all.
const HOOK_GIT_PATIENCE: Duration = Duration::from_millis(600);

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Moment {
    Start,
    Request,
    #[default]
    Tool,
    Compaction,
    TurnEnd,
    UsageLimit,
    End,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ran {
    pub command: String,
    pub failed: Option<bool>,
    pub exit_code: Option<u32>,
    pub output: Option<String>,
}

/// Record what an agent has just done, and get what it should be told. `malote hook` calls this.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Activity {
    #[schemars(length(max = 80))]
    pub client: String,
    pub session: String,
    /// The same when one event arrives twice.
    pub event_id: Option<String>,
    pub moment: Moment,
    /// The request, or the agent's last words.
    pub text: Option<String>,
    /// Those that it edited, as absolute paths.
    pub files: Vec<String>,
    pub ran: Option<Ran>,
    /// The repository's other work trees that the session works in.
    pub other_trees: Vec<String>,
    /// How many steps it stands for, of which nothing else could be kept.
    pub dropped: u64,
    /// The whole plan; or, if its items have ids, those that changed.
    pub plan: Option<Vec<PlanItem>>,
    /// The size of the model's context, whose fall tells of a compaction.
    pub context_tokens: Option<u64>,
    /// Whether the agent will be shown the result.
    pub listening: bool,
    /// For an event that had to wait: when it happened, and on which branch.
    pub at: Option<Timestamp>,
    pub branch: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Reaction {
    /// For the agent.
    context: Option<String>,
}

impl Activity {
    /// This comes before any text is clipped, since a part of a secret would not be found.
    pub fn mask(&mut self, detector: &Detector) {
        let ran =
            self.ran.iter_mut().flat_map(|ran| ran.output.iter_mut().chain([&mut ran.command]));
        let items = self.plan.iter_mut().flatten();
        let plan =
            items.flat_map(|item| [&mut item.id, &mut item.text, &mut item.status]).flatten();
        for text in self.text.iter_mut().chain(ran).chain(plan) {
            *text = detector.mask(text).into_owned();
        }
    }

    fn label(&self, root: &Path) -> Label {
        match self.at {
            Some(_) => Label { worktree: root.display().to_string(), branch: self.branch.clone() },
            None => Label::of(root),
        }
    }

    /// From the work tree's root, or absolute if they are outside it.
    fn edited(&self, root: &Path, detector: &Detector) -> Vec<String> {
        let named = |file: &String| {
            let inside = Path::new(file).strip_prefix(root).ok().and_then(Path::to_str);
            let path = inside.unwrap_or(file).replace(std::path::MAIN_SEPARATOR, "/");
            fit::clip(&detector.mask(&path), LONGEST_PATH)
        };
        self.files.iter().map(named).collect()
    }

    fn has_worked(&self) -> bool {
        self.ran.is_some() || !self.files.is_empty() || self.dropped > 0
    }

    /// `plan` gives the session's plan so far.
    fn steps(
        &self,
        now: Timestamp,
        edited: Vec<String>,
        capture: Capture,
        plan: impl FnOnce() -> Result<Vec<PlanItem>>,
    ) -> Result<Vec<Step>> {
        let said = |kind, wanted: bool, most| {
            self.text
                .as_ref()
                .filter(|_| wanted)
                .map(|text| Step::new(now, kind, fit::clip(text, most)))
        };
        let mut steps = Vec::from_iter(match self.moment {
            Moment::Request => said(StepKind::Request, capture.requests, LONGEST_REQUEST),
            Moment::TurnEnd => said(StepKind::Reply, capture.replies, LONGEST_REPLY),
            Moment::UsageLimit => Some(Step::new(now, StepKind::CutOff, String::new())),
            Moment::Tool => said(StepKind::Plan, capture.plans, LONGEST_REQUEST),
            _ => None,
        });
        steps.extend(
            edited
                .into_iter()
                .filter(|_| capture.edits)
                .map(|path| Step::new(now, StepKind::Edit, path)),
        );
        if let Some(ran) = self.ran.as_ref().filter(|_| capture.commands) {
            let output = ran.output.as_ref().filter(|_| capture.output && ran.failed == Some(true));
            steps.push(Step {
                failed: ran.failed,
                exit_code: ran.exit_code,
                output: output.map(|output| fit::tail(output, LONGEST_OUTPUT)).unwrap_or_default(),
                ..Step::new(now, StepKind::Command, fit::clip(&ran.command, LONGEST_COMMAND))
            });
        }
        if let Some(given) = self.plan.as_ref().filter(|_| capture.plans) {
            let known =
                if given.iter().any(|item| item.id.is_some()) { plan()? } else { Vec::new() };
            steps.push(Step {
                plan: revised(known, given),
                ..Step::new(now, StepKind::Plan, String::new())
            });
        }
        if self.dropped > 0 {
            let gap = Step::new(now, StepKind::Gap, String::new());
            steps.push(Step { dropped: Some(self.dropped), ..gap });
        }
        Ok(steps)
    }
}

fn revised(mut plan: Vec<PlanItem>, changes: &[PlanItem]) -> Vec<PlanItem> {
    for change in changes {
        let clip =
            |text: &Option<String>| text.as_ref().map(|text| fit::clip(text, LONGEST_COMMAND));
        let (id, text, status) = (clip(&change.id), clip(&change.text), clip(&change.status));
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
fn open_batch(context: &Context<'_>, label: &Label, session: RecordId) -> Result<(Batch, bool)> {
    let (project, line) = (context.view.space(), label.place().line(context.device));
    if let Some(batch) = context.view.of(SpaceId::DEVICE).get(WAITING, (project, line, session))? {
        return Ok((batch, true));
    }
    let last = sessions::last_stage(context.view, line, session)?;
    let (agent, due) = (context.agent.to_owned(), context.now + LONG_BATCH);
    let stage = last.unwrap_or(Stage::Working);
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

fn why_unsaved(step: &Step, is_git: bool, capture: Capture) -> Option<Reason> {
    match step.kind {
        StepKind::Edit if Path::new(&step.text).has_root() => Some(Reason::Outside),
        StepKind::Edit | StepKind::Command if !is_git => Some(Reason::NoGit),
        StepKind::Edit | StepKind::Command if capture.snapshots != Sharing::Synced => {
            Some(Reason::NotSent)
        }
        _ => None,
    }
}

fn trace(
    machine: &mut Machine,
    scope: &Scope,
    input: &Activity,
    checkout: &projects::Checkout,
    session: RecordId,
    task: Option<RecordId>,
) -> Result<()> {
    let root = &checkout.root;
    let (now, capture, label) =
        (machine.now, Capture::of(machine.store.view(scope.space))?, input.label(root));
    let known = machine.recorder.sessions.get(session, now);
    let edited = input.edited(root, &scope.caller.detector);
    let has_news = edited.iter().filter(|&path| known.edited.insert(path.clone())).count() > 0;
    if capture.trail == Sharing::Off {
        return Ok(());
    }
    let mut carried = Vec::new();
    if let Some((old, steps)) = known.move_to(scope.space, &label, capture) {
        let (batch, _) = machine.within(scope, |context| open_batch(context, &old, session))?;
        Batch { stage: Stage::Moved, ..batch }.write(machine)?;
        carried = steps;
    }

    let (mut batch, is_known) =
        machine.within(scope, |context| open_batch(context, &label, session))?;
    let (key, before) = (batch.key(machine), batch.stage);
    let plan = || match batch.steps.iter().chain(&carried).find(|step| step.kind == StepKind::Plan)
    {
        Some(step) => Ok(step.plan.clone()),
        None => Ok(digest::plan_of(machine.store.view(scope.space), key.1, session)?
            .map(|step| step.plan)
            .unwrap_or_default()),
    };
    let mut steps = input.steps(input.at.unwrap_or(now), edited, capture, plan)?;
    for step in &mut steps {
        step.unsaved = why_unsaved(step, checkout.is_git, capture);
    }
    machine.recorder.sessions.get(session, now).remember(&steps);
    batch.stage = match (input.moment, before) {
        (Moment::End | Moment::UsageLimit, Stage::CutOff) => return Ok(()),
        (Moment::End, _)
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
        (Moment::End, Stage::Working | Stage::Interrupted) => Stage::Interrupted,
        (Moment::End, _) => Stage::Ended,
        (Moment::UsageLimit, _) => Stage::CutOff,
        (Moment::TurnEnd, _) => Stage::Waiting,
        _ => Stage::Working,
    };
    let is_work = input.has_worked();
    if steps.is_empty() && carried.is_empty() && is_known && batch.stage == before && !is_work {
        return Ok(());
    }
    carried.into_iter().chain(steps).for_each(|step| batch.add(step));
    (batch.task, batch.has_work) = (task.or(batch.task), batch.has_work || is_work);
    if batch.stage != Stage::Working || batch.steps.len() >= MOST_STEPS {
        return batch.write(machine);
    }
    if has_news
        || input.moment == Moment::Request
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
    scope: &Scope,
    input: &Activity,
    checkout: &projects::Checkout,
    task: Option<RecordId>,
) -> Result<()> {
    let capture = Capture::of(machine.store.view(scope.space))?;
    if checkout.is_git && capture.edits && capture.snapshots != Sharing::Off {
        let mut edited = input.edited(&checkout.root, &scope.caller.detector);
        // The names of files outside the project go no further than the trail does.
        edited.retain(|path| capture.trail == Sharing::Synced || !Path::new(path).has_root());
        edits::report(machine, &checkout.root, edited, input.at.unwrap_or(machine.now))?;
    }
    for root in &input.other_trees {
        let mut there = scope.clone();
        Arc::make_mut(&mut there.caller).workplace = Arc::new(Workplace::of(Path::new(root)));
        machine.within(&there, |context| want_snapshot(context, None, input.ran.is_none()))?;
    }
    machine.within(scope, |context| want_snapshot(context, task, input.moment != Moment::Tool))
}

fn release_leases(machine: &mut Machine, scope: &Scope) -> Result<()> {
    let mut draft = machine.draft();
    machine.within(scope, |context| tasks::release_at_cut_off(context, &mut draft))?;
    match machine.write_as(scope.space, &scope.agent, "release_task", draft) {
        // A device that may no longer write just lets its leases run out.
        Err(error) if error.code == "forbidden" => Ok(()),
        written => written,
    }
}

pub(super) fn record_activity(
    machine: &mut Machine,
    scope: Scope,
    mut input: Activity,
) -> Result<Later<Reaction>> {
    input.mask(&scope.caller.detector);
    let (now, moment) = (machine.now, input.moment);
    let session = RecordId::derived("session", &(&input.client, &input.session));
    let checkout = machine.within(&scope, projects::checkout)?;
    let Some(checkout) =
        checkout.filter(|_| machine.recorder.sessions.get(session, now).is_first_report(&input))
    else {
        return Ok(Later::Now(Reaction::default()));
    };
    machine.defer(|draft| {
        draft.put_local(
            SpaceId::DEVICE,
            HEARD,
            &input.client,
            &Heard { client: input.client.clone(), last_recorded_at: now },
        )
    });

    let line = input.label(&checkout.root).place().line(machine.store.device());
    let was_cut_off = std::mem::replace(
        &mut machine.recorder.sessions.get(session, now).is_cut_off,
        moment == Moment::UsageLimit,
    );
    // A session that is closed long after its limit must not release its successor's lease.
    let releases = moment == Moment::UsageLimit
        && !was_cut_off
        && sessions::last_stage(machine.store.view(scope.space), line, session)?
            != Some(Stage::CutOff);
    let is_last = matches!(moment, Moment::UsageLimit | Moment::End);
    if input.listening {
        machine.attend(&scope, false)?;
    }
    if !matches!(moment, Moment::Start | Moment::Compaction) {
        let task = machine
            .within(&scope, |context| Ok(tasks::held_tasks(context)?.last().map(|task| task.id)))?;
        trace(machine, &scope, &input, &checkout, session, task)?;
        if is_last || moment == Moment::TurnEnd || input.has_worked() {
            want_snapshots(machine, &scope, &input, &checkout, task)?;
        }
    }
    if releases {
        release_leases(machine, &scope)?;
    }
    if is_last {
        return Ok(recorder::after_snapshots(machine, LAST_SNAPSHOT_PATIENCE));
    }

    let known = machine.recorder.sessions.get(session, now);
    known.note_compaction(&input);
    if !input.listening {
        return Ok(Later::Now(Reaction::default()));
    }
    let needs_brief = std::mem::take(&mut known.needs_brief);
    if needs_brief {
        notices::untold(machine, &scope, session, &checkout.root, None)?;
        write_trails(machine)?;
        return super::after_git(machine, scope.space, HOOK_GIT_PATIENCE)?.then(
            machine,
            |machine, ()| {
                brief::consult(machine, scope, |context| {
                    Ok(Reaction { context: Some(brief::for_hook(context)?) })
                })
            },
        );
    }
    let failure = input
        .ran
        .filter(|ran| ran.failed == Some(true))
        .and_then(|ran| ran.output)
        .unwrap_or_default();
    let may_be_known = !failure.is_empty()
        && memory::count(machine.store.view(scope.space), memory::Kind::Solution, None)? > 0;
    machine.with_index_if_ready(scope, may_be_known)?.then(machine, move |machine, scope| {
        let news = notices::untold(machine, &scope, session, &checkout.root, Some(&failure))?;
        Ok(Later::Now(Reaction { context: news }))
    })
}

/// Show when each client's hooks last reached this device, and why a snapshot failed, if one did.
#[derive(Deserialize, JsonSchema)]
pub(super) struct GetRecordingStatus {}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Heard {
    client: String,
    last_recorded_at: Timestamp,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct RecordingStatus {
    clients: Vec<Heard>,
    snapshot_fault: Option<String>,
}

pub(super) fn get_recording_status(
    machine: &mut Machine,
    _: GetRecordingStatus,
) -> Result<Later<RecordingStatus>> {
    let clients = machine.store.view(SpaceId::DEVICE).scan(HEARD, ()).all()?;
    Ok(Later::Now(RecordingStatus { clients, snapshot_fault: machine.recorder.fault.clone() }))
}
