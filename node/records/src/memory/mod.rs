//! Memories, errors and their solutions, sessions and repositories; and the work graph and the
//! timelines, which tie those to tasks, decisions and checkpoints.

pub mod agents;
pub mod decisions;
pub mod edges;
pub mod events;
pub mod reach;
pub mod records;
pub mod remember;
pub mod repositories;
pub mod sessions;
pub mod shapes;
pub mod shelves;
pub mod solutions;

pub(crate) use agents::registered_agents;
pub use edges::affecting;
use malote_api::Result;
use malote_store::{Applied, Entry, Projection};
pub use records::{Details, MemoryKind, everything, is_forgotten, row};
pub use remember::{restore, retire_one};
pub use repositories::{find as find_repository, folder as repository_folder};
pub use shapes::{error, memory, required, session};
pub use shelves::{at_position, count, listed, most_important, newest_ids};

use crate::{Context, retired::RetiredText};

pub(crate) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    agents::fold(state, applied);
    repositories::fold(state, applied)?;
    records::fold(state, applied)?;
    edges::fold(state, applied)?;
    events::fold(state, applied)
}

pub fn describe(
    context: &Context<'_>,
    entry: &Entry,
    retired: RetiredText,
) -> Result<Option<String>> {
    Ok(records::describe(context, entry, retired)?
        .or(repositories::describe(context, entry)?)
        .or(edges::describe(context, entry))
        .or(agents::describe(context, entry)))
}
