//! What the node keeps of each client's session across restarts. It holds none of its words.

use malote_api::{
    Result,
    work::{
        activity::{HookMoment, RecordActivity},
        settings::Capture,
    },
};
use malote_records::work::{
    facts::{LineLabel, SessionStage},
    session_listing, trail,
};
use malote_store::{Local, Order, RecordId, SpaceId, Table, Timestamp};
use serde::{Deserialize, Serialize};

use super::{quota::QuotaWatch, repeats::Progress};
use crate::Machine;

/// In the device's space, by project and session, with when it was written.
const RECORDS: Table<(Timestamp, SessionRecord), Local> = Table::new("hooks.sessions");
const MOST_TOLD: usize = 200;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SessionRecord {
    /// None until it has taken a step.
    pub stage: Option<SessionStage>,
    /// Whether its client was closed after its last step.
    pub is_closed: bool,
    /// Where it last worked.
    pub label: Option<LineLabel>,
    /// The id that it goes on under, if that is not its first.
    pub part: Option<RecordId>,
    pub task: Option<RecordId>,
    /// What it is recorded under, and since when.
    pub capture: Option<(Capture, Timestamp)>,
    /// Its last step. What only follows a stop does not count.
    pub stirred_at: Timestamp,
    pub asked_at: Timestamp,
    /// The first request since a turn last ended.
    pub turn_began: Timestamp,
    /// Whether it had its task before this turn, and has edited nothing in it.
    pub is_turn_fresh: bool,
    /// A short hash of what it said last.
    pub last_words: Option<u32>,
    pub resets_at: Option<Timestamp>,
    pub dropped_since: Option<Timestamp>,
    pub progress: Progress,
    pub quota: QuotaWatch,
    pub was_briefed: bool,
    /// When its line's work left, as it last heard.
    pub departure: Option<Order>,
    /// Its notices, oldest first.
    pub told: Vec<RecordId>,
}

impl SessionRecord {
    /// Of a session that has no record, the log may know enough.
    pub fn of(machine: &Machine, project: SpaceId, session: RecordId) -> Result<Self> {
        let view = machine.store.view(project);
        if let Some((_, record)) = view.of(SpaceId::DEVICE).get(RECORDS, (project, session))? {
            return Ok(record);
        }
        let mut record = Self::default();
        if let Some(last) = session_listing::last_part(view, session, Some(machine.store.device()))?
        {
            record.stage = Some(last.stage()).filter(|&stage| stage != SessionStage::Moved);
            record.part = Some(last.id()).filter(|&part| part != session);
            record.task = last.task();
            record.stirred_at = last.stopped_at();
            record.resets_at = last.last.2.resets_at;
            record.dropped_since = last.last.2.dropped_since;
            record.progress.note(last.stopped_at());
        }
        for batch in trail::waiting(view)? {
            if batch.project == project && batch.session == session {
                record.stage = Some(batch.stage);
                batch.steps.iter().for_each(|step| record.progress.note(step.at));
            }
        }
        Ok(record)
    }

    pub fn keep(&self, machine: &mut Machine, project: SpaceId, session: RecordId) -> Result<()> {
        let row = (machine.now, self.clone());
        machine.write_local(|draft| {
            draft.put_local(SpaceId::DEVICE, RECORDS, (project, session), &row)
        })
    }

    /// Returns whether it had not been told.
    pub fn tell(&mut self, notice: RecordId) -> bool {
        if self.told.contains(&notice) {
            return false;
        }
        self.told.push(notice);
        self.told.drain(..self.told.len().saturating_sub(MOST_TOLD));
        true
    }

    /// Where an event at `at` leaves the session. None if it says nothing about that.
    pub fn stage_after(&self, event: &RecordActivity, at: Timestamp) -> Option<SessionStage> {
        use SessionStage::{CutOff, Ended, Interrupted, Waiting, Working};
        if event.subagent.is_some() {
            return None;
        }
        // A client may write a step to its transcript after the hook of a later one has run.
        let is_before = |later: Timestamp| event.at.is_some() && at < later;
        let has_acted = event.has_worked()
            || event.text.is_some()
            || event.plan.is_some()
            || !event.answers.is_empty();
        match (event.moment, self.stage) {
            (HookMoment::UsageLimit, _) => Some(CutOff),
            (HookMoment::Request | HookMoment::Tool, _) if is_before(self.stirred_at) => None,
            (HookMoment::Request, _) => Some(Working),
            (HookMoment::Tool, _) => has_acted.then_some(Working),
            (HookMoment::TurnEnd | HookMoment::Abort, _) if is_before(self.asked_at) => None,
            (HookMoment::TurnEnd, Some(CutOff)) if event.text.is_none() => None,
            (HookMoment::TurnEnd, _) => Some(Waiting),
            (HookMoment::Abort | HookMoment::End, Some(Working)) => Some(Interrupted),
            (HookMoment::Clear, Some(Working | Interrupted | Waiting)) => Some(Ended),
            (HookMoment::End, Some(Waiting)) => Some(Ended),
            _ => None,
        }
    }
}

/// Drops those whose trails have expired.
pub(super) fn prune(machine: &mut Machine) -> Result<()> {
    let mut expired = Vec::new();
    for row in machine.store.view(SpaceId::DEVICE).scan(RECORDS, ()).rows()? {
        let row = row?;
        expired.extend((machine.now.since(row.value.0) > trail::LIFETIME).then_some(row.key));
    }
    if expired.is_empty() {
        return Ok(());
    }
    machine.write_local(|draft| {
        for key in expired {
            draft.remove_local(SpaceId::DEVICE, RECORDS, key.as_slice());
        }
    })
}
