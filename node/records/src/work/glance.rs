//! What a line is told by, which is cheap to read.

use std::time::Duration;

use malote_api::{Result, work::lines::LineStatus};
use malote_store::{Order, Origin, RecordId, Timestamp, View};

use super::{
    digest::LIVE,
    facts::{LineLabel, TrailLabel},
    retirement::RetirementMark,
    sessions::{self, LineSession},
    snapshots::{self, StoredSnapshot},
    succession::Succession,
};
use crate::Context;

/// A snapshot that follows a batch this closely was taken for it.
const SAME_RECORDING: Duration = Duration::from_secs(60);

pub(super) struct Glance<'a> {
    pub holder: View<'a>,
    pub origin: Origin,
    pub label: TrailLabel,
    pub status: LineStatus,
    pub task: Option<RecordId>,
    pub snapshot: Option<StoredSnapshot<'a>>,
    /// The one that it tells of. None if it has only its snapshot to go by.
    pub session: Option<LineSession<'a>>,
    pub is_overtaken: bool,
    pub is_set_aside: bool,
}

impl<'a> Glance<'a> {
    /// None if nothing of the line is left to show.
    pub fn at(context: &Context<'a>, id: RecordId) -> Result<Option<Self>> {
        Self::as_of(context, id, None)
    }

    /// For one of its sessions, or else for the one that leads.
    pub fn as_of(
        context: &Context<'a>,
        id: RecordId,
        session: Option<RecordId>,
    ) -> Result<Option<Self>> {
        let view = context.view;
        let mut snapshot = snapshots::newest(view, id, 1)?.pop();
        // A line that was retired may have outlived its snapshots.
        if let Some(stored) = &snapshot
            && RetirementMark::of(view, id)?.is_some()
            && stored.view.read(stored.taken.label)?.is_none()
        {
            snapshot = None;
        }
        let succession = Succession::of(view, id, None)?;
        let named = session.map(|session| sessions::get(view, id, session)).transpose()?;
        let mut session = named.flatten().or_else(|| succession.lead().cloned());
        // What the line did before it took up another's work is over, but may be all there is.
        if session.is_none() && snapshot.is_none() {
            let over = RetirementMark::before_revival(view, id)?;
            session = sessions::newest_first(view, id, over)?.next().transpose()?;
        }
        if let Some(session) = session
            && let (holder, origin, traced) = &session.last
            && let Some(label) = holder.read(traced.label)?
        {
            let is_its_own = |stored: &&StoredSnapshot<'_>| {
                session.stopped_at().since(stored.origin.time) < LIVE
                    && (stored.origin.order > session.opened || succession.source.is_some())
                    && succession
                        .sessions()
                        .iter()
                        .all(|other| other.task().is_none() || other.task() != stored.taken.task)
            };
            let saved_on = snapshot.as_ref().filter(is_its_own).and_then(|it| it.taken.task);
            let is_closed = session.is_unfinished() && !succession.is_open(session.id());
            let is_set_aside =
                is_closed && succession.set_aside()?.iter().any(|it| it.id() == session.id());
            return Ok(Some(Self {
                holder: *holder,
                origin: origin.clone(),
                label,
                status: session.status(context.now)?,
                task: session.task().or(saved_on),
                snapshot,
                is_overtaken: is_closed && !is_set_aside,
                is_set_aside,
                session: Some(session),
            }));
        }
        let Some(StoredSnapshot { view, origin, taken }) = &snapshot else { return Ok(None) };
        let Some(LineLabel { worktree, branch }) = view.read(taken.label)? else { return Ok(None) };
        Ok(Some(Self {
            holder: *view,
            origin: origin.clone(),
            label: TrailLabel { worktree, branch, client_id: None },
            status: LineStatus::Saved,
            task: taken.task,
            snapshot,
            session: None,
            is_overtaken: false,
            is_set_aside: false,
        }))
    }

    /// The time to show, and the order to rank by. Recording old steps changes neither.
    pub fn last_change(&self) -> (Timestamp, Order) {
        let Some(session) = &self.session else { return (self.origin.time, self.origin.order) };
        let is_late = !session.last.2.lag().is_zero();
        let is_later = |saved: &&Origin| {
            saved.order > self.origin.order
                && (!is_late || saved.time.since(self.origin.time) > SAME_RECORDING)
        };
        match self.snapshot.as_ref().map(|stored| &stored.origin).filter(is_later) {
            Some(saved) if self.status.is_unfinished() || is_late => {
                (session.stopped_at(), saved.order)
            }
            Some(saved) => (saved.time, saved.order),
            None => (session.stopped_at(), session.stopped),
        }
    }
}
