//! Every project at a glance, for the person.

mod needs;
pub mod project;

use malote_api::{
    Result,
    projects::Project,
    work::overview::{GetOverview, Overview, ProjectActivity, ProjectNow},
};
use malote_records::{Context, devices, projects};
use malote_store::SpaceId;

use crate::standing::{lines::WhoWorks, tasks};

fn activity(context: &Context<'_>) -> Result<ProjectActivity> {
    let WhoWorks { working, cut_off, behind } = WhoWorks::lately(context)?;
    let tasks = tasks::under_lease(context)?;
    Ok(ProjectActivity { working, cut_off, behind, tasks, needs_you: needs::needs(context)? })
}

pub fn get_overview(context: &Context<'_>, _: GetOverview) -> Result<Overview> {
    let all = projects::all(context.view)?;
    let mut shown = Vec::new();
    for &id in &all {
        let context = &context.in_project(id);
        let present = activity(context)?;
        if !present.is_quiet() {
            let Project { name, workspace_path, updated_at, .. } = projects::show(context)?;
            shown.push(ProjectNow { id, name, workspace_path, updated_at, present });
        }
    }
    shown.sort_by_key(|project| std::cmp::Reverse(project.updated_at));
    let silent_devices = devices::silent(&context.in_project(SpaceId::CIRCLE))?;
    Ok(Overview { quiet_projects: all.len() - shown.len(), projects: shown, silent_devices })
}
