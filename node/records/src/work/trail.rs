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
    pub agent: String,
    pub task: Option<RecordId>,
    pub stage: SessionStage,
    pub has_work: bool,
    pub steps: Vec<TrailStep>,
    pub due: Timestamp,
}

impl Batch {
    /// A new plan stands for the last, and a file is named once.
    pub fn add(&mut self, step: TrailStep) {
        let is_replaced = |old: &TrailStep| {
            old.kind == step.kind
                && (step.kind == StepKind::Plan
                    || (step.kind == StepKind::Edit && old.text == step.text))
        };
        self.steps.retain(|old| !is_replaced(old));
        self.steps.push(step);
    }
}

/// Oldest first.
pub fn waiting(view: View<'_>) -> Result<Vec<Batch>> {
    let mut batches = view.of(SpaceId::DEVICE).scan(WAITING, ()).all()?;
    batches.sort_by_key(|batch| batch.steps.last().map(|step| step.at));
    Ok(batches)
}
