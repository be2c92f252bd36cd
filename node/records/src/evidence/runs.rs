//! Finding the runs of a command, however many runs of others came after them.
//!
//! A run's command and tree are in its text, which state must not depend on. So its entry has a
//! few bits of their hashes, and whatever those lead to is checked against the text.

use malote_store::{Order, Projection, RecordId, Result, Table, View};
use serde::{Deserialize, Serialize};

use crate::sorted_rows::SortedRows;

/// By command and order.
const OF_COMMAND: Table<(Order, RecordId)> = Table::new("evidence.runs.command");
/// By digests and order. Runs that were recorded without digests are together under none.
const OF_TREE: Table<(Order, RecordId)> = Table::new("evidence.runs.tree");
/// By order: the last run of each command.
const LAST: SortedRows<RecordId> = SortedRows::new("evidence.runs.last", "evidence.runs.commands");

/// Each is too short to confirm a guess at an erased text.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Digests {
    command: u16,
    tree: u16,
}

impl Digests {
    pub fn of(command: &str, tree: Option<&str>) -> Self {
        let short = |text: Option<&str>| {
            let [high, low, ..] = RecordId::derived("run digest", &text).0;
            u16::from_be_bytes([high, low])
        };
        Self { command: short(Some(command)), tree: short(tree) }
    }

    fn key(self) -> (u32, u32) {
        (self.command.into(), self.tree.into())
    }
}

/// Adds a run to the indexes, or takes it out.
pub(super) fn set(
    state: &mut Projection<'_>,
    digests: Option<Digests>,
    run: (Order, RecordId),
    is_present: bool,
) -> Result<()> {
    let key = digests.map(Digests::key);
    match is_present {
        true => state.put(OF_TREE, (key, run), &run),
        false => state.remove(OF_TREE, (key, run)),
    }
    let Some((command, _)) = key else { return Ok(()) };
    let last = |view: View<'_>| view.scan(OF_COMMAND, command).backwards().first();
    if let Some(before) = last(state.view())? {
        LAST.remove(state, (), before)?;
    }
    match is_present {
        true => state.put(OF_COMMAND, (command, run), &run),
        false => state.remove(OF_COMMAND, (command, run)),
    }
    last(state.view())?.map_or(Ok(()), |after| LAST.put(state, (), after, &after.1))
}

/// The runs that have these digests, newest first.
pub(super) fn with_digests(
    view: View<'_>,
    digests: Option<Digests>,
) -> Result<impl Iterator<Item = Result<(Order, RecordId)>> + '_> {
    view.scan(OF_TREE, digests.map(Digests::key)).backwards().values()
}

/// How many commands were ever run, and the last run of the `most` that were run last.
pub(super) fn last_of_each(view: View<'_>, most: usize) -> Result<(u64, Vec<RecordId>)> {
    Ok((LAST.count(view, ())?, LAST.scan(view, ()).backwards().take(most)?))
}
