//! Prompts that come in mid-turn. Each is written when it is queued, and in most versions again
//! when the agent gets it: as an attachment within the turn, or as a prompt that begins the next.

use serde::{Deserialize, Serialize};

use crate::transcripts::fingerprint;

const MOST_QUEUED: usize = 64;

/// Enough of a text to know it again, and too little to confirm a guess at it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Likeness {
    length: usize,
    check: u16,
}

impl Likeness {
    pub fn of(text: &str) -> Self {
        let text = text.trim();
        Self { length: text.len(), check: fingerprint(text.as_bytes()) as u16 }
    }

    /// What follows, if a text begins with this one as a line of its own.
    fn strip_from(self, text: &str) -> Option<&str> {
        let (start, rest) = text.trim_start().split_at_checked(self.length)?;
        let ends_line = rest.lines().next().is_none_or(|line| line.trim().is_empty());
        (ends_line && Self::of(start) == self).then_some(rest)
    }
}

/// Queued prompts, each with its line's offset.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Queue(Vec<(Likeness, u64)>);

impl Queue {
    pub fn add(&mut self, text: &str, offset: u64) {
        self.0.drain(..self.0.len().saturating_sub(MOST_QUEUED));
        self.0.push((Likeness::of(text), offset));
    }

    /// Takes out the prompts with which a text begins, as several may be delivered in one. Gives
    /// their offsets, and the rest of the text.
    pub fn take<'a>(&mut self, mut text: &'a str) -> (Vec<u64>, &'a str) {
        let mut taken = Vec::new();
        self.0.retain(|&(likeness, offset)| {
            let Some(rest) = likeness.strip_from(text) else { return true };
            text = rest;
            taken.push(offset);
            false
        });
        (taken, text)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
