//! Every project at a glance.

use malote_store::{SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{lines::Line, needs::Needs};
use crate::{Op, devices::SilentDevice, tasks::Task};

/// See all projects and devices at once: who is working, who was cut off, and what needs the
/// person.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetOverview {}

impl Op for GetOverview {
    const NAME: &str = "get_overview";
    type Output = Overview;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    /// Those with anything to show, the last active first.
    pub projects: Vec<ProjectNow>,
    pub quiet_projects: usize,
    /// They may hold newer work.
    pub silent_devices: Vec<SilentDevice>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProjectNow {
    pub id: SpaceId,
    pub name: String,
    /// On this device; empty if it has no folder here.
    pub workspace_path: String,
    pub updated_at: Timestamp,
    #[serde(flatten)]
    pub present: ProjectActivity,
}

/// What is going on in one project.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProjectActivity {
    /// In these two, a line comes once for each such session.
    pub working: Vec<Line>,
    pub cut_off: Vec<Line>,
    /// This device's lines whose work went on elsewhere.
    pub behind: Vec<Line>,
    /// Those under a lease.
    pub tasks: Vec<Task>,
    #[serde(flatten)]
    pub needs_you: Needs,
}

impl ProjectActivity {
    pub fn is_quiet(&self) -> bool {
        self.working.len() + self.cut_off.len() + self.behind.len() + self.tasks.len() == 0
            && self.needs_you.is_empty()
    }
}
