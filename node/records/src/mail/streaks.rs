//! Finding the broadcasts that an agent has not closed, without reading those that it has.
//!
//! A streak is a run of consecutive broadcasts that one agent has closed. The oldest of each is
//! marked, so a search from the newest broadcast passes a whole streak in one step. The marks
//! follow from which broadcasts exist and are closed, whatever order that arrived in.

use malote_store::{Projection, RecordId, Result, Row, Table, View};

use super::{
    EVERYONE,
    mailbox::{Mailbox, without_group},
};

pub(super) struct Streaks {
    /// By agent and rank: the oldest broadcast of each streak.
    starts: Table<RecordId>,
    /// By rank and agent: who has closed each broadcast.
    closers: Table<String>,
}

impl Streaks {
    pub const fn new(starts: &'static str, closers: &'static str) -> Self {
        Self { starts: Table::new(starts), closers: Table::new(closers) }
    }
}

/// A broadcast's rank and id.
type Ranked = (Vec<u8>, RecordId);

fn first(
    mut rows: impl Iterator<Item = Result<Row<RecordId>>>,
    group: &str,
) -> Result<Option<Ranked>> {
    Ok(rows.next().transpose()?.map(|row| without_group(row, group)))
}

impl Mailbox {
    /// With no rank, the newest of all.
    fn broadcast_before(&self, view: View<'_>, rank: Option<&[u8]>) -> Result<Option<Ranked>> {
        let older = self.sent.scan(view, EVERYONE).backwards();
        first(older.after(rank.map(|rank| (EVERYONE, rank))).rows()?, EVERYONE)
    }

    fn broadcast_after(&self, view: View<'_>, rank: &[u8]) -> Result<Option<Ranked>> {
        first(self.sent.scan(view, EVERYONE).after(Some((EVERYONE, rank))).rows()?, EVERYONE)
    }

    fn has_closed(&self, view: View<'_>, agent: &str, rank: &[u8]) -> Result<bool> {
        Ok(self.closed.get(view, agent, rank)?.is_some())
    }

    /// A broadcast that arrives late may fall inside a streak, which then starts again after it.
    pub(super) fn split_streaks(&self, state: &mut Projection<'_>, rank: &[u8]) -> Result<()> {
        let Some((next, id)) = self.broadcast_after(state.view(), rank)? else { return Ok(()) };
        for agent in state.view().scan(self.streaks.closers, next.as_slice()).all()? {
            state.put(self.streaks.starts, (agent, next.as_slice()), &id);
        }
        Ok(())
    }

    /// Joins a broadcast that an agent has just closed to the streaks on either side of it.
    pub(super) fn join_streaks(
        &self,
        state: &mut Projection<'_>,
        agent: &str,
        rank: &[u8],
        id: RecordId,
    ) -> Result<()> {
        state.put(self.streaks.closers, (rank, agent), &agent.to_owned());
        match self.broadcast_before(state.view(), Some(rank))? {
            Some((previous, _)) if self.has_closed(state.view(), agent, &previous)? => {}
            _ => state.put(self.streaks.starts, (agent, rank), &id),
        }
        if let Some((next, _)) = self.broadcast_after(state.view(), rank)? {
            state.remove(self.streaks.starts, (agent, next.as_slice()));
        }
        Ok(())
    }

    /// The newest `most` broadcasts that an agent has not closed.
    pub(super) fn open_broadcasts(
        &self,
        view: View<'_>,
        agent: &str,
        most: usize,
    ) -> Result<Vec<Ranked>> {
        let mut open = Vec::new();
        let mut passed: Option<Vec<u8>> = None;
        while open.len() < most
            && let Some((rank, id)) = self.broadcast_before(view, passed.as_deref())?
        {
            if self.has_closed(view, agent, &rank)? {
                // One byte more than a key is just beyond it.
                let beyond = (agent, rank.as_slice(), 0u8);
                let starts = view.scan(self.streaks.starts, agent).backwards().after(Some(beyond));
                passed = Some(first(starts.rows()?, agent)?.map_or(rank, |(start, _)| start));
            } else {
                open.push((rank.clone(), id));
                passed = Some(rank);
            }
        }
        Ok(open)
    }
}
