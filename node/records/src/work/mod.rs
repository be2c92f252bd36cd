//! Lines of work: what happened in one work tree, on one branch and one device, recorded as it
//! happens and with no help from the agent. A line has a *trail* and *snapshots*.
//!
//! What must stay on this device goes to a second, unshared space of the project, and reads
//! take both.

pub mod baseline;
pub mod behind;
mod checks;
pub mod choice;
pub mod digest;
pub mod edits;
pub mod facts;
mod glance;
mod going_on;
pub mod left_behind;
pub mod lines;
pub mod listing;
pub mod retirement;
pub mod session_listing;
pub mod sessions;
pub mod settings;
mod sharing;
pub mod snapshots;
mod succession;
mod thread;
pub mod trail;
mod wanted;

pub use checks::{Failure, failing, failures};
pub use digest::digest;
pub(crate) use facts::fold;
pub use facts::{
    author_of_resumed, describe, is_cut_off, is_routine, lines_under, taken_up, traced,
};
pub use going_on::says_to_go_on;
pub use left_behind::moved_to;
pub use lines::{own_id, show as line, source_of};
pub use listing::{find_line, recent_lines};
use malote_api::Result;
use malote_store::{RecordId, SpaceId, View};
pub use session_listing::{is_chosen, line_of_session, line_of_task};
pub use settings::exposure;
pub(crate) use settings::records_all;
pub use snapshots::manifest_of;
pub use thread::Thread;
pub use wanted::want_snapshot;

/// Where a project keeps the trails and snapshots that never leave this device.
pub fn private_space(project: SpaceId) -> SpaceId {
    RecordId::derived("private work", &project).into()
}

/// The views of what is shared, and of what stays here.
pub fn both(view: View<'_>) -> [View<'_>; 2] {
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
