//! A trail's steps. They wait in a local row, which is as durable as the log, and go into the
//! log in batches.

use std::time::Duration;

use malote_store::{Local, RecordId, SpaceId, Table, Timestamp, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    facts::{BATCHES_OF, Label, Stage, Traced},
    settings::Capture,
};
use crate::{core::Machine, error::Result, worktree::Reason};

/// In the device's space, by project, line and session.
pub(super) const WAITING: Table<Batch, Local> = Table::new("trail.waiting");
pub(super) const LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StepKind {
    Request,
    Edit,
    Command,
    Plan,
    Reply,
    CutOff,
    /// Stands for steps that were not kept.
    Gap,
    /// Recorded by a later version.
    #[serde(other)]
    Other,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Step {
    pub at: Timestamp,
    pub kind: StepKind,
    /// The request, the file's path, the command, or the agent's words.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// Absent if the client does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<u32>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plan: Vec<PlanItem>,
    /// Of an edit or a command: why no snapshot will take what it wrote to another machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unsaved: Option<Reason>,
    /// Of a gap: how many steps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dropped: Option<u64>,
}

impl Step {
    pub fn new(at: Timestamp, kind: StepKind, text: String) -> Self {
        Self {
            at,
            kind,
            text,
            failed: None,
            exit_code: None,
            output: String::new(),
            plan: Vec::new(),
            unsaved: None,
            dropped: None,
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PlanItem {
    /// Given by a client that changes its plan one item at a time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// In the client's own word, such as `in_progress`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<String>,
}

/// The steps of one session that are not in the log yet.
#[derive(Serialize, Deserialize)]
pub(super) struct Batch {
    pub project: SpaceId,
    pub label: Label,
    pub session: RecordId,
    pub agent: String,
    pub task: Option<RecordId>,
    pub stage: Stage,
    pub has_work: bool,
    pub steps: Vec<Step>,
    pub due: Timestamp,
}

impl Batch {
    pub fn key(&self, machine: &Machine) -> (SpaceId, RecordId, RecordId) {
        (self.project, self.label.place().line(machine.store.device()), self.session)
    }

    /// A new plan stands for the last, and a file is named once.
    pub fn add(&mut self, step: Step) {
        let is_replaced = |old: &Step| {
            old.kind == step.kind
                && (step.kind == StepKind::Plan
                    || (step.kind == StepKind::Edit && old.text == step.text))
        };
        self.steps.retain(|old| !is_replaced(old));
        self.steps.push(step);
    }

    pub fn write(self, machine: &mut Machine) -> Result<()> {
        let (key, mut draft) = (self.key(machine), machine.draft());
        draft.remove_local(SpaceId::DEVICE, WAITING, key);
        let space =
            Capture::of(machine.store.view(self.project))?.trail.space(machine, self.project)?;
        if let Some(space) = space {
            let (line, has) = (key.1, |kind| self.steps.iter().any(|step| step.kind == kind));

            let traced = Traced {
                place: self.label.place(),
                session: self.session,
                opens_session: machine
                    .store
                    .view(space)
                    .scan(BATCHES_OF, (line, self.session))
                    .first()?
                    .is_none(),
                has_request: has(StepKind::Request),
                has_plan: has(StepKind::Plan),
                has_work: self.has_work,
                stage: self.stage,
                task: self.task,
                label: draft.text(line, &self.label),
                steps: draft.text(line, &self.steps),
            };
            draft.fact(&traced);
            draft.expire_after(LIFETIME);
        }
        machine.write_as(space.unwrap_or(SpaceId::DEVICE), &self.agent, "record_trail", draft)
    }
}

/// Oldest first.
pub(super) fn waiting(view: View<'_>) -> Result<Vec<Batch>> {
    let mut batches = view.of(SpaceId::DEVICE).scan(WAITING, ()).all()?;
    batches.sort_by_key(|batch| batch.steps.last().map(|step| step.at));
    Ok(batches)
}

/// Writes every batch that waits, due or not.
pub(crate) fn write_trails(machine: &mut Machine) -> Result<()> {
    // A read must go on working when the disk is full.
    if !machine.recorder.may_have_batches || machine.recorder.is_backing_off(machine.now) {
        return Ok(());
    }
    waiting(machine.store.view(SpaceId::DEVICE))?
        .into_iter()
        .try_for_each(|batch| batch.write(machine))?;
    machine.recorder.may_have_batches = false;
    Ok(())
}
