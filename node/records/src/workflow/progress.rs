//! Where one feature's workflow stands.

use std::collections::BTreeMap;

use malote_api::{
    Result,
    workflow::{GateFailure, StepDetails, StepStamp, WorkflowMove, WorkflowProgress},
};
use malote_store::Origin;

use super::{CURRENT, STEPS, WorkflowStepped};
use crate::{Context, context::ERASED};

pub(super) fn failure_of(
    context: &Context<'_>,
    origin: &Origin,
    step: WorkflowStepped,
) -> Result<GateFailure> {
    let StepDetails { kind, text, .. } = context.read_or(step.particulars, StepDetails::default)?;
    Ok(GateFailure {
        id: step.id,
        ts: origin.time,
        feature: step.feature,
        stage: step.stage,
        gate_type: kind.unwrap_or_default(),
        error: text.unwrap_or_else(|| ERASED.into()),
    })
}

/// With none, of the feature that moved last.
pub fn read(context: &Context<'_>, feature: Option<Option<String>>) -> Result<WorkflowProgress> {
    let last = context.view.get(CURRENT, ())?.and_then(|(_, feature)| feature);
    let mut progress =
        WorkflowProgress { feature: feature.unwrap_or(last), ..WorkflowProgress::default() };
    let mut steps = context.view.scan(STEPS, &progress.feature).all()?;
    steps.sort_by_key(|(origin, _)| origin.order);
    // Texts are read only for the steps that still count at the end.
    let mut latest = BTreeMap::new();
    for (origin, step) in steps {
        let stage = step.stage.clone().unwrap_or_default();
        let kind = step.r#move;
        progress.updated_at = Some(origin.time);
        match kind {
            WorkflowMove::Activated => {
                progress.completed.retain(|over| !step.reopens.contains(over));
                progress.skipped.retain(|over| *over != stage);
                progress.current = Some(stage);
            }
            WorkflowMove::Completed | WorkflowMove::Skipped => {
                progress.current.take_if(|current| *current == stage);
                progress.heals.remove(&stage);
                latest.remove(&(WorkflowMove::Failed as u8, stage.clone()));
                let over = if kind == WorkflowMove::Skipped {
                    &mut progress.skipped
                } else {
                    &mut progress.completed
                };
                over.extend((!over.contains(&stage)).then_some(stage));
            }
            WorkflowMove::Healed => *progress.heals.entry(stage).or_default() += 1,
            WorkflowMove::Passed => drop(latest.remove(&(WorkflowMove::Forced as u8, stage))),
            _ => drop(latest.insert((kind as u8, stage), (origin, step))),
        }
    }
    let mut latest: Vec<_> =
        latest.into_iter().map(|((_, stage), (origin, step))| (stage, origin, step)).collect();
    latest.sort_by_key(|(_, origin, _)| origin.order);
    for (stage, origin, step) in latest {
        let stamp = || -> Result<StepStamp> {
            Ok(StepStamp {
                id: step.id,
                stage: stage.clone(),
                agent: origin.agent.clone(),
                device: context.device_name(origin.device)?,
                at: origin.time,
                particulars: context.read_or(step.particulars, StepDetails::default)?,
            })
        };
        match step.r#move {
            WorkflowMove::Forced => progress.forced.push(stamp()?),
            WorkflowMove::Approved => drop(progress.approvals.insert(stage.clone(), stamp()?)),
            WorkflowMove::ReviewPrepared => drop(progress.prepared.insert(stage.clone(), stamp()?)),
            WorkflowMove::Reviewed => drop(progress.reviews.insert(stage.clone(), stamp()?)),
            WorkflowMove::Failed => {
                drop(progress.failures.insert(stage, failure_of(context, &origin, step)?))
            }
            _ => {}
        }
    }
    Ok(progress)
}
