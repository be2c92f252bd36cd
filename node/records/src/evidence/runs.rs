//! Finding the runs of a command, however many runs of others came after them.
//!
//! A run's command and tree are in its text, which state must not depend on. So its entry has a
//! few bits of their hashes, and whatever those lead to is checked against the text.

use malote_checks::Check;
use malote_store::{Order, Projection, RecordId, Result, Table, View};
use serde::{Deserialize, Serialize};

use crate::sorted_rows::SortedRows;

/// By command and order.
const OF_COMMAND: Table<(Order, RecordId)> = Table::new("evidence.runs.command");
/// By tree and order. Runs that were recorded without digests are together under none.
const OF_TREE: Table<(Order, RecordId)> = Table::new("evidence.runs.tree");
/// By order: the last run of each command.
const LAST: SortedRows<RecordId> = SortedRows::new("evidence.runs.last", "evidence.runs.commands");

/// Each is too short to confirm a guess at an erased text.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Digests {
    command: u16,
    tree: u16,
    /// A bit for the tool of each of its checks.
    #[serde(default)]
    tools: u16,
}

impl Digests {
    pub fn of<'a>(
        command: &str,
        tree: Option<&str>,
        checks: impl Iterator<Item = &'a Check>,
    ) -> Self {
        let short = |text: Option<&str>| {
            let [high, low, ..] = RecordId::derived("run digest", &text).0;
            u16::from_be_bytes([high, low])
        };
        let tools = checks.fold(0, |bits, check| bits | 1 << (short(Some(&check.tool)) % 16));
        Self { command: short(Some(command)), tree: short(tree), tools }
    }

    pub fn may_share_a_check(self, other: Self) -> bool {
        self.command == other.command || self.tools & other.tools != 0
    }
}

/// Adds a run to the indexes, or takes it out.
pub(super) fn set(
    state: &mut Projection<'_>,
    digests: Option<Digests>,
    run: (Order, RecordId),
    is_present: bool,
) -> Result<()> {
    let key = digests.map(|it| u32::from(it.tree));
    match is_present {
        true => state.put(OF_TREE, (key, run), &run),
        false => state.remove(OF_TREE, (key, run)),
    }
    let Some(command) = digests.map(|it| u32::from(it.command)) else { return Ok(()) };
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

/// The runs that may have been on the tree of these digests, newest first.
pub(super) fn on_tree(view: View<'_>, digests: Digests) -> Result<Vec<(Order, RecordId)>> {
    let mut runs = view.scan(OF_TREE, Some(u32::from(digests.tree))).all()?;
    runs.extend(view.scan(OF_TREE, None::<u32>).all()?);
    runs.sort_by_key(|&run| std::cmp::Reverse(run));
    Ok(runs)
}

/// How many commands were ever run, and the last run of the `most` that were run last.
pub(super) fn last_of_each(view: View<'_>, most: usize) -> Result<(u64, Vec<RecordId>)> {
    Ok((LAST.count(view, ())?, LAST.scan(view, ()).backwards().take(most)?))
}
