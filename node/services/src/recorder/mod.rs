//! Recording the work as it happens: trails, snapshots, and comparing lines with git.

pub mod activity;
pub mod adoption;
mod aftermath;
mod attendance;
mod baseline;
mod cases;
mod commands;
mod edits;
mod notices;
mod quota;
mod reaction;
mod repeats;
pub mod retirement;
pub(crate) mod schedule;
mod session_record;
pub mod sharing;
pub mod snapshots;
mod spaces;
pub mod status;
mod steps;
mod tracer;
mod trail;
mod watch;

use malote_api::Result;
pub(crate) use schedule::Recorder;
pub use trail::write_trails;
pub(crate) use watch::after_recording;
pub use watch::{GIT_PATIENCE, after_git};

use crate::{Later, Machine};

/// Does what is due, and returns the jobs for other threads.
pub fn chores(machine: &mut Machine) -> Result<Vec<Later<serde_json::Value>>> {
    let mut jobs = schedule::chores(machine)?;
    match watch::chore(machine) {
        Ok(job) => jobs.extend(job),
        Err(error) => tracing::warn!(%error, "the lines of work could not be compared with git"),
    }
    Ok(jobs)
}
