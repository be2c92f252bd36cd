//! Giving each step once, from a transcript whose records are written again.

use std::collections::BTreeMap;

use malote_base::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Bookmark, Transcript};
use crate::hooks::{SessionEvent, Step};

/// So many of the last steps are remembered one by one.
const RECENT: usize = 256;

/// The same in every build, and too long to be met twice by chance.
pub(crate) fn key_of(parts: &[&str]) -> u64 {
    let hash = parts.iter().fold(Sha256::new(), |hash, part| {
        hash.chain_update((part.len() as u64).to_le_bytes()).chain_update(part)
    });
    // Any reader of JSON keeps 48 bits exactly.
    hash.finalize().iter().take(6).fold(0, |key, &byte| key << 8 | u64::from(byte))
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Seen {
    /// Each message before this time was read, and is forgotten.
    floor: u64,
    /// The time of each step's message, by its key.
    recent: BTreeMap<u64, u64>,
}

impl Seen {
    pub fn from(bookmark: &Bookmark) -> Self {
        Self::deserialize(&bookmark.notes).unwrap_or_default()
    }

    /// Whether a message, in a list that is read from its start, was dealt with long ago.
    pub fn is_past(&self, at: Option<Timestamp>) -> bool {
        at.is_some_and(|at| at.0 < self.floor)
    }

    /// True the first time for these parts, which name a step of a message of this time.
    pub fn is_new(&mut self, parts: &[&str], at: Option<Timestamp>) -> bool {
        self.recent.insert(key_of(parts), at.map_or(u64::MAX, |at| at.0)).is_none()
    }

    pub fn keep_in(mut self, bookmark: &mut Bookmark) {
        let mut times: Vec<_> = self.recent.values().copied().filter(|&it| it < u64::MAX).collect();
        times.sort_unstable();
        if let Some(&floor) = times.iter().nth_back(RECENT) {
            self.floor = floor;
            self.recent.retain(|_, at| *at >= floor);
        }
        bookmark.notes = serde_json::json!(self);
    }
}

impl Transcript {
    /// A step of this session, in the folder where it began.
    pub(crate) fn event(&self, step: Step) -> SessionEvent {
        SessionEvent {
            client: self.client.name().to_owned(),
            agent: self.client.agent_name().to_owned(),
            folder: self.folder.clone(),
            session: self.session.clone(),
            step,
            ..SessionEvent::default()
        }
    }
}
