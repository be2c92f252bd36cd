//! One project at a glance, and what the caller may do in it.

use malote_api::{
    Result,
    tasks::TaskStatus,
    work::standing::{GetStanding, ProjectStanding},
};
use malote_records::{Context, devices, evidence, mail, projects};

use crate::{conflicts, standing::tasks};

/// How many of the newest reports and runs are compared with the code.
const MOST_CHECKED: usize = 10;

pub fn get_standing(context: &Context<'_>, input: GetStanding) -> Result<ProjectStanding> {
    use TaskStatus::{Blocked, Cancelled, Done, InProgress, InReview, Todo};
    let counts = [Todo, InProgress, Blocked, InReview, Done, Cancelled]
        .map(|status| Ok((status, tasks::count(context, status)?)));
    let (older_evidence, evidence) = match input.evidence {
        true => evidence::latest(context, None, MOST_CHECKED)?,
        false => Default::default(),
    };
    Ok(ProjectStanding {
        project: projects::show(context)?,
        role: context.caller.role.min(context.device_role()?),
        entries: context.view.held()?.entries(),
        task_counts: counts.into_iter().collect::<Result<_>>()?,
        unread_messages: mail::newest_messages(context, 0)?.open_total,
        open_conflicts: conflicts::open(context, 0)?.0,
        present: super::activity(context)?,
        evidence,
        older_evidence,
        silent_devices: devices::silent(context)?,
    })
}
