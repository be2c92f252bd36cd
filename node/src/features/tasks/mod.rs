//! Tasks: a contract in the project's document, a lifecycle in its log, and a lease.

mod assignment;
mod claims;
mod contract;
mod cycles;
mod dispute;
mod facts;
mod finished;
mod fold;
mod holding;
mod lease;
mod lifecycle;
mod operations;
mod overlap;
mod reopening;
pub(crate) mod restore;
mod review;
mod show;

pub(crate) use assignment::{Ending, assign, conclude, moves, start};
pub(crate) use claims::{Transition, TransitionKind, require_lease};
pub(crate) use contract::{Criterion, Fields, KIND, Priority, create, criteria};
pub(crate) use cycles::break_cycle;
pub(crate) use dispute::keep_status;
pub(super) use facts::describe;
pub(crate) use facts::{changes, claimed, concerned};
pub(crate) use finished::finished;
pub(super) use fold::fold;
pub(crate) use fold::{Shelf, TaskRow, find, find_id, row};
pub(crate) use holding::{attend, held_tasks, lost_leases, release_at_cut_off};
pub(crate) use lease::{LeaseStatus, ShownLease};
pub(crate) use lifecycle::{Status, last_claimant, previous_claimant, rival_claim, status_asked};
pub(super) use operations::operations;
pub(crate) use overlap::{Overlap, overlaps};
pub(crate) use reopening::Reopening;
pub(crate) use show::{
    Task, is_held, label, lacking_inputs, lapsed, newest_first, newest_on, reopenings, show,
    show_id,
};
