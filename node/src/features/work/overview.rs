//! Every project at a glance, for the person.

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Line, LineStatus, recent_lines, trail};
use crate::{
    context::Context,
    error::Result,
    features::{
        board, conflicts, devices,
        governance::{self, Kind},
        mail, projects,
        tasks::{self, Shelf, Status, Task},
    },
    fit,
};

const MOST_OF_A_KIND: usize = 20;
const LONGEST_TEXT: usize = 200;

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
    working: Vec<Line>,
    cut_off: Vec<Line>,
    /// Those under a lease.
    tasks: Vec<Task>,
    needs_you: Vec<Need>,
}

#[derive(Serialize, JsonSchema)]
struct Need {
    /// One of: question, review, handoff, approval, decision, task_in_review, blocked_task, blocker,
    /// card, conflict.
    kind: &'static str,
    id: RecordId,
    text: String,
}

fn needs(context: &Context<'_>) -> Result<Vec<Need>> {
    let need = |kind, id, text: String| Need { kind, id, text: fit::clip(&text, LONGEST_TEXT) };
    let asked = mail::unresolved(context, MOST_OF_A_KIND)?
        .open
        .into_iter()
        .filter(|message| message.from != context.agent);
    let mut needs: Vec<_> = asked
        .map(|message| {
            need(message.kind.name(), message.id, format!("{}: {}", message.from, message.body))
        })
        .collect();
    for delivery in mail::unread_deliveries(context, MOST_OF_A_KIND)?
        .into_iter()
        .filter(|delivery| delivery.to == context.agent)
    {
        needs.push(need(
            "handoff",
            delivery.id,
            format!("{}: {}", delivery.from, delivery.message),
        ));
    }
    for approval in governance::newest(
        context,
        Kind::Approval,
        governance::Shelf::Live,
        MOST_OF_A_KIND,
        governance::approval,
    )?
    .1
    {
        needs.push(need("approval", approval.id, approval.title));
    }
    for decision in governance::newest(
        context,
        Kind::Decision,
        governance::Shelf::Status(governance::Status::Proposed),
        MOST_OF_A_KIND,
        governance::decision,
    )?
    .1
    {
        needs.push(need("decision", decision.id, decision.title));
    }
    for blocker in governance::newest(
        context,
        Kind::Blocker,
        governance::Shelf::Status(governance::Status::Open),
        MOST_OF_A_KIND,
        governance::blocker,
    )?
    .1
    {
        needs.push(need("blocker", blocker.id, blocker.title));
    }
    let cards = board::most_pressing(context, MOST_OF_A_KIND)?
        .1
        .into_iter()
        .filter(|card| card.needs_owner);
    needs.extend(cards.map(|card| need("card", card.id, card.title)));
    for task in tasks::newest_on(context, Shelf::Status(Status::InReview), MOST_OF_A_KIND)? {
        needs.push(need("task_in_review", task.id, task.contract.title));
    }
    for task in tasks::newest_on(context, Shelf::Status(Status::Blocked), MOST_OF_A_KIND)? {
        needs.push(need(
            "blocked_task",
            task.id,
            format!("{}: {}", task.contract.title, task.blocked_reason.unwrap_or_default()),
        ));
    }
    needs.extend(
        conflicts::open(context, MOST_OF_A_KIND)?
            .1
            .into_iter()
            .map(|conflict| need("conflict", conflict.id, conflict.summary)),
    );
    Ok(needs)
}

pub(super) fn get_overview(context: &Context<'_>, _: GetOverview) -> Result<Overview> {
    let (all, mut shown) = (projects::all(context.view)?, Vec::new());
    for &id in &all {
        let context = &context.in_project(id);
        let (project, mut lines) =
            (projects::show(context)?, recent_lines(context, MOST_OF_A_KIND)?.1);
        lines.retain(|line| {
            line.resumed_by.is_none() && context.now.since(line.updated_at) < trail::LIFETIME
        });
        let (cut_off, mut working): (Vec<_>, Vec<_>) =
            lines.into_iter().partition(Line::is_abandoned);
        working.retain(|line| matches!(line.status, LineStatus::Working | LineStatus::Waiting));
        let mut tasks =
            tasks::newest_on(context, Shelf::Status(Status::InProgress), MOST_OF_A_KIND)?;
        tasks.retain(|task| task.lease.is_some());
        let needs_you = needs(context)?;
        if working.len() + cut_off.len() + tasks.len() + needs_you.len() > 0 {
            let projects::Project { name, workspace_path, updated_at, .. } = project;
            shown.push(ProjectNow {
                id,
                name,
                workspace_path,
                updated_at,
                working,
                cut_off,
                tasks,
                needs_you,
            });
        }
    }
    shown.sort_by_key(|project| std::cmp::Reverse(project.updated_at));
    let silent_devices = devices::silent(&context.in_project(SpaceId::CIRCLE))?;
    Ok(Overview { quiet_projects: all.len() - shown.len(), projects: shown, silent_devices })
}
