//! Tasks: a contract in the project's document, a lifecycle in its log, and a lease.

mod assignment;
pub mod claims;
mod contract;
mod cycles;
mod dispute;
mod facts;
mod finished;
mod fold;
mod holding;
mod lease;
mod lifecycle;
pub mod operations;
mod overlap;
pub(crate) mod reopening;
pub mod restore;
pub mod review;
mod show;
#[cfg(test)]
mod tests;

pub(crate) use assignment::moves;
pub use assignment::{TaskEnding, assign, conclude, start};
pub(crate) use claims::require_lease;
pub(crate) use contract::create;
pub use contract::{KIND, TaskFields, criteria};
pub use cycles::break_cycle;
pub use dispute::keep_status;
pub use facts::{changes, claimed, concerned, describe};
pub use finished::{FinishedTask, finished};
pub(crate) use fold::fold;
pub use fold::{TaskRow, TaskShelf, find, find_id, row};
pub use holding::{attend, held_tasks, lost_leases, release_at_cut_off};
pub use lifecycle::{last_claimant, previous_claimant};
pub(crate) use lifecycle::{rival_claim, status_asked};
pub use overlap::overlaps;
pub(crate) use show::newest_first;
pub use show::{is_held, label, lacking_inputs, lapsed, newest_on, reopenings, show, show_id};
