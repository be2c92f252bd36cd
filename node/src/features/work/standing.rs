//! One project at a glance, and what the caller may do in it.

use std::collections::BTreeMap;

use malote_store::Role;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::overview::Present;
use crate::{
    context::Context,
    error::Result,
    features::{
        conflicts, devices,
        evidence::{self, Evidence},
        mail,
        projects::{self, Project},
        tasks::{Shelf, Status},
    },
};

/// How many of the newest reports and runs are compared with the code.
const MOST_CHECKED: usize = 10;

/// See where one project stands: who is working, who was cut off, and what needs the person.
#[derive(Deserialize, JsonSchema)]
pub(super) struct GetStanding {
    /// Also give the latest result of each check, which takes a look at the checkout.
    #[serde(default)]
    evidence: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Standing {
    project: Project,
    /// The caller's, and no higher than this device's.
    role: Role,
    entries: u64,
    /// By status.
    task_counts: BTreeMap<&'static str, u64>,
    unread_messages: u64,
    open_conflicts: u64,
    #[serde(flatten)]
    present: Present,
    evidence: Vec<Evidence>,
    /// How many older reports and commands were not compared with the code.
    older_evidence: u64,
    /// They may hold newer work.
    silent_devices: Vec<devices::Silent>,
}

pub(super) fn get_standing(context: &Context<'_>, input: GetStanding) -> Result<Standing> {
    use Status::{Blocked, Cancelled, Done, InProgress, InReview, Todo};
    let view = context.view;
    let counts = [Todo, InProgress, Blocked, InReview, Done, Cancelled]
        .map(|status| Ok((status.name(), Shelf::Status(status).count(view)?)));
    let (older_evidence, evidence) = match input.evidence {
        true => evidence::latest(context, None, MOST_CHECKED)?,
        false => Default::default(),
    };
    Ok(Standing {
        project: projects::show(context)?,
        role: context.caller.role.min(context.device_role()?),
        entries: view.held()?.entries(),
        task_counts: counts.into_iter().collect::<Result<_>>()?,
        unread_messages: mail::newest_messages(context, 0)?.open_total,
        open_conflicts: conflicts::open(context, 0)?.0,
        present: Present::of(context)?,
        evidence,
        older_evidence,
        silent_devices: devices::silent(context)?,
    })
}
