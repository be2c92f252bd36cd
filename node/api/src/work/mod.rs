//! Lines of work: their trails, their snapshots, and taking one up.

pub mod activity;
pub mod adoption;
pub mod digest;
pub mod left_behind;
pub mod lines;
pub mod needs;
pub mod overview;
pub mod retirement;
pub mod settings;
pub mod sharing;
pub mod snapshots;
pub mod standing;
pub mod trail;

use lines::Line;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op,
    input::Id,
    page::{ListPage, Paging},
};

/// List the lines of work, newest first: each work tree and branch, on any device, where an agent
/// has worked, and whether it was cut off.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListLines {
    /// Also the retired ones, whose work has landed, was dropped or was dismissed.
    #[serde(default)]
    pub all: bool,
    /// Only those of this task.
    pub task_id: Option<Id>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for ListLines {
    const NAME: &str = "list_lines";
    type Output = ListPage<Line>;
}
