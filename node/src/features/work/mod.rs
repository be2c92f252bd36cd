//! Lines of work: what happened in one work tree, on one branch and one device, recorded as it
//! happens and with no help from the agent. A line has a *trail* and *snapshots*.
//!
//! What must stay on this device goes to a second, unshared space of the project, and reads
//! take both.

mod activity;
mod adoption;
mod attendance;
mod baseline;
mod cases;
mod checks;
mod choice;
mod digest;
mod edits;
mod facts;
mod left_behind;
mod lines;
mod listing;
mod needs;
mod notices;
mod overview;
mod recorder;
mod retirement;
mod sessions;
mod settings;
mod sharing;
mod snapshots;
mod standing;
mod thread;
mod trail;
mod watch;

use malote_store::{RecordId, Role, SpaceId, View};

pub use activity::{Activity, Moment, Ran};
pub use adoption::Adoption;
pub(crate) use checks::{gist, is_check};
pub(crate) use digest::{Digest, Request, digest};
pub(crate) use facts::{author_of_resumed, is_cut_off, is_routine, lines_under, taken_up, traced};
pub(super) use facts::{describe, fold};
pub use left_behind::LeftBehind;
pub(crate) use left_behind::moved_to;
pub(crate) use lines::{Line, LineStatus, own_id, show as line, source_of};
pub(crate) use listing::{find_line, recent_lines};
pub(crate) use recorder::{Recorder, want_snapshot};
pub(crate) use retirement::Ending;
pub(crate) use settings::{exposure, records_all};
pub(crate) use snapshots::manifest_of;
pub(crate) use thread::Thread;
pub use trail::PlanItem;
pub(crate) use trail::{Step, StepKind, write_trails};
pub(crate) use watch::{GIT_PATIENCE, after_git, after_recording};

use crate::{Operation, core::Machine, error::Result, operation::Later};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::read("list_lines", listing::list_lines).after_trails(),
        Operation::read("get_line", lines::get_line).after_trails(),
        Operation::read("get_trail", lines::get_trail).after_trails(),
        Operation::act("take_snapshot", Role::Collaborator, snapshots::take_snapshot)
            .open_to(crate::operation::Audience::ThisMachine)
            .after_trails(),
        Operation::read("get_snapshot_diff", snapshots::get_snapshot_diff),
        Operation::act("share_line", Role::Owner, sharing::share_line)
            .open_to(crate::operation::Audience::ThisMachine)
            .audited("data.work_shared", "")
            .after_trails(),
        Operation::act("dismiss_line", Role::Collaborator, retirement::dismiss_line).after_trails(),
        Operation::read("get_overview", overview::get_overview).across_projects().after_trails(),
        Operation::read("get_standing", standing::get_standing).after_trails(),
        Operation::read("get_capture", settings::get_capture),
        Operation::write("set_capture", settings::set_capture, settings::changed)
            .open_to(crate::operation::Audience::ThisMachine)
            .for_owner()
            .after_trails(),
        Operation::control("get_recording_status", Role::Observer, activity::get_recording_status)
            .censored(recorder::censor_status),
        Operation::act("record_activity", Role::Owner, activity::record_activity).for_commands(),
        Operation::act("prepare_resume", Role::Observer, adoption::prepare_resume)
            .for_commands()
            .after_trails(),
        Operation::act("record_resume", Role::Owner, adoption::record_resume).for_commands(),
    ]
}

/// Does what is due, and returns the jobs for other threads.
pub(crate) fn chores(machine: &mut Machine) -> Result<Vec<Later<serde_json::Value>>> {
    let mut jobs = recorder::chores(machine)?;
    match watch::chore(machine) {
        Ok(job) => jobs.extend(job),
        Err(error) => tracing::warn!(%error, "the lines of work could not be compared with git"),
    }
    Ok(jobs)
}

/// Where a project keeps the trails and snapshots that never leave this device.
pub(crate) fn private_space(project: SpaceId) -> SpaceId {
    RecordId::derived("private work", &project).into()
}

/// The views of what is shared, and of what stays here.
pub(crate) fn both(view: View<'_>) -> [View<'_>; 2] {
    [view, view.of(private_space(view.space()))]
}

/// One list, newest first, of the rows that each of those views gives newest first.
fn newest_of_both<T, K: Ord>(
    lists: [impl Iterator<Item = malote_store::Result<T>>; 2],
    key: impl Fn(&T) -> K,
) -> impl Iterator<Item = Result<T>> {
    let [mut shared, mut private] = lists.map(Iterator::peekable);
    std::iter::from_fn(move || {
        let is_shared = match (shared.peek(), private.peek()) {
            (Some(Ok(one)), Some(Ok(other))) => key(one) >= key(other),
            (one, other) => other.is_none() || one.is_some_and(|row| row.is_err()),
        };
        Some(if is_shared { shared.next() } else { private.next() }?.map_err(Into::into))
    })
}
