//! A trail's steps. They wait in a local row, which is as durable as the log, and go into the
//! log in batches.

use std::time::Duration;

use malote_api::{
    Result,
    work::trail::{StepKind, TrailStep},
};
use malote_store::{Local, RecordId, SpaceId, Table, Timestamp, View};
use serde::{Deserialize, Serialize};

use super::facts::{LineLabel, SessionStage};

/// In the device's space, by project, line and session.
pub const WAITING: Table<Batch, Local> = Table::new("trail.waiting");
pub const LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

/// The steps of one session that are not in the log yet.
#[derive(Serialize, Deserialize)]
pub struct Batch {
    pub project: SpaceId,
    pub label: LineLabel,
    pub session: RecordId,
    #[serde(default)]
    pub part_of: Option<RecordId>,
    #[serde(default)]
    pub client_id: Option<String>,
    pub agent: String,
    pub task: Option<RecordId>,
    pub stage: SessionStage,
    /// Whether the session had been cut off before it began.
    #[serde(default)]
    pub is_afterword: bool,
    pub has_work: bool,
    #[serde(default)]
    pub has_edits: bool,
    /// When its first step was taken, and its last, unless that was when the node heard of it.
    #[serde(default)]
    pub began_at: Option<Timestamp>,
    #[serde(default)]
    pub stopped_at: Option<Timestamp>,
    #[serde(default)]
    pub resets_at: Option<Timestamp>,
    #[serde(default)]
    pub dropped_since: Option<Timestamp>,
    pub steps: Vec<TrailStep>,
    pub due: Timestamp,
}

impl Batch {
    /// A new to-do list stands for the last, a file is named once, what a sub-agent found stands
    /// for its being asked, and words that turn out to end a turn are a reply.
    pub fn add(&mut self, step: TrailStep) {
        let is_replaced = |old: &TrailStep| match (old.kind, step.kind) {
            (StepKind::Plan, StepKind::Plan) | (StepKind::Edit, StepKind::Edit) => {
                old.text == step.text
            }
            (StepKind::Delegation, StepKind::Delegation) => {
                old.text.is_empty() && old.id.is_some() && old.id == step.id
            }
            (StepKind::Remark, StepKind::Reply) => old.text == step.text,
            _ => false,
        };
        self.steps.retain(|old| !is_replaced(old));
        self.steps.push(step);
    }

    /// For a turn that ended with no words of its own.
    pub fn end_with_reply(&mut self) {
        if let Some(last) = self.steps.last_mut().filter(|step| step.kind == StepKind::Remark) {
            last.kind = StepKind::Reply;
        }
    }
}

/// Oldest first.
pub fn waiting(view: View<'_>) -> Result<Vec<Batch>> {
    let mut batches = view.of(SpaceId::DEVICE).scan(WAITING, ()).all()?;
    batches.sort_by_key(|batch| batch.steps.last().map(|step| step.at));
    Ok(batches)
}
