//! Every project at a glance, for the person.

use malote_store::{SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Line, LineStatus,
    listing::open_lines,
    needs::{Needs, needs},
    trail,
};
use crate::{
    context::Context,
    error::Result,
    features::{
        devices, projects,
        tasks::{self, Shelf, Status, Task},
    },
};

/// See all projects and devices at once: who is working, who was cut off, and what needs the person.
#[derive(Deserialize, JsonSchema)]
pub(super) struct GetOverview {}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Overview {
    /// Those with anything to show, the last active first.
    projects: Vec<ProjectNow>,
    quiet_projects: usize,
    /// They may hold newer work.
    silent_devices: Vec<devices::Silent>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ProjectNow {
    id: SpaceId,
    name: String,
    /// On this device; empty if it has no folder here.
    workspace_path: String,
    updated_at: Timestamp,
    #[serde(flatten)]
    present: Present,
}

/// What is going on in one project.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Present {
    working: Vec<Line>,
    cut_off: Vec<Line>,
    /// Those under a lease.
    tasks: Vec<Task>,
    #[serde(flatten)]
    needs_you: Needs,
}

impl Present {
    pub fn of(context: &Context<'_>) -> Result<Self> {
        let mut lines = Vec::new();
        for line in open_lines(context)? {
            match line? {
                line if context.now.since(line.updated_at) >= trail::LIFETIME => break,
                line => lines.extend(line.resumed_by.is_none().then_some(line)),
            }
        }
        let (cut_off, mut working): (Vec<_>, Vec<_>) =
            lines.into_iter().partition(Line::is_abandoned);
        working.retain(|line| matches!(line.status, LineStatus::Working | LineStatus::Waiting));
        let mut tasks = tasks::newest_on(context, Shelf::Status(Status::InProgress), usize::MAX)?;
        tasks.retain(|task| task.lease.is_some());
        Ok(Self { working, cut_off, tasks, needs_you: needs(context)? })
    }

    fn is_quiet(&self) -> bool {
        self.working.len() + self.cut_off.len() + self.tasks.len() == 0 && self.needs_you.is_empty()
    }
}

pub(super) fn get_overview(context: &Context<'_>, _: GetOverview) -> Result<Overview> {
    let (all, mut shown) = (projects::all(context.view)?, Vec::new());
    for &id in &all {
        let context = &context.in_project(id);
        let present = Present::of(context)?;
        if !present.is_quiet() {
            let projects::Project { name, workspace_path, updated_at, .. } =
                projects::show(context)?;
            shown.push(ProjectNow { id, name, workspace_path, updated_at, present });
        }
    }
    shown.sort_by_key(|project| std::cmp::Reverse(project.updated_at));
    let silent_devices = devices::silent(&context.in_project(SpaceId::CIRCLE))?;
    Ok(Overview { quiet_projects: all.len() - shown.len(), projects: shown, silent_devices })
}
