//! Every project at a glance, for the person.

use malote_api::{
    Result,
    projects::Project,
    tasks::TaskStatus,
    work::{
        lines::{Line, LineStatus},
        overview::{GetOverview, Overview, ProjectActivity, ProjectNow},
    },
};
use malote_records::{
    Context, devices, projects,
    tasks::{self, TaskShelf},
    work::{listing::open_lines, trail},
};
use malote_store::SpaceId;

use super::needs::needs;

pub(super) fn present_of(context: &Context<'_>) -> Result<ProjectActivity> {
    let mut lines = Vec::new();
    for line in open_lines(context)? {
        match line? {
            line if context.now.since(line.updated_at) >= trail::LIFETIME => break,
            line => lines.extend(line.resumed_by.is_none().then_some(line)),
        }
    }
    let (cut_off, mut working): (Vec<_>, Vec<_>) = lines.into_iter().partition(Line::is_abandoned);
    working.retain(|line| matches!(line.status, LineStatus::Working | LineStatus::Waiting));
    let mut tasks =
        tasks::newest_on(context, TaskShelf::Status(TaskStatus::InProgress), usize::MAX)?;
    tasks.retain(|task| task.lease.is_some());
    Ok(ProjectActivity { working, cut_off, tasks, needs_you: needs(context)? })
}

pub fn get_overview(context: &Context<'_>, _: GetOverview) -> Result<Overview> {
    let all = projects::all(context.view)?;
    let mut shown = Vec::new();
    for &id in &all {
        let context = &context.in_project(id);
        let present = present_of(context)?;
        if !present.is_quiet() {
            let Project { name, workspace_path, updated_at, .. } = projects::show(context)?;
            shown.push(ProjectNow { id, name, workspace_path, updated_at, present });
        }
    }
    shown.sort_by_key(|project| std::cmp::Reverse(project.updated_at));
    let silent_devices = devices::silent(&context.in_project(SpaceId::CIRCLE))?;
    Ok(Overview { quiet_projects: all.len() - shown.len(), projects: shown, silent_devices })
}
