//! What a successor could be given instead of a brief. Each is spared the headings, ids and sources
//! that a brief pays for.

use std::collections::BTreeSet;

use super::{needs::Needs, project::Written};

/// One to a line, each once, passing over those that do not fit.
fn pack<'a>(texts: impl Iterator<Item = &'a str>, budget: usize) -> String {
    let mut packed = String::new();
    let mut seen = BTreeSet::new();
    for text in texts {
        if packed.len() + text.len() < budget && seen.insert(text) {
            packed.extend([text, "\n"]);
        }
    }
    packed
}

/// By a flawless writer: all that was needed when it was written, and nothing else.
pub fn handoff_file(needs: &Needs, budget: usize) -> String {
    pack(needs.all().map(|(_, fact)| fact), budget)
}

pub fn newest_entries<'a>(
    log: impl DoubleEndedIterator<Item = &'a Written>,
    budget: usize,
) -> String {
    pack(log.rev().map(|written| written.text.as_str()), budget)
}
