//! What the node remembers of each client's session only while it runs.

use std::collections::BTreeMap;

use malote_store::{RecordId, Timestamp};

use super::repeats::Echoes;

const MOST_SESSIONS: usize = 200;

#[derive(Default)]
pub struct ClientSessions(BTreeMap<RecordId, ClientSession>);

/// Why a session is to get the brief.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum BriefCause {
    Start,
    Compaction,
}

#[derive(Default)]
pub(super) struct ClientSession {
    /// When it last edited each file.
    pub edited: BTreeMap<String, Timestamp>,
    pub needs_brief: Option<BriefCause>,
    /// What came for it while one of its sub-agents was at work.
    pub notes: Vec<String>,
    pub echoes: Echoes,
    context_tokens: u64,
    heard: Timestamp,
}

impl ClientSessions {
    pub(super) fn get(&mut self, id: RecordId, now: Timestamp) -> &mut ClientSession {
        if self.0.len() >= MOST_SESSIONS && !self.0.contains_key(&id) {
            let oldest = self.0.iter().min_by_key(|(_, session)| session.heard).map(|(&id, _)| id);
            self.0.retain(|&id, _| Some(id) != oldest);
        }
        let session = self.0.entry(id).or_default();
        session.heard = now;
        session
    }

    /// After a failed commit, whose events will be sent again.
    pub(super) fn forget_events(&mut self) {
        self.0.values_mut().for_each(|session| session.echoes = Echoes::default());
    }
}

impl ClientSession {
    /// Returns whether the model's context has shrunk as only a compaction makes it.
    pub fn note_context(&mut self, tokens: Option<u64>) -> bool {
        let tokens = tokens.unwrap_or(self.context_tokens);
        tokens < std::mem::replace(&mut self.context_tokens, tokens) / 3 * 2
    }
}
