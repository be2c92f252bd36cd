//! Where one feature's workflow stands.

use std::collections::BTreeMap;

use malote_store::{Origin, RecordId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CURRENT, Move, Particulars, STEPS, Stepped};
use crate::{
    context::{Context, ERASED},
    error::Result,
};

/// Who took a step, and when.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Stamp {
    pub id: RecordId,
    pub stage: String,
    pub agent: String,
    pub device: String,
    pub at: Timestamp,
    #[serde(flatten)]
    pub particulars: Particulars,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    pub id: RecordId,
    pub ts: Timestamp,
    pub feature: Option<String>,
    pub stage: Option<String>,
    pub gate_type: String,
    pub error: String,
}

impl Failure {
    pub(super) fn of(context: &Context<'_>, origin: &Origin, step: Stepped) -> Result<Self> {
        let Particulars { kind, text, .. } =
            context.read_or(step.particulars, Particulars::default)?;
        Ok(Self {
            id: step.id,
            ts: origin.time,
            feature: step.feature,
            stage: step.stage,
            gate_type: kind.unwrap_or_default(),
            error: text.unwrap_or_else(|| ERASED.into()),
        })
    }
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    pub feature: Option<String>,
    /// The stage that was activated, and has not been completed since.
    pub current: Option<String>,
    pub completed: Vec<String>,
    pub skipped: Vec<String>,
    /// The stages whose technical gate was forced, and has not passed since.
    pub forced: Vec<Stamp>,
    /// By stage, since it was last completed: its last failure, and its tries at healing.
    pub failures: BTreeMap<String, Failure>,
    pub heals: BTreeMap<String, u32>,
    /// By stage.
    pub approvals: BTreeMap<String, Stamp>,
    /// By reviewer: the review that it began last, and its last verdict.
    pub prepared: BTreeMap<String, Stamp>,
    pub reviews: BTreeMap<String, Stamp>,
    pub updated_at: Option<Timestamp>,
}

impl Progress {
    pub fn is_over(&self, stage: &str) -> bool {
        self.completed.iter().chain(&self.skipped).any(|over| over == stage)
    }
}

/// With none, of the feature that moved last.
pub(crate) fn read(context: &Context<'_>, feature: Option<Option<String>>) -> Result<Progress> {
    let last = context.view.get(CURRENT, ())?.and_then(|(_, feature)| feature);
    let mut progress = Progress { feature: feature.unwrap_or(last), ..Progress::default() };
    let mut steps = context.view.scan(STEPS, &progress.feature).all()?;
    steps.sort_by_key(|(origin, _)| origin.order);
    // Texts are read only for the steps that still count at the end.
    let mut latest = BTreeMap::new();
    for (origin, step) in steps {
        let (stage, kind) = (step.stage.clone().unwrap_or_default(), step.r#move);
        progress.updated_at = Some(origin.time);
        match kind {
            Move::Activated => {
                progress.completed.retain(|over| !step.reopens.contains(over));
                progress.skipped.retain(|over| *over != stage);
                progress.current = Some(stage);
            }
            Move::Completed | Move::Skipped => {
                progress.current.take_if(|current| *current == stage);
                progress.heals.remove(&stage);
                latest.remove(&(Move::Failed as u8, stage.clone()));
                let over = if kind == Move::Skipped {
                    &mut progress.skipped
                } else {
                    &mut progress.completed
                };
                over.extend((!over.contains(&stage)).then_some(stage));
            }
            Move::Healed => *progress.heals.entry(stage).or_default() += 1,
            Move::Passed => drop(latest.remove(&(Move::Forced as u8, stage))),
            _ => drop(latest.insert((kind as u8, stage), (origin, step))),
        }
    }
    let mut latest: Vec<_> =
        latest.into_iter().map(|((_, stage), (origin, step))| (stage, origin, step)).collect();
    latest.sort_by_key(|(_, origin, _)| origin.order);
    for (stage, origin, step) in latest {
        let stamp = || -> Result<Stamp> {
            Ok(Stamp {
                id: step.id,
                stage: stage.clone(),
                agent: origin.agent.clone(),
                device: context.device_name(origin.device)?,
                at: origin.time,
                particulars: context.read_or(step.particulars, Particulars::default)?,
            })
        };
        match step.r#move {
            Move::Forced => progress.forced.push(stamp()?),
            Move::Approved => drop(progress.approvals.insert(stage.clone(), stamp()?)),
            Move::ReviewPrepared => drop(progress.prepared.insert(stage.clone(), stamp()?)),
            Move::Reviewed => drop(progress.reviews.insert(stage.clone(), stamp()?)),
            Move::Failed => {
                drop(progress.failures.insert(stage, Failure::of(context, &origin, step)?))
            }
            _ => {}
        }
    }
    Ok(progress)
}
