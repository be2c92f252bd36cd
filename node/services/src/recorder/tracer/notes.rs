//! What an event leaves in the node's memory of its session.

use malote_api::work::{
    activity::{HookMoment, RecordActivity},
    trail::{StepKind, TrailStep},
};
use malote_records::work::facts::SessionStage;
use malote_store::Timestamp;

use super::Tracer;
use crate::recorder::{attendance::BriefCause, notices::EDITING, repeats::short_hash};

impl Tracer<'_> {
    /// A transcript tells of a compaction only when the client has had its brief for it.
    pub(super) fn note_context(&mut self, event: &RecordActivity) {
        if event.at.is_some() {
            return;
        }
        let has_history = self.record.stage.is_some();
        let known = self.machine.recorder.sessions.get(self.id, self.machine.now);
        let has_shrunk = known.note_context(event.context_tokens);
        let cause = match event.moment {
            HookMoment::Start if event.is_resumed && (has_history || self.record.was_briefed) => {
                None
            }
            HookMoment::Start if !has_history => Some(BriefCause::Start),
            HookMoment::Start | HookMoment::Compaction => Some(BriefCause::Compaction),
            _ => has_shrunk.then_some(BriefCause::Compaction),
        };
        known.needs_brief = cause.or(known.needs_brief);
    }

    /// Returns whether any is new to the session.
    pub(super) fn note_edits(&mut self, edited: &[String], at: Timestamp) -> bool {
        let now = self.machine.now;
        if edited.is_empty() || now.since(at) > EDITING {
            return false;
        }
        let known = &mut self.machine.recorder.sessions.get(self.id, now).edited;
        edited.iter().filter(|&path| known.insert(path.clone(), at).is_none()).count() > 0
    }

    /// A turn's last words come by the hook and by the transcript, in either order.
    pub(super) fn is_said_again(&mut self, step: &TrailStep, event: &RecordActivity) -> bool {
        if !matches!(step.kind, StepKind::Remark | StepKind::Reply) {
            return false;
        }
        let words = Some(short_hash(&step.text));
        let has_ended = self.record.stage != Some(SessionStage::Working)
            || (event.at.is_some() && step.at < self.record.turn_began);
        std::mem::replace(&mut self.record.last_words, words) == words && has_ended
    }

    /// A limit may not say when it resets, and the quota does: before it, or afterwards.
    pub(super) fn resets_at(
        &self,
        event: &RecordActivity,
        stage: SessionStage,
    ) -> Option<Timestamp> {
        if stage != SessionStage::CutOff {
            return None;
        }
        let said = event.quota.filter(|_| event.moment == HookMoment::UsageLimit);
        let at = event.at.unwrap_or(self.machine.now);
        said.and_then(|quota| quota.resets_at)
            .or(self.record.resets_at)
            .or(self.record.quota.resets_after(at))
    }

    pub(super) fn note_capture(&mut self) {
        self.record.capture = Some(match self.record.capture {
            Some((capture, since)) if capture == self.capture => (capture, since),
            Some(_) => (self.capture, self.machine.now),
            None => (self.capture, Timestamp::default()),
        });
    }

    pub(super) fn note_turn(
        &mut self,
        event: &RecordActivity,
        at: Timestamp,
        before: Option<SessionStage>,
    ) {
        self.record.is_turn_fresh &= event.files.is_empty();
        if event.moment == HookMoment::Request && event.subagent.is_none() {
            self.record.asked_at = at;
            if !matches!(before, Some(SessionStage::Working | SessionStage::Interrupted)) {
                self.record.turn_began = at;
                self.record.is_turn_fresh = before.is_some() && self.record.task.is_some();
            }
        }
        let is_in_turn = matches!(before, Some(SessionStage::Working | SessionStage::Interrupted));
        if event.moment == HookMoment::Clear && is_in_turn {
            self.record.dropped_since = Some(self.record.turn_began);
        }
    }
}
