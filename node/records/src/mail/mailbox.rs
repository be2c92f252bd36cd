//! Items sent to one agent or to all, which each recipient closes for itself.

use malote_api::{Code, OpError, Phrase, Result, hint};
use malote_store::{Key, Order, Origin, Projection, RecordId, Row, View};
use serde::{Deserialize, Serialize};

use super::{EVERYONE, recipients::mailbox_of, streaks::Streaks};
use crate::sorted_rows::SortedRows;

/// Who sent an item, and to whom.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct MailEnvelope {
    pub id: RecordId,
    pub origin: Origin,
    pub to: String,
}

impl MailEnvelope {
    fn rank(&self) -> (Order, RecordId) {
        (self.origin.order, self.id)
    }

    pub fn is_for(&self, agent: &str) -> bool {
        mailbox_of(&self.to) == mailbox_of(agent) || self.to == EVERYONE
    }

    pub fn check_recipient(&self, agent: &str) -> Result<()> {
        if self.is_for(agent) {
            return Ok(());
        }
        let message = format!("it was sent to {}, and the caller is {agent}", self.to);
        Err(OpError::new(
            Code::RecipientMismatch,
            message,
            hint!(
                "Only its recipient can do that; pass that name as {} if it is yours.";
                Phrase::AgentArgument
            ),
        ))
    }

    /// Whether an item with this envelope may be filed, given the one that has its id already.
    pub fn is_first(&self, state: &mut Projection<'_>, twin: Option<&Self>) -> bool {
        if twin.is_some_and(|twin| self.origin.order < twin.origin.order) {
            state.start_over();
        }
        twin.is_none()
    }
}

/// The newest few of an agent's items.
pub struct Newest<T> {
    /// How many it has not closed, listed here or not.
    pub open_total: u64,
    pub open: Vec<T>,
    pub closed: Vec<T>,
}

impl Newest<RecordId> {
    pub fn show<T>(self, show: impl Fn(RecordId) -> Result<T>) -> Result<Newest<T>> {
        let all = |ids: Vec<RecordId>| ids.into_iter().map(&show).collect::<Result<_>>();
        Ok(Newest { open_total: self.open_total, open: all(self.open)?, closed: all(self.closed)? })
    }
}

/// Each index is grouped by an agent's name and sorted by the item's rank.
pub(super) struct Mailbox {
    /// All that was sent to it.
    pub sent: SortedRows<RecordId>,
    /// What was sent to it by name, and it has not closed.
    pub open: SortedRows<RecordId>,
    /// What it has closed, and its first entry to do so.
    pub closed: SortedRows<(RecordId, Origin)>,
    pub streaks: Streaks,
}

impl Mailbox {
    pub fn post(
        &self,
        state: &mut Projection<'_>,
        item: &MailEnvelope,
    ) -> malote_store::Result<()> {
        self.sent.put(state, mailbox_of(&item.to), item.rank(), &item.id)?;
        if item.to == EVERYONE {
            self.split_streaks(state, &item.rank().to_bytes())
        } else {
            self.open.put(state, mailbox_of(&item.to), item.rank(), &item.id)
        }
    }

    /// Closes an item for the author of `by`. Returns false if that one had no business to.
    pub fn close(
        &self,
        state: &mut Projection<'_>,
        item: &MailEnvelope,
        by: &Origin,
    ) -> malote_store::Result<bool> {
        if !item.is_for(&by.agent) || !state.view().saw(by.order, item.origin.order)? {
            return Ok(false);
        }
        if self.closing(state.view(), item, &by.agent)?.is_none_or(|first| by.order < first.order) {
            self.closed.put(state, mailbox_of(&by.agent), item.rank(), &(item.id, by.clone()))?;
            self.open.remove(state, mailbox_of(&by.agent), item.rank())?;
            if item.to == EVERYONE {
                self.join_streaks(state, &mailbox_of(&by.agent), &item.rank().to_bytes(), item.id)?;
            }
        }
        Ok(true)
    }

    pub fn closing(
        &self,
        view: View<'_>,
        item: &MailEnvelope,
        agent: &str,
    ) -> malote_store::Result<Option<Origin>> {
        Ok(self.closed.get(view, mailbox_of(agent), item.rank())?.map(|(_, origin)| origin))
    }

    /// An agent's items, or only those that it has not closed. Nothing is read before it is asked
    /// for.
    pub fn oldest_first<'a>(
        &'a self,
        view: View<'a>,
        agent: &'a str,
        open_only: bool,
    ) -> malote_store::Result<impl Iterator<Item = malote_store::Result<RecordId>> + 'a> {
        let agent = mailbox_of(agent);
        let ranked = |index: &SortedRows<RecordId>, group: String| {
            index
                .scan(view, group.clone())
                .rows()
                .map(|rows| rows.map(move |row| row.map(|row| without_group(row, &group))))
        };
        let mut named =
            ranked(if open_only { &self.open } else { &self.sent }, agent.clone())?.peekable();
        let is_wanted = move |row: &malote_store::Result<(Vec<u8>, RecordId)>| {
            !open_only
                || !row.as_ref().is_ok_and(|(rank, _)| {
                    matches!(self.closed.get(view, &agent, rank.as_slice()), Ok(Some(_)))
                })
        };
        let mut broadcast = ranked(&self.sent, EVERYONE.into())?.filter(is_wanted).peekable();
        Ok(std::iter::from_fn(move || {
            let next = match (named.peek(), broadcast.peek()) {
                (Some(Ok(own)), Some(Ok(common))) if common < own => broadcast.next(),
                (None, _) => broadcast.next(),
                _ => named.next(),
            };
            next.map(|row| row.map(|(_, id)| id))
        }))
    }

    /// Oldest first.
    pub fn closed_by<'a>(
        &self,
        view: View<'a>,
        agent: &str,
    ) -> malote_store::Result<impl Iterator<Item = malote_store::Result<RecordId>> + use<'a>> {
        Ok(self.closed.scan(view, mailbox_of(agent)).values()?.map(|row| row.map(|(id, _)| id)))
    }

    /// Up to `most` items, the open ones before any closed. It costs the same in any history.
    pub fn newest(
        &self,
        view: View<'_>,
        agent: &str,
        most: usize,
    ) -> malote_store::Result<Newest<RecordId>> {
        let agent = mailbox_of(agent);
        let agent = agent.as_str();
        let by_name = if agent == EVERYONE { 0 } else { self.sent.count(view, agent)? };
        let open_total = (by_name + self.sent.count(view, EVERYONE)?)
            .saturating_sub(self.closed.count(view, agent)?);
        let mut open = ranked(&self.open, view, agent, most)?;
        open.extend(self.open_broadcasts(view, agent, most)?);
        open.sort();
        let open: Vec<_> = open.into_iter().rev().take(most).map(|(_, id)| id).collect();
        let closed = self.closed.scan(view, agent).backwards().take(most - open.len())?;
        Ok(Newest { open_total, open, closed: closed.into_iter().map(|(id, _)| id).collect() })
    }
}

pub(super) fn without_group(mut row: Row<RecordId>, agent: &str) -> (Vec<u8>, RecordId) {
    (row.key.split_off(agent.to_bytes().len()), row.value)
}

/// The newest `most` of a group, each with its rank.
fn ranked(
    index: &SortedRows<RecordId>,
    view: View<'_>,
    agent: &str,
    most: usize,
) -> malote_store::Result<Vec<(Vec<u8>, RecordId)>> {
    index
        .scan(view, agent)
        .backwards()
        .rows()?
        .take(most)
        .map(|row| Ok(without_group(row?, agent)))
        .collect()
}
