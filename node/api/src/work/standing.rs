//! One project at a glance.

use std::collections::BTreeMap;

use malote_store::Role;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::overview::ProjectActivity;
use crate::{Op, devices::SilentDevice, evidence::Evidence, projects::Project, tasks::TaskStatus};

/// See where one project stands: who is working, who was cut off, and what needs the person.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct GetStanding {
    /// Also give the latest result of each check, which takes a look at the checkout.
    #[serde(default)]
    pub evidence: bool,
}

impl Op for GetStanding {
    const NAME: &str = "get_standing";
    type Output = ProjectStanding;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProjectStanding {
    pub project: Project,
    /// The caller's, and no higher than this device's.
    pub role: Role,
    pub entries: u64,
    pub task_counts: BTreeMap<TaskStatus, u64>,
    pub unread_messages: u64,
    pub open_conflicts: u64,
    #[serde(flatten)]
    pub present: ProjectActivity,
    pub evidence: Vec<Evidence>,
    /// How many older reports and commands were not compared with the code.
    pub older_evidence: u64,
    /// They may hold newer work.
    pub silent_devices: Vec<SilentDevice>,
}
